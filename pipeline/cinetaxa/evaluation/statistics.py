"""Bootstrap confidence intervals and paired significance tests."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

SIGNIFICANT = 0.05
"""A difference with a p-value below this is marked as significant."""

RESAMPLES = 1000
_DRAWS_AT_ONCE = 200_000


def bootstrap(values: NDArray[np.float64], seed: int, weights: np.ndarray | int = 1) -> NDArray[np.float64]:
    """The mean and the 95% percentile bootstrap interval of each column of users × metrics.

    Users are drawn with replacement, the same for every column. NaN leaves a user out of that column.
    `weights` count how many measurements each value is the mean of.
    """
    known = ~np.isnan(values)
    users, columns = values.shape
    terms = np.hstack([np.where(known, values, 0) * weights, known * weights])
    random = np.random.default_rng(seed)
    sums = [terms.sum(axis=0, keepdims=True)]
    step = max(1, _DRAWS_AT_ONCE // users)
    for done in range(0, RESAMPLES, step):
        draws = random.integers(users, size=(min(step, RESAMPLES - done), users))
        draws += users * np.arange(len(draws))[:, None]
        sums.append(np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape) @ terms)
    totals, counts = np.hsplit(np.vstack(sums), 2)
    means = totals / np.where(counts > 0, counts, np.nan)
    ends = np.full((2, columns), np.nan)
    enough = known.sum(axis=0) > 1
    if enough.any():
        ends[:, enough] = np.nanquantile(means[1:, enough], [0.025, 0.975], axis=0)
    # BLAS adds in an order that depends on its threads; rounding keeps the last bits out of the results.
    return np.vstack([means[0], ends]).T.round(10)


def paired_p(differences: NDArray[np.float64]) -> float:
    """The two-sided p-value of the paired t-test on users' differences; NaN for fewer than two users."""
    known = differences[~np.isnan(differences)]
    if len(known) < 2:
        return np.nan
    if np.allclose(known, known[0], rtol=0, atol=1e-12):  # the statistic would divide by zero
        return float(abs(known[0]) < 1e-12)
    t = known.mean() / known.std(ddof=1) * np.sqrt(len(known))
    return float(2 * stdtr(len(known) - 1, -abs(t)))


def holm(p_values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Holm's correction for testing several models against one baseline. NaN is no test."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected
