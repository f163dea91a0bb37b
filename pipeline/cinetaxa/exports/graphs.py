"""The graphs that an export holds: the sources' and `curated`, for the catalogue's films only."""

from dataclasses import replace

import pandas as pd

from cinetaxa.curation import CURATED
from cinetaxa.features import Corpus
from cinetaxa.linking import FilmGraph

_FILM_TABLES = "links", "attributes", "people", "abstracts", "facts"


def exported_graphs(corpus: Corpus, min_attribute_films: int = 0) -> dict[str, FilmGraph]:
    """Each source's graph by name, then `curated` as a graph that has only attributes.

    The sources come without their rare attributes, and `min_attribute_films` does the same for `curated`.
    """
    graphs = {name: corpus.graphs[name] for name in sorted(corpus.graphs)}
    if corpus.curated is not None:
        taxonomy, attributes = corpus.curated.taxonomy, corpus.curated.attributes
        if min_attribute_films:
            attributes = attributes[
                attributes.groupby("concept")["item"].transform("size") >= min_attribute_films
            ]
        graphs[CURATED] = FilmGraph(
            taxonomy.pruned(attributes["concept"].unique()) if min_attribute_films else taxonomy,
            links=_empty("item", "iri"),
            attributes=attributes,
            people=_empty("item", "role", "person", "label"),
            abstracts=_empty("item", "text", "kind"),
        )
    graphs = {name: _restricted(graph, corpus.dataset.items["item"]) for name, graph in graphs.items()}
    if any(step.after["films"] < step.before["films"] for step in corpus.dataset.preprocessing):
        return {name: _without_outside_sequels(graph) for name, graph in graphs.items()}
    return graphs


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


def _without_outside_sequels(graph: FilmGraph) -> FilmGraph:
    """The graph with only the sequels that are in the catalogue.

    Filters run before linking, so a film that they removed cannot be told from one that was never there.
    """
    facts = graph.facts
    return replace(
        graph, facts=facts[(facts["relation"] != "sequel") | facts["value"].isin(graph.links["iri"])]
    )
