"""Each film's shortlist of pages by title, which stays short however many namesakes there are."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from cinetaxa.linking.candidates.finder import CandidateFinder
from cinetaxa.linking.reading.candidate_film import CandidateFilm
from cinetaxa.linking.reading.catalogue import CatalogueFilm

MAX_PAGES = 24
"""The most pages that a film is compared with for each of its titles: those nearest to its year."""
_UNDATED = 1.5
"""The gap in years at which a page scores about as one without a year does."""


class Shortlist(NamedTuple):
    """The pages to compare a film with. It is `crowded` if others fit its year as well as the best do."""

    pages: set[CandidateFilm]
    crowded: bool


def shortlists(
    films: Sequence[CatalogueFilm],
    finder: CandidateFinder,
    lookup: Callable[[list[CatalogueFilm]], Iterable[set[str]]],
) -> list[Shortlist]:
    """Fetch the pages that `lookup` gives for the films' titles. Namesakes share the work."""
    titles = {title.text: title for film in films for title in film.titles}
    bare = [CatalogueFilm("", text, (title,), None) for text, title in titles.items()]
    iris = dict(zip(titles, map(frozenset, lookup(bare)), strict=True))
    found = finder.fetch(set().union(*iris.values()))

    @cache
    def distance(page: CandidateFilm, year: int | None) -> tuple[float, str]:
        return _UNDATED if (gap := page.year_gap(year)) is None else gap, page.iri

    @cache
    def nearest(shared: frozenset[str], year: int | None) -> Shortlist:
        pages = {found[iri] for iri in shared if iri in found}
        if len(pages) <= MAX_PAGES:
            return Shortlist(pages, False)
        *kept, left_out = heapq.nsmallest(MAX_PAGES + 1, pages, key=lambda page: distance(page, year))
        return Shortlist(set(kept), distance(kept[0], year)[0] == distance(left_out, year)[0])

    def of(film: CatalogueFilm) -> Shortlist:
        lists = [nearest(iris[title.text], film.likely_year) for title in film.titles]
        return Shortlist(set().union(*(each.pages for each in lists)), any(each.crowded for each in lists))

    return list(map(of, films))
