"""Finding a curated concept by the name that a user typed."""

from collections import defaultdict

from cinetaxa.curation.concepts import GENRE, UNSORTED, Concepts, Visibility, facet_of
from cinetaxa.curation.hierarchy import Hierarchy
from cinetaxa.curation.name_keys import search_key, words
from cinetaxa.taxonomy import AmbiguousName, UnknownName, unknown_name

_MAX_LISTED = 8


class NameIndex:
    """Concepts by label and synonym, whatever the case, accents, plural or a word such as "films".

    `edited` is a copy of the hierarchy that may change, if each concept that gains a name is passed to `add`.
    """

    def __init__(self, hierarchy: Hierarchy, edited: Concepts | None = None) -> None:
        self._hierarchy, self._concepts = hierarchy, edited or hierarchy
        self._added: dict[str, list[str]] = defaultdict(list)

    def add(self, id_: str) -> None:
        """Take in the present names of a concept."""
        for name in self._concepts[id_].names:
            self._added[search_key(name)].append(id_)

    def called(self, name: str) -> list[str]:
        """The concepts that have this name, other than merged ones."""
        key, concepts = search_key(name), self._concepts
        return [
            id_
            for id_ in dict.fromkeys([*self._hierarchy.by_name.get(key, ()), *self._added.get(key, ())])
            if concepts[id_].state != Visibility.MERGED and key in map(search_key, concepts[id_].names)
        ]

    def get(self, text: str) -> str | None:
        """The id of the concept, shown or not, that has this id or name; None if there is none.

        Raises:
            AmbiguousName: Several concepts have an equal claim to the name.
        """
        if "/" in text and (id_ := text.removesuffix("/")) in self._concepts:
            return id_
        ranks = {id_: self._rank(id_, text) for id_ in self.called(text)}
        if not ranks:
            return text if text in self._concepts else None
        highest = max(ranks.values())
        best = [id_ for id_, rank in ranks.items() if rank == highest]
        if len(best) > 1:
            listed = "; ".join(
                f"{self._concepts[id_].label} ({written_id(id_)})" for id_ in best[:_MAX_LISTED]
            )
            raise AmbiguousName(
                f"{text!r} names {len(best)} concepts of curated: {listed}. Give one of these.", best
            )
        return best[0]

    def unknown(self, text: str) -> UnknownName:
        """The error for a name that no concept has. It lists the labels that hold it, or else the nearest."""
        shown = [concept for concept in self._concepts.values() if concept.state == Visibility.SHOWN]
        wanted = set(words(text))
        if holding := [each.label for each in shown if wanted and wanted.issubset(words(each.label))]:
            listed = "; ".join(sorted(holding, key=len)[:_MAX_LISTED])
            return UnknownName(f"No concept of curated is called {text!r}. Nearest: {listed}.")
        names = {name: each.label for each in reversed(shown) for name in reversed(each.names)}
        return unknown_name(text, names, "curated")

    def _rank(self, id_: str, text: str) -> tuple[bool, ...]:
        """A concept's claims to a name, the weightiest first."""
        concept, facet = self._concepts[id_], facet_of(self._concepts, id_)
        is_shown, is_label = concept.state == Visibility.SHOWN, search_key(concept.label) == search_key(text)
        return (
            is_shown and concept.label == text,
            facet != UNSORTED,
            facet == GENRE,
            text.casefold() in map(str.casefold, concept.names),
            is_label,
            is_label and is_shown,
        )


def written_id(id_: str) -> str:
    """An id in the form that no name is mistaken for: a facet's root is `period/`."""
    return id_ if "/" in id_ else f"{id_}/"


def without_base(text: str, base: str) -> str:
    """A concept's id if the text is its IRI, in angle brackets or not; else the text."""
    iri = text.strip().removeprefix("<").removesuffix(">")
    return written_id(iri.removeprefix(base)) if iri.startswith(base) else text.strip()
