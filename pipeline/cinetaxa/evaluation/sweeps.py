"""Grid search over a model's settings, on validation data."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.evaluation.comparison import run_experiment
from cinetaxa.evaluation.config import EvaluationConfig
from cinetaxa.evaluation.metrics import OF_RATINGS, check_metric
from cinetaxa.evaluation.model_specs import ModelChoice
from cinetaxa.evaluation.results import Evaluation
from cinetaxa.features import Corpus
from cinetaxa.recommenders import RatingPredictor, model_class

MAX_COMBINATIONS = 10_000


@dataclass(frozen=True, eq=False)
class Sweep:
    """The results of a grid search.

    Attributes:
        evaluation: Every metric of every combination.
        points: The varied settings, as they were given, by the combination's label in `evaluation`.
        metric: The metric by which the combinations are ranked.
    """

    evaluation: Evaluation
    points: pd.DataFrame
    metric: str

    @property
    def rows(self) -> pd.DataFrame:
        """The metric's rows of `evaluation.table`, best first within each ranking and cut-off."""
        rows, cutoffs = self.evaluation.of(self.metric), self.evaluation.about["cutoffs"]
        rows = rows.assign(cutoff=rows["n"].map(cutoffs.index))
        rising = [True, True, self.metric == "rmse"]
        return rows.sort_values(["ranked", "cutoff", "value"], ascending=rising, kind="stable").drop(
            columns="cutoff"
        )

    @property
    def table(self) -> pd.DataFrame:
        """The combinations, best first: `ranked`, the varied settings, `metric`, `value`, `low`, `high`.

        Several cut-offs add the column `n`, and several seeds `deviation`.
        """
        rows, about = self.rows.reset_index(drop=True), self.evaluation.about
        more = ["n"] * (len(about["cutoffs"]) > 1) + ["deviation"] * (about["seeds"] > 1)
        results = rows[["metric", "value", "low", "high", *more]]
        points = self.points.loc[rows["model"]].reset_index(drop=True)
        points.columns = [f"{key} (setting)" if key in ("ranked", *results) else key for key in points]
        return pd.concat([rows[["ranked"]], points, results], axis=1)

    @property
    def best(self) -> dict[str, Any]:
        """The varied settings of the best combination: at the first cut-off, and for ranking all films."""
        return self.points.loc[self.rows["model"].iloc[0]].to_dict()

    def to_dict(self) -> dict[str, Any]:
        """The sweep as JSON values: `metric`, `best`, and those of its evaluation."""
        return {"metric": self.metric, "best": self.best, **self.evaluation.to_dict()}


def sweep(
    corpus: Corpus,
    model: Any,
    grid: Mapping[str, Sequence[Any]],
    *,
    settings: Mapping[str, Any] | None = None,
    metric: str = "ndcg",
    cache: str | Path | None = None,
    dask: str | None = None,
    **options: Any,
) -> Sweep:
    """Measure the model at each combination of the values in `grid`. The test ratings are never scored.

    Args:
        model: A model as `evaluate` takes it. The settings of a plain class are its constructor's keywords.
        settings: The settings that stay fixed.
        cache: A folder that keeps each result as it finishes, so that a later sweep can reuse it.
            The results of your own models are never kept.
        dask: The address of a Dask scheduler, whose workers then take one fit each.
        options: `protocol`, `n`, `folds`, `relevant` and `seeds`, as in `EvaluationConfig`.
    """
    check_metric(metric)
    settings = settings or {}
    needs_ratings = metric in OF_RATINGS
    config = EvaluationConfig.parse({**options, "validation": True, "rmse": needs_ratings}, "sweep")
    choice = ModelChoice.parse(model)
    source = model_class(choice.model) if isinstance(choice.model, str) else choice.model.source
    if needs_ratings and not (isinstance(source, type) and issubclass(source, RatingPredictor)):
        raise InputError(f"{model} predicts no ratings, so it has no {metric}.")
    _check_grid(grid, {**choice.written, **settings})
    specs, points = {}, {}
    for values in itertools.product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        spec = choice.spec({**settings, **point})
        specs[spec.label], points[spec.label] = spec, point
    distinct = list(specs.values())
    evaluation = run_experiment(corpus, distinct, config, cache=cache, dask=dask).evaluation(distinct)
    return Sweep(evaluation, pd.DataFrame(list(points.values()), list(points), dtype=object), metric)


def _check_grid(grid: Mapping[str, Sequence[Any]], settings: Mapping[str, Any]) -> None:
    if not grid:
        raise InputError("Name a setting to vary, with its values.")
    for key, values in grid.items():
        if key in settings:
            raise InputError(f"{key} is both fixed and varied.")
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise InputError(f"Give {key} a list of values to try.")
    if (size := math.prod(map(len, grid.values()))) > MAX_COMBINATIONS:
        raise InputError(f"The grid has {size:,} combinations; the limit is {MAX_COMBINATIONS:,}.")
