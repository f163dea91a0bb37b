"""Evaluations, exports and the report of what is in service."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import evaluation
from cinetaxa.files import write_text
from cinetaxa.workspace.answers import Answers

if TYPE_CHECKING:
    from cinetaxa.evaluation import Evaluation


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
        if not models:
            models = list(dict.fromkeys([self.state.model or "popular", "popular"]))
            settings = {**self.state.settings, **(settings or {})}
        result = evaluation.evaluate(corpus, models, settings=settings, **terms)
        if not terms.get("validation"):
            evaluation.store_latest(self.folder(evaluation.FOLDER), result, self.corpus_key)
        return result

    def report(self, path: str | PathLike[str] | None = None, *, model: str | None = None) -> Path:
        """Write one self-contained HTML file, by default `report.html` in the workspace."""
        from cinetaxa.report import render
        from cinetaxa.workspace.reporting import contents

        file = self.path / "report.html" if path is None else Path(path)
        write_text(file, render(contents(self, model)))
        return file
