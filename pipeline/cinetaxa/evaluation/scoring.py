"""Scores a fitted model on a split, a block of users at a time."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cinetaxa.errors import InputError
from cinetaxa.evaluation import metrics
from cinetaxa.evaluation.config import EvaluationConfig
from cinetaxa.evaluation.splits import Split
from cinetaxa.parallel import map_blocks
from cinetaxa.recommenders import Histories, RatingPredictor, Recommender, top_k

PER_USER_METRICS = tuple(metric for metric in metrics.METRICS if metric != "coverage")


@dataclass(frozen=True, eq=False)
class UserMetrics:
    """One model's per-user metrics on one split, for each ranking in the config.

    Attributes:
        users: The ids of the users who have held-out ratings.
        values: Rankings × users × `PER_USER_METRICS`; NaN where a metric does not apply.
        recommended: Rankings × films, marking the films in any list.
        rankable: Rankings × films, marking the films that could have been recommended.
    """

    users: NDArray[np.str_]
    values: NDArray[np.float64]
    recommended: NDArray[np.bool_]
    rankable: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class _ScoringContext:
    """The read-only values that scoring a block of users needs, besides the model."""

    config: EvaluationConfig
    relevant: float
    candidates: NDArray[np.bool_] | None
    information: NDArray[np.float64]
    vectors: csr_array
    mean_rating: float


class SplitScorer:
    """Scores any number of models on one split. `vectors` are the films' unit attribute weights."""

    def __init__(self, split: Split, config: EvaluationConfig, vectors: csr_array) -> None:
        dataset = split.train.dataset
        self.train = split.train
        held_out = split.held_out.assign(user=split.held_out["user"].cat.remove_unused_categories())
        self._users = held_out["user"].cat.categories
        self._held_out = Histories.of(replace(dataset, ratings=held_out))
        self._training = Histories.of(dataset)
        self._known = split.histories(self._users)
        relevant = config.relevant_from(dataset.scale)
        if not (self._held_out.ratings >= relevant).any():
            raise InputError(f"No held-out rating is {relevant:g} or more, so no film counts as relevant.")
        raters = np.bincount(self._training.items, minlength=len(dataset.items))
        information = metrics.self_information(raters, len(self._training))
        mean = float(self._training.ratings.mean(dtype=np.float64))
        self._context = _ScoringContext(config, relevant, split.candidates, information, vectors, mean)

    def measure(self, model: Recommender[Any]) -> UserMetrics:
        """Score a model that was fitted on `train`."""
        rankings, candidates = self._context.config.rankings, self._context.candidates
        blocks = ((self._known.take(held_out.users), held_out) for held_out in model.blocks(self._held_out))
        recommended = np.zeros((len(rankings), self._held_out.n_items), bool)
        values = []
        for found, shown in map_blocks(_measure_block, (model, self._context), blocks):
            values.append(found)
            recommended |= shown
        rankable = np.ones_like(recommended) if candidates is None else candidates[None]
        if "held-out" in rankings:
            rankable[rankings.index("held-out")] = (
                np.bincount(self._held_out.items, minlength=recommended.shape[1]) > 0
            )
        return UserMetrics(self._users.to_numpy(str), np.concatenate(values, axis=1), recommended, rankable)


def _measure_block(
    shared: tuple[Recommender[Any], _ScoringContext], block: tuple[Histories, Histories]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The metrics of one block of users, and the films that were recommended to them."""
    (model, context), (history, held_out) = shared, block
    config = context.config
    relevant = held_out.matrix(held_out.ratings >= context.relevant)
    judged = relevant.sum(axis=1) > 0

    errors = {}
    if config.rmse and isinstance(model, RatingPredictor):
        counts = np.diff(history.indptr)
        sums = np.bincount(history.rows, history.ratings, len(history))
        means = np.where(counts > 0, sums / counts.clip(min=1), context.mean_rating)
        errors = metrics.rating_errors(
            held_out, model.estimate_at(history, held_out.rows, held_out.items), means
        )

    values = np.full((len(config.rankings), len(history), len(PER_USER_METRICS)), np.nan)
    recommended = np.zeros((len(config.rankings), history.n_items), bool)
    for at, lists in enumerate(_rank(model, history, held_out, context)):
        lists[~judged] = -1
        recommended[at, lists[lists >= 0]] = True
        found = metrics.accuracy(lists, relevant, config.n) | errors
        found["novelty"] = metrics.novelty(lists, context.information)
        found["diversity"] = metrics.diversity(lists, context.vectors)
        for metric, column in found.items():
            values[at, :, PER_USER_METRICS.index(metric)] = column
    return values, recommended


def _rank(
    model: Recommender[Any], history: Histories, held_out: Histories, context: _ScoringContext
) -> list[NDArray[np.int64]]:
    """The top-n lists of a block of users, for each ranking in the config."""
    rankings, n = context.config.rankings, min(context.config.n, history.n_items)
    if rankings == ("held-out",):
        return [_top_held_out(model.score_at(history, held_out.rows, held_out.items), held_out, n)]
    scores = model.score(history)
    scores[history.rows, history.items] = -np.inf
    return [
        _top_held_out(scores[held_out.rows, held_out.items], held_out, n)
        if ranking == "held-out"
        else _top_candidates(scores, context.candidates, n)
        for ranking in rankings
    ]


def _top_candidates(scores: np.ndarray, candidates: NDArray[np.bool_] | None, n: int) -> NDArray[np.int64]:
    if candidates is None:
        return top_k(scores, n)[0]
    columns = np.flatnonzero(candidates)
    return np.append(columns, -1)[top_k(scores.take(columns, axis=1), n)[0]]


def _top_held_out(scores: np.ndarray, held_out: Histories, n: int) -> NDArray[np.int64]:
    """Rank each user's held-out films by `scores`, which has one value for each held-out rating.

    Ties go by catalogue position, since the order in which the user rated them is held out too.
    """
    rows = held_out.rows
    order = np.lexsort((held_out.items, -scores, rows))
    ranks = np.arange(len(rows)) - held_out.indptr[rows]
    lists = np.full((len(held_out), n), -1)
    lists[rows[ranks < n], ranks[ranks < n]] = held_out.items[order[ranks < n]]
    return lists
