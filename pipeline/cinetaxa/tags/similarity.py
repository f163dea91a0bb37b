"""The similarity of two clouds, and a candidate's score against a profile.

Sections 2.2 and 2.3 of Thalhammer, Hölbling and Fensel, "Employing User-Generated Tags to Provide
Personalized as well as Collaborative TV Recommendations".
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cinetaxa.features import scale_rows, unit_rows
from cinetaxa.parallel import spans

MAX_SIMILARITIES = 1 << 23
"""The most similarities held at once."""

_NO_VARIANCE = 1e-12
# Few enough that the rows of the common tags stay in the processor's cache.
_PROFILES_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class StandardisedClouds:
    """Standardised tag clouds, whose Pearson correlation is `weights · weights − offsets · offsets`.

    The correlation runs over the whole vocabulary, absent tags counting as zeros. Keeping each cloud's
    mean apart, in `offsets`, leaves the weights sparse.
    """

    weights: csr_array
    offsets: np.ndarray

    @classmethod
    def of(cls, clouds: csr_array, vocabulary_size: int) -> Self:
        """Standardise clouds. One without variance becomes empty, and so correlates with nothing."""
        clouds = unit_rows(clouds)
        means = clouds.sum(axis=1) / np.sqrt(float(max(vocabulary_size, 1)))
        variances = 1 - means**2
        factors = (variances > _NO_VARIANCE) / np.sqrt(np.maximum(variances, _NO_VARIANCE))
        return cls(scale_rows(clouds, factors), means * factors)

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.weights[rows], self.offsets[rows])

    def similarities(self, others: Self) -> np.ndarray:
        """The similarities `(r + 1) / 2` of these clouds × the others. 0.5 is neutral."""
        result = (self.weights @ others.weights.T).toarray()
        result -= np.outer(self.offsets, others.offsets)
        result += 1
        result /= 2
        return result.clip(0, 1, out=result)


def summed_profiles(weights: csr_array, clouds: csr_array, lengths: np.ndarray) -> csr_array:
    """Profiles × tags at these lengths: the square roots of sums of clouds. `weights` is profiles × clouds.

    The root keeps the tags that most of a history shares, such as `drama`, from drowning the others.
    """
    sums = weights @ clouds
    totals = sums.sum(axis=1).clip(min=np.finfo(sums.dtype).tiny)
    sums.data *= np.repeat((lengths**2 / totals).astype(sums.dtype), np.diff(sums.indptr))
    np.sqrt(sums.data, out=sums.data)  # SciPy's own `sqrt` would sort each row first
    return sums


def dense_profiles(profiles: csr_array, order: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield a few rows of `order` at a time, with their profiles as tags × rows, to multiply clouds by."""
    for span in spans(len(order), _PROFILES_AT_ONCE):
        yield order[span], profiles[order[span]].T.toarray(order="C")


def cosines(profiles: csr_array, clouds: csr_array) -> NDArray[np.float32]:
    """Profiles × clouds, for rows of length 1."""
    found = np.empty((profiles.shape[0], clouds.shape[0]), np.float32)
    for rows, dense in dense_profiles(profiles, np.arange(len(found))):
        found[rows] = (clouds @ dense).T
    return found


def score_terms(nearest: np.ndarray) -> np.ndarray:
    """Each neighbour's term of the score `Σ sim² / Σ sim`. The neighbours lie along the first axis."""
    return nearest**2 / np.maximum(nearest.sum(axis=0), np.finfo(nearest.dtype).tiny)


def nearest_clouds(
    profile: StandardisedClouds, candidates: StandardisedClouds, k: int
) -> tuple[NDArray[np.int64], np.ndarray]:
    """The `k` nearest clouds of a profile to each candidate, ties by position.

    Returns their positions and their similarities, each as up to `k` × candidates.
    """
    k = min(k, len(profile))
    rows, values = np.empty((k, len(candidates)), np.int64), np.empty((k, len(candidates)))
    for block in spans(len(candidates), MAX_SIMILARITIES // max(len(profile), 1)):
        # Rounding keeps the order of a sum from deciding between equal clouds.
        found = candidates[block].similarities(profile).round(12)
        each = np.arange(len(found))
        for rank in range(k):
            best = found.argmax(axis=1)
            rows[rank, block], values[rank, block] = best, found[each, best]
            found[each, best] = -1
    return rows, values


def profile_scores(
    clouds: StandardisedClouds,
    members: np.ndarray,
    starts: np.ndarray,
    candidates: StandardisedClouds,
    k: int,
) -> NDArray[np.float32]:
    """The scores of many profiles × candidates.

    Profile `p` is the clouds `members[starts[p]:starts[p + 1]]`.

    A cloud that several profiles hold is compared once. An empty profile scores 0.
    """
    used, members = np.unique(members, return_inverse=True)
    clouds, lengths = clouds[used], np.diff(starts)
    scores = np.zeros((len(lengths), len(candidates)), np.float32)
    if not len(used):
        return scores
    k = min(k, lengths.max())
    for block in spans(len(candidates), MAX_SIMILARITIES // len(used)):
        found = clouds.similarities(candidates[block])
        for profile in np.flatnonzero(lengths):
            nearest = _largest(found[members[starts[profile] : starts[profile + 1]]], k)
            scores[profile, block] = score_terms(nearest).sum(axis=0)
    return scores


def _largest(rows: np.ndarray, k: int) -> np.ndarray:
    """The `k` largest values of each column, in no order. `rows` is overwritten.

    A knock-out of whole rows, several times as fast as `np.partition` across them: when rows are
    paired off, the `k` largest are the `k` largest winners or the `k // 2` largest losers.
    """
    if len(rows) <= k:
        return rows
    if k == 1:
        return rows.max(axis=0, keepdims=True)
    if len(rows) > 2 * k + 2:
        half = len(rows) // 2
        losers = np.minimum(rows[:half], rows[-half:])
        np.maximum(rows[:half], rows[-half:], out=rows[:half])
        rows = np.concatenate([_largest(rows[:-half], k), _largest(losers, k // 2)])
    if len(rows) > 16:
        return np.partition(rows, -k, axis=0)[-k:]
    for rank in range(k):
        for other in rows[rank + 1 :]:
            smaller = np.minimum(rows[rank], other)
            np.maximum(rows[rank], other, out=rows[rank])
            other[:] = smaller
    return rows[:k]
