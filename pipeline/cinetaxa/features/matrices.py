"""Operations on sparse matrices in CSR form, whose rows are films, users or tag clouds."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array


def sparse_matrix(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], values: np.ndarray | None = None
) -> csr_array:
    """A float64 matrix from coordinates. Values (1 by default) for one cell are summed, and zeros are kept.

    >>> sparse_matrix(np.array([0, 0, 1]), np.array([1, 1, 0]), (2, 2)).toarray().tolist()
    [[0.0, 2.0], [1.0, 0.0]]
    """
    values = np.ones(len(rows)) if values is None else values
    cells = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return csr_array((np.asarray(values, np.float64), cells), shape=shape)


def with_values(pattern: csr_array, values: ArrayLike) -> csr_array:
    """A copy of a matrix with new values in its stored entries."""
    data = np.broadcast_to(values, pattern.nnz)
    return csr_array((data, pattern.indices, pattern.indptr), shape=pattern.shape, copy=True)


def scale_rows(matrix: csr_array, factors: np.ndarray) -> csr_array:
    """A copy of a matrix with each row multiplied by its factor. Zeros are not stored."""
    result = matrix.copy()
    result.data *= np.repeat(factors, np.diff(matrix.indptr))
    result.eliminate_zeros()
    return result


def unit_rows(matrix: csr_array) -> csr_array:
    """A non-negative matrix with each row scaled to Euclidean length 1. A row of zeros has no entries."""
    if not matrix.nnz:
        return matrix
    tiny = np.finfo(matrix.dtype).tiny
    # Dividing by the maximum first keeps the squares from overflowing.
    matrix = scale_rows(matrix, 1 / np.maximum(matrix.max(axis=1).toarray(), tiny))
    return scale_rows(matrix, 1 / np.maximum(np.sqrt(matrix.power(2).sum(axis=1)), tiny))
