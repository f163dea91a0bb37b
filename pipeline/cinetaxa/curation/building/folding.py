"""Choosing the concepts to show, so that each facet has a size that people can read."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping

from cinetaxa.curation.building.rules import Facet
from cinetaxa.curation.concepts import GENRE, Concept, Concepts, State, facets_of, lineages, top_down

_FILMS_PER_REQUIRED = 150
"""A small catalogue needs fewer films for a concept: one for each so many, and at least two."""


def fold(
    concepts: Concepts,
    films: Mapping[str, int],
    facets: Mapping[str, Facet],
    pinned: Collection[str],
    size: int,
) -> dict[str, Concept]:
    """The concepts that have films, each shown or folded, with no shown label twice.

    Args:
        concepts: All that the vocabulary holds.
        films: The number of films at or below each.
        facets: The facets' limits.
        pinned: Concepts that are shown however rare, as are the top genres.
        size: The number of films in the catalogue.
    """
    facet_of, above = facets_of(concepts), lineages(concepts)
    candidates = defaultdict(list)
    shown: set[str] = set()
    for id_, concept in concepts.items():
        if films.get(id_) and not concept.heading:
            least = min(facets[facet_of[id_]].min_films, max(2, size // _FILMS_PER_REQUIRED))
            if id_ in pinned or concept.parents == (GENRE,):
                shown |= above[id_]
            elif films[id_] >= least and concept.state == State.SHOWN:
                candidates[facet_of[id_]].append(id_)
    for facet, own in candidates.items():
        room = facets[facet].max_concepts - sum(facet_of[id_] == facet for id_ in shown)
        for id_ in sorted(own, key=lambda id_: (-_prominence(id_, concepts, films), id_)):
            if len(needed := above[id_] - shown) <= room:
                room -= len(needed)
                shown |= needed

    kept, labels = {}, set()
    for id_, concept in concepts.items():
        if id_ in shown:
            if concept.label.casefold() in labels:
                label = f"{concept.label} ({concepts[facet_of[id_]].label.lower()})"
                concept = concept._replace(label=label).also_called([concept.label])
            labels.add(concept.label.casefold())
            kept[id_] = concept._replace(state=State.SHOWN)
        elif films.get(id_):
            kept[id_] = concept._replace(state=State.FOLDED)
    return kept


def _prominence(id_: str, concepts: Concepts, films: Mapping[str, int]) -> float:
    """A concept's size beside its largest parent's: ten anime films say more than twenty teen dramas."""
    return films[id_] / math.cbrt(max(films[parent] for parent in concepts[id_].parents))


def without_strays(
    concepts: Concepts, films: Mapping[str, int], pinned: Collection[str]
) -> dict[str, Concept]:
    """The concepts less the folded ones that say nothing: those of one film, with only headings above."""
    kept: dict[str, Concept] = {}
    needed = set(pinned)
    for id_ in reversed(top_down(concepts)):
        concept = concepts[id_]
        has_meaning = films.get(id_, 0) > 1 or not all(concepts[each].heading for each in concept.parents)
        if concept.state == State.SHOWN or has_meaning or id_ in needed:
            kept[id_] = concept
            needed.update(concept.parents)
    return {id_: concept for id_, concept in concepts.items() if id_ in kept}
