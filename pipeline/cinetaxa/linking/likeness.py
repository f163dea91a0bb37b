"""How alike two films' titles are. Weights are log odds, with 0 for an equal title of middling rarity."""

from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import OSA

from cinetaxa.datasets import title_words
from cinetaxa.linking.entries import Entry
from cinetaxa.linking.names import Name
from cinetaxa.linking.pages import Page
from cinetaxa.linking.shortlist import TitleIndex

UNRELATED = -12.0
_INSTALMENT = 7.0
_SMALL_WORDS = frozenset(["the", "a", "an", "and", "of", "in", "to", "on", "de", "la", "le", "1"])
_FILLER = frozenset(["movie", "film", "motion", "picture", "3d", "d"])


class Clue(NamedTuple):
    """One piece of evidence, in words for the user."""

    weight: float
    text: str


def compare_titles(entry: Entry, page: Page, index: TitleIndex) -> tuple[Clue, bool]:
    """The best way in which the titles agree, and whether a whole title is the same."""
    if not page.titles or not entry.names:
        return Clue(-2.0, ""), False
    equal = [max(clues) for name in entry.names if (clues := list(_equal(name, entry, page, index)))]
    if len(equal) > 1:
        return Clue(max(equal).weight + 1.5, "two titles"), True
    if equal:
        return equal[0], True
    return max([Clue(UNRELATED, "another title"), *_partial(entry, page, index)]), False


def _equal(name: Name, entry: Entry, page: Page, index: TitleIndex) -> Iterator[Clue]:
    main = name is entry.names[0]
    # A sequel or a remake without a page of its own often redirects to the first film's.
    doubt = 0.0 if entry.year in page.years else 1.0 + _sequel(name, page.titles[0])
    doubt += _INSTALMENT * _other_instalment(name, page.titles[0])
    for cost, kind, others in (
        (0.0, "title" if main else "other title", page.titles),
        (1.0 + doubt, "redirect or alias", page.other_titles),
        (1.5 + doubt, "title in the abstract", page.abstract_names),
    ):
        for other in others:
            if name.solid == other.solid:
                respelled = name.text != other.text and title_words(name.text) != title_words(other.text)
                yield Clue(
                    index.distinctiveness(name.key)
                    - cost
                    - (0.0 if main else 0.5 if (page.gap(entry.year) or 0) < 2 else 2.0)
                    - (1.0 + (entry.year not in page.years)) * respelled,
                    kind,
                )


def _partial(entry: Entry, page: Page, index: TitleIndex) -> Iterator[Clue]:
    # Of two films, the later one with a subtitle added is most often the sequel of the other.
    page_is_later = bool(entry.year and page.years and entry.year < min(page.years))
    entry_is_later = bool(entry.year and page.years and entry.year > max(page.years))
    for name in entry.names:
        for other in page.titles + page.other_titles:
            yield from _reworded(name, other, index)
        for kind, part in page.parts:
            if part.solid == name.solid:
                yield _shortened(kind, part, index, longer_is_later=page_is_later)
    for kind, part in entry.parts:
        if any(part.solid == other.solid for other in page.titles):
            # Pages are named in full, so one that is named like a subtitle is often another film.
            clue = _shortened(kind, part, index, longer_is_later=entry_is_later)
            yield clue._replace(weight=clue.weight - 1.5 * (kind == "tail") - 2.0 * page.has_contemporary)
        elif any(part.solid == other.solid for _, other in page.parts):
            # Two subtitles under one heading are most often two films of a series.
            weight = _shortened(kind, part, index).weight - (3.0 if kind == "head" else 1.0)
            yield Clue(weight - _sequel(entry.names[0], page.titles[0]), "part of the title")


def _shortened(kind: str, part: Name, index: TitleIndex, *, longer_is_later: bool = False) -> Clue:
    # A number in a series says which film it is, with any subtitle or none.
    safe = kind == "credit" or (kind == "head" and bool(part.numbers))
    weight = 1.5 * index.distinctiveness(part.key) - (2.5 if safe else 4.0)
    weight -= 1.5 * (longer_is_later and kind == "head" and not safe)
    return Clue(weight, "title but for a subtitle" if kind == "head" else "title but for its first part")


def _sequel(name: Name, other: Name) -> float:
    return 4.0 if name.numbers != other.numbers else 0.0


def _other_instalment(name: Name, other: Name) -> bool:
    """Whether two titles differ only in a closing number, as films of a series do, even in one year."""
    (ours, our_number), (theirs, their_number) = name.instalment, other.instalment
    return ours == theirs and our_number != their_number


def _is_slip(word: str, other: str) -> bool:
    allowed = (min(len(word), len(other)) + 1) // 4
    return not word.isdigit() and word[0] == other[0] and OSA.distance(word, other) <= min(allowed, 2)


def _reworded(name: Name, other: Name, index: TitleIndex) -> Iterator[Clue]:
    """Compares word by word, since `Silence of the Hams` is no misspelling of `Silence of the Lambs`."""
    ours, theirs = (set(title.key.split()) - _SMALL_WORDS for title in (name, other))
    shared, only_ours, only_theirs = ours & theirs, sorted(ours - theirs), sorted(theirs - ours)
    length = min(len(name.solid), len(other.solid))
    slips = 0.0
    for word in only_ours[:8]:
        if twin := next((candidate for candidate in only_theirs[:8] if _is_slip(word, candidate)), None):
            only_ours.remove(word)
            only_theirs.remove(twin)
            shared.add(twin)
            # A slip seldom makes another real word, and in a short title one letter is much.
            slips += min(6.0, 20 / length) + 2.0 * (index.has_word(word) and length < 12)
    differing = set(only_ours + only_theirs)
    base = min(index.distinctiveness(name.key), index.distinctiveness(other.key)) - _sequel(name, other)
    base -= _INSTALMENT * _other_instalment(name, other)
    edits = OSA.distance(name.solid, other.solid)
    if (shared and differing <= _FILLER) or (edits <= length // 9 and name.solid[0] == other.solid[0]):
        small_words = 0.0 if slips or differing & _FILLER else min(6.0, 5 * edits / length)
        yield Clue(base - 1.5 - slips - small_words, "title but for its spelling")
    elif shared:
        common, rest = index.rarity(" ".join(shared)), index.rarity(" ".join(differing))
        weight = base - slips - 3.5 - 9.0 * rest / (common + rest) - 2.0 * bool(only_ours and only_theirs)
        yield Clue(weight, "title but for some words")
