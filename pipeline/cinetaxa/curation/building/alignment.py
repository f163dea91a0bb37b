"""Aligning the concepts of each source with those of `curated`.

A concept is read by its stated identity or its name. One that neither explains is placed by the films that
it shares with a genre, by its films' titles, or by the source's edges.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from cinetaxa.curation.building.names import NameReader, Reading
from cinetaxa.curation.building.overlap import Overlap
from cinetaxa.curation.building.rules import Facet
from cinetaxa.curation.building.series import names_a_series
from cinetaxa.curation.building.vocabulary import Vocabulary
from cinetaxa.curation.concepts import (
    CATALOGUE,
    CLOSE,
    EXACT,
    GENRE,
    NARROW,
    RELATED,
    UNSORTED,
    home_facet,
    slug,
)
from cinetaxa.rdf import split_iri
from cinetaxa.taxonomy import Taxonomy, distances, topological_order

_MAX_CLIMB = 2
"""How many edges a concept may lie below one that is understood, and still take its meaning."""


class Match(NamedTuple):
    """A mapping from a curated concept, by id, to a source's concept, whose label is `name`."""

    concept: str
    source: str
    iri: str
    name: str
    relation: str
    confidence: float


@dataclass(frozen=True, eq=False)
class Scheme:
    """A source's concepts, or the catalogue's genres, with the `item`, `concept` pairs of their films."""

    name: str
    taxonomy: Taxonomy
    attributes: pd.DataFrame

    @cached_property
    def films(self) -> dict[str, set[str]]:
        """The films that carry each concept."""
        found = defaultdict(set)
        for item, iri in zip(
            self.attributes["item"].tolist(), self.attributes["concept"].tolist(), strict=True
        ):
            found[iri].add(item)
        return dict(found)

    @cached_property
    def used(self) -> list[str]:
        """The concepts that films carry and their ancestors, each after its parents."""
        parents = self.taxonomy.parents
        above = sorted(distances(parents, self.films))
        return topological_order({iri: parents.get(iri, ()) for iri in above})[::-1]


def align(
    schemes: Sequence[Scheme], reader: NameReader, vocabulary: Vocabulary, titles: Mapping[str, str]
) -> Iterator[Match]:
    """The mappings of every concept in use. Concepts that they need are added to the vocabulary."""
    aligners = [_SchemeAligner(scheme, reader, vocabulary, titles) for scheme in schemes]
    for aligner in aligners:
        yield from aligner.by_name()
    genre_films = [aligner.genre_films() for aligner in aligners]
    for aligner, own in zip(aligners, genre_films, strict=True):
        others: dict[str, set[str]] = defaultdict(set)
        for genre, films in (pair for each in genre_films if each is not own for pair in each.items()):
            others[genre] |= films
        yield from aligner.by_place(others)


