"""Finding the films under a name: in `curated`, or else in the source taxonomies."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

import pandas as pd

from cinetaxa.curation.curated import Curated
from cinetaxa.errors import InputError
from cinetaxa.taxonomy import Taxonomy, UnknownName, distances
from cinetaxa.text import counted, one_line

if TYPE_CHECKING:
    from cinetaxa.linking import FilmGraph

log = logging.getLogger(__name__)


def films_under(concept: str, curated: Curated | None, graphs: Mapping[str, "FilmGraph"]) -> list[str]:
    """The ids of the films at or below a concept.

    The name is looked up in `curated`. A source's IRI, or a label that `curated` lacks, selects the concept
    of each source that has it. `graphs` is not read unless that is needed.

    Raises:
        InputError: Nothing has the name, or it is ambiguous.
    """
    if curated and (id_ := _curated_id(concept, curated)):
        items = curated.items_under(curated.base + id_)
        _note(curated.hierarchy[id_].label, "curated", len(items))
        return items
    return list(dict.fromkeys(item for _, items in _source_films(concept, curated, graphs) for item in items))


def branch_films(
    concept: str, curated: Curated | None, graphs: Mapping[str, "FilmGraph"], catalogue: pd.DataFrame
) -> pd.DataFrame:
    """The films of `films_under`, as `item`, `title`, and the `sources` that say so."""
    if curated and (id_ := _curated_id(concept, curated)):
        films = curated.films(curated.base + id_)
        _note(curated.hierarchy[id_].label, "curated", len(films))
        return films
    sources: dict[str, list[str]] = {}
    for name, items in _source_films(concept, curated, graphs):
        for item in items:
            sources.setdefault(item, []).append(name)
    films = catalogue.loc[catalogue["item"].isin(sources), ["item", "title"]].reset_index(drop=True)
    return films.assign(sources=[",".join(sources[item]) for item in films["item"]])


def _curated_id(concept: str, curated: Curated) -> str | None:
    with suppress(UnknownName):
        return curated.id_of(concept)
    return None


def _source_films(
    concept: str, curated: Curated | None, graphs: Mapping[str, "FilmGraph"]
) -> Iterator[tuple[str, list[str]]]:
    """The name of each source that has the concept, with its films."""
    by_iri = {name: graph for name, graph in graphs.items() if concept in graph.taxonomy.parents}
    refusals = []
    for name, graph in sorted((by_iri or graphs).items()):
        try:
            iri = _find(graph.taxonomy, concept)
        except UnknownName as error:
            refusals.append(str(error))
            continue
        below = graph.attributes["concept"].isin(distances(graph.taxonomy.children, [iri]))
        items = graph.attributes["item"][below].unique().tolist()
        _note(graph.taxonomy.label(iri), name, len(items))
        yield name, items
    if len(refusals) == len(graphs):
        if curated:
            curated.id_of(concept)  # raises, with the nearest of its names
        raise InputError(" ".join(refusals) or f"Cannot look {concept!r} up: no taxonomy is linked.")


def _find(taxonomy: Taxonomy, concept: str) -> str:
    """Look a concept up by name, and then with `films` or `film` added, as some sources name genres."""
    try:
        return taxonomy.find(concept)
    except UnknownName:
        for ending in "films", "film":
            with suppress(UnknownName):
                return taxonomy.find(f"{concept} {ending}")
        raise


def _note(label: str, taxonomy: str, films: int) -> None:
    log.info("Under %s in %s: %s", one_line(label), taxonomy, counted(films, "film"))
