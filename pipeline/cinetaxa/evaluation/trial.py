"""One fitted model against one split, a block of users at a time."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cinetaxa.errors import InputError
from cinetaxa.evaluation import metrics
from cinetaxa.evaluation.plan import Plan
from cinetaxa.evaluation.splits import Split
from cinetaxa.parallel import map_blocks
from cinetaxa.recommenders import Histories, RatingPredictor, Recommender, top_k

PER_USER = tuple(metric for metric in metrics.METRICS if metric != "coverage")


@dataclass(frozen=True, eq=False)
class Measures:
    """What one model did on one split, for each of the plan's rankings.

    Attributes:
        users: The ids of the users who have held-out ratings.
        values: Rankings × users × `PER_USER`; NaN where a measure does not apply.
        listed: Rankings × films, marking the films in any list.
        offered: Rankings × films, marking the films that could be.
    """

    users: NDArray[np.str_]
    values: NDArray[np.float64]
    listed: NDArray[np.bool_]
    offered: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class _Yardstick:
    """All that a block needs besides the model and its users' ratings."""

    plan: Plan
    relevant: float
    candidates: NDArray[np.bool_] | None
    information: NDArray[np.float64]
    vectors: csr_array
    mean_rating: float


class Trial:
    """A split, prepared once for any number of models. `vectors` are the films' unit attribute weights."""

    def __init__(self, split: Split, plan: Plan, vectors: csr_array) -> None:
        dataset = split.train.dataset
        self.train = split.train
        held_out = split.held_out.assign(user=split.held_out["user"].cat.remove_unused_categories())
        self._users = held_out["user"].cat.categories
        self._future = Histories.of(replace(dataset, ratings=held_out))
        self._known = Histories.of(dataset)
        self._positions = dataset.ratings["user"].cat.categories.get_indexer(self._users)
        relevant = metrics.relevant_rating(dataset.scale) if plan.relevant is None else plan.relevant
        if not (self._future.ratings >= relevant).any():
            raise InputError(f"No held-out rating is {relevant:g} or more, so no film counts as relevant.")
        raters = np.bincount(self._known.items, minlength=len(dataset.items))
        information = metrics.self_information(raters, len(self._known))
        mean = float(self._known.ratings.mean(dtype=np.float64))
        self._yardstick = _Yardstick(plan, relevant, split.candidates, information, vectors, mean)

    def measure(self, model: Recommender[Any]) -> Measures:
        """Score a model that was fitted on `train`."""
        rankings, candidates = self._yardstick.plan.rankings, self._yardstick.candidates
        blocks = ((self._past(future.users), future) for future in model.blocks(self._future))
        listed = np.zeros((len(rankings), self._future.n_items), bool)
        values = []
        for found, shown in map_blocks(_measure_block, (model, self._yardstick), blocks):
            values.append(found)
            listed |= shown
        offered = np.ones_like(listed) if candidates is None else candidates[None]
        if "held-out" in rankings:
            offered[rankings.index("held-out")] = (
                np.bincount(self._future.items, minlength=listed.shape[1]) > 0
            )
        return Measures(self._users.to_numpy(str), np.concatenate(values, axis=1), listed, offered)

    def _past(self, rows: NDArray[np.int64]) -> Histories:
        """These users' training ratings. Someone who rated only cold films comes as a new user."""
        positions = self._positions[rows]
        past = self._known.take(positions.clip(min=0))
        return replace(past.where((positions >= 0)[past.rows]), users=positions)


def _measure_block(
    shared: tuple[Recommender[Any], _Yardstick], block: tuple[Histories, Histories]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    (model, yardstick), (past, future) = shared, block
    plan = yardstick.plan
    relevant = future.matrix(future.ratings >= yardstick.relevant)
    judged = relevant.sum(axis=1) > 0

    errors = {}
    if plan.rmse and isinstance(model, RatingPredictor):
        counts = np.diff(past.indptr)
        sums = np.bincount(past.rows, past.ratings, len(past))
        means = np.where(counts > 0, sums / counts.clip(min=1), yardstick.mean_rating)
        errors = metrics.rating_errors(future, model.estimate_at(past, future.rows, future.items), means)

    values = np.full((len(plan.rankings), len(past), len(PER_USER)), np.nan)
    listed = np.zeros((len(plan.rankings), past.n_items), bool)
    for at, lists in enumerate(_rank(model, past, future, yardstick)):
        lists[~judged] = -1
        listed[at, lists[lists >= 0]] = True
        found = metrics.accuracy(lists, relevant, plan.n) | errors
        found["novelty"] = metrics.novelty(lists, yardstick.information)
        found["diversity"] = metrics.diversity(lists, yardstick.vectors)
        for metric, column in found.items():
            values[at, :, PER_USER.index(metric)] = column
    return values, listed


def _rank(
    model: Recommender[Any], past: Histories, future: Histories, yardstick: _Yardstick
) -> list[NDArray[np.int64]]:
    """The block's lists for each of the plan's rankings."""
    rankings, n = yardstick.plan.rankings, min(yardstick.plan.n, past.n_items)
    if rankings == ("held-out",):
        return [_best_held_out(model.score_at(past, future.rows, future.items), future, n)]
    scores = model.score(past)
    scores[past.rows, past.items] = -np.inf
    return [
        _best_held_out(scores[future.rows, future.items], future, n)
        if ranking == "held-out"
        else _best(scores, yardstick.candidates, n)
        for ranking in rankings
    ]


def _best(scores: np.ndarray, candidates: NDArray[np.bool_] | None, n: int) -> NDArray[np.int64]:
    if candidates is None:
        return top_k(scores, n)[0]
    columns = np.flatnonzero(candidates)
    return np.append(columns, -1)[top_k(scores.take(columns, axis=1), n)[0]]


def _best_held_out(scores: np.ndarray, future: Histories, n: int) -> NDArray[np.int64]:
    """`scores` are those of the entries. Ties go by position: the order of rating is held out too."""
    rows = future.rows
    order = np.lexsort((future.items, -scores, rows))
    ranks = np.arange(len(rows)) - future.indptr[rows]
    lists = np.full((len(future), n), -1)
    lists[rows[ranks < n], ranks[ranks < n]] = future.items[order[ranks < n]]
    return lists
