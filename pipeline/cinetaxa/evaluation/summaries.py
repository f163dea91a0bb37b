"""Summaries of per-user metrics: means over users and seeds, with intervals and paired tests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cinetaxa.evaluation.metrics import METRICS
from cinetaxa.evaluation.scoring import PER_USER_METRICS, UserMetrics
from cinetaxa.evaluation.statistics import Bootstrap, paired_p


@dataclass(frozen=True, eq=False)
class Measurements:
    """One model's metrics in one view, for each seed.

    Attributes:
        users: Everyone who was tested under some seed.
        activity: How many ratings the model was given of each user.
        values: Seeds × users × `PER_USER_METRICS`; NaN also where a seed's split did not test the user.
        coverage: One value for each seed; NaN where it does not apply.
    """

    users: pd.Index
    activity: NDArray[np.int64]
    values: NDArray[np.float64]
    coverage: NDArray[np.float64]

    @classmethod
    def of(cls, seeds: Sequence[UserMetrics], view: int) -> Self:
        """Line up the seeds' results by user."""
        codes, users = pd.factorize(pd.Index(np.concatenate([found.users for found in seeds])))
        activity = np.zeros(len(users), np.int64)
        activity[codes] = np.concatenate([found.activity for found in seeds])
        values = np.full((len(seeds), len(users), len(PER_USER_METRICS)), np.nan)
        owners = np.repeat(np.arange(len(seeds)), [len(found.users) for found in seeds])
        values[owners, codes] = np.concatenate([found.values[view] for found in seeds])
        shown = [np.where(f.rankable[view], f.recommended[view], np.nan) for f in seeds]
        return cls(users, activity, values, _mean(np.array(shown), 1))

    def among(self, users: NDArray[np.bool_]) -> Self:
        """Only the marked users. Coverage belongs to all lists together, so a group has none."""
        return type(self)(
            self.users[users], self.activity[users], self.values[:, users], self.coverage * np.nan
        )

    @property
    def per_user(self) -> NDArray[np.float64]:
        """Users × `PER_USER_METRICS`: each user's mean over the seeds."""
        return _mean(self.values, 0)


def summary_rows(
    own: Measurements, baseline: Measurements | None, bootstrap: Bootstrap
) -> Iterator[dict[str, Any]]:
    """One model's rows of `Evaluation.table`, without the columns that name the model and the view."""
    values = own.per_user
    users = np.count_nonzero(~np.isnan(values), axis=0)
    if not users.any():
        return
    differences = values[:, :0] if baseline is None else values - baseline.per_user
    # Where seeds draw other users, some are tested more often, and count for more in the mean over seeds.
    tests = np.count_nonzero(~np.isnan(own.values), axis=0)
    weights = np.hstack([tests, tests[:, : differences.shape[1]]])
    intervals = bootstrap.intervals(np.hstack([values, differences]), weights)
    by_seed = _by_seed(own)
    gains = None if baseline is None else by_seed - _by_seed(baseline)
    for metric in METRICS:
        means = by_seed[metric].dropna()
        if means.empty:
            continue
        row = {
            "metric": metric,
            "value": means.mean(),
            "deviation": np.round(means.std(), 12),
            "users": users[0],
        }
        if gains is not None:
            row["difference"] = gains[metric].mean()
        # Coverage has no interval, since resampling users could only lower it.
        if metric != "coverage":
            at = PER_USER_METRICS.index(metric)
            row["users"], (row["low"], row["high"]) = users[at], intervals[at]
            if baseline is not None:
                row["difference_low"], row["difference_high"] = intervals[len(PER_USER_METRICS) + at]
                row["p"] = paired_p(differences[:, at])
        yield row


def _by_seed(found: Measurements) -> pd.DataFrame:
    return pd.DataFrame(_mean(found.values, 1), columns=PER_USER_METRICS).assign(coverage=found.coverage)


def _mean(values: NDArray[np.float64], axis: int) -> NDArray[np.float64]:
    """NumPy's `nanmean`, without its warning where all values are NaN."""
    counts = np.count_nonzero(~np.isnan(values), axis=axis)
    return np.nansum(values, axis) / np.where(counts > 0, counts, np.nan)
