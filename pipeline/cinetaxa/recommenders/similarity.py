"""Similarity between sparse vectors, tile by tile, so that no all-pairs matrix is ever held."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from cinetaxa import progress
from cinetaxa.errors import InputError
from cinetaxa.features import with_values
from cinetaxa.parallel import map_blocks, spans
from cinetaxa.recommenders.ranking import best_columns, top_k

TILE = 1024
"""The number of rows on each side of one block of similarities."""

DENSE_FROM = 0.3
"""The share of vectors that must hold a column for BLAS to beat the sparse loop on it."""

COMPILED_FROM = 5e6
"""The number of multiplications in one call from which the compiled loops are worth loading."""

MAX_NEIGHBOURS = 500_000_000
"""Upper limit on stored neighbour pairs (8 bytes each)."""

_VECTORISED_FROM = 1 / 16
"""The share of a tile's rows that must hold a column for the compiled dense loop to beat the sparse one."""


@dataclass(frozen=True, eq=False)
class SplitMatrix:
    """A float32 matrix with its frequent columns stored dense and the rest sparse.

    A row holds the columns where it is not 0.

    Attributes:
        dense_columns: The columns that many rows hold.
        dense: Rows × `dense_columns`.
        sparse: Rows × all columns, without the entries of the dense ones.
    """

    dense_columns: NDArray[np.int64]
    dense: NDArray[np.float32]
    sparse: csr_array

    @classmethod
    def of(cls, rows: csr_array, dense_columns: NDArray[np.int64] | None = None) -> Self:
        """Split a matrix. Matrices that are to be compared must share `dense_columns`."""
        height, width = rows.shape
        if dense_columns is None:
            dense_columns = np.flatnonzero(np.bincount(rows.indices, minlength=width) > DENSE_FROM * height)
        rare = np.ones(width, bool)
        rare[dense_columns] = False
        sparse = with_values(rows, rows.data * rare[rows.indices])
        sparse.eliminate_zeros()
        # The copy frees the room that the frequent entries took.
        return cls(dense_columns, rows[:, dense_columns].toarray(), sparse.copy())

    @classmethod
    def stacked(cls, blocks: Iterable[Self], height: int, like: Self) -> Self:
        """Stack blocks that are split as `like` is, and have `height` rows in all."""
        dense = np.empty((height, len(like.dense_columns)), np.float32)
        sparse_parts, start = [like.sparse[:0]], 0
        for block in blocks:
            dense[start : start + len(block)] = block.dense
            sparse_parts.append(block.sparse)
            start += len(block)
        return cls(like.dense_columns, dense, vstack(sparse_parts, format="csr"))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        """The matrix whose fields are among a model's arrays."""
        return cls(arrays["dense_columns"], arrays["dense"], arrays["sparse"])

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return type(self)(self.dense_columns, self.dense[rows], self.sparse[rows])

    def columns(self, columns: np.ndarray) -> NDArray[np.float32]:
        """The given distinct columns, as a dense array."""
        values = self.sparse[:, columns].toarray()
        _, here, there = np.intersect1d(columns, self.dense_columns, assume_unique=True, return_indices=True)
        values[:, here] = self.dense[:, there]
        return values


Measure = Callable[[SplitMatrix, SplitMatrix], NDArray[np.float32]]


def product(left: csr_array, right: csr_array) -> NDArray[np.float32]:
    """The product of two sparse matrices, as a dense array. SciPy and the compiled loop give equal bits."""
    if left.nnz * right.nnz / max(right.shape[0], 1) < COMPILED_FROM:
        return (left @ right).toarray()
    from cinetaxa.recommenders.kernels import add_product, csr_parts

    out = np.zeros((left.shape[0], right.shape[1]), np.float32)
    add_product(csr_parts(left), csr_parts(right), out)
    return out


def dot(these: SplitMatrix, those: SplitMatrix) -> NDArray[np.float32]:
    """The inner products of these rows × those rows, which are cosines if the rows have length 1."""
    return these.dense @ those.dense.T + product(these.sparse, those.sparse.T.tocsr())


def pearson(these: SplitMatrix, those: SplitMatrix) -> NDArray[np.float32]:
    """Pearson correlations of these × those centred rows, over the columns that both hold; 0 if undefined.

    The sums of squares have no negative term, so float32 loses nothing to cancellation.
    """
    sums = np.empty((3, len(these), len(those)), np.float32)
    products, own, others = sums
    np.matmul(these.dense, those.dense.T, out=products)
    np.matmul(np.square(these.dense), _nonzero(those.dense).T, out=own)
    if these is those:
        others[:] = own.T
    else:
        np.matmul(_nonzero(these.dense), np.square(those.dense).T, out=others)
    _add_sparse_sums(these.sparse, those.sparse, sums)

    lengths = np.sqrt(own, out=own)
    lengths *= np.sqrt(others, out=others)
    lengths[lengths == 0] = np.inf
    # Perfect correlations are common between short profiles. A nudge past ±1 makes them tie exactly.
    lengths *= np.float32(1 - 4e-7)
    return np.clip(np.divide(products, lengths, out=lengths), -1, 1)


