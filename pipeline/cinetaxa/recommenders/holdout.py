"""Preparing ratings for training: targets, head items, and the validation split."""

import numpy as np
from numpy.typing import NDArray

from cinetaxa.datasets import Scale
from cinetaxa.recommenders.histories import Histories


def normalised_ratings(ratings: NDArray[np.float32], scale: Scale) -> NDArray[np.float32]:
    """Each rating, rescaled to run from 0 to 1."""
    return (ratings - np.float32(scale.low)) / np.float32(scale.high - scale.low)


def is_favourite(histories: Histories, scale: Scale) -> NDArray[np.bool_]:
    """A mask of the ratings that are training targets: 4 or more of 5 stars, or the like."""
    return histories.ratings >= scale.favourite_from


def most_rated(histories: Histories, limit: int, minimum: int = 1) -> NDArray[np.int64]:
    """The positions, ascending, of the `limit` most rated films that have at least `minimum` ratings."""
    counts = histories.film_counts()
    best = np.argsort(-counts, kind="stable")[:limit]
    return np.sort(best[counts[best] >= minimum])


def restrict_items(histories: Histories, films: NDArray[np.int64]) -> Histories:
    """The histories with only the given films, renumbered by their positions in `films`."""
    position = np.full(histories.n_items, -1, np.int32)
    position[films] = np.arange(len(films))
    kept = histories.where(position[histories.items] >= 0)
    return Histories(kept.users, kept.indptr, position[kept.items], kept.ratings, kept.timestamps, len(films))


def hold_out_latest(
    histories: Histories, users: int, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """A validation split: a sample of up to `users` rows, and a mask of each one's latest fifth.

    Ratings with one timestamp are taken in random order, so data without timestamps gets a random fifth.
    """
    lengths = np.diff(histories.indptr)
    rows = np.sort(rng.permutation(np.flatnonzero(lengths >= 5))[:users])
    held = np.zeros(len(histories.items), bool)
    for start, length in zip(histories.indptr[rows], lengths[rows], strict=True):
        order = np.lexsort((rng.random(length), histories.timestamps[start : start + length]))
        held[start + order[-(length // 5) :]] = True
    return rows, held
