"""Finding, scoring and ranking candidates, in two rounds so that few facts are fetched."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cinetaxa import progress
from cinetaxa.linking.candidates.finder import CandidateFinder
from cinetaxa.linking.deciding.assignment import OVERRIDE_SCORE, Holders, RankedPair, rank
from cinetaxa.linking.overrides.constraints import LinkConstraint
from cinetaxa.linking.reading.candidate_film import CandidateFilm
from cinetaxa.linking.reading.catalogue import CatalogueFilm
from cinetaxa.linking.scoring.pairs import ScoredPair, score_pair

_SETTLED_CONFIDENCE = 0.98


def search(
    films: Sequence[CatalogueFilm],
    finder: CandidateFinder,
    constraints: Mapping[str, LinkConstraint],
    holders: Holders = lambda _: (),
) -> list[list[RankedPair]]:
    """Each film's candidates, likeliest first.

    The first round looks at ids and equal titles. Only the films that it leaves in doubt get the second,
    with similar titles and abstracts.
    """

    def score(film: CatalogueFilm, candidates: set[CandidateFilm]) -> list[ScoredPair]:
        constraint = constraints.get(film.item, LinkConstraint())
        if constraint.never_link:
            return []
        pairs = [
            score_pair(film, candidate, finder.index)
            for candidate in candidates - constraint.barred - {constraint.candidate}
        ]
        # The user's choice claims its page like any other, so that no other film gets it.
        if constraint.candidate:
            pairs.append(score_pair(film, constraint.candidate, finder.index)._replace(score=OVERRIDE_SCORE))
        return pairs

    with progress.task(f"Matching titles to {finder.recipe.name}", 2) as advance:
        films, pools = _exact_candidates(films, finder)
        pairs = list(map(score, films, pools))
        rankings = rank(films, pairs, holders)
        advance(1)

        doubtful = [
            at
            for at, (film, ranking) in enumerate(zip(films, rankings, strict=True))
            if not (ranking and _is_settled(ranking[0], finder))
            and not constraints.get(film.item, LinkConstraint()).never_link
        ]
        _add_similar_candidates({films[at]: pools[at] for at in doubtful}, finder)
        for at in doubtful:
            pairs[at] = score(films[at], pools[at])
        advance(1)
        return rank(films, pairs, holders)


def _exact_candidates(
    films: Sequence[CatalogueFilm], finder: CandidateFinder
) -> tuple[list[CatalogueFilm], list[set[CandidateFilm]]]:
    """The films with their `same_as` resolved to candidates' IRIs, and each one's first candidates."""
    by_id = finder.by_id(films)
    same_as = [_same_as_in_source(film, finder) for film in films]
    finder.look_up(films, set().union(*same_as, *by_id.values()))
    shortlists = [
        finder.index.exact(film).union(iris, *(by_id.get(key, ()) for key in film.ids.items()))
        for film, iris in zip(films, same_as, strict=True)
    ]
    found = finder.fetch(set().union(*shortlists))
    resolved = [
        replace(film, same_as={found[iri].iri: iris[iri] for iri in iris if iri in found})
        for film, iris in zip(films, same_as, strict=True)
    ]
    return resolved, [{found[iri] for iri in shortlist if iri in found} for shortlist in shortlists]


def _same_as_in_source(film: CatalogueFilm, finder: CandidateFinder) -> dict[str, float]:
    spelled = {finder.source_spelling(iri): confidence for iri, confidence in film.same_as.items()}
    return {iri: confidence for iri, confidence in spelled.items() if finder.owns(iri)}


def _add_similar_candidates(
    pools: Mapping[CatalogueFilm, set[CandidateFilm]], finder: CandidateFinder
) -> None:
    """Add candidates with similar titles to each film's own, and read the facts that may help."""
    finder.widen(list(pools))
    shortlists = finder.index.near(list(pools))
    namesakes = list(map(finder.index.exact, pools))
    found = finder.fetch(set().union(*shortlists, *namesakes))
    for (film, pool), shortlist, exact in zip(pools.items(), shortlists, namesakes, strict=True):
        pool.update(found[iri] for iri in exact if iri in found)
        similar = (found[iri] for iri in shortlist if iri in found)
        # A title that only resembles is not enough for a film of another time.
        pool.update(candidate for candidate in similar if (candidate.year_gap(film.year) or 0) <= 3)
    close = [(film, each) for film, pool in pools.items() for each in pool if _is_close(film, each)]
    finder.read_genres(candidate for pool in pools.values() for candidate in pool)
    finder.read_aliases(candidate.iri for film, candidate in close if not _shares_title(film, candidate))
    finder.read_abstracts(candidate for _, candidate in close)


def _is_settled(ranked: RankedPair, finder: CandidateFinder) -> bool:
    """Whether a film needs no second round. With another title it does, even if an id matches."""
    pair = ranked.pair
    return (
        ranked.confidence >= _SETTLED_CONFIDENCE
        and not pair.conflict
        and (pair.same_title or not pair.candidate.titles)
        # A namesake of the very year may have a name that no lookup has guessed.
        and (finder.is_complete or pair.year_gap == 0 or bool(pair.by_id))
    )


def _is_close(film: CatalogueFilm, candidate: CandidateFilm) -> bool:
    """Whether more facts may help: with another title if the years fit, or another year if a title does."""
    return candidate.year_gap(film.year) in (0, 1, 2) or _shares_title(film, candidate)


def _shares_title(film: CatalogueFilm, candidate: CandidateFilm) -> bool:
    return any(name.compact == title.compact for name in film.titles for title in candidate.titles)
