"""Replication of the four experiments of Harasic, Ahrendt, Todor and Paschke (CEUR-WS Vol-1417)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.evaluation.comparison import Experiment, run_experiment
from cinetaxa.evaluation.config import EvaluationConfig
from cinetaxa.evaluation.model_specs import ModelSpec
from cinetaxa.evaluation.variants import graph_names
from cinetaxa.features import Corpus
from cinetaxa.files import json_rows
from cinetaxa.recommenders import model_class

PAPER_GRID: Mapping[str, Sequence[float]] = {
    "neighbours": (10, 20, 40, 80, 120, 200, 400),
    "time_decay": (0.0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9),
    "hierarchy_influence": (0.1, 0.2, 0.4, 0.6, 0.8, 1.0),
}
"""The values that are tried in figures 1, 2 and 3."""

METRIC = "f1"

# Held-out films are ranked as the paper's text reads. Over the whole catalogue that reading is no
# better than chance, since a film with one five-star rater wins, so the sum takes its place there.
_INTERPRETATIONS = {
    "held-out": {"neighbourhood": "per-item", "rank_by": "prediction"},
    "all": {"neighbourhood": "per-user", "rank_by": "sum"},
}


@dataclass(frozen=True, eq=False)
class PaperStudy:
    """The replication's results: F1 under `user-folds`.

    Both tables have the columns of `Evaluation.table`, and `approach`.

    Attributes:
        curves: Figures 1 to 3, on validation data. One `setting` takes each value `at` while the others
            keep the paper's. Differences are against the paper's value on the same curve.
        comparison: Figure 4, on test data, with a column for each of the three settings. They are `chosen`
            by the `paper`, or `tuned` on validation data. Differences are against item-knn, chosen alike.
        about: As in `Evaluation`.
    """

    curves: pd.DataFrame
    comparison: pd.DataFrame
    about: Mapping[str, Any]

    def to_dict(self) -> dict[str, Any]:
        """The study as JSON values: `about`, `curves` and `comparison`."""
        return {**self.about, "curves": json_rows(self.curves), "comparison": json_rows(self.comparison)}


@dataclass(frozen=True)
class _Approach:
    """One of the methods that the paper compares: a model with some settings fixed."""

    name: str
    model: str
    fixed: Mapping[str, Any]

    def spec(self, **values: Any) -> ModelSpec:
        return ModelSpec.of(self.model, {**self.fixed, **values})

    @property
    def varied_settings(self) -> list[str]:
        return [
            setting
            for setting in PAPER_GRID
            if setting in model_class(self.model).settings_class.model_fields
        ]

    def value(self, setting: str) -> float:
        return getattr(self.spec().settings, setting)

    def tuned_on(self, curves: pd.DataFrame) -> Self:
        """This approach with each setting at the value where its curve is highest."""
        own = curves[curves["approach"] == self.name].groupby("setting")["value"]
        best = {setting: PAPER_GRID[setting][values.argmax()] for setting, values in own}
        return replace(self, fixed={**self.fixed, **best})


def paper_study(
    corpus: Corpus,
    *,
    taxonomies: str | Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    cache: str | Path | None = None,
    dask: str | None = None,
    **options: Any,
) -> PaperStudy:
    """Vary k, α and β for each taxonomy (all by default), then compare the approaches with item-knn.

    Args:
        settings: Another interpretation of the paper: `neighbourhood` or `rank_by`.
        options: `n` (5), `folds`, `ranked` and `relevant`, as in `EvaluationConfig`.
        cache, dask: As in `sweep`.
    """
    config = EvaluationConfig.parse({"n": 5, **options, "protocol": "user-folds", "rmse": False}, "paper")
    if len(config.n) > 1 or config.by:
        raise InputError("The paper's figures have one cut-off, and no groups.")
    names = list(graph_names(corpus, taxonomies))
    if not names:
        raise InputError("The paper's experiments need a taxonomy. Link the films with `cinetaxa run`.")
    if others := sorted(set(settings or {}) - set(_INTERPRETATIONS["all"])):
        raise InputError(f"Only neighbourhood and rank_by can be set here, not {', '.join(others)}.")

    curves, comparison = [], []
    for ranking in config.rankings:
        approaches = _approaches(names, {**_INTERPRETATIONS[ranking], **(settings or {})})
        run = partial(run_experiment, corpus, cache=cache, dask=dask)
        validation = partial(run, config=config.model_copy(update={"ranked": ranking, "validation": True}))
        test = partial(run, config=config.model_copy(update={"ranked": ranking, "validation": False}))
        lines = [(approach, setting) for approach in approaches for setting in approach.varied_settings]
        curves.append(_curves(validation, lines))
        # How many neighbours are best depends on the profiles, so k is chosen again once they are.
        tuned = [approach.tuned_on(curves[-1]) for approach in approaches]
        neighbour_curves = _curves(validation, [(approach, "neighbours") for approach in tuned])
        tuned = [approach.tuned_on(neighbour_curves) for approach in tuned]
        experiment = test([approach.spec() for approach in approaches + tuned])
        comparison.append(_approach_comparison(experiment, approaches).assign(chosen="paper"))
        comparison.append(_approach_comparison(experiment, tuned).assign(chosen="tuned"))
    tables = pd.concat(curves, ignore_index=True), pd.concat(comparison, ignore_index=True)
    return PaperStudy(*tables, experiment.about() | {"taxonomies": names})


def _approaches(taxonomies: Sequence[str], interpretation: Mapping[str, Any]) -> list[_Approach]:
    """The paper's approaches for these taxonomies, with the item-knn baseline last."""
    approaches = [
        _Approach(f"{name} {kind}", model, {"preset": "paper", "taxonomies": name, **interpretation})
        for name in taxonomies
        for kind, model in (("taxonomy", "taxonomy-knn"), ("attributes", "attribute-knn"))
    ]
    return [
        *approaches,
        _Approach("item-knn", "item-knn", {"neighbours": 120, "rank_by": interpretation["rank_by"]}),
    ]


def _curves(
    run: Callable[[list[ModelSpec]], Experiment], lines: Sequence[tuple[_Approach, str]]
) -> pd.DataFrame:
    """Figures 1 to 3: vary one setting of each approach, and test each value against the approach's own."""
    points = [[approach.spec(**{setting: at}) for at in PAPER_GRID[setting]] for approach, setting in lines]
    experiment = run(list(chain.from_iterable(points)))
    return pd.concat(
        experiment.evaluation(line, line[PAPER_GRID[setting].index(approach.value(setting))])
        .of(METRIC)
        .assign(approach=approach.name, setting=setting, at=PAPER_GRID[setting])
        for (approach, setting), line in zip(lines, points, strict=True)
    )


def _approach_comparison(experiment: Experiment, approaches: Sequence[_Approach]) -> pd.DataFrame:
    """Figure 4: test each approach against the last, which is the baseline."""
    specs = [approach.spec() for approach in approaches]
    values = [
        {setting: approach.value(setting) for setting in approach.varied_settings} for approach in approaches
    ]
    rows = experiment.evaluation(specs, specs[-1]).of(METRIC).reset_index(drop=True)
    return rows.assign(approach=[approach.name for approach in approaches]).join(pd.DataFrame(values))
