"""A history seen at several rates of forgetting."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cinetaxa.datasets import Scale
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.holdout import stars

VIEWS = ("latest", "recent", "lasting", "opinion")

_RETENTION = (0.5, 0.87, 0.995, 0.99)
"""The share of a rating's weight that each view keeps at each later rating."""

_NEUTRAL = 0.625
"""The rating, from 0 to 1, that says nothing for or against a film: 3.5 of 5 stars, about the mean."""

_NEGLIGIBLE = 1e-3


class Moments:
    """The runs of entries that share a row and a timestamp. Nothing is known of the order inside one."""

    def __init__(self, histories: Histories) -> None:
        first = np.zeros(len(histories.items) + 1, bool)
        first[1:-1] = histories.timestamps[1:] != histories.timestamps[:-1]
        first[histories.indptr] = True
        self.bounds = np.flatnonzero(first)
        self.sizes = np.diff(self.bounds)
        rows = histories.rows[self.bounds[:-1]]
        self.earlier = self.bounds[:-1] - histories.indptr[rows]
        self.later = histories.indptr[rows + 1] - self.bounds[1:]

    def decayed(self, retention: float, distance: NDArray[np.int64]) -> NDArray[np.float32]:
        """`retention ** steps` for each entry, averaged over the steps that its moment spans.

        `distance` is `later` to look back from a row's end, and `earlier` to look ahead from its start.
        """
        powers = retention ** np.arange((distance + self.sizes).max(initial=0))
        powers[powers < _NEGLIGIBLE] = 0
        sums = np.append(0, powers.cumsum())
        means = (sums[distance + self.sizes] - sums[distance]) / self.sizes
        return means.astype(np.float32).repeat(self.sizes)


def view_weights(histories: Histories, scale: Scale) -> NDArray[np.float32]:
    """Views × entries. A row's weights in one view have a length below 1, however long the row is."""
    moments, lengths = Moments(histories), np.diff(histories.indptr)
    weights = np.stack([moments.decayed(retention, moments.later) for retention in _RETENTION])
    weights[VIEWS.index("opinion")] *= 4 * (stars(histories, scale) - np.float32(_NEUTRAL))
    starts, lengths = histories.indptr[:-1][lengths > 0], lengths[lengths > 0]
    weights /= np.sqrt(1 + np.add.reduceat(weights**2, starts, axis=1)).repeat(lengths, axis=1)
    return weights


def view_matrix(histories: Histories, weights: NDArray[np.float32]) -> csr_array:
    """Rows × films for one view's weights, without its zeros."""
    matrix = histories.matrix(weights)
    matrix.eliminate_zeros()
    return matrix
