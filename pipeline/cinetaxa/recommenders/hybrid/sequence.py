"""The collaborative part: vectors that predict, from the ratings so far, the films rated next.

A user is the weighted sum of the rated films' source vectors, of which each film has one a view.
A film's logit is that sum times its target vector, plus its bias.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cinetaxa import progress
from cinetaxa.datasets import Scale
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.holdout import favourites
from cinetaxa.recommenders.hybrid.views import VIEWS, Moments, view_matrix, view_weights

_BATCH = 512
_LEARNING_RATE = 0.01
_DROPOUT = 0.2
_FUTURE_RETENTION = 0.85
_FUTURE_LENGTH = 30
_UNLOVED = 0.3
"""What a film that was rated next but is no favourite counts for: it still shows where the user went."""
_WEIGHT_DECAY = 350
"""Divided by the root of the number of ratings: less data needs a firmer hand."""


@dataclass(frozen=True, eq=False)
class Vectors:
    """`sources` is views × films × dimensions, `targets` films × dimensions, `biases` one a film."""

    sources: NDArray[np.float32]
    targets: NDArray[np.float32]
    biases: NDArray[np.float32]

    @classmethod
    def initial(cls, histories: Histories, dimensions: int, rng: np.random.Generator) -> Self:
        """Vectors that rank by popularity."""
        films = histories.n_items
        return cls(
            np.zeros((len(VIEWS), films, dimensions), np.float32),
            rng.standard_normal((films, dimensions), np.float32) * np.float32(0.05),
            np.log1p(np.bincount(histories.items, minlength=films), dtype=np.float32),
        )


def train(vectors: Vectors, histories: Histories, scale: Scale, steps: int, rng: np.random.Generator) -> None:
    """Improve the vectors in place by AdamW on the softmax loss, at random cuts through the histories."""
    lengths = np.diff(histories.indptr)
    # Between one vote a user, which is how lists are judged, and one a rating, which uses all the data.
    chances = np.maximum(lengths - 1, 0) ** 0.6
    if not chances.any():
        return
    chances /= chances.sum()
    decay = min(_WEIGHT_DECAY / np.sqrt(len(histories.items)), 5)
    optimisers = _Adam(vectors.sources, decay), _Adam(vectors.targets, decay), _Adam(vectors.biases, 0)
    batches = rng.choice(len(histories), (steps, min(_BATCH, len(histories.items))), p=chances)
    with progress.task("Learning what comes next", steps) as advance:
        for step, rows in enumerate(batches):
            past, future = cut(histories.take(rows), rng)
            weights = view_weights(past, scale)
            weights *= (rng.random(len(past.items), np.float32) >= _DROPOUT) / np.float32(1 - _DROPOUT)
            slopes = gradients(vectors, past, weights, future, _wanted(future, scale))
            rate = _LEARNING_RATE * min(1, 2 * (1 - step / steps))
            for optimiser, slope in zip(optimisers, slopes, strict=True):
                optimiser.step(slope, rate)
            advance(1)


def cut(histories: Histories, rng: np.random.Generator) -> tuple[Histories, Histories]:
    """Each row's entries before a random point, and the first ones after it.

    A point inside a moment divides that moment's ratings at random.
    """
    moments, lengths = Moments(histories), np.diff(histories.indptr)
    points = (histories.indptr[:-1] + rng.integers(1, lengths)).repeat(lengths)
    starts = moments.bounds[:-1].repeat(moments.sizes)
    before = rng.random(len(starts), np.float32) * moments.sizes.repeat(moments.sizes) < points - starts
    return histories.where(before), histories.where(~before & (starts < points + _FUTURE_LENGTH))


def gradients(
    vectors: Vectors, past: Histories, weights: np.ndarray, future: Histories, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the cross-entropy between `wanted`, the future's shares, and a softmax over the unseen films."""
    views = [view_matrix(past, view) for view in weights]
    users = sum(view @ sources for view, sources in zip(views, vectors.sources, strict=True))
    errors = users @ vectors.targets.T
    errors += vectors.biases
    errors[past.rows, past.items] = -np.inf
    errors -= errors.max(axis=1, keepdims=True, initial=-1e30)
    np.exp(errors, out=errors)
    errors *= ((np.diff(future.indptr) > 0) / np.maximum(errors.sum(axis=1), 1))[:, None]
    errors[future.rows, future.items] -= wanted
    by_user = errors @ vectors.targets
    return np.stack([view.T @ by_user for view in views]), errors.T @ users, errors.sum(axis=0)


def _wanted(future: Histories, scale: Scale) -> NDArray[np.float32]:
    moments = Moments(future)
    shares = moments.decayed(_FUTURE_RETENTION, moments.earlier)
    shares[~favourites(future, scale)] *= _UNLOVED
    return shares / np.bincount(future.rows, shares).astype(np.float32)[future.rows]


class _Adam:
    """Adam with decoupled weight decay, for one array that it changes in place."""

    def __init__(self, values: np.ndarray, decay: float) -> None:
        self.values, self.decay, self.steps = values, decay, 0
        self.mean, self.square = np.zeros_like(values), np.zeros_like(values)

    def step(self, slope: np.ndarray, rate: float) -> None:
        """Move against `slope`, which is overwritten."""
        self.steps += 1
        # The tiny term keeps the averages of unused vectors from turning denormal, which is slow.
        slope += 1e-15
        self.mean *= 0.9
        self.mean += slope
        self.square *= 0.99
        self.square += np.square(slope, out=slope)
        np.sqrt(self.square, out=slope)
        slope += 1e-6
        np.divide(self.mean, slope, out=slope)
        # Both averages are kept as sums; the factors 0.1 and √0.01 that they lack cancel.
        slope *= rate * (1 - 0.99**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        self.values *= float(1 - rate * self.decay)
        self.values -= slope
