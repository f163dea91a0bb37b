"""Concepts of `curated` and their ids.

An id is a facet's name and a slug, such as `genre/film-noir`. An IRI is the base followed by the id.
"""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from cinetaxa.errors import InputError
from cinetaxa.rdf import is_iri

CURATED = "curated"
DEFAULT_BASE = "urn:cinetaxa:curated:"
GENRE = "genre"
"""The facet that a name means when several share it."""
UNSORTED = "unsorted"
"""The facet of what no rule understands."""
CATALOGUE = "catalogue"
"""The source name of the catalogue's own genres and years."""

EXACT, CLOSE, NARROW, RELATED = (f"skos:{kind}Match" for kind in ("exact", "close", "narrow", "related"))


class Visibility(StrEnum):
    """Whether a concept appears in the taxonomy. One that does not passes its films to its parents."""

    SHOWN = "shown"
    FOLDED = "folded"
    HIDDEN = "hidden"
    MERGED = "merged"


class Concept(NamedTuple):
    """A concept, shown or not. A heading, such as a facet's root, only groups other concepts.

    `language` is the tag of its names, which is not English only for the terms of a thesaurus.
    """

    label: str
    parents: tuple[str, ...]
    synonyms: tuple[str, ...] = ()
    heading: bool = False
    state: Visibility = Visibility.SHOWN
    language: str = "en"

    @property
    def names(self) -> tuple[str, ...]:
        """The label and the synonyms."""
        return self.label, *self.synonyms

    def also_called(self, names: Iterable[str]) -> "Concept":
        """A copy with more synonyms. Names that differ only in case are kept once."""
        synonyms = other_names(self.label, (*self.synonyms, *names))
        return Concept(self.label, self.parents, synonyms, self.heading, self.state, self.language)

    def relabelled(self, label: str) -> "Concept":
        """A copy with another label. The old one becomes a synonym."""
        return self._replace(label=label).also_called([self.label])


Concepts = Mapping[str, Concept]
"""Concepts by id."""


def other_names(label: str, names: Iterable[str]) -> tuple[str, ...]:
    """The names that differ from a label, and from each other, in more than case."""
    spellings = {label.casefold(): label}
    for name in names:
        spellings.setdefault(name.casefold(), name)
    return tuple(spellings.values())[1:]


def check_base(base: str) -> str:
    """The base for IRIs, with a slash added unless it ends in `/`, `#` or `:`."""
    ended = base if base.endswith(("/", "#", ":")) else f"{base}/"
    if not is_iri(ended + GENRE):
        raise InputError(
            f"The base {base!r} does not start an IRI. Give one such as https://example.org/films/."
        )
    return ended


def home_facet(id_: str) -> str:
    """The facet that a concept was made in, wherever edits have moved it since."""
    return id_.partition("/")[0]


def facet_of(concepts: Concepts, id_: str) -> str:
    """The facet that a concept is in now: the root that its first parents lead to."""
    while parents := concepts[id_].parents:
        id_ = parents[0]
    return id_


def unmerged(concepts: Concepts, id_: str) -> str:
    """The concept itself or, if it was merged, the one that took it in."""
    while concepts[id_].state == Visibility.MERGED:
        id_ = concepts[id_].parents[0]
    return id_
