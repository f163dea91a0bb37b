"""EASE (Steck, *Embarrassingly Shallow Autoencoders for Sparse Data*, WWW 2019), tuned on validation data."""

import logging
from functools import cache
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import csr_array

from cinetaxa import progress
from cinetaxa.datasets import Scale
from cinetaxa.features import Corpus
from cinetaxa.parallel import map_blocks, spans
from cinetaxa.recommenders.base import Arrays, Recommender
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.holdout import (
    hold_out_latest,
    is_favourite,
    most_rated,
    normalised_ratings,
    restrict_items,
)
from cinetaxa.recommenders.ids import CatalogueChange
from cinetaxa.recommenders.linear_algebra import product, ridge_inverse
from cinetaxa.recommenders.popular import tie_break
from cinetaxa.recommenders.ranking import ndcg, top_k
from cinetaxa.settings import Settings

log = logging.getLogger(__name__)

Feedback = Literal["favourites", "graded", "rated"]

_FEEDBACKS: tuple[Feedback, ...] = ("favourites", "graded", "rated")
_FIRST_GUESS = 250.0
_MAX_DOUBLINGS = 10
_VALIDATION_USERS = 4000
_SEARCH_SIZE = 1200
"""Upper limit on the side of the systems that the search solves. Top tens hardly hold rarer films."""
_GRAM_ROWS = 4096
_SPARSE_BELOW = 1 / 400
"""The share of a dense product's multiplications below which the sparse loop beats BLAS."""


class EaseSettings(Settings):
    """Settings of `ease`. Those left unset are chosen by nDCG@10 on the latest fifth of users' ratings.

    Attributes:
        regularisation: λ, the ridge penalty.
        feedback: What the matrix holds: 1 for `favourites` (4 or more of 5 stars), the rating from 0
            to 1 (`graded`), or 1 for every film that was `rated`.
        core_size: The number of head items, the most rated films, which alone get weights. Memory grows
            with its square.
    """

    regularisation: float | None = Field(None, ge=1)
    feedback: Feedback | None = None
    core_size: int = Field(10_000, ge=1, le=30_000)
    seed: int = Field(0, ge=0)


class Ease(Recommender[EaseSettings]):
    """EASE, a linear item-to-item model: each film's column of the ratings regressed on all the others."""

    name = "ease"
    settings_class = EaseSettings

    @classmethod
    def learn(cls, corpus: Corpus, settings: EaseSettings) -> Arrays:
        everything, scale = Histories.of(corpus.dataset), corpus.dataset.scale
        head_items = most_rated(everything, settings.core_size)
        histories = restrict_items(everything, head_items)
        if len(histories.items) < len(everything.items):
            log.info("ease: only the %d most rated films get weights (core_size).", len(head_items))
        with progress.task("Fitting EASE"):
            feedback, penalty = _tune(histories, scale, settings)
            weights = EaseSolver(histories.matrix(_values(histories, scale, feedback))).weights(penalty)
        log.info("ease: feedback=%s, regularisation=%g.", feedback, penalty)
        return {
            "head_items": head_items,
            "weights": weights,
            "feedback": np.array([_FEEDBACKS.index(feedback)]),
            "regularisation": np.array([penalty]),
            "tie_break": tie_break(corpus.dataset),
        }

    def fold_in(self, corpus: Corpus) -> Self:
        """Keep the weights. A new film has none, so it ranks by its popularity among the unweighted."""
        change = CatalogueChange.between(self.dataset, corpus.dataset)
        kept, head_items = change.survivors(self.arrays["head_items"])
        if not kept.any():
            return super().fold_in(corpus)
        weights = self.arrays["weights"] if kept.all() else self.arrays["weights"][np.ix_(kept, kept)]
        folded = {"head_items": head_items, "weights": weights, "tie_break": tie_break(corpus.dataset)}
        return type(self)(corpus.dataset, self.settings, {**self.arrays, **folded})

    def score(self, histories: Histories) -> NDArray[np.float32]:
        scores = np.tile(self.arrays["tie_break"], (len(histories), 1))
        known = restrict_items(histories, self.arrays["head_items"])
        scores[:, self.arrays["head_items"]] += known.matrix(self._values(known)) @ self.arrays["weights"]
        return scores

    def contributions(self, history: Histories, items: NDArray[np.int64]) -> NDArray[np.float32]:
        head_items = self.arrays["head_items"]
        targets, sources = np.isin(items, head_items), np.isin(history.items, head_items)
        cells = np.ix_(
            head_items.searchsorted(history.items[sources]), head_items.searchsorted(items[targets])
        )
        terms = np.zeros((len(items), len(history.items)), np.float32)
        terms[np.ix_(targets, sources)] = self.arrays["weights"][cells].T
        return terms * self._values(history)

    def _values(self, histories: Histories) -> NDArray[np.float32]:
        return _values(histories, self.dataset.scale, _FEEDBACKS[self.arrays["feedback"][0]])


