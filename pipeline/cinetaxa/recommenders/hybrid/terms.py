"""The terms of the hybrid model's score, and the learned parameters that they are computed from."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cinetaxa.datasets import Scale
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.holdout import is_favourite
from cinetaxa.recommenders.hybrid.decay import DECAYED_PROFILES, decay_weights, weight_matrix

Floats = NDArray[np.float32]

TERMS = {**dict.fromkeys(DECAYED_PROFILES, 0.8), "taste": 1.0, "bias": 0.8, "popularity": 0.2}
"""The terms of a head item's score, each with its prior weight in the blend."""

_OTHER_CONFIDENCE = np.float32(1 / 3)


def confidence(histories: Histories, scale: Scale) -> Floats:
    """Each rating's weight as implicit feedback: 1 for a favourite, and a third for any other."""
    return np.where(is_favourite(histories, scale), np.float32(1), _OTHER_CONFIDENCE)


def weighted_likes(histories: Histories, scale: Scale) -> np.ndarray:
    """Each film's number of favourites, plus a ninth for each other rating. Only an unrated film has 0."""
    counts = np.bincount(
        2 * histories.items + is_favourite(histories, scale), minlength=2 * histories.n_items
    )
    return counts[1::2] + counts[::2] * _OTHER_CONFIDENCE**2


def log_popularity(likes: np.ndarray, predicted: Floats, head_items: NDArray[np.int64]) -> Floats:
    """The logarithm of each film's share of all `likes`, or the `predicted` one for an unrated tail item."""
    smoothed = likes.astype(np.float64)
    smoothed[head_items] += 0.1
    return np.log(smoothed / smoothed.sum(), out=predicted.copy(), where=smoothed > 0)


def tail_embeddings(factors: Floats, head_factors: Floats, head_embeddings: Floats) -> Floats:
    """Input embeddings for films with these predicted `factors`, by ridge regression on the head items."""
    ridge = head_factors.T @ head_factors + np.eye(head_factors.shape[1], dtype=np.float32)
    return factors @ np.linalg.solve(ridge, head_factors.T @ head_embeddings)


def normalise(vectors: np.ndarray) -> np.ndarray:
    """Dense row vectors at length 1. Zero vectors stay zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


@dataclass(frozen=True, eq=False)
class LinearTerm:
    """A score term that is linear in the history: a user's profile times the scored film's vector.

    A profile is the sum of the rated films' `vectors`, each times its entry in `weights`.
    """

    weights: Floats
    vectors: Floats
    profiles: Floats

    @classmethod
    def of(cls, histories: Histories, weights: Floats, vectors: Floats) -> Self:
        """The term for some histories, given a weight for each entry and a vector for each film."""
        return cls(weights, vectors, weight_matrix(histories, weights) @ vectors)

    @classmethod
    def taste(cls, histories: Histories, scale: Scale, item_factors: Floats) -> Self:
        """The taste term, whose profiles are sums of the rated films' item factors, at length 1."""
        raw = cls.of(histories, confidence(histories, scale), item_factors)
        lengths = np.maximum(np.linalg.norm(raw.profiles, axis=1), 1e-6)
        return cls(raw.weights / lengths[histories.rows], item_factors, raw.profiles / lengths[:, None])

    def contributions(self, history: Histories, scored: Floats) -> Floats:
        """Each entry's part of the term for a one-row history: `scored` vectors × entries."""
        return scored @ self.vectors[history.items].T * self.weights


@dataclass(frozen=True, eq=False)
class HybridParameters:
    """The learned parameters of the collaborative part and of the content-based part.

    Attributes:
        head_items: The positions of the most rated films, which have embeddings of their own.
        input_embeddings: Decayed profiles × films × dimensions.
        output_embeddings: Head items × dimensions.
        biases: One for each head item.
        item_factors: Films × factors, from the SVD of the ratings.
        predicted_factors: Films × factors of length 1, predicted from the films' features.
        popularity: The logarithm of each film's share of all likes; an estimate for an unrated film.
    """

    head_items: NDArray[np.int64]
    input_embeddings: Floats
    output_embeddings: Floats
    biases: Floats
    item_factors: Floats
    predicted_factors: Floats
    popularity: Floats

    def linear_terms(self, histories: Histories, scale: Scale) -> dict[str, LinearTerm]:
        """The terms that depend on the user's history, by name."""
        parts = zip(DECAYED_PROFILES, decay_weights(histories, scale), self.input_embeddings, strict=True)
        found = {name: LinearTerm.of(histories, weights, embeddings) for name, weights, embeddings in parts}
        return found | {"taste": LinearTerm.taste(histories, scale, self.item_factors)}

    def head_vectors(self, name: str) -> Floats:
        """The head items' vectors, by which the named term's profiles are multiplied."""
        return self.output_embeddings if name in DECAYED_PROFILES else self.predicted_factors[self.head_items]

    def item_terms(self) -> dict[str, Floats]:
        """The terms that are the same for every user, by name, with a value for each head item."""
        return {"bias": self.biases, "popularity": self.popularity[self.head_items]}
