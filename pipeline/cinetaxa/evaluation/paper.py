"""The four experiments of Harasic, Ahrendt, Todor and Paschke (CEUR-WS Vol-1417), run again."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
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

    def entrant(self, **values: Any) -> Entrant:
        return Entrant.of(self.model, {**self.fixed, **values})

    def curves(self) -> dict[str, list[Entrant]]:
        known = model_class(self.model).settings_class.model_fields
        return {key: [self.entrant(**{key: at}) for at in AXES[key]] for key in AXES if key in known}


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

    def measured(entrants: Iterable[list[Entrant]], ranking: str, *, validation: bool) -> Measured:
        own = plan.model_copy(update={"ranked": ranking, "validation": validation})
        return measure(corpus, list(chain.from_iterable(entrants)), own, cache=cache, dask=dask)

    curves, comparison = [], []
    for ranking in plan.rankings:
        approaches = _approaches(names, {**_READINGS[ranking], **(settings or {})})
        points = (points for approach in approaches for points in approach.curves().values())
        validation = measured(points, ranking, validation=True)
        contests: dict[str, list[Entrant]] = {"paper": [], "tuned": []}
        for approach in approaches:
            own = _curves(validation, approach)
            curves += own.values()
            best = {setting: AXES[setting][rows["value"].argmax()] for setting, rows in own.items()}
            contests["paper"].append(approach.entrant())
            contests["tuned"].append(approach.entrant(**best))
        test = measured(contests.values(), ranking, validation=False)
        for chosen, entrants in contests.items():
            rows = test.evaluation(entrants, entrants[-1]).of(METRIC)
            comparison.append(rows.assign(approach=[approach.name for approach in approaches], chosen=chosen))
    tables = pd.concat(curves, ignore_index=True), pd.concat(comparison, ignore_index=True)
    return PaperStudy(*tables, test.about() | {"taxonomies": names})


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


def _curves(validation: Measured, approach: _Approach) -> dict[str, pd.DataFrame]:
    curves = {}
    for setting, points in approach.curves().items():
        papers = points[AXES[setting].index(getattr(approach.entrant().settings, setting))]
        rows = validation.evaluation(points, papers).of(METRIC)
        curves[setting] = rows.assign(approach=approach.name, setting=setting, at=AXES[setting])
    return curves
