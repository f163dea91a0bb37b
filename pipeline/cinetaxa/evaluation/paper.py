"""The four experiments of Harasic, Ahrendt, Todor and Paschke (CEUR-WS Vol-1417), run again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.evaluation.comparison import Measured, measure
from cinetaxa.evaluation.entrants import Entrant
from cinetaxa.evaluation.plan import Plan
from cinetaxa.evaluation.results import records
from cinetaxa.evaluation.variants import Variant
from cinetaxa.features import Corpus
from cinetaxa.recommenders import model_class

AXES: Mapping[str, Sequence[float]] = {
    "neighbours": (10, 20, 40, 80, 120, 200, 400),
    "time_decay": (0.0, 0.1, 0.3, 0.5, 0.7, 0.9),
    "hierarchy_influence": (0.1, 0.2, 0.4, 0.6, 0.8, 1.0),
}
"""The values that are tried in figures 1, 2 and 3."""

METRIC = "f1"

# Equation 7 as printed is no better than chance over the whole catalogue, which would flatten every curve.
_RANK_BY = {"held-out": "prediction", "all": "sum"}


@dataclass(frozen=True, eq=False)
class PaperStudy:
    """F1 under `user-folds`. Both tables have the columns of `Evaluation.table`, and `approach`.

    Attributes:
        curves: Figures 1 to 3, on validation data. One `setting` takes each value `at` while the others
            keep the paper's. Differences are against the paper's value on the same curve.
        comparison: Figure 4, on test data. `chosen` is `paper` for the paper's values, and `tuned` for the
            best of each curve. Differences are against item-knn, chosen the same way.
        about: As in `Evaluation`.
    """

    curves: pd.DataFrame
    comparison: pd.DataFrame
    about: Mapping[str, Any]

    def to_dict(self) -> dict[str, Any]:
        """All of it, for JSON."""
        return {**self.about, "curves": records(self.curves), "comparison": records(self.comparison)}


@dataclass(frozen=True)
class _Approach:
    name: str
    model: str
    fixed: Mapping[str, Any]

    def entrant(self, ranking: str, **values: Any) -> Entrant:
        return Entrant.of(self.model, {"rank_by": _RANK_BY[ranking], **self.fixed, **values})

    def axes(self) -> Iterator[str]:
        return (setting for setting in AXES if setting in model_class(self.model).settings_class.model_fields)

    def curve(self, ranking: str, setting: str) -> list[Entrant]:
        return [self.entrant(ranking, **{setting: value}) for value in AXES[setting]]


def _approaches(taxonomies: Sequence[str], settings: Mapping[str, Any]) -> list[_Approach]:
    """The baseline comes last."""
    if swept := sorted(set(settings) & {*AXES, "taxonomies", "preset"}):
        raise InputError(f"The paper's experiments choose {', '.join(swept)} themselves.")
    approaches = [
        _Approach(f"{name} {kind}", model, {"preset": "paper", "taxonomies": name, **settings})
        for name in taxonomies
        for kind, model in (("taxonomy", "taxonomy-knn"), ("attributes", "attribute-knn"))
    ]
    own = {
        key: settings[key] for key in model_class("item-knn").settings_class.model_fields if key in settings
    }
    return [*approaches, _Approach("item-knn", "item-knn", {"neighbours": 120, **own})]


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
        terms: `n` (5), `folds`, `relevant` and `seed`, as in `Plan`. `cache` and `dask` are as in `sweep`.
    """
    plan = Plan.parse({"n": 5, **terms, "protocol": "user-folds", "validation": True, "rmse": False}, "paper")
    names = Variant(taxonomies=tuple(taxonomies) if taxonomies else None).names(corpus)
    if not names:
        raise InputError("The paper's experiments need a taxonomy. Link the films with `cinetaxa run`.")
    approaches = _approaches(names, settings or {})
    lines = [
        (approach, ranking, setting)
        for ranking in plan.rankings
        for approach in approaches
        for setting in approach.axes()
    ]
    points = [point for approach, ranking, setting in lines for point in approach.curve(ranking, setting)]
    validation = measure(corpus, points, plan, cache=cache, dask=dask)
    curves = pd.concat([_curve(validation, *line) for line in lines], ignore_index=True)

    contests = {}
    for ranking in plan.rankings:
        contests[ranking, "paper"] = [approach.entrant(ranking) for approach in approaches]
        contests[ranking, "tuned"] = [_tuned(approach, ranking, curves) for approach in approaches]
    finalists = [entrant for entrants in contests.values() for entrant in entrants]
    test = measure(corpus, finalists, plan.model_copy(update={"validation": False}), cache=cache, dask=dask)
    comparison = pd.concat(
        [
            _rows(test, entrants, entrants[-1], ranking).assign(
                approach=[approach.name for approach in approaches], chosen=chosen
            )
            for (ranking, chosen), entrants in contests.items()
        ],
        ignore_index=True,
    )
    return PaperStudy(curves, comparison, test.about() | {"taxonomies": names})


def _rows(measured: Measured, entrants: list[Entrant], baseline: Entrant, ranking: str) -> pd.DataFrame:
    return measured.evaluation(entrants, baseline, rankings=[ranking]).of(METRIC)


def _curve(measured: Measured, approach: _Approach, ranking: str, setting: str) -> pd.DataFrame:
    points = approach.curve(ranking, setting)
    papers = points[AXES[setting].index(getattr(approach.entrant(ranking).settings, setting))]
    rows = _rows(measured, points, papers, ranking)
    return rows.assign(approach=approach.name, setting=setting, at=AXES[setting])


def _tuned(approach: _Approach, ranking: str, curves: pd.DataFrame) -> Entrant:
    own = curves[(curves["approach"] == approach.name) & (curves["ranked"] == ranking)]
    best = {
        setting: AXES[setting][own.loc[own["setting"] == setting, "value"].argmax()]
        for setting in approach.axes()
    }
    return approach.entrant(ranking, **best)
