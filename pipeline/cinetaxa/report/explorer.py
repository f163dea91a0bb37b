"""The taxonomies of the report's explorer, as compact arrays for the page's script."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cinetaxa.curation import CURATED, Curated
from cinetaxa.features import Corpus
from cinetaxa.taxonomy import Taxonomy, film_counts

GENRES = "genres"
"""The name of the taxonomy that stands in for all others where there is no source."""


@dataclass(frozen=True, eq=False)
class Tree:
    """A taxonomy with its films.

    Attributes:
        stated: The `item` and `concept` of each film's own concepts, with the `source` that says so.
        counts: The number of films at or below each concept.
        base: The start of every IRI, which addresses leave out.
    """

    taxonomy: Taxonomy
    stated: pd.DataFrame
    counts: dict[str, int]
    base: str = ""

    @cached_property
    def iris(self) -> list[str]:
        """The concepts, largest first. The script knows a concept by its place here."""
        label = self.taxonomy.label
        return sorted(self.taxonomy.parents, key=lambda iri: (-self.counts[iri], label(iri), iri))

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each concept's place in `iris`."""
        return {iri: at for at, iri in enumerate(self.iris)}


def trees_of(corpus: Corpus) -> dict[str, Tree]:
    """`curated` first, then each source's taxonomy. With no source, the catalogue's genres."""
    trees = {}
    if curated := corpus.curated:
        accepted = shown_evidence(curated, curated.evidence["accepted"])
        trees[CURATED] = Tree(curated.taxonomy, accepted, curated.film_counts, curated.base)
    for name, graph in corpus.graphs.items():
        trees[name] = _counted_tree(graph.taxonomy, graph.attributes.assign(source=name))
    return trees or _genre_tree(corpus.dataset.items)


def _counted_tree(taxonomy: Taxonomy, stated: pd.DataFrame) -> Tree:
    pairs = zip(stated["item"].tolist(), stated["concept"].tolist(), strict=True)
    return Tree(taxonomy, stated, film_counts(taxonomy, pairs))


def _genre_tree(items: pd.DataFrame) -> dict[str, Tree]:
    stated = items[["item"]].assign(concept=items["genres"].str.split("|"), source="catalogue")
    stated = stated.explode("concept").query("concept != ''")
    genres = tuple(stated["concept"].value_counts().index)
    taxonomy = Taxonomy(GENRES, genres, dict.fromkeys(genres, ()), {genre: genre for genre in genres})
    return {GENRES: _counted_tree(taxonomy, stated)} if genres else {}


def shown_evidence(curated: Curated, rows: pd.Series) -> pd.DataFrame:
    """The marked rows of the evidence, under the IRI of each one's concept or of those it is folded into."""
    evidence = curated.evidence[rows]
    ids = evidence["concept"].cat.categories.tolist()
    shown_as = curated.hierarchy.shown_as
    pairs = [(code, curated.base + shown) for code, id_ in enumerate(ids) for shown in shown_as[id_]]
    places = pd.DataFrame(pairs, columns=["code", "concept"]).astype({"code": int, "concept": "category"})
    coded = evidence.assign(code=evidence["concept"].cat.codes.astype(int)).drop(columns="concept")
    return coded.merge(places, on="code").drop(columns="code")


def positions(known: Sequence[str] | pd.Index, values: pd.Series) -> np.ndarray:
    """Each value's place in `known`, or -1. Each distinct value is looked up once."""
    codes, distinct = pd.factorize(values)
    return pd.Index(known, dtype="str").get_indexer(pd.Index(distinct, dtype="str"))[codes]


def grouped(keys: Iterable[int], values: Iterable[Any], size: int) -> list[list[Any]]:
    """For each key from 0 to `size` - 1, its values in their order."""
    groups: list[list[Any]] = [[] for _ in range(size)]
    for key, value in zip(keys, values, strict=True):
        groups[key].append(value)
    return groups


def tree_data(name: str, tree: Tree, items: pd.Index) -> dict[str, Any]:
    """One taxonomy for the script, which knows a film by its place in `items`.

    `films` holds each concept's own films as steps from one place to the next, which compress well.
    `said` has a number for each of those films, with one bit for each of the `sources` that says so.
    """
    taxonomy, number, stated = tree.taxonomy, tree.numbers, tree.stated
    sources = sorted(stated["source"].unique().tolist())
    bits = pd.DataFrame(
        {
            "concept": positions(tree.iris, stated["concept"]),
            "film": positions(items, stated["item"]),
            "said": 1 << positions(sources, stated["source"]),
        }
    )
    own = bits.drop_duplicates().groupby(["concept", "film"], as_index=False).sum()
    steps = own["film"] - own.groupby("concept")["film"].shift(fill_value=0)
    concepts = own["concept"].tolist()
    return {
        "name": name,
        "base": tree.base,
        "ids": [iri.removeprefix(tree.base) for iri in tree.iris],
        "labels": [taxonomy.label(iri) for iri in tree.iris],
        "counts": [tree.counts[iri] for iri in tree.iris],
        "parents": [sorted(number[parent] for parent in taxonomy.parents[iri]) for iri in tree.iris],
        "roots": [number[root] for root in taxonomy.roots],
        "inferred": sorted([number[child], number[parent]] for child, parent in taxonomy.inferred),
        "cut": [
            [number[child], number[up]] for child, up in taxonomy.cut if child in number and up in number
        ],
        "sources": sources,
        "films": grouped(concepts, steps.tolist(), len(number)),
        "said": grouped(concepts, own["said"].tolist(), len(number)) if len(sources) > 1 else None,
    }


def curation_data(curated: Curated, tree: Tree, sources: Iterable[str]) -> dict[str, Any]:
    """The data that only `curated` has: synonyms, headings, telling concepts, and mappings to sources.

    The mappings and synonyms that come from tags are left out: curation takes a tag that two users gave,
    and the report shows no tag that so few use.
    """
    mappings = curated.mappings()
    mappings = mappings[mappings["source"].isin(list(sources))]
    names, is_tag = curated.matches["name"], curated.matches["source"] == "tags"
    private = set(names[is_tag]) - set(names[~is_tag].str.lower())
    rows = mappings[["source", "iri", "relation"]].assign(confidence=mappings["confidence"].round(2))
    owners = positions(tree.iris, mappings["concept"]).tolist()
    return {
        "synonyms": [[name for name in curated.synonyms[iri] if name not in private] for iri in tree.iris],
        "headings": [int(curated.hierarchy[iri.removeprefix(tree.base)].heading) for iri in tree.iris],
        "telling": sorted(tree.numbers[iri] for iri in curated.telling),
        "mappings": grouped(owners, rows.to_numpy().tolist(), len(tree.iris)),
    }
