"""Reading names: taking a compound such as "1990s American comedy films" apart into concepts."""

from typing import NamedTuple

from cinetaxa.curation.building.rules import Pattern
from cinetaxa.curation.building.vocabulary import FacetVocabulary
from cinetaxa.curation.concepts import CLOSE, EXACT, GENRE, NARROW, RELATED, home_facet
from cinetaxa.curation.name_keys import name_key, words

_MAX_NAME = 200
"""Longer names are not read: no category has one, and some patterns are slow on long text."""
_MAX_LEAD = 400
_JOINERS = frozenset({"and", "related", "themed", "feature"})


class Reading(NamedTuple):
    """What a name says.

    Attributes:
        concepts: The concepts that its films belong to. Empty for a name that the rules discard.
        relation: From each concept to the name. `RELATED` is for either of several: "Action/Adventure".
        holds: The facet of the concepts below it, if it is a container.
    """

    concepts: tuple[str, ...] = ()
    relation: str = NARROW
    holds: str = ""

    @property
    def whole(self) -> bool:
        """Whether the name means what its one concept means."""
        return self.relation in (EXACT, CLOSE)


class NameReader:
    """Reads names by the rules. Concepts that a pattern names are added to the vocabulary."""

    def __init__(self, vocabulary: FacetVocabulary) -> None:
        self._vocabulary = vocabulary
        self._rules = rules = vocabulary.rules
        self._phrases = vocabulary.phrases([name for name, each in rules.facets.items() if each.in_compounds])
        self._lead_phrases = vocabulary.phrases(list(rules.lead_facets))
        self._longest = max(key.count(" ") for key in self._phrases) + 1
        self._readings: dict[str, Reading | None] = {}

    def read(self, name: str) -> Reading | None:
        """What a category's or a genre's name says; None if the rules do not understand it."""
        if name not in self._readings:
            self._readings[name] = self._read(name)
        return self._readings[name]

    def listed(self, name: str) -> str | None:
        """The listed concept that has this very name."""
        return self._phrases.get(name_key(name))

    def head(self, name: str) -> tuple[str, ...]:
        """The genres that a name ends in: Comedy for "Heavenly comedy"."""
        parts = name_key(name).split()
        for start in range(1, min(len(parts), 4)):
            found, unknown = self._scan(parts[start:], self._phrases)
            if found and not unknown and all(home_facet(id_) == GENRE for id_ in found):
                return found
        return ()

    def lead(self, abstract: str) -> str:
        """The words with which an abstract introduces its film, such as "1979 American horror"."""
        found = self._rules.lead.search(abstract[:_MAX_LEAD])
        return found["name"] if found else ""

    def read_lead(self, text: str) -> tuple[str, ...]:
        """The concepts among the words that `lead` found. Unknown words are passed over."""
        return self._scan(name_key(text).split(), self._lead_phrases)[0]

    def _read(self, name: str) -> Reading | None:
        if len(name) > _MAX_NAME or self._rules.opaque.fullmatch(name):
            return None
        if not (parts := name_key(name).split()):
            return Reading()
        found = self._phrases.get(" ".join(parts))
        if found and not (home_facet(found) == GENRE and name.startswith("The ")):
            return Reading((found,), EXACT)
        for pattern in self._rules.patterns:
            if match := pattern.match.fullmatch(name):
                return self._apply(pattern, match.groupdict(""))
        concepts, unknown = self._scan(parts, self._phrases)
        if unknown or not concepts or self._rules.title.fullmatch(name):
            return None
        genres = [id_ for id_ in concepts if home_facet(id_) == GENRE]
        if len(genres) > 1 and ("/" in name or "and" in parts):
            return Reading(concepts, RELATED)
        # "Comedy science fiction" is Science fiction comedy, whatever the order of its words.
        hybrid_parts = self._vocabulary.hybrids.get(concepts[0], ()) if len(concepts) == 1 else ()
        return Reading(concepts, EXACT if hybrid_parts else NARROW)

    def _apply(self, pattern: Pattern, groups: dict[str, str]) -> Reading:
        rest = groups.pop("rest", "")
        named = self._vocabulary.named(pattern, **groups) if pattern.facet else None
        others = reading.concepts if (reading := self.read(rest)) else self.head(rest)
        relation = f"skos:{pattern.relation}Match" if named and not words(rest) else NARROW
        return Reading(tuple(dict.fromkeys(filter(None, [named, *others]))), relation, pattern.holds)

    def _scan(self, parts: list[str], phrases: dict[str, str]) -> tuple[tuple[str, ...], int]:
        """The concepts among some words, longest phrase first, and the number of words left unknown."""
        found, unknown, start = [], 0, 0
        while start < len(parts):
            for end in range(min(len(parts), start + self._longest), start, -1):
                if id_ := phrases.get(" ".join(parts[start:end])):
                    found.append(id_)
                    start = end
                    break
            else:
                unknown += parts[start] not in _JOINERS
                start += 1
        return self._with_hybrids(found), unknown

    def _with_hybrids(self, found: list[str]) -> tuple[str, ...]:
        """Genres that are named together, as hybrids where the vocabulary has one."""
        if len(found) < 2:
            return tuple(found)
        hybrids = self._vocabulary.hybrids
        parts = set(found).union(*(hybrids.get(id_, ()) for id_ in found))
        formed = {id_: own for id_, own in hybrids.items() if own <= parts}
        return tuple(sorted(parts.union(formed).difference(*formed.values())))
