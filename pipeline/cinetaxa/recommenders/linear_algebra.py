"""Matrix products and inverses that several models need."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

COMPILED_FROM = 5e6
"""The number of operations in one call from which the compiled loops are worth loading."""


def product(left: csr_array, right: csr_array) -> NDArray[np.float32]:
    """The product of two sparse matrices, as a dense array. SciPy and the compiled loop give equal bits."""
    multiplications = np.diff(right.indptr)[left.indices].sum()
    if multiplications + left.shape[0] * right.shape[1] < COMPILED_FROM:
        return (left @ right).toarray()
    from cinetaxa.recommenders.kernels import add_product, csr_parts

    out = np.zeros((left.shape[0], right.shape[1]), np.float32)
    add_product(csr_parts(left), csr_parts(right), out)
    return out


def ridge_inverse(gram: np.ndarray, penalty: float) -> np.ndarray:
    """The inverse of a Gram matrix with `penalty` added to its diagonal."""
    from scipy.linalg import inv  # slow to load, and not needed to score with a stored model

    shifted = gram.copy()
    shifted[np.diag_indices_from(shifted)] += penalty
    return inv(shifted, overwrite_a=True, check_finite=False, assume_a="pos")


def inverse_cholesky(matrix: np.ndarray) -> np.ndarray:
    """The inverse W of a positive definite matrix's Cholesky factor, so that `W.T @ W` is its inverse.

    It works by halves, in NumPy's products. SciPy's routines hold the GIL, and so would stop other threads.
    """
    if len(matrix) <= 128:
        return np.linalg.inv(np.linalg.cholesky(matrix))
    half, result = len(matrix) // 2, np.zeros_like(matrix)
    result[:half, :half] = first = inverse_cholesky(matrix[:half, :half])
    below = matrix[half:, :half] @ first.T
    result[half:, half:] = second = inverse_cholesky(matrix[half:, half:] - below @ below.T)
    result[half:, :half] = -second @ (below @ first)
    return result
