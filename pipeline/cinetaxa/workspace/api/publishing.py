"""Splits, evaluations and exports of what is in service. None of them changes it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import evaluation, exports, features, recommenders
from cinetaxa.tables import write_table
from cinetaxa.workspace.outputs import check_outputs
from cinetaxa.workspace.sample import SIMULATED, is_sample
from cinetaxa.workspace.service import Service
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    from cinetaxa.evaluation import Evaluation, ModelSpec
    from cinetaxa.exports import Export, Provenance


@dataclass(frozen=True)
class Publishing:
    """Gathers what `evaluation` and `exports` need from a workspace, and calls them."""

    store: Store
    service: Service

    def split(self, output: str | PathLike[str], protocol: str, fold: int) -> dict[str, Path]:
        """Write the three parts of a split."""
        check_outputs(self.store, evaluation.split_files(output).values())
        return evaluation.write_split(
            evaluation.split(features.Corpus(self.service.dataset), protocol, fold=fold), output
        )

    def evaluate(
        self,
        models: Any,
        settings: Mapping[str, Any] | None,
        save_lists: str | PathLike[str] | None,
        options: Mapping[str, Any],
    ) -> Evaluation:
        """Compare models, and keep results on test ratings for the report."""
        corpus = self.service.corpus
        lists = evaluation.list_sources(options.get("lists"))
        if not models:
            models = () if lists else (self._model_in_service(settings or {}), "popular")
        options = {"keep_lists": save_lists is not None, **options, "lists": lists}
        result = evaluation.evaluate(corpus, models, settings=settings, **options)
        if not options.get("validation") and not self.store.artefacts.read_only:
            evaluation.store_latest(self.store.evaluations, result, self.service.corpus_key)
        if save_lists is not None:
            files = evaluation.list_files(result, save_lists)
            check_outputs(self.store, files, lists.values() if isinstance(lists, Mapping) else lists)
            for file, rows in files.items():
                write_table(rows, file)
        return result

    def _model_in_service(self, settings: Mapping[str, Any]) -> ModelSpec:
        """The run's model with the run's settings, which must not reach a baseline that has the same keys."""
        name = self.service.deployment.model or "popular"
        known = recommenders.model_class(name).settings_class.model_fields
        given = {key: value for key, value in settings.items() if key in known}
        return evaluation.ModelSpec.of(name, {**self.service.deployment.settings, **given})

    def export(
        self, output: str | PathLike[str] | None, formats: str | Sequence[str], options: Mapping[str, Any]
    ) -> Export:
        """Write datasets for other tools."""
        check_outputs(self.store, [output])
        corpus = self.service.corpus
        sources = {name: self.provenance(name) for name in corpus.graphs}
        warnings = [SIMULATED] if is_sample(corpus.dataset) else []
        options = {
            "min_attribute_films": self.service.deployment.inputs.get("min_attribute_films") or 0,
            **options,
        }
        return exports.export(corpus, sources, output, formats, warnings=warnings, **options)

    def provenance(self, name: str) -> Provenance:
        """A graph's provenance, without the paths, times and request counts of this workspace."""
        event = self.store.state.graphs[name]
        source = event.origin["source"]
        return exports.Provenance(
            self.service.linking(name),
            event.snapshot,
            event.origin["recipe"],
            event.origin["queries"],
            files=sorted({(file["name"], file["sha256"]) for file in source["files"]}),
            endpoints=sorted({endpoint["url"] for endpoint in source["endpoints"]}),
        )
