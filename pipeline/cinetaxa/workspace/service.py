"""What is in service: the dataset, the film graphs and the models of the last good run."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from cinetaxa import datasets, recommenders
from cinetaxa.errors import InputError
from cinetaxa.storage import digest
from cinetaxa.workspace.pipeline.stages import Stages
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    from cinetaxa.datasets import Dataset
    from cinetaxa.features import Corpus
    from cinetaxa.recommenders import Recommender

Opened = TypeVar("Opened")


class Service:
    """Opens what a store's state names, each thing once for as long as that state holds."""

    def __init__(self, store: Store, stages: Stages) -> None:
        self._store, self._stages = store, stages
        self._state = store.state
        self._opened: dict[str, Any] = {}

    def _once(self, key: str, opener: Callable[[], Opened]) -> Opened:
        if self._state is not self._store.state:
            self._state, self._opened = self._store.state, {}
        if key not in self._opened:
            self._opened[key] = opener()
        return self._opened[key]

    @property
    def has_run(self) -> bool:
        """Whether a dataset is in service."""
        return self._store.state.dataset is not None

    @property
    def model_name(self) -> str | None:
        """The name of the run's model; None if the data has no ratings."""
        return self._store.state.model

    @property
    def model_settings(self) -> Mapping[str, Any]:
        """The settings that the run gave its model."""
        return self._store.state.settings

    @property
    def snapshot_ids(self) -> dict[str, str]:
        """The id of the snapshot behind each film graph, by recipe name."""
        return {name: event.snapshot for name, event in self._store.state.graphs.items()}

    @property
    def dataset(self) -> Dataset:
        """The films, ratings and tags."""
        key = self._store.state.dataset
        return self._once(
            "dataset", lambda: datasets.Dataset.open(self._store.artefact("datasets", key).folder)
        )

    @property
    def corpus(self) -> Corpus:
        """The dataset with its film graphs: all that a model learns from."""
        return self._once("corpus", lambda: self._stages.corpus(self.dataset, self.snapshot_ids))

    @property
    def corpus_key(self) -> str:
        """A hash that changes whenever the corpus does."""
        return digest([self._store.state.dataset, self.snapshot_ids])[:20]

    def model(self, name: str | None = None, settings: Mapping[str, Any] | None = None) -> Recommender[Any]:
        """A fitted model, by default the run's. It is fitted and stored first if need be."""
        return self._once(digest([name, settings]), lambda: self.model_on(self.snapshot_ids, name, settings))

    def model_on(
        self, snapshots: Mapping[str, str], name: str | None, settings: Mapping[str, Any] | None = None
    ) -> Recommender[Any]:
        """Fit or load a model on the dataset in service and the given snapshots."""
        dataset = self._store.artefact("datasets", self._store.state.dataset)
        name = name or self.model_name
        if name is None:
            raise InputError(
                f"The data in {self._store.path} has no ratings, so there is no model. Run with ratings."
            )
        inherited = self.model_settings if name == self.model_name else {}
        stored = self._stages.model(name, {**inherited, **(settings or {})}, dataset, snapshots)
        return recommenders.model_class(name).open(stored.folder, self.dataset)
