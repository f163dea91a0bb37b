"""The collaborative part: item embeddings that predict the next films from the ratings so far.

A user's vector is the weighted sum of the rated films' input embeddings, of which a film has one for each
decayed profile. A film's logit is that vector times its output embedding, plus its bias.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cinetaxa import progress
from cinetaxa.datasets import Scale
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.holdout import is_favourite
from cinetaxa.recommenders.hybrid.decay import DECAYED_PROFILES, TimestampTies, decay_weights, weight_matrix

_BATCH = 512
_LEARNING_RATE = 0.01
_DROPOUT = 0.2
_FUTURE_RETENTION = 0.85
_FUTURE_LENGTH = 30
_NON_FAVOURITE_WEIGHT = 0.3
"""The target weight of a film that was rated next but is not a favourite."""
_WEIGHT_DECAY = 350
"""AdamW's weight decay is this over the root of the number of ratings, so small data gets more."""


@dataclass(frozen=True, eq=False)
class Embeddings:
    """Item embeddings and biases.

    `input_embeddings` is decayed profiles × films × dimensions, and `output_embeddings` films × dimensions.
    """

    input_embeddings: NDArray[np.float32]
    output_embeddings: NDArray[np.float32]
    biases: NDArray[np.float32]

    @classmethod
    def initial(cls, histories: Histories, dimensions: int, rng: np.random.Generator) -> Self:
        """The starting point of training: embeddings that rank by popularity."""
        films = histories.n_items
        return cls(
            np.zeros((len(DECAYED_PROFILES), films, dimensions), np.float32),
            rng.standard_normal((films, dimensions), np.float32) * np.float32(0.05),
            np.log1p(np.bincount(histories.items, minlength=films), dtype=np.float32),
        )


def train(
    embeddings: Embeddings, histories: Histories, scale: Scale, steps: int, rng: np.random.Generator
) -> None:
    """Train the embeddings in place by AdamW on the softmax loss, at random cuts through the histories."""
    lengths = np.diff(histories.indptr)
    # Sampling lies between uniform over users, as lists are judged, and uniform over ratings.
    probabilities = np.maximum(lengths - 1, 0) ** 0.6
    if not probabilities.any():
        return
    probabilities /= probabilities.sum()
    decay = min(_WEIGHT_DECAY / np.sqrt(len(histories.items)), 5)
    optimisers = (
        _AdamW(embeddings.input_embeddings, decay),
        _AdamW(embeddings.output_embeddings, decay),
        _AdamW(embeddings.biases, 0),
    )
    batches = rng.choice(len(histories), (steps, min(_BATCH, len(histories.items))), p=probabilities)
    with progress.task("Training item embeddings", steps) as advance:
        for step, rows in enumerate(batches):
            past, future = random_cut(histories.take(rows), rng)
            weights = decay_weights(past, scale)
            weights *= (rng.random(len(past.items), np.float32) >= _DROPOUT) / np.float32(1 - _DROPOUT)
            batch_gradients = gradients(
                embeddings, past, weights, future, _target_distribution(future, scale)
            )
            rate = _LEARNING_RATE * min(1, 2 * (1 - step / steps))
            for optimiser, gradient in zip(optimisers, batch_gradients, strict=True):
                optimiser.step(gradient, rate)
            advance(1)


def random_cut(histories: Histories, rng: np.random.Generator) -> tuple[Histories, Histories]:
    """Cut each history at a random point, into the entries before it and the first ones after it.

    A point inside a timestamp tie divides the tied ratings at random.
    """
    ties, lengths = TimestampTies(histories), np.diff(histories.indptr)
    points = (histories.indptr[:-1] + rng.integers(1, lengths)).repeat(lengths)
    starts = ties.bounds[:-1].repeat(ties.sizes)
    before = rng.random(len(starts), np.float32) * ties.sizes.repeat(ties.sizes) < points - starts
    return histories.where(before), histories.where(~before & (starts < points + _FUTURE_LENGTH))


def gradients(
    embeddings: Embeddings, past: Histories, weights: np.ndarray, future: Histories, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients of the loss for the input embeddings, the output embeddings and the biases.

    The loss is the cross-entropy between `wanted` and a softmax over the unseen films.
    """
    matrices = [weight_matrix(past, matrix) for matrix in weights]
    users = sum(
        matrix @ input_embeddings
        for matrix, input_embeddings in zip(matrices, embeddings.input_embeddings, strict=True)
    )
    errors = users @ embeddings.output_embeddings.T
    errors += embeddings.biases
    errors[past.rows, past.items] = -np.inf
    errors -= errors.max(axis=1, keepdims=True, initial=-1e30)
    np.exp(errors, out=errors)
    errors *= ((np.diff(future.indptr) > 0) / np.maximum(errors.sum(axis=1), 1))[:, None]
    errors[future.rows, future.items] -= wanted
    by_user = errors @ embeddings.output_embeddings
    return np.stack([matrix.T @ by_user for matrix in matrices]), errors.T @ users, errors.sum(axis=0)


def _target_distribution(future: Histories, scale: Scale) -> NDArray[np.float32]:
    """The training target: a distribution over each row's next films, in which near favourites count most."""
    ties = TimestampTies(future)
    shares = ties.decayed(_FUTURE_RETENTION, ties.earlier)
    shares[~is_favourite(future, scale)] *= _NON_FAVOURITE_WEIGHT
    return shares / np.bincount(future.rows, shares).astype(np.float32)[future.rows]


class _AdamW:
    """Adam with decoupled weight decay, for one array that it changes in place."""

    def __init__(self, values: np.ndarray, decay: float) -> None:
        self.values, self.decay, self.steps = values, decay, 0
        self.mean, self.square = np.zeros_like(values), np.zeros_like(values)

    def step(self, gradient: np.ndarray, rate: float) -> None:
        """Take one step against `gradient`, which is overwritten."""
        self.steps += 1
        # The tiny term keeps the averages of unused vectors from turning denormal, which is slow.
        gradient += 1e-15
        self.mean *= 0.9
        self.mean += gradient
        self.square *= 0.99
        self.square += np.square(gradient, out=gradient)
        np.sqrt(self.square, out=gradient)
        gradient += 1e-6
        np.divide(self.mean, gradient, out=gradient)
        # Both averages are kept as sums; the factors 0.1 and √0.01 that they lack cancel.
        gradient *= rate * (1 - 0.99**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        self.values *= float(1 - rate * self.decay)
        self.values -= gradient
