"""How much speaks for an entry being a page. Weights are log odds against "its page is not there"."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from rapidfuzz import fuzz

from cinetaxa.datasets.titles import title_words
from cinetaxa.linking.entries import Entry
from cinetaxa.linking.iris import canonical_iri
from cinetaxa.linking.names import Name
from cinetaxa.linking.pages import Page

Rarity = Callable[[str], float]

_YEAR_GAP = (6.5, 3.5, 1.0, -0.5, -1.5, -2.5)
_YEAR_FAR = -5.0
_UNRELATED = -11.0
_ID = 9.0
_SCHEMES = {"imdb": "IMDb id", "tmdb": "TMDb id"}


class Clue(NamedTuple):
    """One piece of evidence, in words for the user."""

    weight: float
    text: str


class Match(NamedTuple):
    """An entry beside a page.

    Attributes:
        gap: Years between them, if both have one.
        by_id: Which id or sameAs statement joins them; empty if none does.
    """

    page: Page
    score: float
    title: Clue
    gap: int | None
    by_id: str
    evidence: str

    @property
    def objection(self) -> str:
        """What plainly speaks against the pair; empty if nothing does."""
        objections = ["has another title"] if self.title.weight <= _UNRELATED else []
        if self.gap is not None and self.gap > 2:
            objections.append(f"is a film of {min(self.page.years)}")
        return " and ".join(objections)


def compare(entry: Entry, page: Page, rarity: Rarity) -> Match:
    """Weigh one pair. Only what the two say counts, never how much the source knows about the page."""
    title = max(_titles(entry, page, rarity), default=Clue(_UNRELATED, "another title"))
    if not page.titles or not entry.names:
        title = Clue(-2.0, "")
    gap = min((abs(entry.year - year) for year in page.years), default=None) if entry.year else None
    ids = list(_ids(entry, page))
    clues = [*ids, title, _year(entry, page, gap), _medium(page)]
    by_id = " and ".join(clue.text for clue in ids if clue.weight > 0)
    evidence = "; ".join(clue.text for clue in clues if clue.text)
    return Match(page, sum(clue.weight for clue in clues), title, gap, by_id, evidence)


def _ids(entry: Entry, page: Page) -> Iterator[Clue]:
    # The ids of one film tend to be copied from each other, so a second adds little.
    weight = _ID
    for scheme, value in entry.ids.items():
        if value in page.ids.get(scheme, ()):
            yield Clue(weight, _SCHEMES[scheme])
            weight = 1.0
        elif scheme in page.ids:
            yield Clue(-2.0, f"another {_SCHEMES[scheme]}")
    if entry.known and canonical_iri(page.iri) in entry.known:
        yield Clue(min(weight, 7.0), "owl:sameAs")


def _year(entry: Entry, page: Page, gap: int | None) -> Clue:
    if gap is None:
        return Clue(1.5, "no year in the catalogue" if entry.year is None else "no year in the source")
    if gap == 0:
        return Clue(_YEAR_GAP[0], "year")
    return Clue(_YEAR_GAP[gap] if gap < len(_YEAR_GAP) else _YEAR_FAR, f"year off by {gap}")


def _medium(page: Page) -> Clue:
    """Between namesakes of one year, a catalogue of films more often means the cinema's."""
    words = set(page.qualifier.lower().split())
    minor = words & {"tv", "television", "short", "serial", "series", "miniseries", "video"}
    return Clue(-1.5, f"{page.qualifier}") if minor else Clue(0.0, "")


def _distinctive(key: str, rarity: Rarity) -> float:
    """From -1 for a title such as "Home" to 1 for one that no other film has by chance."""
    return max(-1.0, min(1.0, (rarity(key) - 11) / 5))


def _titles(entry: Entry, page: Page, rarity: Rarity) -> Iterator[Clue]:
    """Every way in which the titles agree."""
    theirs = [(0.0, "", page.titles), (-1.0, "redirect or alias", page.other_titles)]
    theirs.append((-1.5, "title in the abstract", page.abstract_names))
    equal = False
    for position, name in enumerate(entry.names):
        for cost, kind, others in theirs:
            for other in others:
                if name.solid == other.solid:
                    equal = True
                    respelled = name.text != other.text and title_words(name.text) != title_words(other.text)
                    weight = cost - 0.7 * bool(position) - 1.0 * respelled + _distinctive(name.key, rarity)
                    yield Clue(weight, kind or ("other title" if position else "title"))
    if equal:
        return
    for name in entry.names:
        for other in page.titles + page.other_titles:
            yield from _similar(name, other, rarity)
        for kind, part in page.parts:
            if part.solid == name.solid:
                yield _shortened(kind, part, entry, page, rarity)
    for kind, part in entry.parts:
        if any(part.solid == other.solid for other in page.titles):
            yield _shortened(kind, part, entry, page, rarity)
        elif any(part.solid == other.solid for _, other in page.parts):
            weight = _shortened(kind, part, entry, page, rarity).weight - (3.0 if kind == "head" else 0.5)
            yield Clue(weight, "part of the title")


def _shortened(kind: str, part: Name, entry: Entry, page: Page, rarity: Rarity) -> Clue:
    weight = -3.5 + _distinctive(part.key, rarity)
    return Clue(weight, "title but for a subtitle" if kind == "head" else "title but for its first part")


def _similar(name: Name, other: Name, rarity: Rarity) -> Iterator[Clue]:
    sequel = -4.0 if name.numbers != other.numbers else 0.0
    similarity = fuzz.ratio(name.solid, other.solid) / 100
    if similarity >= 0.7:
        weight = -1.5 - 22 * (1 - similarity) + _distinctive(name.key, rarity) + sequel
        yield Clue(max(weight, _UNRELATED + 0.1), f"title {similarity:.0%} alike")
    short, long = sorted((set(name.key.split()), set(other.key.split())), key=len)
    if short <= long:
        weight = -5.0 + 1.5 * _distinctive(" ".join(short), rarity) + sequel
        yield Clue(weight, "title but for some words")
