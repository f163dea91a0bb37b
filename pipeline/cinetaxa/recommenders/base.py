"""The base classes of all recommendation models."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cinetaxa import progress
from cinetaxa.datasets import Dataset
from cinetaxa.errors import InputError
from cinetaxa.features import Corpus
from cinetaxa.parallel import map_blocks
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.ids import Ids, film_positions, item_mask, item_positions, user_ids, user_positions
from cinetaxa.recommenders.model_files import SavedModel, read_model, write_model
from cinetaxa.recommenders.newcomers import Newcomer
from cinetaxa.recommenders.ranking import top_k
from cinetaxa.recommenders.reranking import Dial, Reranker
from cinetaxa.settings import Settings

Arrays = Mapping[str, Any]
"""All that a model has learned: NumPy arrays and SciPy CSR arrays by name, stored without pickle."""

S = TypeVar("S", bound=Settings)

Mask = NDArray[np.bool_]

Top = tuple[NDArray[np.int64], NDArray[np.float32]]
"""Rows × n catalogue positions, best first, and their scores."""

log = logging.getLogger(__name__)

NEWCOMER = "new"
"""The `user` of recommendations for someone who is not in the data."""


class Recommender(ABC, Generic[S]):
    """Base class of fitted models. A subclass implements `learn`, `score` and `contributions`."""

    name: ClassVar[str]
    settings_class: ClassVar[type[Settings]]
    scoring_settings: ClassVar[tuple[str, ...]] = ()
    """Settings that need no new fit: `cls(dataset, other_settings, model.arrays)` equals one, provided
    that `model` was fitted with the largest value of each that is a number."""

    def __init__(self, dataset: Dataset, settings: S, arrays: Arrays) -> None:
        self.dataset = dataset
        self.settings = settings
        self.arrays = arrays

    @classmethod
    def fit(cls, corpus: Corpus, settings: S) -> Self:
        """Fit the model on a corpus."""
        return cls(corpus.dataset, settings, cls.learn(corpus, settings))

    def fold_in(self, corpus: Corpus) -> Self:
        """A model of a newer corpus, in which ratings, users and films may have come, changed or gone.

        This model stays as it is. By default the new one is fitted afresh. A model that is slow to fit
        keeps its fitted weights instead.
        """
        return self.fit(corpus, self.settings)

    @cached_property
    def histories(self) -> Histories:
        """The ratings that the model was fitted on."""
        return Histories.of(self.dataset)

    @classmethod
    @abstractmethod
    def learn(cls, corpus: Corpus, settings: S) -> Arrays:
        """Learn the model's parameters, as the arrays that `score` needs."""

    @abstractmethod
    def score(self, histories: Histories) -> NDArray[np.float32]:
        """Score all films for a block of known or new users: rows × films, finite, higher is better.

        The caller writes in the result, and may score several blocks at once on threads.
        """

    @abstractmethod
    def contributions(self, history: Histories, items: NDArray[np.int64]) -> NDArray[np.float32]:
        """What each rated film of a one-row history adds to each item's score: items × entries."""

    def prepare(self, histories: Histories) -> None:
        """Be told of all the rows that are about to be scored, block by block. No score changes by it.

        A model overrides it if it can do some work for all of them more cheaply than for each block.
        """

    def score_at(self, block: Histories, rows: np.ndarray, items: np.ndarray) -> NDArray[np.float32]:
        """The scores of pairs of a row and a film's position. A model may override it to save work."""
        return self.score(block)[rows, items]

    def score_best(self, block: Histories, n: int, allowed: Mask | None) -> NDArray[np.float32]:
        """`score`, but a model may give -inf to all but each row's `n` best unseen, allowed films."""
        return self.score(block)

    def item_similarities(self, item: int) -> NDArray[np.float32]:
        """Each film's similarity to one film: by default, what liking that film adds to its score."""
        with_it, without = (
            self.score(Histories.newcomer(self.dataset, np.array(liked, np.int64)))[0]
            for liked in ([item], [])
        )
        return with_it - without

    def save(self, folder: Path) -> None:
        """Store the settings and the arrays, but not the dataset."""
        settings = self.settings.model_dump(mode="json")
        write_model(Path(folder), SavedModel(self.name, settings, _sizes(self.dataset), self.arrays))

    @classmethod
    def open(cls, folder: Path, dataset: Dataset) -> Self:
        """Open a saved model, memory-mapped, given the dataset that it was fitted on."""
        saved = read_model(Path(folder))
        if saved.name != cls.name:
            raise InputError(f"{folder} holds the model {saved.name}, not {cls.name}.")
        if saved.sizes != _sizes(dataset):
            raise InputError(f"The model in {folder} was fitted on other data; fit it again.")
        settings: Any = cls.settings_class.parse(saved.settings, str(folder))
        return cls(dataset, settings, saved.arrays)

    def top(self, histories: Histories, n: int, allowed: Mask | None = None) -> Top:
        """The positions and scores of each row's `n` best unseen films, ties by position.

        `allowed` is a mask over the catalogue. Rows are padded with position -1 and score -inf.
        """
        return self._top(histories, n, allowed, None)

    def _top(self, histories: Histories, n: int, allowed: Mask | None, reranker: Reranker | None) -> Top:
        items, scores = [np.empty((0, n), np.int64)], [np.empty((0, n), np.float32)]
        self.prepare(histories)
        blocks = map(histories.take, histories.blocks())
        with progress.task("Recommending", len(histories)) as advance:
            for found, values in map_blocks(_top_of_block, (self, n, allowed, reranker), blocks):
                items.append(found)
                scores.append(values)
                advance(len(found))
        return np.concatenate(items), np.concatenate(scores)

    def recommend(
        self,
        users: Ids | None = None,
        *,
        n: int = 10,
        candidates: Ids | None = None,
        dial: Dial | None = None,
    ) -> pd.DataFrame:
        """The `n` best unseen films for each user (all by default): `user item rank score title`."""
        histories, names = self.histories, user_ids(self.dataset)
        if not len(names):
            raise InputError("The data has no ratings, so there is no user to recommend to.")
        if users is not None:
            rows = pd.unique(user_positions(self.dataset, users))
            histories, names = histories.take(rows), names[rows]
        limits = self._limits(n, candidates)
        top = self._top(histories, *limits, Reranker(dial)) if dial else self.top(histories, *limits)
        return self._table("user", names, top)

    def recommend_liked(
        self, films: Ids | Newcomer, *, n: int = 10, candidates: Ids | None = None, dial: Dial | None = None
    ) -> pd.DataFrame:
        """Recommend to a new user who likes these films, or to a `Newcomer`, without a refit."""
        newcomer = Newcomer.of(films)
        history = newcomer.history(self.dataset)
        n, allowed = self._limits(n, candidates)
        allowed = newcomer.without_dislikes(self.dataset, allowed)
        branches = newcomer.branches(self.dataset, history, allowed)
        aversion = newcomer.aversion(self.dataset, history, self.item_similarities)
        if dial or branches or aversion is not None:
            items, scores = self._top(history, n, allowed, Reranker(dial, branches, aversion))
        else:
            items, scores = self.top(history, n, allowed)
        anyone = self.score(Newcomer().history(self.dataset))
        if len(history.items) and (items >= 0).any() and (anyone[0, items] == scores)[items >= 0].all():
            log.warning("%s learns nothing from these films; it would give anyone this list.", self.name)
        return self._table("user", pd.Index([NEWCOMER]), (items, scores))

    def similar(self, films: Ids, *, n: int = 10, candidates: Ids | None = None) -> pd.DataFrame:
        """The `n` films most similar to each film, named by title or id: `film item rank score title`."""
        asked = pd.unique(film_positions(self.dataset, films))
        n, allowed = self._limits(n, candidates)
        items, scores = np.empty((len(asked), n), np.int64), np.empty((len(asked), n), np.float32)
        for row, film in enumerate(asked):
            similarities = self.item_similarities(film)
            alike = np.where(similarities > 0, similarities, -np.inf)
            alike[film] = -np.inf
            items[row], scores[row] = top_k(alike[None], n, allowed)
        return self._table("film", pd.Index(self.dataset.items["item"])[asked], (items, scores))

    def _limits(self, n: int, candidates: Ids | None) -> tuple[int, Mask | None]:
        """The list length that the candidates allow, and their mask over the catalogue."""
        if n < 1:
            raise InputError(f"Cannot list {n} films; ask for at least 1.")
        if candidates is None:
            return min(n, len(self.dataset.items)), None
        allowed = item_mask(self.dataset, candidates)
        return min(n, int(allowed.sum())), allowed

    def _table(self, key: str, names: pd.Index, top: Top) -> pd.DataFrame:
        items, scores = top
        rows, ranks = np.nonzero(items >= 0)
        films = self.dataset.items
        return pd.DataFrame(
            {
                key: names[rows],
                "item": films["item"].array[items[rows, ranks]],
                "rank": ranks + 1,
                "score": scores[rows, ranks],
                "title": films["title"].array[items[rows, ranks]],
            }
        )


