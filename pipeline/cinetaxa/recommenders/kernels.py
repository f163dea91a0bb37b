"""Compiled loops. Importing numba is slow, so this module is imported only for work that repays it.

Matrices come as CSR triples with unsigned indices, which spares a sign check on each look-up.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic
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


@intrinsic
def _add_terms(_typing: Any, sums: Any, row: Any, x: Any, y: Any) -> Any:
    """`sums[row] += xy, x², y², 0` with one load and one store. numba would spend three of each."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, index, *factors = arguments
        four, lane = ir.VectorType(ir.FloatType(), 4), ir.IntType(32)
        pair = ir.Constant(four, [0.0] * 4)
        for place, factor in enumerate(factors):
            pair = builder.insert_element(pair, factor, lane(place))
        first, second = (
            builder.shuffle_vector(pair, pair, ir.Constant(ir.VectorType(lane, 4), places))
            for places in ([0, 0, 1, 2], [1, 0, 1, 2])
        )
        data = context.make_array(signature.args[0])(context, builder, array).data
        cell = builder.gep(builder.bitcast(data, four.as_pointer()), [index])
        builder.store(builder.fadd(builder.load(cell, align=4), builder.fmul(first, second)), cell, align=4)
        return context.get_dummy_value()

    return types.void(types.float32[:, ::1], types.uint64, types.float32, types.float32), generate


@njit(cache=True, nogil=True)
def add_moments(left: Triple, right: Triple, out: np.ndarray) -> None:
    """Add Σxy, Σx² and Σy² to `out[0]`, `out[1]` and `out[2]`, over the terms of `left @ right`."""
    starts, middles, factors = left
    right_starts, columns, values = right
    sums = np.zeros((out.shape[2], 4), np.float32)
    for row in range(out.shape[1]):
        for entry in range(starts[row], starts[row + 1]):
            middle, x = middles[entry], factors[entry]
            for other in range(right_starts[middle], right_starts[middle + 1]):
                _add_terms(sums, columns[other], x, values[other])  # type: ignore[call-arg]
        for moment in range(3):
            for column in range(len(sums)):
                out[moment, row, column] += sums[column, moment]
                sums[column, moment] = 0


@njit(cache=True, nogil=True)
def first_raters(
    users: np.ndarray, similarities: np.ndarray, ratings: Triple, k: int, width: int
) -> np.ndarray:
    """Rows × films of Σ sim · rating and of Σ |sim|, over each film's first `k` raters among `users`."""
    starts, films, stars = ratings
    out = np.zeros((2, len(users), width))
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
    return out


@njit(cache=True, nogil=True)
def nearest_raters(
    similarities: np.ndarray, rows: np.ndarray, films: np.ndarray, raters: Triple, k: int
) -> np.ndarray:
    """The same two sums for pairs of a row and a film, without sorting all users. -inf bars a user."""
    starts, users, stars = raters
    out = np.zeros((2, len(rows)))
    for pair in range(len(rows)):
        start, stop = starts[films[pair]], starts[films[pair] + 1]
        near, ratings = similarities[rows[pair]][users[start:stop]], stars[start:stop]
        least = _kth_largest(near.copy(), k) if len(near) > k else -np.inf
        ties = k - np.sum(near > least) if least > -np.inf else 0
        for at in range(len(near)):
            if near[at] > least or (near[at] == least and ties > 0):
                ties -= near[at] == least
                out[0, pair] += near[at] * ratings[at]
                out[1, pair] += abs(near[at])
    return out


@njit(cache=True, nogil=True)
def _kth_largest(values: np.ndarray, k: int) -> float:
    """Quickselect that overwrites `values`. Its loops have no branch to mispredict, unlike np.partition's."""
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
