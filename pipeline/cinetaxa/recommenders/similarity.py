"""Pearson correlations between users' profiles, tile by tile, so that no all-pairs matrix is ever held."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from cinetaxa import progress
from cinetaxa.features import with_values
from cinetaxa.parallel import map_blocks, spans
from cinetaxa.recommenders import linear_algebra
from cinetaxa.recommenders.neighbours import NeighbourLists
from cinetaxa.recommenders.ranking import best_columns, top_k

TILE = 1024
"""The number of rows on each side of one block of similarities."""

DENSE_FROM = 0.3
"""The share of vectors that must hold a column for BLAS to beat the sparse loop on it."""

_COMMON_FROM = 1 / 12
"""The share of vectors that must hold a column for the compiled dense loop to beat the sparse one."""

_STRIP = 256
"""The number of vectors whose common columns, made dense, fit the processor's cache."""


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
        # SciPy copies listed rows several times as fast as a slice of them.
        listed = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        return type(self)(self.dense_columns, self.dense[rows], self.sparse[listed])

    def columns(self, columns: np.ndarray) -> NDArray[np.float32]:
        """The given distinct columns, as a dense array."""
        values = self.sparse[:, columns].toarray()
        _, here, there = np.intersect1d(columns, self.dense_columns, assume_unique=True, return_indices=True)
        values[:, here] = self.dense[:, there]
        return values


def pearson(these: SplitMatrix, those: SplitMatrix, common: np.ndarray | None) -> NDArray[np.float32]:
    """Pearson correlations of these × those centred rows, over the columns that both hold; 0 if undefined.

    `common` marks the sparse columns for the compiled dense loop; without it SciPy does the sums. No sum of
    squares has a negative term, so float32 loses nothing to cancellation.
    """
    sums = np.empty((3, len(these), len(those)), np.float32)
    products, own, others = sums
    np.matmul(these.dense, those.dense.T, out=products)
    np.matmul(np.square(these.dense), _nonzero(those.dense).T, out=own)
    if these is those:
        others[:] = own.T
    else:
        np.matmul(_nonzero(these.dense), np.square(those.dense).T, out=others)
    if common is None:
        _add_sums_by_scipy(these.sparse, those.sparse, sums)
    else:
        _add_compiled_sums(these.sparse, those.sparse, common, sums)

    lengths = np.sqrt(own, out=own)
    lengths *= np.sqrt(others, out=others)
    lengths[lengths == 0] = np.inf
    # Perfect correlations are common between short profiles. A nudge past ±1 makes them tie exactly.
    lengths *= np.float32(1 - 4e-7)
    return np.clip(np.divide(products, lengths, out=lengths), -1, 1)


def _nonzero(values: np.ndarray) -> NDArray[np.float32]:
    return (values != 0).astype(np.float32)


def _add_sums_by_scipy(these: csr_array, those: csr_array, sums: np.ndarray) -> None:
    """Add the sparse columns' Σxy, Σx² and Σy² to the three sums of Pearson's correlation."""
    values = these.toarray().T
    sums[0] += (those @ values).T
    sums[1] += (with_values(those, np.float32(1)) @ np.square(values)).T
    sums[2] += (with_values(those, np.square(those.data)) @ _nonzero(values)).T


def _add_compiled_sums(these: csr_array, those: csr_array, common: np.ndarray, sums: np.ndarray) -> None:
    """The same for many rows: by a dense loop over the `common` columns, and a sparse one over the rest."""
    from cinetaxa.recommenders.kernels import add_pearson_sums, csr_parts, dense_pearson_sums

    add_pearson_sums(csr_parts(these[:, ~common]), csr_parts(those[:, ~common].T.tocsr()), sums)
    left, right = csr_parts(these[:, common]), those[:, common]
    for strip in spans(right.shape[0], _STRIP):
        sums[:, :, strip] += dense_pearson_sums(left, right[strip].toarray("F").T).swapaxes(0, 1)


class NeighbourSearch:
    """Compares `these` rows with all `vectors`. `selves` holds each row's own position among those, or -1.

    If `these` is `vectors`, `nearest` compares each pair once, which halves the work.
    """

    def __init__(self, these: SplitMatrix, selves: np.ndarray, vectors: SplitMatrix) -> None:
        self.these, self.selves, self.vectors = these, selves, vectors
        # The way of summing is chosen once, so that equal vectors get equal bits in whichever tile they lie.
        sample = vectors.sparse[:: 1 + len(vectors) // TILE]
        common = np.bincount(sample.indices, minlength=sample.shape[1]) > _COMMON_FROM * sample.shape[0]
        work = min(len(these), TILE) * (sample.nnz + sample.shape[1])
        self._common = common if work >= linear_algebra.COMPILED_FROM else None

    def correlations(self) -> NDArray[np.float32]:
        """The correlations of rows × all vectors, with -inf for each row itself."""
        return np.hstack([self.tile(slice(None), columns) for columns in spans(len(self.vectors), TILE)])

    def nearest(self, k: int) -> NeighbourLists:
        """Each row's `k` most similar vectors but itself, best first, ties by position."""
        shape = len(self.these), k
        positions, values = np.zeros(shape, np.int32), np.full(shape, -np.inf, np.float32)
        blocks = spans(len(self.these), TILE) if k else []
        # In this order each row meets its candidates by rising position, which is what breaks ties.
        tiles = [
            (rows, columns)
            for rows, columns in product(blocks, spans(len(self.vectors), TILE))
            if self.these is not self.vectors or rows.start <= columns.start
        ]
        with progress.task("Finding neighbours", len(tiles)) as advance:
            for tile, found in zip(tiles, map_blocks(_best_of_tile, (self, k), tiles), strict=True):
                for rows, (others, similarities) in zip(tile, found, strict=False):
                    positions[rows], values[rows] = _best(
                        np.hstack([positions[rows], others]), np.hstack([values[rows], similarities]), k
                    )
                advance(1)
        for rows in blocks:
            order, values[rows] = top_k(values[rows], k)
            positions[rows] = np.where(order >= 0, np.take_along_axis(positions[rows], order, axis=1), -1)
        return positions, values

    def tile(self, rows: slice, columns: slice) -> NDArray[np.float32]:
        """The correlations of a span of the rows × a span of the vectors."""
        these, selves = self.these[rows], self.selves[rows]
        if these.sparse.nnz or these.dense.any():
            diagonal = self.these is self.vectors and rows == columns
            found = pearson(these, these if diagonal else self.vectors[columns], self._common)
        else:
            found = np.zeros((len(these), columns.stop - columns.start), np.float32)
        inside = np.flatnonzero((columns.start <= selves) & (selves < columns.stop))
        found[inside, selves[inside] - columns.start] = -np.inf
        return found


def _best_of_tile(shared: tuple[NeighbourSearch, int], tile: tuple[slice, slice]) -> list[NeighbourLists]:
    """The best `k` neighbours within a tile for its rows and, if its mirror image is skipped, its columns."""
    (search, k), (rows, columns) = shared, tile
    found = search.tile(rows, columns)
    sides = [(columns, found)]
    if search.these is search.vectors and rows != columns:
        sides.append((rows, _transposed(found)))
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
