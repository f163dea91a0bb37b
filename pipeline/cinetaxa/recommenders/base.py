"""The interface that every model has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from cinetaxa.datasets import Dataset
from cinetaxa.features import Corpus
from cinetaxa.recommenders.histories import Histories
from cinetaxa.settings import Settings

Arrays = Mapping[str, Any]
"""All that a model has learned: NumPy arrays and SciPy CSR arrays by name, stored without pickle."""

S = TypeVar("S", bound=Settings)


class Recommender(ABC, Generic[S]):
    """A fitted model. A subclass says how to `learn` its arrays and how to `score` with them."""

    name: ClassVar[str]
    settings_class: ClassVar[type[Settings]]

    def __init__(self, dataset: Dataset, settings: S, arrays: Arrays) -> None:
        self.dataset = dataset
        self.settings = settings
        self.arrays = arrays

    @classmethod
    def fit(cls, corpus: Corpus, settings: S) -> Self:
        """Learn from the corpus alone."""
        return cls(corpus.dataset, settings, cls.learn(corpus, settings))

    @cached_property
    def histories(self) -> Histories:
        """The ratings that the model was fitted on."""
        return Histories.of(self.dataset)

    @classmethod
    @abstractmethod
    def learn(cls, corpus: Corpus, settings: S) -> Arrays:
        """The arrays that `score` needs."""

    @abstractmethod
    def score(self, histories: Histories) -> NDArray[np.float32]:
        """Rows × films, finite, higher is better, for one block of known or new users."""

    @abstractmethod
    def contributions(self, history: Histories, items: NDArray[np.int64]) -> NDArray[np.float32]:
        """Items × entries of a one-row history: what each rated film adds to each item's score."""
