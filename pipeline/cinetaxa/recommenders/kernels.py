"""Loops compiled by numba. It is slow to load, so this module is imported only for work that repays it.

Matrices come as CSR triples with unsigned indices, which spares a sign check on each look-up.
"""

import numpy as np
from numba import njit
from scipy.sparse import csr_array

CsrParts = tuple[np.ndarray, np.ndarray, np.ndarray]


def csr_parts(matrix: csr_array) -> CsrParts:
    """A CSR matrix as the compiled loops take it: row starts, columns and float32 values."""
    columns = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return matrix.indptr.astype(np.uint64), columns, matrix.data.astype(np.float32, copy=False)


@njit(cache=True, nogil=True)
def add_product(left: CsrParts, right: CsrParts, out: np.ndarray) -> None:
    """Add the product of two sparse matrices to a dense one: `out += left @ right`."""
    starts, middles, factors = left
    right_starts, columns, values = right
    for row in range(len(out)):
        sums = out[row]
        for entry in range(starts[row], starts[row + 1]):
            middle, factor = middles[entry], factors[entry]
            for other in range(right_starts[middle], right_starts[middle + 1]):
                sums[columns[other]] += factor * values[other]


@njit(cache=True, nogil=True)
def add_pearson_sums(left: CsrParts, right: CsrParts, out: np.ndarray) -> None:
    """Add Σxy, Σx² and Σy², over the terms of `left @ right`, to `out[0]`, `out[1]` and `out[2]`."""
    starts, middles, factors = left
    right_starts, columns, values = right
    sums = np.zeros((out.shape[2], 3), np.float32)
    for row in range(out.shape[1]):
        for entry in range(starts[row], starts[row + 1]):
            middle, x = middles[entry], factors[entry]
            for other in range(right_starts[middle], right_starts[middle + 1]):
                column, y = columns[other], values[other]
                sums[column, 0] += x * y
                sums[column, 1] += x * x
                sums[column, 2] += y * y
        for column in range(len(sums)):
            for kind in range(3):
                out[kind, row, column] += sums[column, kind]
                sums[column, kind] = 0


@njit(cache=True, nogil=True, fastmath={"contract"})
def dense_pearson_sums(left: CsrParts, right: np.ndarray) -> np.ndarray:
    """Rows × 3 × columns: the same three sums for a dense `right`, whose zeros count as missing.

    The loop is limited by its writes, so it adds eight terms in one pass.
    """
    starts, middles, factors = left
    out = np.zeros((len(starts) - 1, 3, right.shape[1]), np.float32)
    for row in range(len(out)):
        xs, ms = factors[starts[row] : starts[row + 1]], middles[starts[row] : starts[row + 1]]
        while len(xs) >= 8:
            _add_terms(
                (xs[0], xs[1], xs[2], xs[3], xs[4], xs[5], xs[6], xs[7]),
                (ms[0], ms[1], ms[2], ms[3], ms[4], ms[5], ms[6], ms[7]),
                right,
                out[row],
            )
            xs, ms = xs[8:], ms[8:]
        for entry in range(len(xs)):
            _add_terms((xs[entry],), (ms[entry],), right, out[row])
    return out


@njit(inline="always")
def _add_terms(
    xs: tuple[np.float32, ...], middles: tuple[int, ...], right: np.ndarray, sums: np.ndarray
) -> None:
    # Tuples have a fixed length, so the compiler unrolls the inner loop and vectorises the outer one.
    for column in range(right.shape[1]):
        xy, xx, yy = sums[0, column], sums[1, column], sums[2, column]
        for step in range(len(xs)):
            x, y = xs[step], right[middles[step], column]
            x = x if y != 0 else np.float32(0)
            xy += x * y
            xx += x * x
            yy += y * y
        sums[0, column], sums[1, column], sums[2, column] = xy, xx, yy


@njit(cache=True, nogil=True)
def first_raters(
    users: np.ndarray, similarities: np.ndarray, ratings: CsrParts, k: int, width: int
) -> np.ndarray:
    """Rows × films of Σ sim · rating and of Σ |sim|, over each film's first `k` raters among `users`."""
    starts, films, values = ratings
    out = np.zeros((2, len(users), width))
    for row in range(len(users)):
        sums, weights = out[0, row], out[1, row]
        voted = np.zeros(len(sums), np.int32)
        for place in range(users.shape[1]):
            user, similarity = users[row, place], similarities[row, place]
            if user < 0:
                break
            for entry in range(starts[user], starts[user + 1]):
                film = films[entry]
                if voted[film] < k:
                    voted[film] += 1
                    sums[film] += similarity * values[entry]
                    weights[film] += abs(similarity)
    return out


@njit(cache=True, nogil=True)
def nearest_raters(
    similarities: np.ndarray, rows: np.ndarray, films: np.ndarray, raters: CsrParts, k: int
) -> np.ndarray:
    """Σ sim · rating and Σ |sim| over a film's `k` nearest raters, for pairs of a row and a film.

    A similarity of -inf rules a user out.
    """
    starts, users, values = raters
    out = np.zeros((2, len(rows)))
    for pair in range(len(rows)):
        start, stop = starts[films[pair]], starts[films[pair] + 1]
        near, ratings = similarities[rows[pair]][users[start:stop]], values[start:stop]
        minimum = _kth_largest(near.copy(), k) if len(near) > k else -np.inf
        ties = k - np.sum(near > minimum) if minimum > -np.inf else 0
        for at in range(len(near)):
            if near[at] > minimum or (near[at] == minimum and ties > 0):
                ties -= near[at] == minimum
                out[0, pair] += near[at] * ratings[at]
                out[1, pair] += abs(near[at])
    return out


@njit(cache=True, nogil=True)
def _kth_largest(values: np.ndarray, k: int) -> float:
    """The `k`th largest value, by a quickselect that overwrites `values`.

    Its loops have no branch to mispredict, unlike those of `np.partition`.
    """
    size = len(values)
    while True:
        pivot = values[size // 2]
        above = equal = 0
        for at in range(size):
            above += values[at] > pivot
            equal += values[at] == pivot
        if above < k <= above + equal:
            return pivot
        higher = k <= above
        if not higher:
            k -= above + equal
        kept = 0
        for at in range(size):
            value = values[at]
            values[kept] = value
            kept += value > pivot if higher else value < pivot
        size = kept
