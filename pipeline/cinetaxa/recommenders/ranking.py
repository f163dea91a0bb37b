"""Top-k selection from score matrices, and the nDCG of the resulting lists."""

import numpy as np
from numpy.typing import NDArray

_CHUNK = 128


def top_k(
    scores: np.ndarray, k: int, allowed: NDArray[np.bool_] | None = None
) -> tuple[NDArray[np.int64], np.ndarray]:
    """The columns and values of each row's `k` highest scores, best first, ties by column.

    A column is ruled out by a score of -inf, or by the mask `allowed`. Rows with too few others are padded
    with column -1 and -inf.
    """
    if allowed is not None:
        kept = np.flatnonzero(allowed)
        found, values = top_k(scores.take(kept, axis=1), k)
        return np.append(kept, -1)[found], values
    columns = np.full((len(scores), k), -1, np.int64)
    values = np.full((len(scores), k), -np.inf, scores.dtype)
    count = min(k, scores.shape[1])
    if count and len(scores):
        chosen = best_columns(scores, count)
        found = np.take_along_axis(scores, chosen, axis=1)
        order = np.argsort(-found, axis=1, kind="stable")
        columns[:, :count] = np.take_along_axis(chosen, order, axis=1)
        values[:, :count] = np.take_along_axis(found, order, axis=1)
        columns[values == -np.inf] = -1
    return columns, values


def best_columns(scores: np.ndarray, k: int) -> NDArray[np.int64]:
    """The columns of each row's `k` highest scores in ascending order, for 1 ≤ `k` ≤ the width."""
    height, width = scores.shape
    if width > 4 * k * _CHUNK:
        # The best k scores lie in the k chunks with the highest maxima, and a maximum is cheap.
        chunks = best_columns(np.maximum.reduceat(scores, np.arange(0, width, _CHUNK), axis=1), k)
        columns = (chunks[:, :, None] * _CHUNK + np.arange(_CHUNK)).reshape(height, -1)
        shortlist = np.take_along_axis(scores, np.minimum(columns, width - 1), axis=1)
        shortlist[columns >= width] = -np.inf
        return np.take_along_axis(columns, best_columns(shortlist, k), axis=1)

    minimum = np.partition(scores, width - k, axis=1)[:, width - k, None]
    keep = scores >= minimum
    if np.count_nonzero(keep) > height * k:
        surplus = keep.sum(axis=1, dtype=np.int32) - k
        rows = np.flatnonzero(surplus)
        tied = scores[rows] == minimum[rows]
        from_the_end = np.cumsum(tied[:, ::-1], axis=1, dtype=np.int32)[:, ::-1]
        keep[rows] &= ~tied | (from_the_end > surplus[rows, None])
    return np.flatnonzero(keep).reshape(height, k) - np.arange(height)[:, None] * width


def ndcg(hits: NDArray[np.bool_], relevant_counts: np.ndarray) -> NDArray[np.float64]:
    """Each list's normalised discounted cumulative gain, with binary relevance; NaN if nothing is relevant.

    Args:
        hits: Lists × ranks, true where the film at that rank is relevant.
        relevant_counts: Each user's number of relevant films, listed or not, which makes the ideal list.

    >>> ndcg(np.array([[True, False], [False, True]]), np.array([1, 1])).round(3).tolist()
    [1.0, 0.631]
    """
    discounts = 1 / np.log2(np.arange(hits.shape[1]) + 2)
    ideal = np.append(np.nan, discounts.cumsum())[np.minimum(relevant_counts, len(discounts))]
    return (hits * discounts).sum(axis=1) / ideal
