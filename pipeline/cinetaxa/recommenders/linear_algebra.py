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
