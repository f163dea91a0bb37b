"""Scores a fitted model, or given lists, on a split, a block of users at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cinetaxa.errors import InputError
from cinetaxa.evaluation import metrics
from cinetaxa.evaluation.config import EvaluationConfig
from cinetaxa.evaluation.groups import FILM_GROUPS, film_groups
from cinetaxa.evaluation.lists import ListsSpec
from cinetaxa.evaluation.own_scores import FittedModel
from cinetaxa.evaluation.splits import Split
from cinetaxa.parallel import map_blocks
from cinetaxa.recommenders import Histories, RatingPredictor, Recommender, top_k

PER_USER_METRICS = tuple(metric for metric in metrics.METRICS if metric != "coverage")

Model = Recommender[Any] | FittedModel


@dataclass(frozen=True, eq=False)
class UserMetrics:
    """One model's per-user metrics on one split, for each of the config's views.

    Attributes:
        users: The ids of the users who have held-out ratings.
        activity: How many of each user's ratings the model was given.
        values: Views × users × `PER_USER_METRICS`; NaN where a metric does not apply.
        lengths: Rankings × users: the length of each list.
        lists: Rankings × users × n catalogue positions, padded with -1. Unless they are kept, n is 0.
        recommended: Views × films, marking the films in any list.
        rankable: Views × films, marking the films that could have been recommended.
    """

    users: NDArray[np.str_]
    activity: NDArray[np.int64]
    values: NDArray[np.float64]
    lengths: NDArray[np.int64]
    lists: NDArray[np.int64]
    recommended: NDArray[np.bool_]
    rankable: NDArray[np.bool_]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The metrics of several blocks or folds of users as one."""
        axes = {"users": 0, "activity": 0, "values": 1, "lengths": 1, "lists": 1}
        return cls(
            **{
                name: np.concatenate([vars(part)[name] for part in parts], axis)
                for name, axis in axes.items()
            },
            recommended=np.any([part.recommended for part in parts], axis=0),
            rankable=np.any([part.rankable for part in parts], axis=0),
        )


@dataclass(frozen=True, eq=False)
class _ScoringContext:
    """The read-only values that scoring a block of users needs, besides the model."""

    config: EvaluationConfig
    users: NDArray[np.str_]
    relevant: float
    candidates: NDArray[np.bool_] | None
    information: NDArray[np.float64]
    film_groups: NDArray[np.intp]
    vectors: csr_array
    mean_rating: float

    @property
    def length(self) -> int:
        """The length of the longest list that is needed."""
        return min(max(self.config.n), len(self.information))


class SplitScorer:
    """Scores any number of models on one split. `vectors` are the films' unit attribute weights.

    Attributes:
        known: The histories from which the tested users are scored.
    """

    def __init__(self, split: Split, config: EvaluationConfig, vectors: csr_array) -> None:
        dataset, held_out = split.train.dataset, split.whole.subset(ratings=split.held)
        self.split = split
        self._users = held_out.ratings["user"].cat.categories
        self._held_out = Histories.of(held_out)
        self.known = split.histories(self._users)
        relevant = config.relevant_from(dataset.scale)
        if not (self._held_out.ratings >= relevant).any():
            raise InputError(f"No held-out rating is {relevant:g} or more, so no film counts as relevant.")
        training = Histories.of(dataset)
        raters = training.film_counts()
        self._context = _ScoringContext(
            config,
            self._users.to_numpy(str),
            relevant,
            split.candidates,
            metrics.self_information(raters, len(training)),
            film_groups(raters),
            vectors,
            float(training.ratings.mean(dtype=np.float64)),
        )

    def measure(self, *models: Model) -> list[UserMetrics]:
        """Score models that were fitted on the split's training data, in one pass over the users."""
        blocks = map_blocks(_measure_models, (models, self._context), self._blocks())
        return list(map(UserMetrics.joined, zip(*blocks, strict=True)))

    def measure_lists(self, given: ListsSpec) -> UserMetrics:
        """Score lists that were made elsewhere. A user who has none scores zero."""
        [ranking] = self._context.config.rankings
        lists = given.positions(self.split, self._users, ranking, self._context.length)
        return UserMetrics.joined(
            [
                _measure(lists[None, held.users], {}, known, held, self._context)
                for known, held in self._blocks()
            ]
        )

    def _blocks(self) -> Iterator[tuple[Histories, Histories]]:
        """The known and the held-out ratings of as many users as can be scored in memory at once."""
        return ((self.known.take(rows), self._held_out.take(rows)) for rows in self.known.blocks())


