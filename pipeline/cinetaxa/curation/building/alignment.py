"""Aligning the concepts of each source with those of `curated`.

A concept is read by its stated identity or its name. One that neither explains is placed by the films that
it shares with a genre, by its films' titles, or by the source's edges.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cinetaxa.curation.building.identities import Identities
from cinetaxa.curation.building.names import NameReader, Reading
from cinetaxa.curation.building.overlap import Overlap
from cinetaxa.curation.building.schemes import Scheme
from cinetaxa.curation.building.series import names_a_series
from cinetaxa.curation.building.vocabulary import FacetVocabulary
from cinetaxa.curation.concepts import (
    CATALOGUE,
    CLOSE,
    EXACT,
    GENRE,
    NARROW,
    RELATED,
    UNSORTED,
    home_facet,
)
from cinetaxa.curation.name_keys import slug
from cinetaxa.taxonomy import lowest

_MAX_CLIMB = 2
"""How many edges a concept may lie below one that is understood, and still take its meaning."""
_FOUND_BY = {EXACT: "name", CLOSE: "close name", NARROW: "part of name", RELATED: "either"}
"""For each relation that a name may give, the key of its confidence in the rules."""


class Match(NamedTuple):
    """A mapping from a curated concept, by id, to a source's concept, whose label is `name`."""

    concept: str
    source: str
    iri: str
    name: str
    relation: str
    confidence: float


@dataclass(frozen=True)
class Context:
    """What the alignment of every scheme works with.

    Attributes:
        titles: Each film's title.
        known: The matches of an earlier alignment that is being extended, by source and IRI. They stay.
        thesauri: The sources that it found to be thesauri; None if there is no earlier alignment.
    """

    reader: NameReader
    vocabulary: FacetVocabulary
    titles: Mapping[str, str]
    known: Mapping[tuple[str, str], list[Match]] = field(default_factory=dict)
    thesauri: Collection[str] | None = None


def thesaurus_facet(source: str) -> str:
    """The facet of a source that the rules know little of, which keeps the hierarchy that it came with."""
    return slug(source)


def align(schemes: Sequence[Scheme], context: Context) -> Iterator[Match]:
    """The mappings of every concept in use. Concepts that they need are added to the vocabulary."""
    identities = Identities(schemes, context.vocabulary.rules)
    aligners = [_SchemeAligner(scheme, context, identities) for scheme in schemes]
    genre_films = [aligner.genre_films() for aligner in aligners]
    for aligner, own in zip(aligners, genre_films, strict=True):
        others: dict[str, set[str]] = defaultdict(set)
        for genre, films in (pair for each in genre_films if each is not own for pair in each.items()):
            others[genre] |= films
        yield from aligner.matches(others)


