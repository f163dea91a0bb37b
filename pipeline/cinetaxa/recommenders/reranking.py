"""Re-ranking a model's best films: for the dial from safe to adventurous, and for a newcomer's wishes.

Models' scores have no common scale, so a film's relevance is minus the logarithm of its rank.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from cinetaxa.datasets import Dataset
from cinetaxa.errors import InputError
from cinetaxa.recommenders.histories import Histories, typical_count
from cinetaxa.recommenders.ranking import top_k

if TYPE_CHECKING:
    from cinetaxa.curation import Curated

RERANKED = 100
"""How many places of a list are re-ranked. The others keep the model's order."""

_POOL = 200
_CALIBRATION = 3.0
_NOVELTY = 1.5
_DISLIKE = 5.0
_SMOOTHING = 0.01
"""Steck's α: the part of the user's own spread that is mixed into a list's, so that no share is 0."""


@dataclass(frozen=True, eq=False)
class Dial:
    """A setting of the dial: lists that match each user's spread over genres, and hold less-known films.

    The calibration is that of Steck, *Calibrated Recommendations* (RecSys 2018).

    Attributes:
        adventure: From 0, which leaves lists as they are, to 1.
        genres: Films × genres. A film's row adds up to 1, or to 0 if it has no genre.
        novelty: Minus the logarithm of each film's smoothed number of ratings.
        liked_above: The ratings above this make a user's spread.
    """

    adventure: float
    genres: NDArray[np.float32]
    novelty: NDArray[np.float32]
    liked_above: float

    @classmethod
    def of(cls, adventure: float, dataset: Dataset, curated: Curated | None = None) -> Self:
        """The dial over the top genres of `curated`, or without it over the catalogue's genres."""
        if not 0 <= adventure <= 1:
            raise InputError(f"adventure is {adventure}; it must lie between 0 (safe) and 1 (adventurous).")
        if curated:
            marks = curated.members[:, list(map(curated.iris.index, curated.top_genres))].toarray()
        else:
            marks = dataset.items["genres"].str.get_dummies("|").to_numpy(np.float32)
        counts = Histories.of(dataset).film_counts()
        novelty = -np.log(counts + typical_count(counts) / 4, dtype=np.float32)
        return cls(adventure, _as_shares(marks), novelty, dataset.scale.liked_above)

    def spreads(self, histories: Histories) -> NDArray[np.float32]:
        """Each row's distribution over the genres, by its liked films; zeros if they have no genre."""
        return _as_shares(
            histories.matrix((histories.ratings > self.liked_above).astype(np.float32)) @ self.genres
        )

    def miscalibration(self, histories: Histories, lists: NDArray[np.int64]) -> NDArray[np.float32]:
        """The Kullback-Leibler divergence of each list's spread from its user's. -1 pads a list."""
        spreads = self.spreads(histories)
        listed = _as_shares((self.genres[lists] * (lists >= 0)[..., None]).sum(axis=1))
        return _cross_entropy(spreads, listed) - _cross_entropy(spreads, spreads)


@dataclass(frozen=True, eq=False)
class Reranker:
    """Builds lists greedily from a pool of each row's best films.

    Attributes:
        dial: What to do for calibration and novelty, if anything.
        branches: Masks over the catalogue that take turns. One of all films is the liked films' turn.
        aversion: From 0 to 1 for each film, how like the disliked films it is.
    """

    dial: Dial | None = None
    branches: Sequence[NDArray[np.bool_]] = ()
    aversion: NDArray[np.float32] | None = None

    def lists(self, histories: Histories, scores: NDArray[np.float32], n: int) -> NDArray[np.int64]:
        """Each row's `n` films, padded with -1. A score of -inf rules a film out."""
        places, rows = min(n, RERANKED), np.arange(len(scores))
        pool = self._pool(scores, n, places)
        free = pool >= 0
        relevance = np.tile(-np.log1p(np.arange(pool.shape[1], dtype=np.float32)), (len(pool), 1))
        if self.aversion is not None:
            relevance -= _DISLIKE * self.aversion[pool]
        if dial := self.dial:
            relevance += _NOVELTY * dial.adventure**2 * dial.novelty[pool]
            spreads, genres = dial.spreads(histories)[:, None], dial.genres[pool]
            listed = np.zeros_like(spreads)
        inside = np.stack([branch[pool] for branch in self.branches]) if self.branches else None
        is_open = np.array([branch.all() for branch in self.branches])
        seats = np.zeros((len(self.branches), len(pool)))

        order = np.full(pool.shape, pool.shape[1])
        for place in range(places):
            gains, eligible, calibrated = relevance, free, np.ones(len(pool), bool)
            if inside is not None:
                # The place goes to the branch with the fewest so far, of those that have a film left.
                left = (inside & free).sum(axis=2) > 0
                turn = np.where(left, seats, np.inf).argmin(axis=0)
                eligible = free & (inside[turn, rows] | (left.sum(axis=0) == 0)[:, None])
                seats[turn, rows] += 1
                # Or a horror fan who asks for westerns would be given only those with monsters.
                calibrated = is_open[turn]
            if dial:
                cost = _cross_entropy(spreads, (listed + genres) / (place + 1)) * calibrated[:, None]
                gains = gains - _CALIBRATION * dial.adventure * (place + 1) * cost
            chosen = np.where(eligible, gains, -np.inf).argmax(axis=1)
            filled = rows[free[rows, chosen]]
            order[filled, chosen[filled]], free[rows, chosen] = place, False
            if dial:
                listed += genres[rows, chosen][:, None]
        return np.take_along_axis(pool, np.argsort(order, axis=1, kind="stable")[:, :n], axis=1)

    def _pool(self, scores: NDArray[np.float32], n: int, places: int) -> NDArray[np.int64]:
        """Each row's best films, and the best of each genre and branch, best first and padded with -1."""
        parts = [top_k(scores, max(n, _POOL))[0]]
        groups = [(branch, _POOL) for branch in self.branches]
        if self.dial:
            groups += [(genre > 0, 1 + places // 5) for genre in self.dial.genres.T]
        parts += [top_k(scores, count, mask)[0] for mask, count in groups]
        pool = np.sort(np.hstack(parts), axis=1)
        repeated = np.diff(pool, axis=1, prepend=-1) == 0
        values = np.where(repeated, -np.inf, np.take_along_axis(scores, pool, axis=1))
        order = top_k(values, max(n, (~repeated).sum(axis=1).max()))[0]
        return np.where(order >= 0, np.take_along_axis(pool, order, axis=1), -1)


def _as_shares(amounts: np.ndarray) -> NDArray[np.float32]:
    return amounts / np.maximum(amounts.sum(axis=-1, keepdims=True), np.float32(1e-9))


def _cross_entropy(wanted: np.ndarray, shares: np.ndarray) -> NDArray[np.float32]:
    """The cross-entropy, along the last axis, between a user's spread and the smoothed `shares`."""
    smoothed = (1 - _SMOOTHING) * shares + (_SMOOTHING * wanted + np.float32(1e-12))
    return -np.einsum("...g,...g->...", wanted, np.log(smoothed, out=smoothed))
