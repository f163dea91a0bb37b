"""The four experiments of Harasic, Ahrendt, Todor and Paschke (CEUR-WS Vol-1417), run again."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.evaluation.comparison import Measured, measure
from cinetaxa.evaluation.entrants import ModelSpec
from cinetaxa.evaluation.plan import Plan
from cinetaxa.evaluation.variants import Variant
from cinetaxa.features import Corpus
from cinetaxa.files import json_rows
from cinetaxa.recommenders import model_class

AXES: Mapping[str, Sequence[float]] = {
    "neighbours": (10, 20, 40, 80, 120, 200, 400),
    "time_decay": (0.0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9),
    "hierarchy_influence": (0.1, 0.2, 0.4, 0.6, 0.8, 1.0),
}
"""The values that are tried in figures 1, 2 and 3."""

METRIC = "f1"

# Held-out films are ranked as the paper's text reads. Over the whole catalogue that reading is no
# better than chance, since a film with one five-star rater wins, so the sum takes its place there.
_READINGS = {
    "held-out": {"neighbourhood": "per-item", "rank_by": "prediction"},
    "all": {"neighbourhood": "per-user", "rank_by": "sum"},
}


@dataclass(frozen=True, eq=False)
class PaperStudy:
    """F1 under `user-folds`. Both tables have the columns of `Evaluation.table`, and `approach`.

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
        """All of it, for JSON."""
        return {**self.about, "curves": json_rows(self.curves), "comparison": json_rows(self.comparison)}


@dataclass(frozen=True)
class _Approach:
    name: str
    model: str
    fixed: Mapping[str, Any]

    def entrant(self, **values: Any) -> ModelSpec:
        return ModelSpec.of(self.model, {**self.fixed, **values})

    @property
    def axes(self) -> list[str]:
        return [setting for setting in AXES if setting in model_class(self.model).settings_class.model_fields]

    def value(self, setting: str) -> float:
        return getattr(self.entrant().settings, setting)

    def at_best(self, curves: pd.DataFrame) -> Self:
        """With each setting at the top of this approach's curve for it."""
        own = curves[curves["approach"] == self.name].groupby("setting")["value"]
        best = {setting: AXES[setting][values.argmax()] for setting, values in own}
        return replace(self, fixed={**self.fixed, **best})


def paper_study(
    corpus: Corpus,
    *,
    taxonomies: Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    cache: str | Path | None = None,
    dask: str | None = None,
    **terms: Any,
) -> PaperStudy:
    """Vary k, α and β for each taxonomy (all by default), then compare the approaches with item-knn.

    Args:
        settings: Another reading of the paper: `neighbourhood` or `rank_by`.
        terms: `n` (5), `folds`, `ranked` and `relevant`, as in `Plan`. `cache` and `dask` are as in `sweep`.
    """
    plan = Plan.parse({"n": 5, **terms, "protocol": "user-folds", "rmse": False}, "paper")
    names = Variant(taxonomies=tuple(taxonomies) if taxonomies else None).names(corpus)
    if not names:
        raise InputError("The paper's experiments need a taxonomy. Link the films with `cinetaxa run`.")
    if others := sorted(set(settings or {}) - set(_READINGS["all"])):
        raise InputError(f"Only neighbourhood and rank_by can be set here, not {', '.join(others)}.")

    curves, comparison = [], []
    for ranking in plan.rankings:
        approaches = _approaches(names, {**_READINGS[ranking], **(settings or {})})
        validation, test = (
            partial(
                measure,
                corpus,
                plan=plan.model_copy(update={"ranked": ranking, "validation": inside}),
                cache=cache,
                dask=dask,
            )
            for inside in (True, False)
        )
        lines = [(approach, setting) for approach in approaches for setting in approach.axes]
        curves.append(_curves(validation, lines))
        # How many neighbours are best depends on the profiles, so k is chosen again once they are.
        tuned = [approach.at_best(curves[-1]) for approach in approaches]
        again = _curves(validation, [(approach, "neighbours") for approach in tuned])
        tuned = [approach.at_best(again) for approach in tuned]
        measured = test([approach.entrant() for approach in approaches + tuned])
        comparison.append(_contest(measured, approaches).assign(chosen="paper"))
        comparison.append(_contest(measured, tuned).assign(chosen="tuned"))
    tables = pd.concat(curves, ignore_index=True), pd.concat(comparison, ignore_index=True)
    return PaperStudy(*tables, measured.about() | {"taxonomies": names})


def _approaches(taxonomies: Sequence[str], reading: Mapping[str, Any]) -> list[_Approach]:
    """The baseline comes last."""
    approaches = [
        _Approach(f"{name} {kind}", model, {"preset": "paper", "taxonomies": name, **reading})
        for name in taxonomies
        for kind, model in (("taxonomy", "taxonomy-knn"), ("attributes", "attribute-knn"))
    ]
    return [
        *approaches,
        _Approach("item-knn", "item-knn", {"neighbours": 120, "rank_by": reading["rank_by"]}),
    ]


def _curves(
    measured: Callable[[list[ModelSpec]], Measured], lines: Sequence[tuple[_Approach, str]]
) -> pd.DataFrame:
    """Each approach along one setting, tested against its own value of that setting."""
    points = [[approach.entrant(**{setting: at}) for at in AXES[setting]] for approach, setting in lines]
    cells = measured(list(chain.from_iterable(points)))
    return pd.concat(
        cells.evaluation(line, line[AXES[setting].index(approach.value(setting))])
        .of(METRIC)
        .assign(approach=approach.name, setting=setting, at=AXES[setting])
        for (approach, setting), line in zip(lines, points, strict=True)
    )


def _contest(measured: Measured, approaches: Sequence[_Approach]) -> pd.DataFrame:
    entrants = [approach.entrant() for approach in approaches]
    values = [{setting: approach.value(setting) for setting in approach.axes} for approach in approaches]
    rows = measured.evaluation(entrants, entrants[-1]).of(METRIC).reset_index(drop=True)
    return rows.assign(approach=[approach.name for approach in approaches]).join(pd.DataFrame(values))
