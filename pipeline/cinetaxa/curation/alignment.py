"""Aligning the concepts of each source with those of `curated`.

A concept is read by its stated identity or its name. One that neither explains is placed by the films that it
shares with a genre, by its films' titles, or by the source's edges.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from cinetaxa.curation.concepts import CATALOGUE, GENRE, lineages, slug, words
from cinetaxa.curation.names import NameReader, Reading
from cinetaxa.curation.rules import Facet
from cinetaxa.curation.vocabulary import Vocabulary
from cinetaxa.rdf import split_iri
from cinetaxa.taxonomy import Taxonomy, distances, topological_order

EXACT, CLOSE, NARROW, RELATED = (f"skos:{kind}Match" for kind in ("exact", "close", "narrow", "related"))

_MAX_CLIMB = 2
"""How many edges a concept may lie below one that is understood, and still take its meaning."""
_UNSORTED = "unsorted"


class Match(NamedTuple):
    """A mapping from a curated concept, by id, to a source's concept. `basis` says how it was found."""

    concept: str
    source: str
    iri: str
    name: str
    relation: str
    confidence: float
    basis: str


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


class Aligner:
    """Finds the mappings of several schemes, and adds the concepts that they need to the vocabulary."""

    def __init__(self, reader: NameReader, vocabulary: Vocabulary, titles: Mapping[str, str]) -> None:
        self._reader, self._vocabulary, self._rules, self._titles = (
            reader,
            vocabulary,
            vocabulary.rules,
            titles,
        )

    def align(self, schemes: Sequence[Scheme]) -> list[Match]:
        """The mappings of every concept in use."""
        readings = {scheme.name: {iri: self._read(scheme, iri) for iri in scheme.used} for scheme in schemes}
        genres = {scheme.name: self._genre_films(scheme, readings[scheme.name]) for scheme in schemes}
        matches = []
        for scheme in schemes:
            own = readings[scheme.name]
            for iri, reading in own.items():
                if reading:
                    basis = "identity" if self._identity(iri) else "name"
                    matches += self._matches(scheme, iri, reading, basis)
                    self._place_by_edges(scheme, iri, own)
            others = defaultdict(set)
            for name in genres.keys() - {scheme.name}:
                for genre, films in genres[name].items():
                    others[genre] |= films
            matches += self._align_unknown(scheme, own, dict(sorted(others.items())))
        return matches

    def _identity(self, iri: str) -> str:
        namespace, local_name = split_iri(iri)
        return self._rules.identities.get(namespace, {}).get(local_name, "")

    def _read(self, scheme: Scheme, iri: str) -> Reading | None:
        return self._reader.read(self._identity(iri) or scheme.taxonomy.label(iri))

    def _matches(self, scheme: Scheme, iri: str, reading: Reading, basis: str) -> Iterator[Match]:
        confidence = self._rules.confidence
        if reading.whole:
            relation, weight = EXACT, confidence["name"]
        elif reading.either:
            relation, weight = RELATED, confidence["either"]
        else:
            relation, weight = NARROW, confidence["part of name"]
        for concept in reading.concepts:
            yield Match(concept, scheme.name, iri, scheme.taxonomy.label(iri), relation, weight, basis)

    def _genre_films(self, scheme: Scheme, readings: Mapping[str, Reading | None]) -> dict[str, set[str]]:
        """The films that a scheme's names put at or below each genre."""
        concepts = self._vocabulary.concepts
        above = lineages({id_: each for id_, each in concepts.items() if id_.partition("/")[0] == GENRE})
        found = defaultdict(set)
        for iri, films in scheme.films.items():
            if (reading := readings[iri]) and not reading.either:
                for genre in frozenset().union(*(above.get(id_, ()) for id_ in reading.concepts)):
                    found[genre] |= films
        return found

    def _place_by_edges(self, scheme: Scheme, iri: str, readings: Mapping[str, Reading | None]) -> None:
        """Put a concept that the rules do not list, such as a town, under its parent in the source."""
        reading, concepts = readings[iri], self._vocabulary.concepts
        if not reading or not reading.whole or not self._vocabulary.is_unplaced(id_ := reading.concepts[0]):
            return
        for parent in map(readings.get, scheme.taxonomy.parents.get(iri, ())):
            if parent and parent.whole and (above := parent.concepts[0]).split("/")[0] == id_.split("/")[0]:
                ancestor = above
                while ancestor != id_ and concepts[ancestor].parents:
                    ancestor = concepts[ancestor].parents[0]
                if ancestor != id_:
                    concepts[id_] = concepts[id_]._replace(parents=(above,))
                    return

    def _align_unknown(
        self, scheme: Scheme, readings: Mapping[str, Reading | None], genres: Mapping[str, set[str]]
    ) -> Iterator[Match]:
        """The mappings of the concepts whose names say nothing. `genres` has the other schemes' films."""
        # A thesaurus of the user's own becomes a facet, with the hierarchy that it came with.
        is_foreign = Counter(readings[iri] is None for iri in scheme.films).most_common(1) == [
            (True, sum(readings[iri] is None for iri in scheme.films))
        ]
        comparable = genres.get(GENRE, set()) & set().union(*scheme.films.values())
        genres = {
            id_: films & comparable
            for id_, films in genres.items()
            if not self._vocabulary.concepts[id_].heading
        }
        placed = {
            iri: _Place(each.concepts, each.holds, each.whole) for iri, each in readings.items() if each
        }
        for iri in scheme.used:
            if readings[iri]:
                continue
            name, films = scheme.taxonomy.label(iri), scheme.films.get(iri, set())
            above = [placed[parent] for parent in scheme.taxonomy.parents.get(iri, ())]
            shared = _Overlap(films & comparable, genres, self._rules.overlap)
            holds = (
                GENRE if scheme.name == CATALOGUE else next((each.holds for each in above if each.holds), "")
            )
            is_named = not self._rules.opaque.fullmatch(name)
            near = [each for each in above if each.steps < _MAX_CLIMB]
            inherited = [id_ for each in near for id_ in each.concepts if not shared.contradicts(id_)]
            steps = 1 + min((each.steps for each in near), default=_MAX_CLIMB)

            if same := shared.same():
                found = [(same[0], CLOSE, same[1], "shared films")]
            else:
                found = [(id_, NARROW, self._rules.confidence["edge"], "edge") for id_ in inherited]
                if not is_named and (within := shared.within()):
                    found.append((within[0], NARROW, within[1], "shared films"))
                parents = [id_ for each in near if each.whole for id_ in each.concepts if id_ in inherited]
                if is_named and (own := self._add(scheme, iri, holds, parents, is_foreign)):
                    facet = own.partition("/")[0]
                    found = [each for each in found if each[0].partition("/")[0] != facet]
                    found.insert(0, (own, EXACT, self._rules.confidence["name"], "name"))
            whole = bool(found) and found[0][1] != NARROW
            placed[iri] = _Place(tuple(each[0] for each in found), holds, whole, 0 if is_foreign else steps)
            for concept, *how in dict.fromkeys(found):
                yield Match(concept, scheme.name, iri, name, *how)  # type: ignore[arg-type]

    def _add(
        self, scheme: Scheme, iri: str, holds: str, parents: Iterable[str], is_foreign: bool
    ) -> str | None:
        """Add a concept for a name that no rule explains, in the facet that its place suggests."""
        vocabulary, name = self._vocabulary, scheme.taxonomy.label(iri)
        bare = name.removesuffix(" films").removesuffix(" film")
        by_facet = defaultdict(list)
        for parent in dict.fromkeys(parents):
            by_facet[parent.partition("/")[0]].append(parent)
        if scheme.name == CATALOGUE:
            return vocabulary.add(GENRE, name, self._reader.head(name) or (GENRE,))
        if holds != GENRE and not is_foreign and self._names_a_series(bare, scheme.films.get(iri, set())):
            return vocabulary.add("series", bare)
        # In sentence case only a common noun is in lower case: "Underwater action", but "Star Wars".
        if (head := self._reader.head(bare)) and (holds == GENRE or bare.split()[-1].islower()):
            by_facet[GENRE] = list(head)
        for facet in GENRE, "subject", holds:
            if facet in by_facet or facet == holds != "":
                return vocabulary.add(facet, bare, tuple(by_facet[facet]))
        if is_foreign:
            facet = slug(scheme.name)
            vocabulary.add_facet(facet, Facet(label=scheme.name.capitalize(), telling=True, min_films=2))
            is_only_root = scheme.taxonomy.roots == (iri,) and iri not in scheme.films
            return None if is_only_root else vocabulary.add(facet, name, tuple(by_facet[facet]))
        return vocabulary.add(_UNSORTED, bare) if iri in scheme.films else None

    def _names_a_series(self, name: str, films: set[str]) -> bool:
        """Whether a name is part of the titles of at least half of its films."""
        phrase = f" {' '.join(words(name))} "
        titled = sum(phrase in f" {' '.join(words(self._titles[film]))} " for film in films)
        return titled >= max(2, len(films) / 2)


