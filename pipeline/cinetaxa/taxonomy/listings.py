"""A taxonomy's concepts and edges as tables."""

from collections.abc import Collection, Iterable, Mapping

import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.traversal import Edge

LISTINGS = ("cut", "inferred", "orphans", "excluded", "concepts", "edges")
"""The tables that `listing` makes."""


def listing(taxonomy: Taxonomy, what: str, films: Mapping[str, int] | None = None) -> pd.DataFrame:
    """A table of a taxonomy's concepts or edges.

    Args:
        taxonomy: The taxonomy to list.
        what: One of `LISTINGS`. `cut`, `inferred` and `edges` have the columns `child`, `parent`,
            `child_label` and `parent_label`, and `edges` adds `inferred`. The others have `concept` and
            `label`, and `concepts` adds `depth`.
        films: The result of `film_counts`. It adds a `films` column to `concepts` and `orphans`.
    """
    match what:
        case "cut":
            return _edge_table(taxonomy, taxonomy.cut)
        case "inferred":
            return _edge_table(taxonomy, taxonomy.inferred)
        case "edges":
            edges = sorted((child, parent) for child, own in taxonomy.parents.items() for parent in own)
            return _edge_table(taxonomy, edges).assign(inferred=[edge in taxonomy.inferred for edge in edges])
        case "excluded":
            return _concept_table(taxonomy, taxonomy.excluded)
        case "orphans":
            return _concept_table(taxonomy, taxonomy.orphans, films)
        case "concepts":
            table = _concept_table(taxonomy, taxonomy.parents, films)
            table.insert(2, "depth", pd.array([*map(taxonomy.depths.get, taxonomy.parents)], dtype="Int64"))
            return table
    raise InputError(f"There is no listing called {what!r}. Choose from: {', '.join(LISTINGS)}.")


def _edge_table(taxonomy: Taxonomy, edges: Iterable[Edge]) -> pd.DataFrame:
    rows = [(child, parent, taxonomy.label(child), taxonomy.label(parent)) for child, parent in sorted(edges)]
    return pd.DataFrame(rows, columns=["child", "parent", "child_label", "parent_label"])


def _concept_table(
    taxonomy: Taxonomy, concepts: Collection[str], films: Mapping[str, int] | None = None
) -> pd.DataFrame:
    table = pd.DataFrame([(iri, taxonomy.label(iri)) for iri in concepts], columns=["concept", "label"])
    return table if films is None else table.assign(films=[films[iri] for iri in concepts])
