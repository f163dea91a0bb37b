"""The collaborative part: item embeddings that predict the next films from the ratings so far.

A user's vector is the weighted sum of the rated films' input embeddings, of which a film has one for each
decayed profile. A film's logit is that vector times its output embedding, plus its bias.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.hybrid.cuts import Cuts
from cinetaxa.recommenders.hybrid.decay import DECAYED_PROFILES

_LEARNING_RATES = 0.008, 0.0056, 0.008
"""For the input embeddings, the output embeddings and the biases."""
_SAMPLED_FILMS = 1000
"""About how many films stand for all in the softmax of one step."""
_WEIGHT_DECAY = 220
"""The weight decay is this over the root of the number of ratings, so small data gets more."""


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
            np.log1p(histories.film_counts(), dtype=np.float32),
        )


class Trainer:
    """Trains embeddings in place on a sampled softmax loss, given the histories that they start from."""

    def __init__(self, embeddings: Embeddings, histories: Histories, rng: np.random.Generator) -> None:
        self.embeddings, self.rng = embeddings, rng
        self.chances = sampling_chances(histories.film_counts(), _SAMPLED_FILMS)
        decay = min(_WEIGHT_DECAY / np.sqrt(len(histories.items) + 1), 3)
        self.optimisers = (
            _RowRmsProp(embeddings.input_embeddings, decay),
            _RowRmsProp(embeddings.output_embeddings, decay),
            _RowRmsProp(embeddings.biases[:, None], 0),
        )

    def step(self, cuts: Cuts, pace: float) -> None:
        """Take one step on a batch, at `pace` times the learning rates."""
        sampled = np.flatnonzero(self.rng.random(len(self.chances)) < self.chances)
        found = gradients(self.embeddings, cuts, sampled, self.chances[sampled])
        for optimiser, gradient, rate in zip(self.optimisers, found, _LEARNING_RATES, strict=True):
            optimiser.step(gradient.reshape(optimiser.values.shape), pace * rate)


def sampling_chances(counts: np.ndarray, size: int) -> NDArray[np.float64]:
    """Each film's chance to be in a sample of about `size`, which grows with the root of its count."""
    chances = np.sqrt(counts + 1.0)
    for _ in range(10):
        chances = np.minimum(chances * size / chances.sum(), 1)
    return chances


def gradients(
    embeddings: Embeddings, cuts: Cuts, sampled: np.ndarray, chances: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients of the loss for the input embeddings, the output embeddings and the biases.

    The loss is the cross-entropy between the targets and a softmax over the unseen films. Its denominator
    is estimated from the `sampled` films, each divided by its chance to be among them.
    """
    pairs = zip(cuts.profiles, embeddings.input_embeddings, strict=True)
    users = sum(profile @ input_embeddings for profile, input_embeddings in pairs)
    outputs = embeddings.output_embeddings[sampled]
    predicted = users @ outputs.T
    predicted += embeddings.biases[sampled] - np.log(chances, dtype=np.float32)
    np.putmask(predicted, cuts.seen.take(sampled, axis=1), -np.inf)
    predicted -= predicted.max(axis=1, keepdims=True, initial=-1e30)
    np.exp(predicted, out=predicted)
    predicted /= np.maximum(predicted.sum(axis=1, keepdims=True), 1)

    by_user = predicted @ outputs - cuts.targets @ embeddings.output_embeddings
    by_output, by_bias = cuts.targets.T @ -users, -cuts.targets.sum(axis=0)
    by_output[sampled] += predicted.T @ users
    by_bias[sampled] += predicted.sum(axis=0)
    return np.stack([profile.T @ by_user for profile in cuts.profiles]), by_output, by_bias


class _RowRmsProp:
    """RMSProp with decoupled weight decay and one step size for each vector, on an array that it changes."""

    def __init__(self, values: np.ndarray, decay: float) -> None:
        self.values, self.decay, self.steps = values, decay, 0
        self.square = np.zeros(values.shape[:-1])

    def step(self, gradient: np.ndarray, rate: float) -> None:
        """Take one step against `gradient`, which is overwritten."""
        self.steps += 1
        squares = np.einsum("...d,...d->...", gradient, gradient) / gradient.shape[-1]
        self.square = 0.99 * self.square + 0.01 * squares
        sizes = rate / (np.sqrt(self.square / (1 - 0.99**self.steps)) + 1e-7)
        gradient *= sizes.astype(np.float32)[..., None]
        self.values *= float(1 - rate * self.decay)
        self.values -= gradient
