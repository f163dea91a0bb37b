"""The calls behind `cinetaxa sweep`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import evaluation
from cinetaxa.workspace.service import Service
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    from cinetaxa.evaluation import Evaluation, PaperStudy, Sweep


@dataclass(frozen=True)
class Sweeps:
    """`Workspace.sweeps`: studies of the corpus in service, which resume from their cached results.

    `options` are those of the function of the same purpose in `cinetaxa.evaluation`.
    """

    _store: Store
    _service: Service

    def grid(self, model: Any, grid: Mapping[str, Sequence[Any]], **options: Any) -> Sweep:
        """Measure a model on validation data, at each combination of the settings in `grid`."""
        return evaluation.sweep(self._service.corpus, model, grid, cache=self._cache(), **options)

    def paper(self, **options: Any) -> PaperStudy:
        """Repeat the taxonomy paper's four experiments."""
        return evaluation.paper_study(self._service.corpus, cache=self._cache(), **options)

    def ablation(self, model: Any = "taxonomy-knn", **options: Any) -> Evaluation:
        """Compare no attributes, flat ones, the hierarchy and shuffled hierarchies."""
        return evaluation.ablation(self._service.corpus, model, cache=self._cache(), **options)

    def _cache(self) -> Path:
        """The folder of results. It is an artefact, so that other code or data starts a new one."""
        return self._store.artefacts.get(
            "sweeps", {"corpus": self._service.corpus_key}, lambda _: None
        ).folder