class _Place(NamedTuple):
    """What a source's concept passes on to its children. `steps` counts the edges to an understood name."""

    concepts: tuple[str, ...]
    holds: str
    whole: bool
    steps: int = 0


class _Overlap:
    """How the films of an unknown concept lie among the genres that other sources gave them."""

    def __init__(self, films: set[str], genres: Mapping[str, set[str]], limits: Mapping) -> None:
        self._size, self._genres, self._limits = len(films), genres, limits
        enough = len(films) >= limits["min_films"]
        self._shared = {id_: len(films & own) for id_, own in genres.items()} if enough else {}

    def same(self) -> tuple[str, float] | None:
        """The genre that has much the same films, with the Dice coefficient."""
        dice = {id_: 2 * n / (self._size + len(self._genres[id_])) for id_, n in self._shared.items()}
        best = max(dice, key=dice.__getitem__, default=None)
        return (best, round(dice[best], 2)) if best and dice[best] >= self._limits["same"] else None

    def within(self) -> tuple[str, float] | None:
        """The smallest genre that holds nearly all the films, with their share."""
        holding = [id_ for id_, n in self._shared.items() if n >= self._limits["within"] * self._size]
        best = min(holding, key=lambda id_: len(self._genres[id_]), default=None)
        return (best, round(self._shared[best] / self._size, 2)) if best else None

    def contradicts(self, genre: str) -> bool:
        """Whether most of the films lie outside a genre that the other sources use."""
        return (
            len(self._genres.get(genre, ())) >= self._size
            and self._shared.get(genre, self._size) < self._size / 2
        )
