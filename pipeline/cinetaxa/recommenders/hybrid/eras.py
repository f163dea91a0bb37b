"""How much more than usual each film was being rated at each time."""

import numpy as np
from numpy.typing import NDArray

from cinetaxa.recommenders.histories import Histories

_ERAS = 256
_LEAST_RATINGS = 200
_RETENTION = 0.8
_SHRINKAGE = 2
_AHEAD = 1


def era_lifts(histories: Histories) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The times that divide the ratings into eras of equal size, and eras × films of log ratios.

    A ratio is that of a film's ratings around the era to what its share of all ratings would give.
    """
    times, films = histories.timestamps, histories.n_items
    size = max(len(times) // _ERAS, _LEAST_RATINGS)
    bounds = np.unique(np.sort(times)[size::size])
    bounds = bounds[bounds > times.min(initial=np.iinfo(np.int64).max)]
    eras = np.arange(len(bounds) + 1)
    cells = bounds.searchsorted(times, side="right") * films + histories.items
    counts = np.bincount(cells, minlength=len(eras) * films).reshape(len(eras), films)
    nearby = (
        _RETENTION ** np.abs(eras[:, None] - eras) * np.where(eras[:, None] >= eras, 1, _AHEAD)
    ) @ counts
    expected = np.outer(nearby.sum(axis=1), counts.sum(axis=0) / max(len(times), 1))
    return bounds, np.log((nearby + _SHRINKAGE) / (expected + _SHRINKAGE)).astype(np.float32)


def current_eras(histories: Histories, bounds: NDArray[np.int64]) -> NDArray[np.int64]:
    """The era of each row's last rating; the last era for an empty row."""
    eras, filled = np.full(len(histories), len(bounds)), np.diff(histories.indptr) > 0
    eras[filled] = bounds.searchsorted(histories.timestamps[histories.indptr[1:][filled] - 1], side="right")
    return eras
