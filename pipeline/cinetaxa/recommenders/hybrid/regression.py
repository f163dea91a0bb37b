"""Kernel ridge regression from films' facts, which never estimates a film from its own value."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from cinetaxa.recommenders.ease import ridge_inverse

_EVIDENCE_FILMS = 1200
_EVIDENCE_ROUNDS = 6
_LEAST_NOISE = 0.05
_CONSTANT = 0.5


class FactRegression:
    """Learns on the `basis` films. Each group of facts is weighted by how well it explains `guide`.

    Attributes:
        relevance: Each group's share of the variance of `guide`, which is films × columns.
    """

    def __init__(self, facts: Mapping[str, csr_array], basis: NDArray[np.int64], guide: np.ndarray) -> None:
        sample = basis[:: -(-len(basis) // _EVIDENCE_FILMS)]
        *variances, noise = _variances([_gram(group[sample]) for group in facts.values()], guide[sample])
        self.relevance = dict(zip(facts, variances, strict=True))
        groups = [facts[name] * np.sqrt(variance) for name, variance in self.relevance.items()]
        constant = csr_array(np.full((len(guide), 1), _CONSTANT))
        self.features = hstack([*groups, constant], format="csr", dtype=np.float32)
        self.basis = basis
        self.precision = ridge_inverse(_gram(self.features[basis]), noise)

    def estimate(self, values: np.ndarray) -> NDArray[np.float32]:
        """Films × columns: each film's `values` as the other films' values and its facts suggest."""
        known = values[self.basis].astype(np.float32)
        duals = self.precision @ known
        estimates = self.features @ (self.features[self.basis].T @ duals)
        # The leave-one-out identity of ridge regression: no refit is needed to hold a film out.
        estimates[self.basis] = known - duals / self.precision.diagonal()[:, None]
        return estimates


def _gram(features: csr_array) -> NDArray[np.float32]:
    """Frequent features suit a dense product, and rare ones a sparse one."""
    frequent = np.bincount(features.indices, minlength=features.shape[1]) > features.shape[0] / 30
    dense, sparse = features[:, frequent].toarray(), features[:, ~frequent]
    return dense @ dense.T + (sparse @ sparse.T).toarray()


def _variances(kernels: list[NDArray[np.float32]], values: np.ndarray) -> list[float]:
    """Each kernel's weight, then the noise, by fixed-point steps up a Gaussian process's likelihood."""
    variances = np.append(np.full(len(kernels), 0.1), 0.5)
    values = (values - values.mean(axis=0)).astype(np.float32)
    if not kernels or values.std() < 1e-6:
        return variances.tolist()
    values /= values.std() * np.sqrt(values.shape[1], dtype=np.float32)
    stack = np.stack([*kernels, np.eye(len(values), dtype=np.float32)]).reshape(len(variances), -1)
    for _ in range(_EVIDENCE_ROUNDS):
        precision = ridge_inverse((variances.astype(np.float32) @ stack).reshape(len(values), -1), 0)
        duals = precision @ values
        explained, expected = stack @ (duals @ duals.T).ravel(), stack @ precision.ravel()
        variances *= np.maximum(explained, 0) / np.maximum(expected, 1e-9)
        variances[-1] = max(variances[-1], _LEAST_NOISE)
    return variances.tolist()
