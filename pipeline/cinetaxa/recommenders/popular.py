"""The popularity baseline, which gives everyone the films that most users liked."""

import numpy as np
from numpy.typing import NDArray

from cinetaxa.datasets import Dataset
from cinetaxa.features import Corpus
from cinetaxa.recommenders.base import Arrays, Recommender
from cinetaxa.recommenders.histories import Histories
from cinetaxa.settings import Settings


def like_counts(dataset: Dataset) -> NDArray[np.float32]:
    """How many users rated each film above the middle of the scale."""
    histories = Histories.of(dataset)
    liked = histories.items[histories.ratings > dataset.scale.liked_above]
    return np.bincount(liked, minlength=histories.n_items).astype(np.float32)


def tie_break(dataset: Dataset) -> NDArray[np.float32]:
    """A popularity score of at most 1e-6 for each film, which orders those that a model knows nothing of."""
    counts = like_counts(dataset)
    return counts * np.float32(1e-6 / counts.max(initial=1))


class PopularSettings(Settings):
    """Settings of `popular`, which has none."""


class Popular(Recommender[PopularSettings]):
    """Scores a film by the number of users who liked it."""

    name = "popular"
    settings_class = PopularSettings

    @classmethod
    def learn(cls, corpus: Corpus, settings: PopularSettings) -> Arrays:
        return {"likes": like_counts(corpus.dataset)}

    def score(self, histories: Histories) -> NDArray[np.float32]:
        return np.tile(self.arrays["likes"], (len(histories), 1))

    def contributions(self, history: Histories, items: NDArray[np.int64]) -> NDArray[np.float32]:
        return np.zeros((len(items), len(history.items)), np.float32)