class _SchemeAligner:
    """The alignment of one scheme."""

    def __init__(self, scheme: Scheme, context: Context, identities: Identities) -> None:
        self._scheme, self._context, self._identities = scheme, context, identities
        self._reader, self._vocabulary = context.reader, context.vocabulary
        self._rules = context.vocabulary.rules
        by_name = {iri: self._read_name(iri) for iri in scheme.labels}
        readings = ((iri, self._with_identities(iri, own)) for iri, own in by_name.items())
        self._readings = {iri: reading for iri, reading in readings if reading}
        if context.thesauri is None:
            self._is_thesaurus = sum(not by_name[iri] for iri in scheme.films) > len(scheme.films) / 2
        else:
            self._is_thesaurus = scheme.name in context.thesauri
        self._own_facet = thesaurus_facet(scheme.name) if self._is_thesaurus else UNSORTED
        self._distance: dict[str, int] = {}  # of each concept so far, below one that is understood

    def genre_films(self) -> dict[str, set[str]]:
        """The films that the understood names put at or below each genre."""
        direct: dict[str, set[str]] = defaultdict(set)
        for iri, reading in self._readings.items():
            for concept in reading.concepts if reading.relation != RELATED else ():
                if home_facet(concept) == GENRE:
                    direct[concept].update(self._scheme.films.get(iri, ()))
        found: dict[str, set[str]] = defaultdict(set)
        for concept, films in direct.items():
            for genre in self._vocabulary.lineage(concept):
                found[genre] |= films
        return found

    def matches(self, genre_films: Mapping[str, set[str]]) -> Iterator[Match]:
        """The mappings of the scheme's concepts, given the genres' films in the other schemes."""
        scheme, concepts = self._scheme, self._vocabulary.concepts
        comparable = genre_films.get(GENRE, set()) & set(scheme.attributes["item"].unique().tolist())
        genres = {
            id_: genre_films[id_] & comparable for id_ in sorted(genre_films) if not concepts[id_].heading
        }
        kept_above: dict[str, set[str]] = {}
        for iri in scheme.labels:
            parents = scheme.taxonomy.parents.get(iri, ())
            overlap = Overlap(scheme.films.get(iri, set()), comparable, genres, self._rules.overlap)
            if matches := self._context.known.get((scheme.name, iri), []):
                self._note_placed(iri, matches, parents)
            elif (reading := self._readings.get(iri)) and not self._is_homonym(reading, overlap):
                matches = self._by_name(iri, reading)
            else:
                matches = self._by_place(iri, parents, overlap)
                self._note_placed(iri, matches, parents)
            # A concept that keeps its source's name has all the films below it there, understood or not.
            own = {match.concept for match in matches if home_facet(match.concept) == self._own_facet}
            above = set().union(*(kept_above[parent] for parent in parents))
            kept_above[iri] = set(lowest(self._vocabulary.parents, own | above))
            yield from matches
            if iri in scheme.films and (scheme.name, iri) not in self._context.known:
                for id_ in sorted(kept_above[iri] - own):
                    yield self._match(id_, iri, NARROW, self._rules.confidence["edge"])

    def _read_name(self, iri: str) -> Reading | None:
        reading = self._reader.read(self._identities.listed_name(iri) or self._scheme.labels[iri])
        # Each of the catalogue's genres needs a concept of its own, so that its name finds its films.
        return None if self._scheme.name == CATALOGUE and reading and not reading.whole else reading

    def _with_identities(self, iri: str, own: Reading | None) -> Reading | None:
        """The reading of a concept's name or, if that says less, of a stated equivalent's."""
        others = () if own and own.whole else self._identities.equivalents(iri)
        for other in others:
            stated = self._reader.read(self._identities.name(other))
            if stated and (stated.whole or not own):
                return stated
        return own

    def _is_homonym(self, reading: Reading, overlap: Overlap) -> bool:
        """Whether a thesaurus uses a genre's name for something else, as "Western" among regions."""
        is_foreign = self._is_thesaurus and self._scheme.name != CATALOGUE
        if not (is_foreign and reading.whole and home_facet(reading.concepts[0]) == GENRE):
            return False
        return overlap.refutes(reading.concepts[0])

    def _match(self, concept: str, iri: str, relation: str, confidence: float) -> Match:
        return Match(concept, self._scheme.name, iri, self._scheme.labels[iri], relation, confidence)

    def _read_matches(self, iri: str, concepts: Iterable[str], relation: str) -> list[Match]:
        confidence = self._rules.confidence[_FOUND_BY[relation]]  # type: ignore[index]
        return [self._match(concept, iri, relation, confidence) for concept in concepts]

    def _by_name(self, iri: str, reading: Reading) -> list[Match]:
        """The mappings of a concept whose identity or name is understood."""
        self._distance[iri] = 0
        if reading.whole:
            self._vocabulary.note_origin(iri, reading.concepts[0])
            if self._vocabulary.is_unplaced(reading.concepts[0]):
                self._follow_edge(reading.concepts[0], iri)
        return self._read_matches(iri, reading.concepts, reading.relation)

    def _follow_edge(self, id_: str, iri: str) -> None:
        """Put a concept that the rules do not list, such as a town, under its parent in the source."""
        for parent in map(self._readings.get, self._scheme.taxonomy.parents.get(iri, ())):
            if parent and parent.whole and home_facet(above := parent.concepts[0]) == home_facet(id_):
                if id_ not in self._vocabulary.lineage(above):
                    self._vocabulary.place(id_, (above,))
                return

    def _holds(self, parents: Sequence[str]) -> str:
        """The facet that the containers above a concept suggest for it."""
        return next(filter(None, (self._readings[parent].holds for parent in parents)), "")

    def _note_placed(self, iri: str, matches: Sequence[Match], parents: Sequence[str]) -> None:
        """Keep what a concept was taken to mean, for its children."""
        is_understood = iri in self._readings and (self._scheme.name, iri) in self._context.known
        holds = self._readings[iri].holds if is_understood else self._holds(parents)
        relation = matches[0].relation if matches else NARROW
        self._readings[iri] = Reading(tuple(match.concept for match in matches), relation, holds)
        # The edges of a thesaurus, and those among genres, do not drift as categories do.
        is_sure = is_understood or self._is_thesaurus or holds == GENRE
        self._distance[iri] = (
            0 if is_sure else 1 + min(map(self._distance.__getitem__, parents), default=_MAX_CLIMB)
        )

    def _by_place(self, iri: str, parents: Sequence[str], overlap: Overlap) -> list[Match]:
        """The mappings of a concept whose name says nothing. An equivalent, if there is one, is first."""
        vocabulary, name = self._vocabulary, self._scheme.labels[iri]
        if stated := next(filter(None, map(vocabulary.origins.get, self._identities.equivalents(iri))), None):
            return self._read_matches(iri, [stated], EXACT)
        if self._scheme.name == CATALOGUE:
            return self._catalogue_genre(iri, overlap)
        if same := overlap.same():
            return [self._match(same[0], iri, CLOSE, same[1])]
        near = [self._readings[parent] for parent in parents if self._distance[parent] < _MAX_CLIMB]
        broader = {
            id_: self._rules.confidence["edge"]
            for each in near
            for id_ in (each.concepts if each.relation != RELATED else ())
            if vocabulary.facets[home_facet(id_)].inherited
            and not any(map(overlap.contradicts, vocabulary.lineage(id_)))
        }
        own = []
        if not self._rules.opaque.fullmatch(name):
            kinds = dict.fromkeys(each.concepts[0] for each in near if each.whole)
            if added := self._add(iri, [id_ for id_ in kinds if id_ in broader], self._holds(parents)):
                vocabulary.note_origin(iri, added)
                own = self._read_matches(iri, [added], EXACT)
                broader = {id_: broader[id_] for id_ in broader if id_ not in vocabulary.lineage(added)}
        elif within := overlap.within():
            broader[within[0]] = within[1]
        return own + [self._match(id_, iri, NARROW, confidence) for id_, confidence in broader.items()]

    def _catalogue_genre(self, iri: str, overlap: Overlap) -> list[Match]:
        """The mappings of a genre of the catalogue's that the rules do not list."""
        vocabulary, name = self._vocabulary, self._scheme.labels[iri]
        reading = self._reader.read(name)
        if not (reading and reading.concepts) and (same := overlap.same()):
            return [self._match(same[0], iri, CLOSE, same[1])]
        parts = reading.concepts if reading else self._reader.head(name)
        parents, either = [id_ for id_ in parts if home_facet(id_) == GENRE], []
        if reading and reading.relation == RELATED:  # a film of "War & Westerns" need not be both
            shared = set.intersection(*(set(vocabulary.lineage(id_)) for id_ in parents))
            parents, either = lowest(vocabulary.parents, shared), parents
        own = vocabulary.add(GENRE, name, tuple(parents) or (GENRE,))
        vocabulary.note_origin(iri, own)
        return self._read_matches(iri, [own], EXACT) + self._read_matches(iri, either, RELATED)

    def _add(self, iri: str, kinds: Sequence[str], holds: str) -> str | None:
        """Add a concept for an unknown name, in the facet that its parents, which are `kinds`, suggest."""
        scheme, vocabulary, name = self._scheme, self._vocabulary, self._scheme.labels[iri]
        bare = name.removesuffix(" films").removesuffix(" film")
        may_be_genre = True
        if holds != GENRE and not self._is_thesaurus:
            if names_a_series(bare, [self._context.titles[film] for film in scheme.films.get(iri, ())]):
                return vocabulary.add("series", bare)
            # In sentence case, "Underwater action films" may be a genre, and "Star Wars films" not.
            may_be_genre = bool(holds) or (bare != name and bare[1:] == bare[1:].lower())
        kinds = self._reader.head(bare) or kinds
        for facet in (GENRE, "subject", holds) if may_be_genre else ():
            parents = tuple(id_ for id_ in kinds if home_facet(id_) == facet)
            if parents or (holds and facet == holds):
                return vocabulary.add(facet, bare, parents)
        if not self._is_thesaurus:
            return vocabulary.add(UNSORTED, bare) if iri in scheme.films else None
        if scheme.taxonomy.roots == (iri,) and iri not in scheme.films:
            return None  # the facet's root stands for it
        parents = tuple(id_ for id_ in kinds if home_facet(id_) == self._own_facet)
        return vocabulary.add_term(self._own_facet, scheme, iri, parents)
