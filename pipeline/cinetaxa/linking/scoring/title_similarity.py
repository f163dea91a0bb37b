"""Scoring the similarity of titles, in log odds. An equal title of middling rarity scores 0."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from rapidfuzz.distance import OSA

from cinetaxa.datasets import title_words
from cinetaxa.linking.candidates.title_index import TitleIndex, rarity
from cinetaxa.linking.reading.candidate_film import CandidateFilm
from cinetaxa.linking.reading.catalogue import CatalogueFilm
from cinetaxa.linking.reading.titles import NormalisedTitle

_UNRELATED_TITLE = -12.0
_OTHER_INSTALMENT = 7.0
_STOP_WORDS = frozenset(["the", "a", "an", "and", "of", "in", "to", "on", "de", "la", "le", "1"])
_GENERIC_WORDS = frozenset(["movie", "film", "motion", "picture", "3d", "d"])
_BRITISH_SPELLINGS = (
    ("our", "or"),
    ("tre", "ter"),
    ("ll", "l"),
    ("ise", "ize"),
    ("nce", "nse"),
    ("grey", "gray"),
)
SUBTITLE = "title but for a subtitle"


class Evidence(NamedTuple):
    """One piece of evidence for or against a pair: its weight in log odds, and its words for the user."""

    weight: float
    text: str


def compare_titles(film: CatalogueFilm, candidate: CandidateFilm, index: TitleIndex) -> tuple[Evidence, bool]:
    """The strongest evidence in the titles of a pair, and whether a whole title is equal."""
    if not candidate.titles or not film.titles:
        return Evidence(-2.0, ""), False
    equal = [
        max(evidence)
        for title in film.titles
        if (evidence := list(_exact_matches(title, film, candidate, index)))
    ]
    if len(equal) > 1:
        return Evidence(max(equal).weight + 1.5, "two titles"), True
    if equal:
        return equal[0], True
    unrelated = Evidence(_UNRELATED_TITLE, "another title")
    return max([unrelated, *_partial_matches(film, candidate, index)]), False


def _exact_matches(
    title: NormalisedTitle, film: CatalogueFilm, candidate: CandidateFilm, index: TitleIndex
) -> Iterator[Evidence]:
    """Evidence for each of the candidate's titles that equals one title of the film."""
    main = title is film.titles[0]
    # A sequel or a remake without a page of its own often redirects to the first film's.
    doubt = 0.0 if film.year in candidate.years else 1.0 + _sequel_cost(title, candidate.titles[0])
    doubt += _OTHER_INSTALMENT * _is_other_instalment(title, candidate.titles[0])
    for cost, kind, others in (
        (0.0, "title" if main else "other title", candidate.titles),
        (1.0 + doubt, "redirect or alias", candidate.other_titles),
        (1.5 + doubt, "title in the abstract", candidate.abstract_titles),
    ):
        for other in others:
            if title.compact == other.compact:
                weight = index.distinctiveness(title.key) - cost
                if not main:
                    weight -= 0.5 if (candidate.year_gap(film.year) or 0) < 2 else 2.0
                if title.text != other.text and title_words(title.text) != title_words(other.text):
                    weight -= 1.0 if film.year in candidate.years else 2.0
                yield Evidence(weight, kind)


def _partial_matches(film: CatalogueFilm, candidate: CandidateFilm, index: TitleIndex) -> Iterator[Evidence]:
    """Evidence for titles that differ in some words, or by a subtitle or a credit."""
    # Of two films, the later one with a subtitle added is most often the sequel of the other.
    candidate_is_later = bool(film.year and candidate.years and film.year < min(candidate.years))
    film_is_later = bool(film.year and candidate.years and film.year > max(candidate.years))
    for title in film.titles:
        for other in candidate.titles + candidate.other_titles:
            yield from _word_matches(title, other, index)
        for kind, part in candidate.title_parts:
            if part.compact == title.compact:
                yield _part_evidence(kind, part, index, longer_is_later=candidate_is_later)
    for kind, part in film.title_parts:
        if any(part.compact == other.compact for other in candidate.titles):
            # Pages are named in full, so one that is named like a subtitle is often another film.
            found = _part_evidence(kind, part, index, longer_is_later=film_is_later)
            yield found._replace(
                weight=found.weight - 1.5 * (kind == "tail") - 2.0 * candidate.has_same_year_namesake
            )
        elif any(part.compact == other.compact for _, other in candidate.title_parts):
            # Two subtitles under one heading are most often two films of a series.
            weight = _part_evidence(kind, part, index).weight - (3.0 if kind == "head" else 1.0)
            yield Evidence(weight - _sequel_cost(film.titles[0], candidate.titles[0]), "part of the title")


