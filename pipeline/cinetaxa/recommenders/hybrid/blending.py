"""Fitting the weights of a linear blend of score terms, by a listwise softmax loss."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

_PRIOR_USERS = 3
"""The strength of the L2 penalty towards the prior weights, as a number of users."""


def fit_blend(
    terms: np.ndarray, allowed: np.ndarray, wanted: np.ndarray, prior: np.ndarray
) -> NDArray[np.float32]:
    """Fit the weights under which a softmax over each row's `allowed` films best predicts its `wanted` ones.

    `terms` is terms × rows × films, and the masks are rows × films. Each row has one vote.
    """
    counts = wanted.sum(axis=1, keepdims=True, dtype=np.float32)
    votes = counts > 0
    if not votes.any():
        return prior.astype(np.float32)
    flat = terms.reshape(len(terms), -1)
    shares, barred = wanted / np.maximum(counts, 1), np.where(allowed, np.float32(0), np.float32(-1e9))
    observed = (flat @ shares.ravel()).astype(np.float64)
    # In units of each term's spread the problem is well conditioned, and one prior suits all terms.
    spreads = np.array([max(term[:64].std(axis=1).mean(), 0.05) for term in terms], np.float64)

    def loss(moves: np.ndarray) -> tuple[float, np.ndarray]:
        weights = prior + moves / spreads
        probabilities = (weights.astype(np.float32) @ flat).reshape(wanted.shape)
        probabilities += barred
        peaks = probabilities.max(axis=1, keepdims=True)
        probabilities -= peaks
        totals = np.exp(probabilities, out=probabilities).sum(axis=1, keepdims=True)
        probabilities *= votes / totals
        value = (peaks + np.log(totals))[votes].sum(dtype=np.float64) - weights @ observed
        gradient = (flat @ probabilities.ravel() - observed) / spreads
        penalty = _PRIOR_USERS * moves @ moves / 2
        return (value + penalty) / votes.sum(), (gradient + _PRIOR_USERS * moves) / votes.sum()

    found = minimize(
        loss, np.zeros(len(prior)), jac=True, method="L-BFGS-B", options={"ftol": 1e-6, "maxiter": 40}
    )
    return (prior + found.x / spreads).astype(np.float32)