class _SchemeAligner:
    """The alignment of one scheme. `titles` has each film's title."""

    def __init__(
        self, scheme: Scheme, reader: NameReader, vocabulary: Vocabulary, titles: Mapping[str, str]
    ) -> None:
        self._scheme, self._reader, self._vocabulary, self._titles = scheme, reader, vocabulary, titles
        self._rules, self._label = vocabulary.rules, scheme.taxonomy.label
        self._readings = {iri: reading for iri in scheme.used if (reading := self._read(iri))}
        # A thesaurus that the rules know little of becomes a facet, with the hierarchy that it came with.
        self._is_foreign = len(scheme.films.keys() - self._readings.keys()) > len(scheme.films) / 2

    def by_name(self) -> Iterator[Match]:
        """The mappings of the concepts whose identities or names are understood."""
        confidence = self._rules.confidence
        weights = {
            EXACT: confidence["name"],
            CLOSE: confidence["close name"],
            NARROW: confidence["part of name"],
            RELATED: confidence["either"],
        }
        for iri, reading in self._readings.items():
            for concept in reading.concepts:
                yield self._match(concept, iri, reading.relation, weights[reading.relation])
            if reading.whole and self._vocabulary.is_unplaced(reading.concepts[0]):
                self._follow_edge(reading.concepts[0], iri)

    def genre_films(self) -> dict[str, set[str]]:
        """The films that the understood names put at or below each genre."""
        found: dict[str, set[str]] = defaultdict(set)
        for iri, reading in self._readings.items():
            for concept in reading.concepts if reading.relation != RELATED else ():
                for genre in self._vocabulary.lineage(concept) if home_facet(concept) == GENRE else ():
                    found[genre] |= self._scheme.films.get(iri, set())
        return found

    def by_place(self, genre_films: Mapping[str, set[str]]) -> Iterator[Match]:
        """The mappings of the other concepts, given the genres' films in the other schemes."""
        scheme, concepts = self._scheme, self._vocabulary.concepts
        comparable = genre_films.get(GENRE, set()) & set().union(*scheme.films.values())
        genres = {
            id_: genre_films[id_] & comparable for id_ in sorted(genre_films) if not concepts[id_].heading
        }
        placed, climb = dict(self._readings), dict.fromkeys(self._readings, 0)
        for iri in scheme.used:
            if iri in placed:
                continue
            parents = scheme.taxonomy.parents.get(iri, ())
            near = [parent for parent in parents if climb[parent] < _MAX_CLIMB]
            holds = next(filter(None, (placed[parent].holds for parent in parents)), "")
            overlap = Overlap(scheme.films.get(iri, set()) & comparable, genres, self._rules.overlap)
            matches = self._place(iri, [placed[parent] for parent in near], holds, overlap)
            yield from matches
            relation = matches[0].relation if matches else NARROW
            placed[iri] = Reading(tuple(match.concept for match in matches), relation, holds)
            is_thesaurus = self._is_foreign or holds == GENRE  # whose edges do not drift as categories do
            climb[iri] = 0 if is_thesaurus else 1 + min(map(climb.__getitem__, parents), default=_MAX_CLIMB)

    def _read(self, iri: str) -> Reading | None:
        namespace, local_name = split_iri(iri)
        identity = self._rules.identities.get(namespace, {}).get(local_name)
        reading = self._reader.read(identity or self._label(iri))
        # Each of the catalogue's genres needs a concept of its own, so that its name finds its films.
        return None if self._scheme.name == CATALOGUE and reading and not reading.whole else reading

    def _match(self, concept: str, iri: str, relation: str, confidence: float) -> Match:
        return Match(concept, self._scheme.name, iri, self._label(iri), relation, confidence)

    def _follow_edge(self, id_: str, iri: str) -> None:
        """Put a concept that the rules do not list, such as a town, under its parent in the source."""
        for parent in map(self._readings.get, self._scheme.taxonomy.parents.get(iri, ())):
            if parent and parent.whole and home_facet(above := parent.concepts[0]) == home_facet(id_):
                if id_ not in self._vocabulary.lineage(above):
                    self._vocabulary.concepts[id_] = self._vocabulary.concepts[id_]._replace(parents=(above,))
                return

    def _place(self, iri: str, parents: Sequence[Reading], holds: str, overlap: Overlap) -> list[Match]:
        """The mappings of a concept whose name says nothing. An equivalent, if there is one, is first."""
        if same := overlap.same():
            return [self._match(same[0], iri, CLOSE, same[1])]
        vocabulary = self._vocabulary
        above = (id_ for each in parents if each.relation != RELATED for id_ in each.concepts)
        broader = {
            id_: self._rules.confidence["edge"]
            for id_ in above
            if vocabulary.facets[home_facet(id_)].inherited
            and not any(map(overlap.contradicts, vocabulary.lineage(id_)))
        }
        own = None
        if not self._rules.opaque.fullmatch(self._label(iri)):
            kinds = [each.concepts[0] for each in parents if each.whole and each.concepts[0] in broader]
            own = self._add(iri, list(dict.fromkeys(kinds)), holds)
        elif within := overlap.within():
            broader[within[0]] = within[1]
        implied = vocabulary.lineage(own) if own else ()
        matches = [
            self._match(id_, iri, NARROW, weight) for id_, weight in broader.items() if id_ not in implied
        ]
        return [self._match(own, iri, EXACT, self._rules.confidence["name"]), *matches] if own else matches

    def _add(self, iri: str, kinds: Sequence[str], holds: str) -> str | None:
        """Add a concept for an unknown name, in the facet that its parents, which are `kinds`, suggest."""
        scheme, vocabulary, name = self._scheme, self._vocabulary, self._label(iri)
        if scheme.name == CATALOGUE:
            parts = reading.concepts if (reading := self._reader.read(name)) else self._reader.head(name)
            return vocabulary.add(
                GENRE, name, tuple(id_ for id_ in parts if home_facet(id_) == GENRE) or (GENRE,)
            )
        bare = name.removesuffix(" films").removesuffix(" film")
        if holds != GENRE and not self._is_foreign:
            if names_a_series(bare, [self._titles[film] for film in scheme.films.get(iri, ())]):
                return vocabulary.add("series", bare)
            # In sentence case, "Underwater action films" may be a genre, and "Star Wars films" not.
            if not holds and not (bare != name and bare[1:] == bare[1:].lower()):
                return vocabulary.add(UNSORTED, bare) if iri in scheme.films else None
        kinds = self._reader.head(bare) or kinds
        for facet in GENRE, "subject", holds:
            parents = tuple(id_ for id_ in kinds if home_facet(id_) == facet)
            if parents or facet == holds != "":
                return vocabulary.add(facet, bare, parents)
        if not self._is_foreign:
            return vocabulary.add(UNSORTED, bare) if iri in scheme.films else None
        if scheme.taxonomy.roots == (iri,) and iri not in scheme.films:
            return None  # the facet's root stands for it
        facet = slug(scheme.name)
        vocabulary.add_facet(
            facet, Facet(label=scheme.name.capitalize(), inherited=True, telling=True, min_films=1)
        )
        return vocabulary.add(facet, name, tuple(id_ for id_ in kinds if home_facet(id_) == facet))
