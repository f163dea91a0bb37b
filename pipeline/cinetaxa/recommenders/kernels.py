"""Compiled loops. Importing numba is slow, so this module is imported only for work that repays it.

Matrices come as CSR triples with unsigned indices, which spares a sign check on each look-up.
"""

import numpy as np
from numba import njit
from scipy.sparse import csr_array

Triple = tuple[np.ndarray, np.ndarray, np.ndarray]


def triple(matrix: csr_array) -> Triple:
    """Row starts, columns and float32 values."""
    columns = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return matrix.indptr.astype(np.uint64), columns, matrix.data.astype(np.float32, copy=False)


@njit(cache=True, nogil=True)
def add_product(left: Triple, right: Triple, out: np.ndarray) -> None:
    """`out += left @ right`."""
    starts, middles, factors = left
    right_starts, columns, values = right
    for row in range(len(out)):
        sums = out[row]
        for entry in range(starts[row], starts[row + 1]):
            middle, factor = middles[entry], factors[entry]
            for other in range(right_starts[middle], right_starts[middle + 1]):
                sums[columns[other]] += factor * values[other]


@njit(cache=True, nogil=True)
def add_moments(left: Triple, right: Triple, out: np.ndarray) -> None:
    """Add Σxy, Σx² and Σy² to `out[0]`, `out[1]` and `out[2]`, over the terms of `left @ right`."""
    starts, middles, factors = left
    right_starts, columns, values = right
    for row in range(out.shape[1]):
        products, own, others = out[0, row], out[1, row], out[2, row]
        for entry in range(starts[row], starts[row + 1]):
            middle, x = middles[entry], factors[entry]
            for other in range(right_starts[middle], right_starts[middle + 1]):
                column, y = columns[other], values[other]
                products[column] += x * y
                own[column] += x * x
                others[column] += y * y


@njit(cache=True, nogil=True)
def add_first_raters(
    users: np.ndarray, similarities: np.ndarray, ratings: Triple, k: int, out: np.ndarray
) -> None:
    """Add Σ sim · rating to `out[0]` and Σ |sim| to `out[1]`, over each film's first `k` raters."""
    starts, films, stars = ratings
    for row in range(len(users)):
        sums, weights = out[0, row], out[1, row]
        heard = np.zeros(len(sums), np.int32)
        for place in range(users.shape[1]):
            user, similarity = users[row, place], similarities[row, place]
            if user < 0:
                break
            for entry in range(starts[user], starts[user + 1]):
                film = films[entry]
                if heard[film] < k:
                    heard[film] += 1
                    sums[film] += similarity * stars[entry]
                    weights[film] += abs(similarity)
