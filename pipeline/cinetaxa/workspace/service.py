"""What is in service: the dataset, the film graphs and the models of the current deployment."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from cinetaxa import curation, linking, recommenders
from cinetaxa.columns import is_in
from cinetaxa.errors import InputError
from cinetaxa.storage import digest, digest_file
from cinetaxa.workspace.pipeline.stages import Stages
from cinetaxa.workspace.store.state import Deployment
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    from cinetaxa.curation import Curated
    from cinetaxa.datasets import Dataset
    from cinetaxa.features import Corpus
    from cinetaxa.linking import Linking
    from cinetaxa.recommenders import Recommender

log = logging.getLogger(__name__)

Opened = TypeVar("Opened")

_NOT_ASKED = "newer than the snapshot in service; the next update links it"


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
        return self._store.state.current is not None

    @property
    def deployment(self) -> Deployment:
        """The record of what is in service. Raises InputError if nothing is."""
        return self._store.current

    @property
    def dataset(self) -> Dataset:
        """The films, ratings and tags."""
        return self._once("dataset", lambda: self._store.dataset(self.deployment.dataset))

    @property
    def corpus(self) -> Corpus:
        """The dataset with its film graphs, which is all that a model learns from, and `curated`."""
        corpus = self._once("corpus", lambda: self._stages.corpus(self.deployment, self.dataset))
        return replace(corpus, curated=self.curated())

    def curated(self, *, edited: bool = True) -> Curated | None:
        """The curated taxonomy, with the user's edits as they are now. None if the last run made none."""
        if not (key := self.deployment.curated):
            return None
        stored = self._store.snapshots[key].curated
        file = self._store.edits
        if not edited or not file.is_file():
            return stored

        def apply_edits() -> Curated:
            result = stored.edited(curation.read_edits(file))
            for edit, reason in result.flagged:
                log.warning(f"{file}: an edit does not apply: {edit}: {reason}")
            return result

        return self._once(f"curated {digest_file(file)}", apply_edits)

    def require_curated(self) -> Curated:
        """The curated taxonomy as edited. Raises InputError if the last run made none."""
        if (curated := self.curated()) is None:
            raise InputError(
                f"{self._store.path} holds no curated taxonomy. A `cinetaxa run` with a source makes one."
            )
        return curated

    def lost_edits(self) -> list[str]:
        """Each of the user's edits that no longer applies, with the reason."""
        curated = self.curated() if self._store.edits.is_file() else None
        return [f"{edit}: {reason}" for edit, reason in curated.flagged] if curated else []

    def linking(self, name: str) -> Linking:
        """A source's links and unlinked films, without those that are not in the catalogue in service."""
        snapshot, items = self._store.snapshots[self.deployment.snapshots[name]], self.dataset.items
        if snapshot.describes(items):
            return snapshot.linking
        known = items[is_in(items["item"], snapshot.films_among(items))]
        return snapshot.linking.merged(linking.Linking.unanswered(items.drop(known.index), _NOT_ASKED), items)

    @property
    def corpus_key(self) -> str:
        """A hash that changes whenever the corpus does."""
        return self.deployment.corpus_key

    def model(self, name: str | None = None, settings: Mapping[str, Any] | None = None) -> Recommender[Any]:
        """A fitted model, by default the run's. It is fitted and stored first if need be."""
        return self._once(digest([name, settings]), lambda: self._model(self.deployment, name, settings))

    def model_with(self, snapshots: Mapping[str, str], name: str | None) -> Recommender[Any]:
        """Fit or load a model on the data in service, with these snapshots in place of their namesakes."""
        other = replace(self.deployment, snapshots={**self.deployment.snapshots, **snapshots}, base=None)
        return self._model(other, name, None)

    def _model(
        self, deployment: Deployment, name: str | None, settings: Mapping[str, Any] | None
    ) -> Recommender[Any]:
        name = name or deployment.model
        if name is None:
            raise InputError(
                f"The data in {self._store.path} has no ratings, so there is no model. Run with ratings."
            )
        inherited = deployment.settings if name == deployment.model else {}
        wanted = replace(deployment, model=name, settings={**inherited, **(settings or {})})
        model_class = recommenders.model_class(name)
        if self._store.artefacts.read_only:  # a new fit could not be kept, so an earlier release's will do
            for stored in self._stages.models_by_any_code(wanted):
                with suppress(InputError):
                    return model_class.open(stored.folder, self.dataset)
        return model_class.open(self._stages.model(wanted).folder, self.dataset)
