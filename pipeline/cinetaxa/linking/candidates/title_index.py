"""An index of a source's titles, for blocking and for how distinctive a title is."""

import math
from collections.abc import Collection, Iterable, Sequence

from cinetaxa.linking.candidates.ngram_index import NgramIndex
from cinetaxa.linking.reading.catalogue import CatalogueFilm
from cinetaxa.linking.reading.titles import NormalisedTitle, split_qualifier, title_parts

_NEAREST = 8
_MIN_SIMILARITY = 0.7
_MAX_FILMS_PER_PART = 12
"""A subtitle that more films share, such as "The Movie", picks out none of them."""

_STOP_WORDS = frozenset(["a", "and", "for", "in", "my", "of", "on", "the", "to", "1", "2"])
_COMMON_WORDS = frozenset(
    """3 about after all american an are at back bad big black blood blue boy boys by city dark day days de
    dead death devil do down dream el family from game girl girls go good great heart high his home house
    i is it king kiss la lady last life little live lost love mad man me men money moon movie mr murder
    new night no not old out over red return road secret star story street summer that this time town up
    war way we west what when white who wife wild with woman women world you young your""".split()  # noqa: SIM905
)


def _word_rarity(word: str) -> float:
    """About the inverse document frequency of a word among film titles, in nats. Longer words are rarer."""
    if word in _STOP_WORDS:
        return 3.5
    return 5.5 if word in _COMMON_WORDS else min(9.7, 6.2 + 0.5 * len(word))


def rarity(words: Iterable[str]) -> float:
    """The summed inverse document frequency of the distinct words, in nats."""
    return sum(map(_word_rarity, sorted(set(words))))


class TitleIndex:
    """A source's IRIs by their labels and aliases."""

    def __init__(self) -> None:
        self._titles: set[tuple[str, str]] = set()
        self._namesakes: dict[str, int] = {}
        self._dated: set[str] = set()
        self._iris_by_title: dict[str, set[str]] = {}
        self._iris_by_part: dict[str, set[str]] = {}

    def add(self, iri: str, label: str) -> None:
        """Index a label or an alias."""
        self._namesakes.clear()
        title, qualifier = split_qualifier(label)
        if qualifier[:4].isdigit():
            self._dated.add(iri)
        if (iri, title) not in self._titles:
            self._titles.add((iri, title))
            name = NormalisedTitle.of(title)
            self._iris_by_title.setdefault(name.compact, set()).add(iri)
            for _, part in title_parts([name]):
                self._iris_by_part.setdefault(part.compact, set()).add(iri)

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

    def distinctiveness(self, key: str) -> float:
        """Log odds that a title names one film only: about -3 for `Home`, and 1 for a very rare title."""
        # Pages that are named after a year are found only for films of that time. If they counted, a link
        # would depend on the rest of the catalogue.
        compact = key.replace(" ", "")
        if compact not in self._namesakes:
            self._namesakes[compact] = len(self._iris_by_title.get(compact, set()) - self._dated)
        namesakes = self._namesakes[compact] or 1
        return max(-1.0, min(1.0, (rarity(key.split()) - 11) / 5)) - 0.7 * math.log(namesakes)

    def _with_part(self, compact: str) -> Collection[str]:
        iris = self._iris_by_part.get(compact, ())
        return iris if len(iris) <= _MAX_FILMS_PER_PART else ()