def _part_evidence(
    kind: str, part: NormalisedTitle, index: TitleIndex, *, longer_is_later: bool = False
) -> Evidence:
    """Evidence for a title that equals only a part of the other."""
    # A number in a series says which film it is, with any subtitle or none.
    safe = kind == "credit" or (kind == "head" and bool(part.numbers))
    weight = 1.5 * index.distinctiveness(part.key) - (2.5 if safe else 4.0)
    weight -= 1.5 * (longer_is_later and kind == "head" and not safe)
    return Evidence(weight, SUBTITLE if kind == "head" else "title but for its first part")


def _sequel_cost(title: NormalisedTitle, other: NormalisedTitle) -> float:
    """The penalty for titles with different numbers."""
    return 4.0 if title.numbers != other.numbers else 0.0


def _is_other_instalment(title: NormalisedTitle, other: NormalisedTitle) -> bool:
    """Whether two titles differ only in a closing number, as films of a series do, even in one year."""
    (ours, our_number), (theirs, their_number) = title.series_position, other.series_position
    return ours == theirs and our_number != their_number


def _is_typo(word: str, other: str) -> bool:
    length = min(len(word), len(other))
    allowed = (length >= 3) + (length >= 8)
    return not word.isdigit() and word[0] == other[0] and OSA.distance(word, other) <= allowed


def _is_another_word(word: str, other: str) -> bool:
    """Whether two similar words are both in the dictionary, and are not two spellings of one."""
    from simplemma import is_known  # its dictionary takes a moment to load

    return _american(word) != _american(other) and is_known(word, "en") and is_known(other, "en")


def _american(word: str) -> str:
    return reduce(lambda text, pair: text.replace(*pair), _BRITISH_SPELLINGS, word)


def _word_matches(title: NormalisedTitle, other: NormalisedTitle, index: TitleIndex) -> Iterator[Evidence]:
    """Evidence from comparing two titles word by word, allowing for typos.

    By characters alone, `Silence of the Hams` would pass for a misspelling of `Silence of the Lambs`.
    """
    ours, theirs = (set(each.key.split()) - _STOP_WORDS for each in (title, other))
    shared, only_ours, only_theirs = ours & theirs, sorted(ours - theirs), sorted(theirs - ours)
    length = min(len(title.compact), len(other.compact))
    typo_cost = 0.0
    for word in only_ours[:8]:
        if respelled := next((each for each in only_theirs[:8] if _is_typo(word, each)), None):
            only_ours.remove(word)
            only_theirs.remove(respelled)
            shared.add(respelled)
            # A typo seldom makes another real word, and in a short title one letter is much.
            typo_cost += min(6.0, 20 / length)
            plural = length >= 12 and word.removesuffix("s") == respelled.removesuffix("s")
            if not plural and _is_another_word(word, respelled):
                typo_cost += 4.0
    differing = set(only_ours + only_theirs)
    base = min(index.distinctiveness(title.key), index.distinctiveness(other.key))
    base -= _sequel_cost(title, other)
    base -= _OTHER_INSTALMENT * _is_other_instalment(title, other)
    edits = OSA.distance(title.compact, other.compact)
    nearly_equal = edits <= length // 9 and title.compact[0] == other.compact[0]
    if nearly_equal or (shared and differing <= _GENERIC_WORDS):
        stop_word_cost = 0.0 if typo_cost or differing & _GENERIC_WORDS else min(6.0, 5 * edits / length)
        yield Evidence(base - 1.5 - typo_cost - stop_word_cost, "title but for its spelling")
    elif shared:
        common, rest = rarity(shared), rarity(differing)
        weight = base - typo_cost - 3.5 - 9.0 * rest / (common + rest) - 2.0 * bool(only_ours and only_theirs)
        yield Evidence(weight, "title but for some words")
