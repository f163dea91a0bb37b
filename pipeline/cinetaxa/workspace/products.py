"""Evaluations, exports and the report of what is in service."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import evaluation, exports, recommenders
from cinetaxa.files import write_text
from cinetaxa.workspace.answers import Answers
from cinetaxa.workspace.sample import SIMULATED, is_sample

if TYPE_CHECKING:
    from cinetaxa.evaluation import Evaluation, ModelSpec
    from cinetaxa.exports import Export, Provenance


class Products(Answers):
    """None of these changes what is in service."""

    def evaluate(
        self,
        models: str | Sequence[str] | None = None,
        *,
        settings: Mapping[str, Any] | None = None,
        **terms: Any,
    ) -> Evaluation:
        """Compare models, by default the run's with `popular`. Test results are kept for the report.

        `terms` are those of `cinetaxa.evaluation.evaluate`, such as `protocol` and `baseline`.
        """
        corpus = self.corpus
        entrants: Sequence[str | ModelSpec] = models or (self._entrant(settings or {}), "popular")
        result = evaluation.evaluate(corpus, entrants, settings=settings, **terms)
        if not terms.get("validation"):
            evaluation.store_latest(self.folder(evaluation.FOLDER), result, self.corpus_key)
        return result

    def _entrant(self, settings: Mapping[str, Any]) -> ModelSpec:
        """The run's model. The run's settings are its alone: a baseline may have some of the same name."""
        name = self.state.model or "popular"
        known = recommenders.model_class(name).settings_class.model_fields
        given = {key: value for key, value in settings.items() if key in known}
        return evaluation.ModelSpec.of(name, {**self.state.settings, **given})

    def _origin(self, name: str) -> Provenance:
        """What is known of a graph's source, less the paths, times and request counts of this workspace."""
        event = self.state.graphs[name]
        source = event.origin["source"]
        return exports.Provenance(
            self.linking(name),
            event.snapshot,
            event.origin["recipe"],
            event.origin["queries"],
            files=sorted({(file["name"], file["sha256"]) for file in source["files"]}),
            endpoints=sorted({endpoint["url"] for endpoint in source["endpoints"]}),
        )

    def export(
        self,
        output: str | PathLike[str] | None = None,
        formats: str | Sequence[str] = "all",
        *,
        split: str | None = None,
        **terms: Any,
    ) -> Export:
        """Write datasets for other tools into the folder `output`, with id maps and a dataset card.

        `terms` are those of `cinetaxa.exports.export`, such as `name` and `dry_run`.
        """
        corpus = self.corpus
        origins = {name: self._origin(name) for name in corpus.graphs}
        warnings = [SIMULATED] if is_sample(corpus.dataset) else []
        return exports.export(corpus, origins, output, formats, split=split, warnings=warnings, **terms)

    def report(self, path: str | PathLike[str] | None = None, *, model: str | None = None) -> Path:
        """Write one self-contained HTML file, by default `report.html` in the workspace."""
        from cinetaxa.report import render
        from cinetaxa.workspace.reporting import contents

        file = self.path / "report.html" if path is None else Path(path).expanduser()
        write_text(file, render(contents(self, model)))
        return file
