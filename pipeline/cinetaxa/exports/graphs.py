"""The graphs that an export holds: the sources' and `curated`, for the catalogue's films only."""

from dataclasses import replace

import pandas as pd

from cinetaxa.curation import CURATED
from cinetaxa.features import Corpus
from cinetaxa.linking import FilmGraph

_FILM_TABLES = "links", "attributes", "people", "abstracts", "facts"


def exported_graphs(corpus: Corpus) -> dict[str, FilmGraph]:
    """Each source's graph by name, then `curated` as a graph that has only attributes."""
    graphs = {name: corpus.graphs[name] for name in sorted(corpus.graphs)}
    if corpus.curated is not None:
        graphs[CURATED] = FilmGraph(
            corpus.curated.taxonomy,
            links=_empty("item", "iri"),
            attributes=corpus.curated.attributes,
            people=_empty("item", "role", "person", "label"),
            abstracts=_empty("item", "text", "kind"),
        )
    return {name: _restricted(graph, corpus.dataset.items["item"]) for name, graph in graphs.items()}


def _empty(*columns: str) -> pd.DataFrame:
    return pd.DataFrame(columns=columns, dtype="str")


def _restricted(graph: FilmGraph, items: pd.Series) -> FilmGraph:
    """The graph without the films that a filter took away, or the concepts that only they had."""
    tables = {name: getattr(graph, name) for name in _FILM_TABLES}
    kept = {name: table[table["item"].isin(items)] for name, table in tables.items()}
    if all(len(kept[name]) == len(table) for name, table in tables.items()):
        return graph
    pages = set(graph.links["iri"]) - set(kept["links"]["iri"])
    kept["facts"] = kept["facts"][~kept["facts"]["value"].isin(pages)]  # such as a sequel that was taken away
    return replace(graph, taxonomy=graph.taxonomy.pruned(kept["attributes"]["concept"].unique()), **kept)
