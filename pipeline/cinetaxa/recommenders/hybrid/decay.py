"""Weights of ratings in a user's decayed profiles, each of which forgets at its own rate."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cinetaxa.datasets import Scale
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.holdout import normalised_ratings

DECAYED_PROFILES = ("latest", "recent", "lasting", "opinion")

RETENTION = (0.5, 0.87, 0.995, 0.99)
"""The share of a rating's weight that each decayed profile keeps at each later rating."""

_NEUTRAL = 0.625
"""The rating, from 0 to 1, that says nothing for or against a film: 3.5 of 5 stars, about the mean."""

_NEGLIGIBLE = 1e-3


class TimestampTies:
    """The runs of a user's ratings that share a timestamp, inside which the order is unknown.

    Attributes:
        sizes: Each run's number of ratings.
        later: The number of its user's ratings that follow each run.
    """

    def __init__(self, histories: Histories) -> None:
        first = np.zeros(len(histories.items) + 1, bool)
        first[1:-1] = histories.timestamps[1:] != histories.timestamps[:-1]
        first[histories.indptr] = True
        bounds = np.flatnonzero(first)
        self.sizes = np.diff(bounds)
        rows = histories.rows[bounds[:-1]]
        self.later = histories.indptr[rows + 1] - bounds[1:]

    def decayed(self, retention: float) -> NDArray[np.float32]:
        """Each entry's decay, `retention ** later ratings`, averaged over the places that its tie spans."""
        powers = retention ** np.arange((self.later + self.sizes).max(initial=0))
        powers[powers < _NEGLIGIBLE] = 0
        sums = np.append(0, powers.cumsum())
        means = (sums[self.later + self.sizes] - sums[self.later]) / self.sizes
        return means.astype(np.float32).repeat(self.sizes)


def opinions(ratings: NDArray[np.float32], scale: Scale) -> NDArray[np.float32]:
    """What each rating says for or against its film, in stars of a scale from 1 to 5."""
    return 4 * (normalised_ratings(ratings, scale) - np.float32(_NEUTRAL))


def decay_weights(histories: Histories, scale: Scale) -> NDArray[np.float32]:
    """The weight of each entry in each decayed profile: profiles × entries.

    A row's weights in one profile have a length below 1, however long the row is.
    """
    ties, lengths = TimestampTies(histories), np.diff(histories.indptr)
    weights = np.stack([ties.decayed(retention) for retention in RETENTION])
    weights[DECAYED_PROFILES.index("opinion")] *= opinions(histories.ratings, scale)
    starts, lengths = histories.indptr[:-1][lengths > 0], lengths[lengths > 0]
    weights /= np.sqrt(1 + np.add.reduceat(weights**2, starts, axis=1)).repeat(lengths, axis=1)
    return weights


def weight_matrix(histories: Histories, weights: NDArray[np.float32]) -> csr_array:
    """One profile's weights as a sparse rows × films matrix, without zeros."""
    matrix = histories.matrix(weights)
    matrix.eliminate_zeros()
    return matrix