def _nonzero(values: np.ndarray) -> NDArray[np.float32]:
    return (values != 0).astype(np.float32)


def _add_sparse_sums(these: csr_array, those: csr_array, sums: np.ndarray) -> None:
    """Add the sparse columns' Σxy, Σx² and Σy² to the three sums of Pearson's correlation."""
    if these.shape[0] * (those.nnz + those.shape[1]) < COMPILED_FROM:
        values = these.toarray().T
        sums[0] += (those @ values).T
        sums[1] += (with_values(those, np.float32(1)) @ np.square(values)).T
        sums[2] += (with_values(those, np.square(those.data)) @ _nonzero(values)).T
    else:
        from cinetaxa.recommenders.kernels import add_pearson_sums, csr_parts

        by_column = those.T.tocsr()
        common = np.diff(by_column.indptr) > _VECTORISED_FROM * those.shape[0]
        slots = np.where(common, common.cumsum() - 1, -1)
        add_pearson_sums(csr_parts(these), csr_parts(by_column), slots, by_column[common].toarray(), sums)


NeighbourLists = tuple[NDArray[np.int32], NDArray[np.float32]]
"""For each row, other rows' positions and their similarities."""


def nearest(measure: Measure, vectors: SplitMatrix, k: int, description: str) -> NeighbourLists:
    """Each vector's `k` most similar others (or all others), best first, ties by position."""
    k = max(min(k, len(vectors) - 1), 0)
    if k * len(vectors) > MAX_NEIGHBOURS:
        most = MAX_NEIGHBOURS // len(vectors)
        raise InputError(
            f"{len(vectors):,} lists of {k:,} neighbours are too many; set neighbours={most} or less."
        )
    positions, values = np.zeros((len(vectors), k), np.int32), np.full((len(vectors), k), -np.inf, np.float32)
    blocks = spans(len(vectors), TILE) if k else []
    # Similarity is symmetric, so a tile serves both its rows and its columns. In this order each row
    # meets its candidates by rising position, which is what breaks ties.
    tiles = [(rows, columns) for at, rows in enumerate(blocks) for columns in blocks[at:]]
    with progress.task(description, len(tiles)) as advance:
        for tile, found in zip(tiles, map_blocks(_tile, (measure, vectors, k), tiles), strict=True):
            for rows, (others, similarities) in zip(tile, found, strict=False):
                positions[rows], values[rows] = _best(
                    np.hstack([positions[rows], others]), np.hstack([values[rows], similarities]), k
                )
            advance(1)
    for rows in blocks:
        order, values[rows] = top_k(values[rows], k)
        positions[rows] = np.take_along_axis(positions[rows], order, axis=1)
    return positions, values


def _tile(shared: tuple[Measure, SplitMatrix, int], tile: tuple[slice, slice]) -> list[NeighbourLists]:
    """The best `k` neighbours within one tile, for its rows and, off the diagonal, for its columns."""
    measure, vectors, k = shared
    rows, columns = tile
    these = vectors[rows]
    if rows == columns:
        found = measure(these, these)
        np.fill_diagonal(found, -np.inf)
        sides = [(columns, found)]
    else:
        found = measure(these, vectors[columns])
        sides = [(columns, found), (rows, _transposed(found))]
    return [
        _best(np.broadcast_to(np.arange(span.start, span.stop, dtype=np.int32), side.shape), side, k)
        for span, side in sides
    ]


def _transposed(matrix: np.ndarray) -> np.ndarray:
    """A contiguous transpose, copied in strips that fit the processor's cache."""
    result = np.empty(matrix.shape[::-1], matrix.dtype)
    for strip in spans(len(matrix), 8):
        result[:, strip] = matrix[strip].T
    return result


def _best(positions: np.ndarray, values: np.ndarray, k: int) -> NeighbourLists:
    chosen = best_columns(values, min(k, values.shape[1]))
    return np.take_along_axis(positions, chosen, axis=1), np.take_along_axis(values, chosen, axis=1)


def as_matrix(neighbours: NeighbourLists, width: int) -> csr_array:
    """Neighbour lists as a sparse rows × `width` matrix of similarities. Padding is left out."""
    positions, values = neighbours
    real = positions >= 0
    starts = np.append(0, real.sum(axis=1).cumsum()).astype(np.int32)
    return csr_array((values[real], positions[real].astype(np.int32), starts), shape=(len(real), width))
