"""An index of a source's titles, for blocking and for the rarity of words."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from cinetaxa.datasets import title_key
from cinetaxa.linking.candidates.ngram_index import NgramIndex
from cinetaxa.linking.reading.catalogue import CatalogueFilm
from cinetaxa.linking.reading.titles import split_qualifier, title_parts

_NEAREST = 8
_MIN_SIMILARITY = 0.7
_MAX_FILMS_PER_PART = 12
"""A subtitle that more films share, such as "The Movie", picks out none of them."""


class TitleIndex:
    """A source's IRIs by title. `titles` holds pairs of an IRI and one of its labels or aliases."""

    def __init__(self, titles: Iterable[tuple[str, str]]) -> None:
        self._titles = [(iri, split_qualifier(label)[0]) for iri, label in titles]
        self._keys = [title_key(title) for _, title in self._titles]
        self._iris_by_title: dict[str, list[str]] = {}
        for (iri, _), key in zip(self._titles, self._keys, strict=True):
            self._iris_by_title.setdefault(key.replace(" ", ""), []).append(iri)

    def exact(self, film: CatalogueFilm) -> set[str]:
        """The IRIs that have one of the film's titles."""
        return {iri for title in film.titles for iri in self._iris_by_title.get(title.compact, ())}

    def near(self, films: Sequence[CatalogueFilm]) -> list[set[str]]:
        """For each film, the IRIs whose title differs from one of its own by a typo or by a part."""
        found: list[set[str]] = [set() for _ in films]
        if not films:
            return found
        for iris, film in zip(found, films, strict=True):
            for title in film.titles:
                iris.update(self._with_part(title.compact))
            for _, part in film.title_parts:
                iris.update(self._iris_by_title.get(part.compact, ()), self._with_part(part.compact))
        queries = [(at, title.compact) for at, film in enumerate(films) for title in film.titles]
        keys = sorted(self._iris_by_title)
        nearest = NgramIndex(keys).nearest([query for _, query in queries], _NEAREST)
        for row, column, similarity in zip(*(array.tolist() for array in nearest), strict=True):
            (at, query), key = queries[row], keys[column]
            if similarity >= _MIN_SIMILARITY or query in key or key in query:
                found[at].update(self._iris_by_title[key])
        return found

    def rarity(self, key: str) -> float:
        """The summed inverse document frequency of a key's words, in nats."""
        total = len(self._keys) + 50_000  # a small extract says little about what is rare
        return sum(math.log(total / (self._words[word] + 5)) for word in sorted(set(key.split())))

    def distinctiveness(self, key: str) -> float:
        """Log odds that a title names one film only: about -3 for `Home`, and 1 for a very rare title."""
        namesakes = len(set(self._iris_by_title.get(key.replace(" ", ""), ()))) or 1
        return max(-1.0, min(1.0, (self.rarity(key) - 11) / 5)) - 0.7 * math.log(namesakes)

    def has_word(self, word: str) -> bool:
        """Whether any title has this word."""
        return word in self._words

    def _with_part(self, compact: str) -> list[str]:
        iris = self._parts.get(compact, [])
        return iris if len(iris) <= _MAX_FILMS_PER_PART else []

    @cached_property
    def _words(self) -> Counter[str]:
        return Counter(" ".join(self._keys).split())

    @cached_property
    def _parts(self) -> dict[str, list[str]]:
        iris: dict[str, list[str]] = {}
        for iri, title in self._titles:
            for _, part in title_parts(title):
                iris.setdefault(title_key(part).replace(" ", ""), []).append(iri)
        return iris