class EaseSolver:
    """EASE's closed form for one users × films matrix, solved on its shorter side."""

    def __init__(self, matrix: csr_array) -> None:
        self.matrix = matrix
        users, films = matrix.shape
        self.wide = matrix.toarray() if users < films else None
        self.gram = _gram(matrix) if self.wide is None else self.wide @ self.wide.T

    def weights(self, penalty: float) -> NDArray[np.float32]:
        """The item-to-item weights, from the rated film (row) to the scored one, with a zero diagonal."""
        precision = ridge_inverse(self.gram, penalty)
        if self.wide is not None:
            # Woodbury's identity, up to a factor that cancels below.
            precision = self.wide.T @ (-precision @ self.wide)
            precision[np.diag_indices_from(precision)] += 1
        precision /= -precision.diagonal()
        np.fill_diagonal(precision, 0)
        return np.ascontiguousarray(precision)

    def scores(self, penalty: float, rows: np.ndarray) -> NDArray[np.float32]:
        """Some rows of the matrix times the weights. A wide matrix needs no weights for it."""
        if self.wide is None:
            return self.matrix[rows] @ self.weights(penalty)
        solved = ridge_inverse(self.gram, penalty) @ self.wide
        diagonal = 1 - np.einsum("uf,uf->f", self.wide, solved)
        return self.wide[rows] - penalty * solved[rows] / diagonal


def _gram(matrix: csr_array) -> NDArray[np.float32]:
    """The inner products of a users × films matrix's columns, by the cheaper of two ways."""
    users, films = matrix.shape
    pairs = np.square(np.diff(matrix.indptr), dtype=np.float64).sum()
    if pairs < _SPARSE_BELOW * users * films**2:
        by_film = matrix.T.tocsr()
        return np.vstack(list(map_blocks(_products, matrix, (by_film[rows] for rows in spans(films, 256)))))
    gram = np.zeros((films, films), np.float32)
    for rows in spans(users, _GRAM_ROWS):
        block = matrix[rows].toarray()
        gram += block.T @ block
    return gram


def _products(matrix: csr_array, columns: csr_array) -> NDArray[np.float32]:
    return product(columns, matrix)


def _values(histories: Histories, scale: Scale, feedback: Feedback) -> NDArray[np.float32]:
    if feedback == "rated":
        return np.ones(len(histories.items), np.float32)
    if feedback == "graded":
        return normalised_ratings(histories.ratings, scale)
    return is_favourite(histories, scale).astype(np.float32)


def _tune(histories: Histories, scale: Scale, settings: EaseSettings) -> tuple[Feedback, float]:
    """Choose the feedback and the penalty, where the settings leave them open, on validation data."""
    feedbacks = (settings.feedback,) if settings.feedback else _FEEDBACKS
    penalty = settings.regularisation or _FIRST_GUESS
    if settings.feedback and settings.regularisation:
        return settings.feedback, penalty
    if len(histories) > _SEARCH_SIZE:
        histories = restrict_items(histories, most_rated(histories, _SEARCH_SIZE))
    rows, held = hold_out_latest(histories, _VALIDATION_USERS, np.random.default_rng(settings.seed))
    past, wanted = histories.where(~held), histories.where(held & is_favourite(histories, scale))
    rows = rows[np.diff(wanted.indptr)[rows] > 0]
    if not len(rows):
        return feedbacks[0], penalty
    seen, relevant = past.take(rows), wanted.take(rows).matrix().toarray() > 0
    found = {}
    for feedback in feedbacks:
        matrix = past.matrix(_values(past, scale, feedback))
        # Each search starts where the last one ended, since the best penalties lie close together.
        penalty, quality = _search_penalty(
            matrix, rows, seen, relevant, penalty, bool(settings.regularisation)
        )
        found[feedback, penalty] = quality
    return max(found, key=found.__getitem__)


def _search_penalty(
    matrix: csr_array, rows: np.ndarray, seen: Histories, relevant: np.ndarray, start: float, fixed: bool
) -> tuple[float, float]:
    """Double or halve the penalty while nDCG@10 rises. Gives the penalty and its nDCG."""
    regression = EaseSolver(matrix)
    relevant_counts = relevant.sum(axis=1)

    @cache
    def quality(penalty: float) -> float:
        scores = regression.scores(penalty, rows)
        scores[seen.rows, seen.items] = -np.inf
        top = top_k(scores, 10)[0]
        hits = np.take_along_axis(relevant, top, axis=1) & (top >= 0)
        return float(ndcg(hits, relevant_counts).mean())

    best = start
    for _ in range(0 if fixed else _MAX_DOUBLINGS):
        best = max(best, best * 2, max(best / 2, 1), key=quality)
    return best, quality(best)
