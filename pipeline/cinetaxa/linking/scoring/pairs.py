"""Scoring a pair. Weights are log odds that the candidate is the film, against the source lacking it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cinetaxa.linking.candidates.title_index import TitleIndex
from cinetaxa.linking.reading.candidate_film import CandidateFilm
from cinetaxa.linking.reading.catalogue import CatalogueFilm
from cinetaxa.linking.scoring.title_similarity import Evidence, compare_titles

_YEAR_GAP = (7.0, 4.0, 1.2, 0.0, -1.5, -2.5)
_YEAR_FAR = -5.0
_NO_YEAR = 2.0
_ID = 9.0
_SAME_AS = 7.0
_OTHER_KIND = -15.0
_SCHEMES = {"imdb": "IMDb id", "tmdb": "TMDb id"}
_NOT_A_FILM = re.compile(r"franchise|film series|novel|play|musical$|soundtrack|album|song|game")
_NOT_A_FEATURE = re.compile(r"\b(?:TV|television|short|serial|(?:mini)?series|video)\b")
_A_SERIES = re.compile(r"(?<!film )series|serial")


class ScoredPair(NamedTuple):
    """A candidate with its score against one catalogue film.

    Attributes:
        score: The sum of the weights of the evidence.
        title: The evidence of the titles.
        year_gap: Years between them, if both have one.
        same_title: Whether a whole title of one is a title of the other.
        by_id: Which id or sameAs statement joins them; empty if none does.
        evidence: All the evidence, in words for the user.
    """

    candidate: CandidateFilm
    score: float
    title: Evidence
    same_title: bool
    year_gap: int | None
    by_id: str
    evidence: str

    @property
    def titles_differ(self) -> bool:
        """Whether the titles have little or nothing in common."""
        return self.title.weight < -8

    @property
    def conflict(self) -> str:
        """The title or year that contradicts the pair, in words; empty if neither does."""
        conflicts = ["has another title"] if self.titles_differ else []
        if self.year_gap is not None and self.year_gap > 2:
            conflicts.append(f"is a film of {min(self.candidate.years)}")
        return " and ".join(conflicts)


def score_pair(film: CatalogueFilm, candidate: CandidateFilm, index: TitleIndex) -> ScoredPair:
    """Score a pair on ids, titles, years and genres. A candidate gains nothing from having more facts."""
    if not film.readings:
        return _score(film, candidate, index)
    whole, dated = (_score(reading, candidate, index) for reading in film.readings)
    # A page that has the number in its title comes first: "Dracula 2000" is not "Dracula" of 2000.
    dated = dated._replace(score=dated.score - 2)
    return whole if whole.same_title or whole.score > dated.score else dated


def _score(film: CatalogueFilm, candidate: CandidateFilm, index: TitleIndex) -> ScoredPair:
    title, same_title = compare_titles(film, candidate, index)
    year_gap = candidate.year_gap(film.year)
    ids = list(_id_evidence(film, candidate, titles_equal=title.text in ("title", "two titles")))
    evidence = [
        *ids,
        title,
        _year_evidence(film, candidate, year_gap),
        *_qualifier_evidence(film, candidate, year_gap),
    ]
    if year_gap != 0 or title.weight < -2.5:
        evidence += _genre_evidence(film, candidate)
    by_id = " and ".join(each.text for each in ids if each.weight > 0)
    if film.kind and not by_id:
        evidence += _kind_evidence(film, candidate)
    summary = "; ".join(each.text for each in evidence if each.text)
    return ScoredPair(
        candidate, sum(each.weight for each in evidence), title, same_title, year_gap, by_id, summary
    )


def _id_evidence(film: CatalogueFilm, candidate: CandidateFilm, *, titles_equal: bool) -> Iterator[Evidence]:
    # The ids of one film tend to be copied from each other, so a second adds little.
    weight = _ID
    for scheme, value in film.ids.items():
        if value in candidate.ids.get(scheme, ()):
            yield Evidence(weight, _SCHEMES[scheme])
            weight = 1.0
        elif scheme in candidate.ids:
            yield Evidence(-2.0 if titles_equal else -5.0, f"another {_SCHEMES[scheme]}")
    if candidate.iri in film.same_as:
        yield Evidence(min(weight, _SAME_AS), "owl:sameAs")


def _year_evidence(film: CatalogueFilm, candidate: CandidateFilm, year_gap: int | None) -> Evidence:
    if year_gap is not None:
        weight = _YEAR_GAP[year_gap] if year_gap < len(_YEAR_GAP) else _YEAR_FAR
        return Evidence(weight, f"year off by {year_gap}" if year_gap else "year")
    if not film.year:
        return Evidence(_NO_YEAR, "no year in the catalogue")
    if candidate.decades and not any(-3 < film.year - first < 12 for first in candidate.decades):
        return Evidence(_YEAR_FAR, f"a film of the {min(candidate.decades)}s")
    return Evidence(_NO_YEAR, "no year in the source")


def _qualifier_evidence(
    film: CatalogueFilm, candidate: CandidateFilm, year_gap: int | None
) -> Iterator[Evidence]:
    """The evidence in a label's qualifier: another kind of work, or the year of a namesake."""
    if not (qualifier := candidate.qualifier):
        return
    if _NOT_A_FILM.search(qualifier):
        yield Evidence(-9.0, f"not a film but a {qualifier}")
    elif qualifier.startswith("upcoming") and year_gap is None:
        yield Evidence(-4.0, "an upcoming film")
    elif _NOT_A_FEATURE.search(qualifier):
        yield Evidence(-2.0, f"a {qualifier}")
    elif film.year and year_gap is None:  # the title has other uses, and no date tells them apart
        yield Evidence(-0.5, "")
    if film.year and qualifier[:4].isdigit() and int(qualifier[:4]) != film.year:
        yield Evidence(-2.3, "" if year_gap else f"named after {qualifier[:4]}")


def _kind_evidence(film: CatalogueFilm, candidate: CandidateFilm) -> Iterator[Evidence]:
    """A penalty that rules a page out if it is a film and the row is none, or the other way round."""
    is_series = bool(_A_SERIES.search(candidate.qualifier))
    if film.kind == "film" and is_series and "serial" not in candidate.qualifier:
        yield Evidence(_OTHER_KIND, "the row is a film")
    elif film.kind != "film" and not (is_series and film.kind == "series"):
        yield Evidence(_OTHER_KIND, "the row is not a film")


def _genre_evidence(film: CatalogueFilm, candidate: CandidateFilm) -> Iterator[Evidence]:
    """A penalty for disjoint genres. Shared genres earn nothing, or well-described candidates would win."""
    if film.genres and candidate.genres and film.genres.isdisjoint(candidate.genres):
        yield Evidence(-0.7, "other genres")
