"""Concepts of `curated`, their ids, and the form in which names are compared.

An id is a facet's name and a slug, such as `genre/film-noir`. An IRI is the base followed by the id.
"""

import re
from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from cinetaxa.errors import InputError
from cinetaxa.rdf import is_iri
from cinetaxa.taxonomy import distances, inverted, topological_order
from cinetaxa.text import fold_accents

CURATED = "curated"
DEFAULT_BASE = "urn:cinetaxa:curated:"
GENRE = "genre"
"""The facet that a name means when several share it."""
UNSORTED = "unsorted"
"""The facet of what no rule understands."""
CATALOGUE = "catalogue"
"""The source name of the catalogue's own genres and years."""

EXACT, CLOSE, NARROW, RELATED = (f"skos:{kind}Match" for kind in ("exact", "close", "narrow", "related"))

_WORD = re.compile(r"[^\W_]+")
_SILENT = re.compile(r"['’]s\b|['’]|\((?:genre|feature)\)|\[feature\]")
_GENERIC = frozenset({"film", "films", "movie", "movies", "cinema", "the", "a", "an"})
_PLURAL = re.compile(r"(?<=\w{3})(?:(?<![siu\d])s|(?<=[sc]h)es)$")


class State(StrEnum):
    """Whether a concept appears in the taxonomy. One that does not passes its films to its parents."""

    SHOWN = "shown"
    FOLDED = "folded"
    HIDDEN = "hidden"
    MERGED = "merged"


class Concept(NamedTuple):
    """A concept, shown or not. A heading, such as a facet's root, only groups other concepts."""

    label: str
    parents: tuple[str, ...]
    synonyms: tuple[str, ...] = ()
    heading: bool = False
    state: State = State.SHOWN

    def also_called(self, names: Iterable[str]) -> "Concept":
        """A copy with more synonyms. Names that differ only in case are kept once."""
        spellings: dict[str, str] = {}
        for name in (self.label, *self.synonyms, *names):
            spellings.setdefault(name.casefold(), name)
        return self._replace(synonyms=tuple(spellings.values())[1:])


Concepts = Mapping[str, Concept]
"""Concepts by id."""


def check_base(base: str) -> str:
    """The base for IRIs, with a slash added unless it ends in `/`, `#` or `:`."""
    base = base if base.endswith(("/", "#", ":")) else f"{base}/"
    if not is_iri(base + GENRE):
        raise InputError(
            f"The base {base!r} does not start an IRI. Give one such as https://example.org/films/."
        )
    return base


@lru_cache(maxsize=1 << 12)
def words(name: str) -> tuple[str, ...]:
    """A name's words without case, accents or punctuation, and without those such as "films"."""
    found = _WORD.findall(_SILENT.sub("", fold_accents(name).replace("&", " and ")))
    return tuple(word for word in found if word not in _GENERIC)


def slug(name: str) -> str:
    """A name as part of an id.

    >>> slug("Children's and family"), slug("Film noir")
    ('children-and-family', 'film-noir')
    """
    return "-".join(_WORD.findall(_SILENT.sub("", fold_accents(name))))


@lru_cache(maxsize=1 << 16)
def singular(word: str) -> str:
    """A word without the ending of a regular plural."""
    return word[:-3] + "y" if word.endswith("ies") and word != "zombies" else _PLURAL.sub("", word)


def name_key(name: str) -> str:
    """The form in which two names of one meaning are equal.

    >>> name_key("Romantic Comedies"), name_key("romantic-comedy film"), name_key("Western (genre) films")
    ('romantic comedy', 'romantic comedy', 'western')
    """
    return " ".join(map(singular, words(name)))


def home_facet(id_: str) -> str:
    """The facet that a concept was made in, wherever edits have moved it since."""
    return id_.partition("/")[0]


def parents_of(concepts: Concepts) -> dict[str, tuple[str, ...]]:
    """The hierarchy as a plain mapping."""
    return {id_: concept.parents for id_, concept in concepts.items()}


def at_or_below(concepts: Concepts, top: str) -> set[str]:
    """A concept and all its descendants, shown or not."""
    return set(distances(inverted(parents_of(concepts)), [top]))


def unmerged(concepts: Concepts, id_: str) -> str:
    """The concept itself or, if it was merged, the one that took it in."""
    while concepts[id_].state == State.MERGED:
        id_ = concepts[id_].parents[0]
    return id_


def top_down(concepts: Concepts) -> list[str]:
    """The ids, each after its parents."""
    return topological_order(parents_of(concepts))[::-1]


def lineages(concepts: Concepts) -> dict[str, frozenset[str]]:
    """Each concept with all its ancestors."""
    found: dict[str, frozenset[str]] = {}
    for id_ in top_down(concepts):
        found[id_] = frozenset([id_]).union(*map(found.__getitem__, concepts[id_].parents))
    return found


def facets_of(concepts: Concepts) -> dict[str, str]:
    """Each concept's facet: the root that its first parents lead to."""
    found: dict[str, str] = {}
    for id_ in top_down(concepts):
        parents = concepts[id_].parents
        found[id_] = found[parents[0]] if parents else id_
    return found
