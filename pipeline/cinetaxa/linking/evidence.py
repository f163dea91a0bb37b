"""How much speaks for an entry being a page. Weights are log odds against "its page is not there"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cinetaxa.linking.entries import Entry
from cinetaxa.linking.iris import canonical_iri
from cinetaxa.linking.likeness import Clue, compare_titles
from cinetaxa.linking.pages import Page
from cinetaxa.linking.shortlist import TitleIndex

_YEAR_GAP = (7.0, 4.0, 1.5, 0.3, -1.5, -2.5)
_YEAR_FAR = -5.0
_NO_YEAR = 2.0
_ID = 9.0
_SAME_AS = 7.0
_SCHEMES = {"imdb": "IMDb id", "tmdb": "TMDb id"}
_NO_FILM = re.compile(r"franchise|film series|novel|play|musical$|soundtrack|album|song|game")
_SMALL_SCREEN = re.compile(r"\b(?:TV|television|short|serial|(?:mini)?series|video)\b")


class Match(NamedTuple):
    """An entry beside a page.

    Attributes:
        gap: Years between them, if both have one.
        same_title: Whether a whole title of one is a title of the other.
        by_id: Which id or sameAs statement joins them; empty if none does.
    """

    page: Page
    score: float
    title: Clue
    same_title: bool
    gap: int | None
    by_id: str
    evidence: str

    @property
    def other_title(self) -> bool:
        """Whether the titles have little or nothing in common."""
        return self.title.weight < -8

    @property
    def objection(self) -> str:
        """What plainly speaks against the pair; empty if nothing does."""
        objections = ["has another title"] if self.other_title else []
        if self.gap is not None and self.gap > 2:
            objections.append(f"is a film of {min(self.page.years)}")
        return " and ".join(objections)


def compare(entry: Entry, page: Page, index: TitleIndex) -> Match:
    """Weigh one pair. Only what the two say counts, never how much the source knows about the page."""
    title, same_title = compare_titles(entry, page, index)
    gap = page.gap(entry.year)
    ids = list(_ids(entry, page, plain=same_title and title.text in ("title", "two titles")))
    clues = [*ids, title, _year(entry, page, gap), *_qualifier(entry, page, gap)]
    if gap != 0 or title.weight < -2.5:
        clues += _genres(entry, page)
    by_id = " and ".join(clue.text for clue in ids if clue.weight > 0)
    evidence = "; ".join(clue.text for clue in clues if clue.text)
    return Match(page, sum(clue.weight for clue in clues), title, same_title, gap, by_id, evidence)


def _ids(entry: Entry, page: Page, *, plain: bool) -> Iterator[Clue]:
    # The ids of one film tend to be copied from each other, so a second adds little.
    weight = _ID
    for scheme, value in entry.ids.items():
        if value in page.ids.get(scheme, ()):
            yield Clue(weight, _SCHEMES[scheme])
            weight = 1.0
        elif scheme in page.ids:
            yield Clue(-2.0 if plain else -5.0, f"another {_SCHEMES[scheme]}")
    if entry.known and canonical_iri(page.iri) in entry.known:
        yield Clue(min(weight, _SAME_AS), "owl:sameAs")


def _year(entry: Entry, page: Page, gap: int | None) -> Clue:
    if gap is None:
        if entry.year and page.decades and not any(-3 < entry.year - first < 12 for first in page.decades):
            return Clue(_YEAR_FAR, f"a film of the {min(page.decades)}s")
        return Clue(_NO_YEAR, "no year in the catalogue" if entry.year is None else "no year in the source")
    if gap == 0:
        return Clue(_YEAR_GAP[0], "year")
    return Clue(_YEAR_GAP[gap] if gap < len(_YEAR_GAP) else _YEAR_FAR, f"year off by {gap}")


def _qualifier(entry: Entry, page: Page, gap: int | None) -> Iterator[Clue]:
    """Wikipedia qualifies a title only as far as it must, so a year there means that namesakes exist."""
    if not (qualifier := page.qualifier):
        return
    if _NO_FILM.search(qualifier):
        yield Clue(-9.0, f"not a film but a {qualifier}")
    elif qualifier.startswith("upcoming") and gap is None:
        yield Clue(-4.0, "an upcoming film")
    elif _SMALL_SCREEN.search(qualifier):
        yield Clue(-2.0, f"a {qualifier}")
    if entry.year and qualifier[:4].isdigit() and int(qualifier[:4]) != entry.year:
        yield Clue(-2.3, "" if gap else f"named after {qualifier[:4]}")


def _genres(entry: Entry, page: Page) -> Iterator[Clue]:
    """Genres only ever count against a page, or a well-described page would win for being so."""
    if entry.genres and page.genres and entry.genres.isdisjoint(page.genres):
        yield Clue(-0.7, "other genres")