class RatingPredictor(Recommender[S]):
    """Base class of models that also predict ratings."""

    @abstractmethod
    def estimate_at(self, block: Histories, rows: np.ndarray, items: np.ndarray) -> NDArray[np.float32]:
        """Predicted ratings for pairs of a row of one block and a film; NaN without evidence."""

    def predict_at(self, histories: Histories, rows: np.ndarray, items: np.ndarray) -> NDArray[np.float32]:
        """Predicted ratings for pairs of a row and a film's position, computed block by block."""
        wanted, rows = np.unique(rows, return_inverse=True)
        order = np.argsort(rows, kind="stable")
        ordered, asked = rows[order], histories.take(wanted)
        self.prepare(asked)

        def jobs() -> Iterator[tuple[Histories, np.ndarray, np.ndarray]]:
            for block in asked.blocks():
                pairs = order[slice(*np.searchsorted(ordered, [block.start, block.stop]))]
                yield asked.take(block), rows[pairs] - block.start, items[pairs]

        predictions = np.empty(len(rows), np.float32)
        if len(rows):
            predictions[order] = np.concatenate(list(map_blocks(_estimate_block, self, jobs())))
        return predictions

    def predict(self, users: Ids, items: Ids) -> pd.DataFrame:
        """Predict ratings for pairs of ids: `user item prediction`. A single id pairs with all others."""
        rows, films = user_positions(self.dataset, users), item_positions(self.dataset, items)
        if len(rows) != len(films) and 1 not in (len(rows), len(films)):
            raise InputError(f"Cannot pair {len(rows)} users with {len(films)} films.")
        rows, films = np.broadcast_arrays(rows, films)
        return pd.DataFrame(
            {
                "user": user_ids(self.dataset)[rows],
                "item": self.dataset.items["item"].array[films],
                "prediction": self.predict_at(self.histories, rows, films),
            }
        )


def _sizes(dataset: Dataset) -> list[int]:
    return [len(user_ids(dataset)), len(dataset.items), len(dataset.ratings)]


def _top_of_block(
    shared: tuple[Recommender[Any], int, Mask | None, Reranker | None], block: Histories
) -> Top:
    model, n, allowed, reranker = shared
    given = model.score(block) if reranker else model.score_best(block, n, allowed)
    scores = np.require(given, np.float32, ["C", "W", "O"])
    scores[block.rows, block.items] = -np.inf
    if reranker:
        if allowed is not None:
            scores[:, ~allowed] = -np.inf
        found = reranker.lists(block, scores, n)
        return found, np.where(found >= 0, np.take_along_axis(scores, found, axis=1), -np.inf)
    return top_k(scores, n, allowed)


def _estimate_block(model: RatingPredictor[Any], job: tuple[Histories, np.ndarray, np.ndarray]) -> np.ndarray:
    return model.estimate_at(*job)
