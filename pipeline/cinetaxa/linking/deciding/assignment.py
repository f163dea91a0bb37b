"""One-to-one assignment: from the scores of pairs to the probability that each is the right link."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cinetaxa.linking.reading.candidate_film import CandidateFilm
from cinetaxa.linking.reading.catalogue import CatalogueFilm
from cinetaxa.linking.scoring.pairs import ScoredPair
from cinetaxa.linking.scoring.title_similarity import SUBTITLE

MIN_CONFIDENCE = 0.75
"""A film whose best candidate has a lower confidence stays unlinked."""
OVERRIDE_SCORE = 30.0
"""The score of a pair that the user chose."""
_NEGLIGIBLE_SCORE = -6.0
_UNOPPOSED_ID_SCORE = 4.0
_SUBTITLE_CONFIDENCE = 0.9
_ROUNDS = 6
_MAX_RIVALS = 8
_NATIONALITY = re.compile(r"(?:an|ish|ese|ch|ic|i|Greek|Swiss|Soviet|Kong|Tamil|Telugu|language) film")
_ENGLISH_SPEAKING = re.compile("American|Australian|British|Canadian|English|Irish|New Zealand")

Holders = Callable[[str], Sequence[CatalogueFilm]]
"""Gives the films that an earlier linking linked to an IRI."""
_Position = tuple[int, int]
"""A pair, by the number of its film and its place among that film's pairs."""


class RankedPair(NamedTuple):
    """A pair and the probability that it is right. `rival` is a film with a better claim to the candidate."""

    pair: ScoredPair
    confidence: float
    rival: CatalogueFilm | None = None


def same_film(first: CatalogueFilm, second: CatalogueFilm, candidate: CandidateFilm) -> bool:
    """Whether two catalogue films that both fit a candidate are one film listed twice."""
    shared = first.ids.keys() & second.ids.keys()
    same_id = any(first.ids[scheme] == second.ids[scheme] for scheme in shared)
    ours, theirs = ({name.compact for name in film.titles} for film in (first, second))
    year_gap = abs(first.year - second.year) if first.year and second.year else 0
    if ours & theirs:
        return year_gap <= 2 if same_id else year_gap == 0 and not shared
    if year_gap or (shared and not same_id):
        return False
    if not first.titles or not second.titles or first.titles[0].numbers != second.titles[0].numbers:
        return False
    named = {name.compact for name in candidate.titles + candidate.other_titles + candidate.abstract_titles}
    return bool(ours & named and theirs & named) or (same_id and not named)


def are_duplicates(first: CandidateFilm, second: CandidateFilm) -> bool:
    """Whether two candidates are one film under two spellings, with no redirect between them."""
    if not (first.titles and second.titles) or first.labels == second.labels:
        return False
    if any(ids.isdisjoint(second.ids.get(scheme, ids)) for scheme, ids in first.ids.items()):
        return False
    plain = all(
        candidate.qualifier.lower().lstrip("0123456789 ") in ("", "film") for candidate in (first, second)
    )
    return plain and first.titles[0].compact == second.titles[0].compact and bool(first.years & second.years)


def _demote_wrong_ids(pairs: Sequence[ScoredPair]) -> Sequence[ScoredPair]:
    """Score a candidate found by id, if its title or year differs, below one that has both right."""
    plain = [pair for pair in pairs if pair.same_title and pair.year_gap == 0 and pair.score > 0]
    if not plain or any(pair.by_id for pair in plain):
        return pairs
    ceiling = max(pair.score for pair in plain) - 2.0
    return [
        pair._replace(score=min(pair.score, ceiling)) if pair.by_id and _contradicts_id(pair) else pair
        for pair in pairs
    ]


def _trust_unopposed_ids(pairs: Sequence[ScoredPair]) -> Sequence[ScoredPair]:
    """Take a title for a translation if the id fits, the year allows it, and no other page has the title."""
    return [
        pair._replace(score=max(pair.score, _UNOPPOSED_ID_SCORE)) if is_translation(pair, pairs) else pair
        for pair in pairs
    ]


def is_translation(pair: ScoredPair, pairs: Sequence[ScoredPair]) -> bool:
    """Whether nothing among a film's `pairs` but its title speaks against the page that its id leads to."""
    if pair.by_id in ("", "owl:sameAs") or not pair.titles_differ or (pair.year_gap or 0) > 1:
        return False
    return not any(other.same_title and other.score > 0 for other in pairs)


def _contradicts_id(pair: ScoredPair) -> bool:
    """Whether a page has another title or year, and the user has not chosen it."""
    differs = pair.conflict or (pair.candidate.titles and not pair.same_title)
    return bool(differs) and pair.score < OVERRIDE_SCORE


def _plausible_pairs(film: CatalogueFilm, pairs: Sequence[ScoredPair]) -> list[ScoredPair]:
    """A film's pairs, best first, without duplicate candidates or negligible scores."""
    kept: list[ScoredPair] = []
    if film.ids:
        pairs = _trust_unopposed_ids(pairs)
    pairs = _demote_wrong_ids(pairs)
    for pair in sorted(pairs, key=lambda pair: (-pair.score, pair.candidate.iri)):
        wanted = pair.score > _NEGLIGIBLE_SCORE or pair.by_id or pair.same_title
        if wanted and not any(are_duplicates(pair.candidate, other.candidate) for other in kept[:5]):
            kept.append(pair)
    return _break_ties_by_genre(film, kept)


