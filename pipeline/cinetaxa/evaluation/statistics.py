"""Bootstrap confidence intervals and paired significance tests."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from cinetaxa.parallel import spans

SIGNIFICANT = 0.05
"""A difference with a p-value below this is marked as significant."""

RESAMPLES = 1000
_USERS_AT_ONCE = 4096


class Bootstrap:
    """Percentile bootstrap over users. Its resamples are drawn once for each number of users."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._drawn: dict[int, NDArray[np.uint8]] = {}

    def _resamples(self, users: int) -> NDArray[np.uint8]:
        """Resamples × users: how often each user is drawn, which is once on average."""
        if users not in self._drawn:
            random, counts = np.random.default_rng(self._seed), np.empty((RESAMPLES, users), np.uint8)
            for row in counts:
                row[:] = np.bincount(random.integers(users, size=users), minlength=users)
            self._drawn[users] = counts
        return self._drawn[users]

    def intervals(self, values: NDArray[np.float64], weights: np.ndarray | int = 1) -> NDArray[np.float64]:
        """The two ends of the 95% interval of the mean, for each column of users × metrics.

        Users are drawn with replacement, the same for every column. NaN leaves a user out of that column.
        `weights` count how many measurements each value is the mean of.
        """
        known, drawn = ~np.isnan(values), self._resamples(len(values))
        terms = np.hstack([np.where(known, values, 0) * weights, known * weights])
        sums = sum(drawn[:, users] @ terms[users] for users in spans(len(values), _USERS_AT_ONCE))
        totals, counts = np.hsplit(sums, 2)
        means = totals / np.where(counts > 0, counts, np.nan)
        ends = np.full((2, values.shape[1]), np.nan)
        enough = known.sum(axis=0) > 1
        if enough.any():
            ends[:, enough] = np.nanquantile(means[:, enough], [0.025, 0.975], axis=0)
        # BLAS adds in an order that depends on its threads; rounding keeps the last bits out of the results.
        return ends.T.round(10)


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
