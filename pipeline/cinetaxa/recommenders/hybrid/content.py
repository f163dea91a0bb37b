"""The content part: who would rate a film, and how many would like it, told from its facts alone."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cinetaxa.datasets import Scale
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.holdout import favourites
from cinetaxa.recommenders.hybrid.facts import TAGS
from cinetaxa.recommenders.hybrid.regression import FactRegression

_TRAITS = 128
_GUIDING_TRAITS = 32
_BASIS = 4000
_SHRINKAGE = 5


def interest(histories: Histories, scale: Scale) -> NDArray[np.float32]:
    """What each rating says of a user's taste. Having chosen to see a film says something already."""
    return np.where(favourites(histories, scale), np.float32(1), np.float32(1 / 3))


def likes(histories: Histories, scale: Scale) -> np.ndarray:
    """Each film's number of favourites. Another rating counts a ninth, so only an unrated film has 0."""
    return np.bincount(histories.items, interest(histories, scale) ** 2, histories.n_items)


def unit(rows: np.ndarray) -> np.ndarray:
    """The rows at length 1; zero rows stay zero."""
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


class Content:
    """Regressions from the facts to the films' audiences, which any subset of the ratings can then feed."""

    def __init__(
        self, facts: Mapping[str, csr_array], histories: Histories, scale: Scale, rng: np.random.Generator
    ) -> None:
        counts = np.bincount(histories.items, minlength=histories.n_items)
        # A race with these odds draws films without replacement, the better known ones more often.
        order = np.argsort(-np.sqrt(counts) / rng.exponential(size=len(counts)), kind="stable")
        basis = np.sort(order[: min(_BASIS, np.count_nonzero(counts))])
        self.traits, self.strengths = audience_traits(histories, scale)
        guide = (self.traits * self.strengths)[:, :_GUIDING_TRAITS]
        # A new film rarely has tags, so films without any are served by a regression that never saw one.
        untagged = {name: group for name, group in facts.items() if name != TAGS}
        self.tagged = np.diff(facts[TAGS].indptr) > 0 if TAGS in facts else np.zeros(len(counts), bool)
        self.without_tags = FactRegression(untagged, basis, guide)
        self.with_tags = FactRegression(facts, basis, guide) if self.tagged.any() else None

        self.likes = likes(histories, scale)
        roots = np.sqrt(self.likes / self.likes[basis].mean())[:, None]
        estimates = FactRegression(untagged, basis, roots).estimate(roots)[:, 0]
        self.renown = 2 * np.log(np.maximum(estimates, 0.2 * roots[basis].mean(dtype=np.float32)))

    def appeal(self, traits: np.ndarray, strengths: np.ndarray, *, tags: bool = True) -> NDArray[np.float32]:
        """Films × traits, of length 1: the audience that each film's facts point to."""
        estimates = self.without_tags.estimate(traits)
        if tags and self.with_tags:
            estimates[self.tagged] = self.with_tags.estimate(traits)[self.tagged]
        return unit(estimates * strengths)


def audience_traits(histories: Histories, scale: Scale) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Films × traits, and each trait's strength: the main ways in which films' audiences differ.

    They are singular vectors of the ratings, scaled so that busy users and popular films do not dominate.
    """
    from sklearn.utils.extmath import randomized_svd

    values, rows = interest(histories, scale), histories.rows
    by_user = np.sqrt(np.bincount(rows, values, len(histories)) + 1).astype(np.float32)
    by_film = np.sqrt(np.bincount(histories.items, values, histories.n_items) + _SHRINKAGE).astype(np.float32)
    matrix = histories.matrix(values / by_user[rows] / by_film[histories.items])
    _, strengths, traits = randomized_svd(matrix, _TRAITS, n_iter=2, random_state=0)
    # Those past the matrix's rank are arbitrary, and popularity, which has terms of its own, is taken out.
    traits[strengths < 1e-4] = 0
    popular = unit((by_user @ matrix)[None])
    return (traits - traits @ popular.T @ popular).T.copy(), strengths
