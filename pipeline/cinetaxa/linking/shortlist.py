"""From all of a source's titles to the few pages that an entry may be."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from cinetaxa.datasets import title_key
from cinetaxa.linking.blocking import GramIndex
from cinetaxa.linking.entries import Entry
from cinetaxa.linking.names import parts, split_qualifier

_NEAREST = 8
_LEAST_SIMILARITY = 0.7
_COMMON_PART = 12
"""A subtitle that more films share, such as "The Movie", picks out none of them."""


class TitleIndex:
    """Pages by title. `titles` holds pairs of a page's IRI and one of its labels or aliases."""

    def __init__(self, titles: Iterable[tuple[str, str]]) -> None:
        self._titles = [(iri, split_qualifier(label)[0]) for iri, label in titles]
        self._keys = [title_key(title) for _, title in self._titles]
        self._pages: dict[str, list[str]] = {}
        for (iri, _), key in zip(self._titles, self._keys, strict=True):
            self._pages.setdefault(key.replace(" ", ""), []).append(iri)

    def exact(self, entry: Entry) -> set[str]:
        """The pages that have one of the entry's titles."""
        return {iri for name in entry.names for iri in self._pages.get(name.solid, ())}

    def near(self, entries: Sequence[Entry]) -> list[set[str]]:
        """For each entry, the pages with a title that is a slip away, or longer, or shorter."""
        found: list[set[str]] = [set() for _ in entries]
        if not entries:
            return found
        for pages, entry in zip(found, entries, strict=True):
            for name in entry.names:
                pages.update(self._with_part(name.solid))
            for _, part in entry.parts:
                pages.update(self._pages.get(part.solid, ()), self._with_part(part.solid))
        queries = [(at, name.solid) for at, entry in enumerate(entries) for name in entry.names]
        keys = sorted(self._pages)
        nearest = GramIndex(keys).nearest([query for _, query in queries], _NEAREST)
        for row, column, similarity in zip(*(array.tolist() for array in nearest), strict=True):
            (at, query), key = queries[row], keys[column]
            if similarity >= _LEAST_SIMILARITY or query in key or key in query:
                found[at].update(self._pages[key])
        return found

    def rarity(self, key: str) -> float:
        """How unlikely another film is to have these words by chance, in nats."""
        total = len(self._keys) + 50_000  # a small extract says little about what is rare
        return sum(math.log(total / (self._words[word] + 5)) for word in sorted(set(key.split())))

    def distinctiveness(self, key: str) -> float:
        """Log odds against a namesake: about -3 for "Home", 1 for a title that no other film would have."""
        namesakes = len(set(self._pages.get(key.replace(" ", ""), ()))) or 1
        return max(-1.0, min(1.0, (self.rarity(key) - 11) / 5)) - 0.7 * math.log(namesakes)

    def has_word(self, word: str) -> bool:
        """Whether any title has this word."""
        return word in self._words

    def _with_part(self, solid: str) -> list[str]:
        pages = self._parts.get(solid, [])
        return pages if len(pages) <= _COMMON_PART else []

    @cached_property
    def _words(self) -> Counter[str]:
        return Counter(" ".join(self._keys).split())

    @cached_property
    def _parts(self) -> dict[str, list[str]]:
        pages: dict[str, list[str]] = {}
        for iri, title in self._titles:
            for _, part in parts(title):
                pages.setdefault(title_key(part).replace(" ", ""), []).append(iri)
        return pages