def _break_ties_by_genre(film: CatalogueFilm, kept: list[ScoredPair]) -> list[ScoredPair]:
    """The sorted pairs, with a penalty on those near the top whose genres fit worse than another's."""
    tied = [pair.candidate.genres for pair in kept if pair.score > kept[0].score - 1.5]
    # A page without genres says nothing: it must not lose for being less well described.
    if len(tied) > 1 and film.genres and all(tied):
        fits = [len(film.genres & genres) / len(film.genres) for genres in tied]
        # Nor may a page win by listing every genre: it must be the closer fit with its others counted too.
        overlaps = [len(film.genres & genres) / len(film.genres | genres) for genres in tied]
        best_fit, best_overlap = max(zip(fits, overlaps, strict=True))
        beaten = [fit < best_fit and each < best_overlap for fit, each in zip(fits, overlaps, strict=True)]
        for at, (pair, fit) in enumerate(zip(kept, fits, strict=False)):
            if beaten[at]:
                kept[at] = pair._replace(score=pair.score - 1.0 - 2.0 * (best_fit - fit))
            elif fit == best_fit and any(beaten):
                kept[at] = pair._replace(evidence=f"{pair.evidence}; genres")
    return kept


def rank(
    films: Sequence[CatalogueFilm], pairs: Sequence[Sequence[ScoredPair]], holders: Holders
) -> list[list[RankedPair]]:
    """Each film's candidates with their confidences, likeliest first.

    A film has at most one link, and a candidate is at most one film. The probabilities under both constraints
    come from belief propagation on the bipartite graph. A candidate that another film holds gets none.
    """
    plausible = [_plausible_pairs(film, scored) for film, scored in zip(films, pairs, strict=True)]
    odds = [[math.exp(pair.score) for pair in scored] for scored in plausible]
    winners: dict[_Position, CatalogueFilm] = {}
    for row, scored in enumerate(plausible):
        for column, pair in enumerate(scored):
            for holder in holders(pair.candidate.iri):
                if not same_film(films[row], holder, pair.candidate):
                    odds[row][column], winners[row, column] = 0.0, holder
    rivals = _rivals(films, plausible, odds)
    beliefs, messages = _propagate(odds, rivals)
    for position, others in rivals.items():
        if others and messages[strongest := max(others, key=messages.__getitem__)] > 1:
            winners.setdefault(position, films[strongest[0]])
    rankings = []
    for row, (film, scored) in enumerate(zip(films, plausible, strict=True)):
        total, ranking = 1 + sum(beliefs[row]), []
        for column, pair in enumerate(scored):
            confidence = beliefs[row][column] / total * _confidence_factor(film, pair, scored)
            if _lacks_subtitle(film, pair):  # as often a spin-off of that year as the film itself
                confidence = min(confidence, _SUBTITLE_CONFIDENCE)
            ranking.append(RankedPair(pair, confidence, winners.get((row, column))))
        rankings.append(sorted(ranking, key=lambda ranked: (-ranked.confidence, ranked.pair.candidate.iri)))
    return rankings


def _lacks_subtitle(film: CatalogueFilm, pair: ScoredPair) -> bool:
    """Whether a page is known only by the words before the film's subtitle."""
    if pair.by_id or pair.title.text != SUBTITLE:
        return False
    return len(film.titles[0].compact) > len(pair.candidate.titles[0].compact)


def _rivals(
    films: Sequence[CatalogueFilm], pairs: list[list[ScoredPair]], odds: list[list[float]]
) -> dict[_Position, list[_Position]]:
    """For each pair whose candidate is contested, the strongest pairs of other films with that candidate."""
    by_iri: dict[str, list[_Position]] = defaultdict(list)
    for row, scored in enumerate(pairs):
        for column, pair in enumerate(scored):
            if pair.score > _NEGLIGIBLE_SCORE:
                by_iri[pair.candidate.iri].append((row, column))
    rivals = {}
    for competing in by_iri.values():
        if len(competing) > 1:
            strongest = sorted(competing, key=lambda at: -odds[at[0]][at[1]])[:_MAX_RIVALS]
            for row, column in competing:
                film, candidate = films[row], pairs[row][column].candidate
                rivals[row, column] = [
                    at for at in strongest if at[0] != row and not same_film(film, films[at[0]], candidate)
                ]
    return rivals


def _propagate(
    odds: list[list[float]], rivals: dict[_Position, list[_Position]]
) -> tuple[list[list[float]], dict[_Position, float]]:
    """Each pair's odds given its rivals, and each film's last message to a contested candidate."""
    beliefs = [list(row) for row in odds]
    for _ in range(_ROUNDS):
        totals = [1 + sum(row) for row in beliefs]
        messages = {(r, c): odds[r][c] / max(1.0, totals[r] - beliefs[r][c]) for r, c in rivals}
        for (row, column), others in rivals.items():
            beliefs[row][column] = odds[row][column] / (1 + sum(messages[other] for other in others))
    return beliefs, messages


def _confidence_factor(film: CatalogueFilm, pair: ScoredPair, plausible: Sequence[ScoredPair]) -> float:
    """A discount for risks that no candidate stands for: a wrong owl:sameAs, or a namesake that is absent."""
    if pair.by_id == "owl:sameAs":  # no surer than the link that it came through, unless all else agrees
        return 1.0 if pair.same_title and pair.year_gap == 0 else film.same_as[pair.candidate.iri]
    if pair.by_id or not pair.candidate.has_same_year_namesake:
        return 1.0
    if sum(other.same_title and other.year_gap == pair.year_gap for other in plausible) < 2:
        # The namesake is not in the source. A title without a translation speaks for a film in English.
        qualifier = pair.candidate.qualifier
        foreign = _NATIONALITY.search(qualifier) and not _ENGLISH_SPEAKING.search(qualifier)
        return 0.5 if foreign and len(film.titles) == 1 else 0.9
    return 1.0