def _measure_models(
    shared: tuple[Sequence[Model], _ScoringContext], block: tuple[Histories, Histories]
) -> list[UserMetrics]:
    models, context = shared
    return [_measure_model(model, *block, context) for model in models]


def _measure_model(
    model: Model, history: Histories, held_out: Histories, context: _ScoringContext
) -> UserMetrics:
    predictor, errors = model.model if isinstance(model, FittedModel) else model, {}
    if context.config.rmse and isinstance(predictor, RatingPredictor):
        counts = np.diff(history.indptr)
        sums = np.bincount(history.rows, history.ratings, len(history))
        means = np.where(counts > 0, sums / counts.clip(min=1), context.mean_rating)
        predictions = predictor.estimate_at(history, held_out.rows, held_out.items)
        errors = metrics.rating_errors(held_out, predictions, means)
    # Under leave-last-out, half of the users have no relevant film, and no metric reads their lists.
    rows = np.flatnonzero(_has_relevant(held_out, context) | context.config.keep_lists)
    ranked = np.full((len(context.config.rankings), len(history), context.length), -1)
    if len(rows):
        ranked[:, rows] = _rank(model, history.take(rows), held_out.take(rows), context)
    return _measure(ranked, errors, history, held_out, context)


def _has_relevant(held_out: Histories, context: _ScoringContext) -> NDArray[np.bool_]:
    return np.bincount(held_out.rows, held_out.ratings >= context.relevant, len(held_out)) > 0


def _measure(
    ranked: NDArray[np.int64],
    errors: dict[str, metrics.Values],
    history: Histories,
    held_out: Histories,
    context: _ScoringContext,
) -> UserMetrics:
    """The metrics of one block of users, from their lists for each ranking in the config."""
    config, views = context.config, context.config.views
    liked, judged = held_out.ratings >= context.relevant, _has_relevant(held_out, context)
    values = np.full((len(views), len(history), len(PER_USER_METRICS)), np.nan)
    recommended = np.zeros((len(views), history.n_items), bool)
    rankable = np.ones_like(recommended)
    for at, (ranking, n, films) in enumerate(views):
        lists = np.where(judged[:, None], ranked[config.rankings.index(ranking)][:, :n], -1)
        if ranking == "held-out":
            rankable[at] = held_out.film_counts() > 0
        elif context.candidates is not None:
            rankable[at] = context.candidates
        if films is None:
            found = metrics.accuracy(lists, held_out.matrix(liked), n) | errors
            found["novelty"] = metrics.novelty(lists, context.information)
            found["diversity"] = metrics.diversity(lists, context.vectors)
        else:
            rankable[at] &= context.film_groups == FILM_GROUPS.index(films)
            found = metrics.accuracy(lists, held_out.matrix(liked & rankable[at, held_out.items]), n)
        recommended[at, lists[lists >= 0]] = True
        for metric, column in found.items():
            values[at, :, PER_USER_METRICS.index(metric)] = column
    kept = ranked if config.keep_lists else ranked[:, :, :0].copy()
    users, lengths = context.users[held_out.users], (ranked >= 0).sum(axis=2)
    return UserMetrics(users, np.diff(history.indptr), values, lengths, kept, recommended, rankable)


def _rank(
    model: Model, history: Histories, held_out: Histories, context: _ScoringContext
) -> list[NDArray[np.int64]]:
    """The top-n lists of a block of users, for each ranking in the config."""
    rankings, n = context.config.rankings, context.length
    if rankings == ("held-out",):
        return [_top_held_out(model.score_at(history, held_out.rows, held_out.items), held_out, n)]
    scores = model.score(history)
    scores[history.rows, history.items] = -np.inf
    return [
        _top_held_out(scores[held_out.rows, held_out.items], held_out, n)
        if ranking == "held-out"
        else top_k(scores, n, context.candidates)[0]
        for ranking in rankings
    ]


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
