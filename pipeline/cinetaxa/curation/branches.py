"""Finding the films under a name: in `curated`, or else in the source taxonomies."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from cinetaxa.columns import is_in
from cinetaxa.curation.curated import Curated
from cinetaxa.errors import InputError
from cinetaxa.taxonomy import AmbiguousName, Taxonomy, UnknownName
from cinetaxa.text import counted, one_line

if TYPE_CHECKING:
    from cinetaxa.linking import FilmGraph

log = logging.getLogger(__name__)


def films_under(concept: str, curated: Curated | None, graphs: Mapping[str, "FilmGraph"]) -> list[str]:
    """The ids of the films at or below a concept.

    The name is looked up in `curated`. A source's IRI, or a label that `curated` lacks, selects every
    concept of the sources that has it. `graphs` is not read unless that is needed.

    Raises:
        InputError: Nothing has the name, or it is ambiguous.
    """
    if curated and curated.knows(concept):
        items = curated.items_under(concept)
        _log_choice(curated.hierarchy[curated.id_of(concept)].label, "curated", len(items))
        return items
    return list(dict.fromkeys(item for _, items in _source_films(concept, curated, graphs) for item in items))


def branch_films(
    concept: str, curated: Curated | None, graphs: Mapping[str, "FilmGraph"], catalogue: pd.DataFrame
) -> pd.DataFrame:
    """The films of `films_under`, as `item`, `title`, and the `sources` that say so."""
    if curated and curated.knows(concept):
        films = curated.films(concept)
        _log_choice(curated.hierarchy[curated.id_of(concept)].label, "curated", len(films))
        return films
    sources: dict[str, list[str]] = {}
    for name, items in _source_films(concept, curated, graphs):
        for item in items:
            sources.setdefault(item, []).append(name)
    films = catalogue.loc[is_in(catalogue["item"], list(sources)), ["item", "title"]].reset_index(drop=True)
    return films.assign(sources=[",".join(sources[item]) for item in films["item"]])


def _source_films(
    concept: str, curated: Curated | None, graphs: Mapping[str, "FilmGraph"]
) -> Iterator[tuple[str, list[str]]]:
    """The name of each source that has the concept, with its films."""
    by_iri = {name: graph for name, graph in graphs.items() if concept in graph.taxonomy.parents}
    refusals = []
    for name, graph in sorted((by_iri or graphs).items()):
        try:
            iris = _find(graph.taxonomy, concept)
        except UnknownName as error:
            refusals.append(str(error))
            continue
        below = is_in(graph.attributes["concept"], list(graph.taxonomy.at_or_below(iris)))
        items = graph.attributes["item"][below].unique().tolist()
        _log_choice(graph.taxonomy.label(iris[0]), name, len(items))
        yield name, items
    if len(refusals) == len(graphs):
        if curated:
            curated.id_of(concept)  # raises, with the nearest of its names
        raise InputError(" ".join(refusals) or f"Cannot look {concept!r} up: no taxonomy is linked.")


def _find(taxonomy: Taxonomy, concept: str) -> Sequence[str]:
    """The concepts of a name, or of that with `films` or `film` added, as some sources name genres."""
    refusals = []
    for name in concept, f"{concept} films", f"{concept} film":
        try:
            return [taxonomy.find(name)]
        except AmbiguousName as namesakes:  # Freebase has two genres called Western
            return namesakes.candidates
        except UnknownName as error:
            refusals.append(error)
    raise refusals[0]


def _log_choice(label: str, taxonomy: str, films: int) -> None:
    log.info("Under %s in %s: %s", one_line(label), taxonomy, counted(films, "film"))
