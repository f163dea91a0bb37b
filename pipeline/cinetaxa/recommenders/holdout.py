"""Validation data, cut from the ratings that a model is given to learn from."""

import numpy as np
from numpy.typing import NDArray

from cinetaxa.datasets import Scale
from cinetaxa.recommenders.histories import Histories


def stars(histories: Histories, scale: Scale) -> NDArray[np.float32]:
    """Each rating on a scale from 0 to 1."""
    return (histories.ratings - np.float32(scale.low)) / np.float32(scale.high - scale.low)


def favourites(histories: Histories, scale: Scale) -> NDArray[np.bool_]:
    """The ratings worth predicting: 4 or more of 5 stars, and their like on other scales."""
    return stars(histories, scale) >= 0.7


def most_rated(histories: Histories, limit: int, least: int = 1) -> NDArray[np.int64]:
    """The positions, ascending, of up to `limit` films that have at least `least` ratings."""
    counts = np.bincount(histories.items, minlength=histories.n_items)
    best = np.argsort(-counts, kind="stable")[:limit]
    return np.sort(best[counts[best] >= least])


def restricted(histories: Histories, films: NDArray[np.int64]) -> Histories:
    """The same rows over a smaller catalogue, whose positions are those in `films`."""
    position = np.full(histories.n_items, -1, np.int32)
    position[films] = np.arange(len(films))
    kept = histories.where(position[histories.items] >= 0)
    return Histories(kept.users, kept.indptr, position[kept.items], kept.ratings, kept.timestamps, len(films))


def hold_out_latest(
    histories: Histories, users: int, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Up to `users` rows, and a mask over all entries that marks the latest fifth of each of them.

    Ratings of one moment are taken in random order, so data without timestamps gets a random fifth.
    """
    lengths = np.diff(histories.indptr)
    rows = np.sort(rng.permutation(np.flatnonzero(lengths >= 5))[:users])
    held = np.zeros(len(histories.items), bool)
    for start, length in zip(histories.indptr[rows], lengths[rows], strict=True):
        order = np.lexsort((rng.random(length), histories.timestamps[start : start + length]))
        held[start + order[-(length // 5) :]] = True
    return rows, held
