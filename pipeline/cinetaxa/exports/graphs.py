"""The graphs that an export holds: the sources' and `curated`, for the catalogue's films only."""

from dataclasses import replace

import pandas as pd

from cinetaxa.columns import is_in
from cinetaxa.curation import CURATED
from cinetaxa.features import Corpus
from cinetaxa.linking import FilmGraph

_FILM_TABLES = "links", "attributes", "people", "abstracts", "facts"
_FILM_PAGE = r"\((?:[^()]*_)?film\)$"  # as Wikipedia tells Solaris_(1972_film) from the novel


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
        return {name: _without_outside_films(graph) for name, graph in graphs.items()}
    return graphs


def _empty(*columns: str) -> pd.DataFrame:
    return pd.DataFrame(columns=columns, dtype="str")


def _restricted(graph: FilmGraph, items: pd.Series) -> FilmGraph:
    """The graph without the films that a filter took away, or the concepts that only they had."""
    tables = {name: getattr(graph, name) for name in _FILM_TABLES}
    kept = {name: table[is_in(table["item"], items)] for name, table in tables.items()}
    if all(len(kept[name]) == len(table) for name, table in tables.items()):
        return graph
    values = kept["facts"]["value"]  # such as a sequel that was taken away
    kept["facts"] = kept["facts"][~is_in(values, graph.links["iri"]) | is_in(values, kept["links"]["iri"])]
    return replace(graph, taxonomy=graph.taxonomy.pruned(kept["attributes"]["concept"].unique()), **kept)


def _without_outside_films(graph: FilmGraph) -> FilmGraph:
    """The graph without the facts that lead to a film outside the catalogue, such as a remake's original.

    Filters run before linking, so a film that they removed cannot be told from one that was never there.
    A value is known to be a film if it is a sequel, or if its page's name says so.
    """
    facts, values = graph.facts, graph.facts["value"]
    films = values[(facts["relation"] == "sequel") | values.str.contains(_FILM_PAGE)]
    return replace(graph, facts=facts[~is_in(values, films) | is_in(values, graph.links["iri"])])
