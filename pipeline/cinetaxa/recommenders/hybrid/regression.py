"""Kernel ridge regression on groups of film features, with leave-one-out predictions."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from cinetaxa.recommenders.linear_algebra import inverse_cholesky

_EVIDENCE_FILMS = 1200
_EVIDENCE_ROUNDS = 6
_MIN_NOISE = 0.05
_CONSTANT = 0.5


class FeatureRegression:
    """Kernel ridge regression on the `training` films, with a learned weight for each feature group.

    Attributes:
        relevance: Each group's share of the variance of `responses`, which is films × columns.
        noise: The share that no group explains.
    """

    def __init__(
        self, features: Mapping[str, csr_array], training: NDArray[np.int64], responses: np.ndarray
    ) -> None:
        sample = training[:: -(-len(training) // _EVIDENCE_FILMS)]
        *variances, self.noise = _variances(
            [_gram(group[sample]) for group in features.values()], responses[sample]
        )
        self.relevance = dict(zip(features, variances, strict=True))
        groups = [features[name] * np.sqrt(variance) for name, variance in self.relevance.items()]
        constant = csr_array(np.full((len(responses), 1), _CONSTANT))
        self.features = hstack([*groups, constant], format="csr", dtype=np.float32)
        widths = [group.shape[1] for group in groups]
        self._scales = np.append(np.sqrt(variances).repeat(widths), _CONSTANT).astype(np.float32)
        self.training = training
        kernel = _gram(self.features[training])
        kernel[np.diag_indices_from(kernel)] += self.noise
        self._whitening = inverse_cholesky(kernel)
        self._precisions = np.einsum("ij,ij->j", self._whitening, self._whitening)

    def _duals(self, values: np.ndarray) -> NDArray[np.float32]:
        """The inverse of the kernel times the training films' `values`."""
        return self._whitening.T @ (self._whitening @ values[self.training].astype(np.float32))

    def estimate(self, values: np.ndarray) -> NDArray[np.float32]:
        """Predict each film's `values` (films × columns) from its features and the other films' values."""
        duals = self._duals(values)
        estimates = self.features @ (self.features[self.training].T @ duals)
        # The leave-one-out identity of ridge regression: no refit is needed to hold a film out.
        estimates[self.training] = values[self.training] - duals / self._precisions[:, None]
        return estimates

    def coefficients(self, values: np.ndarray) -> NDArray[np.float32]:
        """The linear map from the groups' features, and last from a constant 1, to the `values`."""
        return self._scales[:, None] * (self.features[self.training].T @ self._duals(values))


def _gram(features: csr_array) -> NDArray[np.float32]:
    """The Gram matrix of the rows, by a dense product for frequent features and a sparse one for the rest."""
    frequent = np.bincount(features.indices, minlength=features.shape[1]) > features.shape[0] / 30
    dense, sparse = features[:, frequent].toarray(), features[:, ~frequent]
    return dense @ dense.T + (sparse @ sparse.T).toarray()


def _variances(kernels: list[NDArray[np.float32]], values: np.ndarray) -> list[float]:
    """The kernels' weights and, last, the noise, by fixed-point steps up the marginal likelihood."""
    variances = np.append(np.full(len(kernels), 0.1), 0.5)
    values = (values - values.mean(axis=0)).astype(np.float32)
    if not kernels or values.std() < 1e-6:
        return variances.tolist()
    values /= values.std() * np.sqrt(values.shape[1], dtype=np.float32)
    stack = np.stack([*kernels, np.eye(len(values), dtype=np.float32)]).reshape(len(variances), -1)
    for _ in range(_EVIDENCE_ROUNDS):
        whitening = inverse_cholesky((variances.astype(np.float32) @ stack).reshape(len(values), -1))
        precision = whitening.T @ whitening
        duals = precision @ values
        explained, expected = stack @ (duals @ duals.T).ravel(), stack @ precision.ravel()
        variances *= np.maximum(explained, 0) / np.maximum(expected, 1e-9)
        variances[-1] = max(variances[-1], _MIN_NOISE)
    return variances.tolist()
