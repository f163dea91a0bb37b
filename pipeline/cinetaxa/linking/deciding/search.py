"""Finding, scoring and ranking candidates, in two rounds so that few facts are fetched."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from cinetaxa import progress
from cinetaxa.linking.candidates.finder import CandidateFinder
from cinetaxa.linking.deciding.assignment import OVERRIDE_SCORE, Holders, RankedPair, rank
from cinetaxa.linking.deciding.shortlists import Shortlist, shortlists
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

    def score(film: CatalogueFilm, pool: Shortlist) -> list[ScoredPair]:
        constraint = constraints.get(film.item, LinkConstraint())
        if constraint.never_link:
            return []
        pairs = [
            score_pair(film, candidate, finder.index)
            for candidate in pool.pages - constraint.barred - {constraint.candidate}
        ]
        if pool.crowded:  # only an id can tell the page from those that were left out
            pairs = [pair if pair.by_id else pair._replace(score=min(pair.score, 0.0)) for pair in pairs]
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
            if film.may_be_film
            and not (ranking and _is_settled(ranking[0], finder))
            and not constraints.get(film.item, LinkConstraint()).never_link
        ]
        wider = _with_similar_titles({films[at]: pools[at] for at in doubtful}, finder)
        for at, pool in zip(doubtful, wider, strict=True):
            pairs[at] = score(films[at], pool)
        advance(1)
        return rank(films, pairs, holders)


def _exact_candidates(
    films: Sequence[CatalogueFilm], finder: CandidateFinder
) -> tuple[list[CatalogueFilm], list[Shortlist]]:
    """The films with their `same_as` resolved to candidates' IRIs, and each one's first candidates."""
    by_id = finder.by_id(films)
    same_as = [_same_as_in_source(film, finder) for film in films]
    finder.look_up(films, set().union(*same_as, *by_id.values()))
    identified = [
        set(iris).union(*(by_id.get(key, ()) for key in film.ids.items()))
        for film, iris in zip(films, same_as, strict=True)
    ]
    # One fetch serves the ids and the titles.
    named = {title.compact: film for film in films for title in film.titles}.values()
    found = finder.fetch(set().union(*identified, chain.from_iterable(map(finder.index.exact, named))))
    pools = shortlists(films, finder, partial(map, finder.index.exact))
    for pool, iris in zip(pools, identified, strict=True):
        pool.pages.update(found[iri] for iri in iris if iri in found)
    resolved = [
        replace(film, same_as={found[iri].iri: iris[iri] for iri in iris if iri in found})
        if film.same_as
        else film
        for film, iris in zip(films, same_as, strict=True)
    ]
    return resolved, pools


def _same_as_in_source(film: CatalogueFilm, finder: CandidateFinder) -> dict[str, float]:
    """Those of a film's `same_as` IRIs that belong to this source, as the source spells them."""
    spelled = {finder.source_spelling(iri): confidence for iri, confidence in film.same_as.items()}
    return {iri: confidence for iri, confidence in spelled.items() if finder.owns(iri)}


def _with_similar_titles(
    pools: Mapping[CatalogueFilm, Shortlist], finder: CandidateFinder
) -> list[Shortlist]:
    """Each film's candidates and those with similar titles, with the facts that may help."""
    films = list(pools)
    finder.widen(films)
    similar = shortlists(films, finder, finder.index.near)
    wider = shortlists(films, finder, partial(map, finder.index.exact))
    for film, pool, resembling in zip(films, wider, similar, strict=True):
        # A title that only resembles is not enough for a film of another time.
        pool.pages.update(page for page in resembling.pages if (page.year_gap(film.year) or 0) <= 3)
        pool.pages.update(pools[film].pages)
    pairs = [(film, page) for film, pool in zip(films, wider, strict=True) for page in pool.pages]
    close = [(film, page) for film, page in pairs if _is_close(film, page)]
    finder.read_genres(page for _, page in pairs)
    finder.read_aliases(candidate.iri for film, candidate in close if not _shares_title(film, candidate))
    finder.read_abstracts(candidate for _, candidate in close)
    return wider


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
