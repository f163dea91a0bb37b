"""Choosing the concepts to show, so that each facet has a size that people can read."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

import pandas as pd

from cinetaxa.curation.building.vocabulary import FacetVocabulary
from cinetaxa.curation.concepts import GENRE, Concept, Concepts, Visibility, home_facet
from cinetaxa.curation.evidence import stated_matrix
from cinetaxa.curation.hierarchy import Hierarchy
from cinetaxa.curation.labels import distinct_labels, qualified
from cinetaxa.curation.name_keys import search_key

_FILMS_PER_REQUIRED = 150
"""A small catalogue needs fewer films for a concept: one for each so many, and at least two."""
_MAX_TOP_GENRES = 25


def without_strays(evidence: pd.DataFrame, vocabulary: FacetVocabulary, pinned: Collection[str]) -> Hierarchy:
    """The concepts that the evidence names, with their ancestors, less those that say nothing.

    Most people are such strays: they have one film, and only headings above.
    """
    concepts, facets = vocabulary.concepts, vocabulary.facets
    films = stated_matrix(evidence).sum(axis=0).tolist()
    wanted = [
        id_
        for id_, count in zip(evidence["concept"].cat.categories.tolist(), films, strict=True)
        if count > 1
        or id_ in pinned
        or (count and (id_ in vocabulary.listed or facets[home_facet(id_)].min_films == 1))
        or (count and not all(concepts[parent].heading for parent in concepts[id_].parents))
    ]
    return Hierarchy(concepts).with_ancestors(wanted)


def fold(
    concepts: Hierarchy,
    films: Mapping[str, int],
    vocabulary: FacetVocabulary,
    pinned: Collection[str],
    size: int,
) -> dict[str, Concept]:
    """The concepts that have films, each shown or folded, with no shown label twice.

    Args:
        concepts: Those that statements were made about, and their ancestors.
        films: The number of films at or below each.
        vocabulary: For the facets' limits.
        pinned: The catalogue's genres, which are shown however rare, as are the top genres.
        size: The number of films in the catalogue.
    """
    shown = _choose(concepts, films, vocabulary, pinned, size)
    kept = {
        id_: concept._replace(state=Visibility.SHOWN if id_ in shown else Visibility.FOLDED)
        for id_, concept in concepts.items()
        if films[id_]
    }
    kept |= _with_short_top(kept, films, vocabulary)
    kept |= _without_genres_names(kept, pinned)
    return kept | distinct_labels(kept, (id_ for id_ in kept if kept[id_].state == Visibility.SHOWN))


def _choose(
    concepts: Hierarchy,
    films: Mapping[str, int],
    vocabulary: FacetVocabulary,
    pinned: Collection[str],
    size: int,
) -> set[str]:
    """The concepts to show: the most prominent that each facet has room for, with their ancestors."""
    candidates = defaultdict(list)
    shown: set[str] = set()
    enough = max(2, size // _FILMS_PER_REQUIRED)
    for id_, concept in concepts.items():
        if films[id_] and not concept.heading:
            least = min(vocabulary.facets[home_facet(id_)].min_films, enough)
            if id_ in pinned or concept.parents == (GENRE,):
                shown |= concepts.lineages[id_]
            elif films[id_] >= least and concept.state == Visibility.SHOWN:
                candidates[home_facet(id_)].append(id_)
    taken = Counter(map(home_facet, shown))
    for facet, own in candidates.items():
        room = vocabulary.facets[facet].max_concepts - taken[facet]
        for id_ in sorted(own, key=lambda id_: (-_prominence(id_, concepts, films), id_)):
            if len(needed := concepts.lineages[id_] - shown) <= room:
                room -= len(needed)
                shown |= needed
    return shown


def _prominence(id_: str, concepts: Concepts, films: Mapping[str, int]) -> float:
    """A concept's size beside its largest parent's: ten anime films say more than twenty teen dramas."""
    return films[id_] / math.cbrt(max(films[parent] for parent in concepts[id_].parents))


def _with_short_top(
    concepts: Concepts, films: Mapping[str, int], vocabulary: FacetVocabulary
) -> dict[str, Concept]:
    """The changes that put the rarest of the catalogue's own top genres under "Other genres", if need be."""
    tops = {
        id_ for id_, each in concepts.items() if each.parents == (GENRE,) and each.state == Visibility.SHOWN
    }
    if len(tops) <= _MAX_TOP_GENRES:
        return {}
    others = vocabulary.others(GENRE)
    own = sorted(tops - vocabulary.listed, key=lambda id_: (-films[id_], id_))
    room = max(0, _MAX_TOP_GENRES - len(tops & vocabulary.listed | {others}))
    moved = {id_: concepts[id_]._replace(parents=(others,)) for id_ in own[room:]}
    return moved and {others: vocabulary.concepts[others], **moved}


def _without_genres_names(concepts: Concepts, pinned: Collection[str]) -> dict[str, Concept]:
    """New labels for the other facets' concepts that have a genre's name, since that means the genre.

    A facet's root keeps its label, unless the catalogue has such a genre.
    """
    genres = [id_ for id_ in concepts if home_facet(id_) == GENRE and not concepts[id_].heading]
    taken = {search_key(name) for id_ in genres for name in concepts[id_].names}
    own = {search_key(name) for id_ in genres if id_ in pinned for name in concepts[id_].names}
    return {
        id_: concept.relabelled(qualified(concepts, id_, GENRE))
        for id_, concept in concepts.items()
        if concept.state == Visibility.SHOWN
        and (home_facet(id_) != GENRE or id_ == GENRE)
        and search_key(concept.label) in (taken if concept.parents else own)
    }
