"""The content-based part: item factors and popularity, predicted from films' features alone."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr
from scipy.sparse import csr_array

from cinetaxa.datasets import Scale
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.hybrid.item_features import TAGS
from cinetaxa.recommenders.hybrid.regression import FeatureRegression
from cinetaxa.recommenders.hybrid.terms import confidence, normalise, weighted_likes

_FACTORS = 128
_RELEVANCE_FACTORS = 32
_MAX_TRAINING_FILMS = 4000
_SHRINKAGE = 5


class ContentModel:
    """Regressions from films' features to their item factors and their popularity.

    The kernels are fitted once, and then serve the item factors of any subset of the ratings.
    """

    def __init__(
        self, features: Mapping[str, csr_array], histories: Histories, scale: Scale, rng: np.random.Generator
    ) -> None:
        counts = histories.film_counts()
        # Weighted sampling without replacement, in proportion to the root of a film's number of ratings.
        order = np.argsort(-np.sqrt(counts) / rng.exponential(size=len(counts)), kind="stable")
        training = np.sort(order[: min(_MAX_TRAINING_FILMS, np.count_nonzero(counts))])
        self.item_factors, self.singular_values = factorise(histories, scale)
        responses = (self.item_factors * self.singular_values)[:, :_RELEVANCE_FACTORS]
        # A new film rarely has tags, so films without any are served by a regression that never saw one.
        untagged = {name: group for name, group in features.items() if name != TAGS}
        self.tagged = np.diff(features[TAGS].indptr) > 0 if TAGS in features else np.zeros(len(counts), bool)
        self.without_tags = FeatureRegression(untagged, training, responses)
        self.with_tags = FeatureRegression(features, training, responses) if self.tagged.any() else None

        self.weighted_likes = weighted_likes(histories, scale)
        roots = np.sqrt(self.weighted_likes / self.weighted_likes[training].mean())[:, None]
        popularity = FeatureRegression(untagged, training, roots)
        self.popularity_floor = 0.2 * roots[training].mean(dtype=np.float32)
        estimates = popularity.estimate(roots)[:, 0]
        self.predicted_popularity = 2 * np.log(np.maximum(estimates, self.popularity_floor))
        self._popularity_coefficients = popularity.coefficients(roots)

    def coefficients(self) -> NDArray[np.float32]:
        """The regressions without tags: inputs and a constant × factors and the root of popularity."""
        factors = self.without_tags.coefficients(self.item_factors) * self.singular_values
        return np.hstack([factors, self._popularity_coefficients])

    def predicted_factors(
        self, item_factors: np.ndarray, singular_values: np.ndarray, *, tags: bool = True
    ) -> NDArray[np.float32]:
        """The item factors that each film's features predict: films × factors, of length 1."""
        estimates = self.without_tags.estimate(item_factors)
        if tags and self.with_tags:
            estimates[self.tagged] = self.with_tags.estimate(item_factors)[self.tagged]
        return normalise(estimates * singular_values)


def factorise(histories: Histories, scale: Scale) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The item factors (films × factors) and singular values of a truncated SVD of the ratings.

    The ratings are first scaled so that busy users and popular films do not dominate.
    """
    values, rows = confidence(histories, scale), histories.rows
    by_user = np.sqrt(np.bincount(rows, values, len(histories)) + 1).astype(np.float32)
    by_film = np.sqrt(np.bincount(histories.items, values, histories.n_items) + _SHRINKAGE).astype(np.float32)
    matrix = histories.matrix(values / by_user[rows] / by_film[histories.items])
    singular_values, item_factors = _truncated_svd(matrix)
    # Those past the matrix's rank are arbitrary, and popularity, which has terms of its own, is taken out.
    item_factors[singular_values < 1e-3] = 0
    popular = normalise((by_user @ matrix)[None])
    return (item_factors - item_factors @ popular.T @ popular).T.copy(), singular_values


def _truncated_svd(matrix: csr_array) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The leading singular values and right singular vectors, by randomised subspace iteration.

    scikit-learn's takes longer to import than this takes to run.
    """
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], _FACTORS + 10), np.float32)
    for _ in range(3):
        basis = qr(matrix.T @ (matrix @ basis), mode="economic")[0]
    projected = (matrix @ basis).astype(np.float64)
    squares, rotation = np.linalg.eigh(projected.T @ projected)
    leading = slice(None, -_FACTORS - 1, -1)
    singular_values = np.sqrt(squares[leading].clip(0), dtype=np.float32)
    return singular_values, (basis @ rotation[:, leading]).T.astype(np.float32)
