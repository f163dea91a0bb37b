"""Similarity between sparse vectors, tile by tile, so that no all-pairs matrix is ever held."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from cinetaxa import progress
from cinetaxa.errors import InputError
from cinetaxa.features import filled
from cinetaxa.parallel import map_blocks, spans
from cinetaxa.recommenders.ranking import best_columns, top_k

TILE = 1024
FREQUENT = 0.3
"""The share of vectors that must hold a column for BLAS to beat the sparse loop on it."""

COMPILED_FROM = 5e6
"""The number of multiplications in one call from which the compiled loops are worth loading."""

MOST_NEIGHBOURS = 500_000_000
"""Of all rows together. They take 8 bytes each."""


@dataclass(frozen=True, eq=False)
class Vectors:
    """float32 rows, split by how often a column is used. A row holds the columns where it is not 0.

    Attributes:
        frequent: The columns that are kept dense.
        head: Rows × `frequent`.
        tail: Rows × all columns, without the frequent ones' entries.
    """

    frequent: NDArray[np.int64]
    head: NDArray[np.float32]
    tail: csr_array

    @classmethod
    def of(cls, rows: csr_array, frequent: NDArray[np.int64] | None = None) -> Self:
        """Split a matrix. Vectors that are to be compared must share `frequent`."""
        height, width = rows.shape
        if frequent is None:
            frequent = np.flatnonzero(np.bincount(rows.indices, minlength=width) > FREQUENT * height)
        rare = np.ones(width, bool)
        rare[frequent] = False
        tail = filled(rows, rows.data * rare[rows.indices])
        tail.eliminate_zeros()
        # The copy frees the room that the frequent entries took.
        return cls(frequent, rows[:, frequent].toarray(), tail.copy())

    @classmethod
    def joined(cls, blocks: Iterable[Self], height: int, like: Self) -> Self:
        """Blocks that are split as `like` is and have `height` rows in all, one below the other."""
        head, tails, start = np.empty((height, len(like.frequent)), np.float32), [like.tail[:0]], 0
        for block in blocks:
            head[start : start + len(block)] = block.head
            tails.append(block.tail)
            start += len(block)
        return cls(like.frequent, head, vstack(tails, format="csr"))

    @classmethod
    def stored(cls, arrays: Mapping[str, Any]) -> Self:
        """The vectors whose `vars` are among a model's arrays."""
        return cls(arrays["frequent"], arrays["head"], arrays["tail"])

    def __len__(self) -> int:
        return len(self.head)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return type(self)(self.frequent, self.head[rows], self.tail[rows])

    def dense(self, columns: np.ndarray) -> NDArray[np.float32]:
        """Rows × the given distinct columns."""
        values = self.tail[:, columns].toarray()
        _, here, there = np.intersect1d(columns, self.frequent, assume_unique=True, return_indices=True)
        values[:, here] = self.head[:, there]
        return values


Measure = Callable[[Vectors, Vectors], NDArray[np.float32]]


def product(left: csr_array, right: csr_array) -> NDArray[np.float32]:
    """`left @ right` as a dense array. Both ways add in the same order, and so give the same bits."""
    if left.nnz * right.nnz / max(right.shape[0], 1) < COMPILED_FROM:
        return (left @ right).toarray()
    from cinetaxa.recommenders.kernels import add_product, triple

    out = np.zeros((left.shape[0], right.shape[1]), np.float32)
    add_product(triple(left), triple(right), out)
    return out


def dot(these: Vectors, those: Vectors) -> NDArray[np.float32]:
    """These × those inner products: cosines, if the vectors have length 1."""
    return these.head @ those.head.T + product(these.tail, those.tail.T.tocsr())


def pearson(these: Vectors, those: Vectors) -> NDArray[np.float32]:
    """These × those correlations of centred vectors, over the columns that both hold; 0 if undefined.

    The sums of squares have no negative term, so float32 loses nothing to cancellation.
    """
    moments = np.empty((3, len(these), len(those)), np.float32)
    products, own, others = moments
    np.matmul(these.head, those.head.T, out=products)
    np.matmul(np.square(these.head), _held(those.head).T, out=own)
    if these is those:
        others[:] = own.T
    else:
        np.matmul(_held(these.head), np.square(those.head).T, out=others)
    _add_tails(these.tail, those.tail, moments)

    lengths = np.sqrt(own, out=own)
    lengths *= np.sqrt(others, out=others)
    lengths[lengths == 0] = np.inf
    # Perfect correlations are common between short profiles. A nudge past ±1 makes them tie exactly.
    lengths *= np.float32(1 - 4e-7)
    return np.clip(np.divide(products, lengths, out=lengths), -1, 1)


def _held(values: np.ndarray) -> NDArray[np.float32]:
    return (values != 0).astype(np.float32)


def _add_tails(these: csr_array, those: csr_array, moments: np.ndarray) -> None:
    if these.shape[0] * (those.nnz + those.shape[1]) < COMPILED_FROM:
        values = these.toarray().T
        moments[0] += (those @ values).T
        moments[1] += (filled(those, np.float32(1)) @ np.square(values)).T
        moments[2] += (filled(those, np.square(those.data)) @ _held(values)).T
    else:
        from cinetaxa.recommenders.kernels import add_moments, triple

        add_moments(triple(these), triple(those.T.tocsr()), moments)


Shortlist = tuple[NDArray[np.int32], NDArray[np.float32]]
"""For each row, other rows' positions and their similarities."""


def nearest(measure: Measure, vectors: Vectors, k: int, description: str) -> Shortlist:
    """Each vector's `k` most similar others (or all others), best first, ties by position."""
    k = max(min(k, len(vectors) - 1), 0)
    if k * len(vectors) > MOST_NEIGHBOURS:
        most = MOST_NEIGHBOURS // len(vectors)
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


def _tile(shared: tuple[Measure, Vectors, int], tile: tuple[slice, slice]) -> list[Shortlist]:
    measure, vectors, k = shared
    rows, columns = tile
    these = vectors[rows]
    if rows == columns:
        found = measure(these, these)
        np.fill_diagonal(found, -np.inf)
        sides = [(columns, found)]
    else:
        found = measure(these, vectors[columns])
        sides = [(columns, found), (rows, np.ascontiguousarray(found.T))]
    return [
        _best(np.broadcast_to(np.arange(span.start, span.stop, dtype=np.int32), side.shape), side, k)
        for span, side in sides
    ]


def _best(positions: np.ndarray, values: np.ndarray, k: int) -> Shortlist:
    chosen = best_columns(values, min(k, values.shape[1]))
    return np.take_along_axis(positions, chosen, axis=1), np.take_along_axis(values, chosen, axis=1)


def as_matrix(shortlist: Shortlist, width: int) -> csr_array:
    """A shortlist as rows × `width`. Padding is left out."""
    positions, values = shortlist
    real = positions >= 0
    starts = np.append(0, real.sum(axis=1).cumsum()).astype(np.int32)
    return csr_array((values[real], positions[real].astype(np.int32), starts), shape=(len(real), width))
