"""Training examples for the embeddings: histories cut at random points into a past and a future."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cinetaxa.datasets import Scale
from cinetaxa.recommenders.histories import Histories, ranges
from cinetaxa.recommenders.hybrid.decay import DECAYED_PROFILES, RETENTION, TimestampTies, opinions

_BATCH = 512
_DRAWS_PER_SHUFFLE = 8
"""How often the average user is drawn before the timestamp ties are put in a new order."""
_DROPOUT = 0.2
_SMALLEST_WEIGHT = 0.01
_FUTURE_RETENTION = 0.9
_FUTURE_LENGTH = 40
_NON_FAVOURITE_WEIGHT = 0.2
"""The target weight of a film that was rated next but is not a favourite."""


@dataclass(frozen=True, eq=False)
class Cuts:
    """A batch of examples. Every matrix is cuts × films.

    Attributes:
        profiles: The weights of the films before the cut, in each decayed profile.
        seen: Marks those films.
        targets: A distribution over the next films, in which near favourites count most.
    """

    profiles: list[csr_array]
    seen: NDArray[np.bool_]
    targets: csr_array

    @classmethod
    def at(cls, histories: Histories, scale: Scale, rows: np.ndarray, points: np.ndarray) -> Self:
        """Cut each of the rows before the entry at its point. The entries' order counts, not their times."""
        profiles = []
        for name, retention in zip(DECAYED_PROFILES, RETENTION, strict=True):
            weights = retention ** np.arange(np.log(_SMALLEST_WEIGHT) // np.log(retention), dtype=np.float32)
            lengths = np.minimum(points - histories.indptr[rows], len(weights))
            indptr, entries = ranges(points - lengths, lengths)
            values = weights.take((points - 1).repeat(lengths) - entries)
            if name == "opinion":
                values *= opinions(histories.ratings.take(entries), scale)
            values /= np.sqrt(1 + np.add.reduceat(np.square(values), indptr[:-1])).repeat(lengths)
            profiles.append(_matrix(histories, values, entries, indptr))

        lengths = np.minimum(histories.indptr[rows + 1] - points, _FUTURE_LENGTH)
        indptr, entries = ranges(points, lengths)
        shares = _FUTURE_RETENTION ** (entries - points.repeat(lengths)).astype(np.float32)
        shares[histories.ratings[entries] < scale.favourite_from] *= _NON_FAVOURITE_WEIGHT
        shares /= np.add.reduceat(shares, indptr[:-1]).repeat(lengths)
        longest = profiles[np.argmax(RETENTION)]
        seen = np.zeros(longest.shape, bool)
        row_starts = np.arange(0, seen.size, seen.shape[1])
        seen.ravel()[row_starts.repeat(np.diff(longest.indptr)) + longest.indices] = True
        return cls(profiles, seen, _matrix(histories, shares, entries, indptr))


def random_cuts(histories: Histories, scale: Scale, rng: np.random.Generator) -> Iterator[Cuts]:
    """Yield batches, with dropout on the profiles, without end; or none if no history has two ratings."""
    lengths = np.diff(histories.indptr)
    # Sampling lies between uniform over users, as lists are judged, and uniform over ratings.
    chances = np.maximum(lengths - 1, 0) ** 0.6
    size = min(_BATCH, len(histories.items))
    while chances.any():
        shuffled = shuffle_ties(histories, rng)
        batches = 1 + _DRAWS_PER_SHUFFLE * len(histories) // size
        for rows in rng.choice(len(histories), (batches, size), p=chances / chances.sum()):
            cuts = Cuts.at(shuffled, scale, rows, histories.indptr[rows] + rng.integers(1, lengths[rows]))
            for profile in cuts.profiles:
                profile.data *= (rng.random(profile.nnz, np.float32) >= _DROPOUT) / np.float32(1 - _DROPOUT)
                profile.eliminate_zeros()
            yield cuts


def shuffle_ties(histories: Histories, rng: np.random.Generator) -> Histories:
    """The histories with the ratings of each timestamp tie in a random order."""
    sizes = TimestampTies(histories).sizes
    order = np.argsort(np.arange(len(sizes)).repeat(sizes) + rng.random(len(histories.items)) / 2)
    return replace(histories, items=histories.items[order], ratings=histories.ratings[order])


def _matrix(
    histories: Histories, values: NDArray[np.float32], entries: np.ndarray, indptr: np.ndarray
) -> csr_array:
    cells = values, histories.items.take(entries), indptr.astype(np.int32)
    return csr_array(cells, shape=(len(indptr) - 1, histories.n_items))
