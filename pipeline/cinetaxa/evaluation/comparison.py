"""Models side by side under one protocol, with intervals and paired tests."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cinetaxa import __version__
from cinetaxa.errors import InputError
from cinetaxa.evaluation.cells import fill
from cinetaxa.evaluation.entrants import ModelSpec, check_shared, parse_model, parse_models
from cinetaxa.evaluation.metrics import METRICS, relevant_rating
from cinetaxa.evaluation.plan import Plan
from cinetaxa.evaluation.results import Evaluation
from cinetaxa.evaluation.splits import departures
from cinetaxa.evaluation.statistics import bootstrap, holm, paired_p
from cinetaxa.evaluation.store import Store
from cinetaxa.evaluation.trial import PER_USER, Measures
from cinetaxa.features import Corpus

_MEAN = "value", "low", "high"
_GAIN = "difference", "difference_low", "difference_high"
_COLUMNS = "ranked", "model", "metric", *_MEAN, "users", *_GAIN, "p"


def evaluate(
    corpus: Corpus,
    models: str | Sequence[str | ModelSpec],
    *,
    protocol: str = "temporal",
    baseline: str | None = None,
    settings: Mapping[str, Any] | None = None,
    dask: str | None = None,
    **terms: Any,
) -> Evaluation:
    """Fit each model on the protocol's training data and measure it on what was held out.

    Args:
        models: Each is `NAME` or `NAME:KEY=VALUE,KEY=VALUE`.
        baseline: The model that the others are tested against; the last by default. It is added if need be.
        settings: Given to each model that has them.
        dask: The address of a Dask scheduler.
        terms: `n`, `validation`, `folds`, `ranked`, `relevant`, `rmse` and `seed`, as in `Plan`.
    """
    plan = Plan.parse({"protocol": protocol, **terms}, "evaluate")
    settings = settings or {}
    entrants = parse_models([models] if isinstance(models, str) else models, settings)
    against = entrants[-1]
    if baseline is not None:
        namesakes = [entrant for entrant in entrants if baseline in (entrant.label, entrant.model)]
        against = namesakes[0] if len(namesakes) == 1 else parse_model(baseline, settings)
        entrants += [against] * (against not in entrants)
    check_shared(entrants, settings)
    return measure(corpus, entrants, plan, dask=dask).evaluation(entrants, against, per_user=True)


@dataclass(frozen=True)
class Measured:
    """Finished cells, from which any of their entrants can be compared."""

    corpus: Corpus
    plan: Plan
    store: Store

    def evaluation(
        self,
        entrants: Sequence[ModelSpec],
        baseline: ModelSpec | None = None,
        *,
        per_user: bool = False,
    ) -> Evaluation:
        """The table of means, in the entrants' order. Only one entrant's users are read at a time."""
        if len(entrants) < 2:
            baseline = None
        reference = None if baseline is None else self._pooled(baseline)
        rows = []
        for at, ranking in enumerate(self.plan.rankings):
            for entrant in entrants:
                against = None if entrant == baseline else reference
                for row in _rows(self._pooled(entrant), against, at, self.plan.seed):
                    rows.append({"ranked": ranking, "model": entrant.label, **row})
        table = pd.DataFrame(rows, columns=_COLUMNS)
        table["p"] = table.groupby(["ranked", "metric"])["p"].transform(lambda p: holm(p.to_numpy(float)))
        about = self.about() | {
            "baseline": baseline and baseline.label,
            "models": {entrant.label: entrant.describe() for entrant in entrants},
        }
        return Evaluation(table, about, self._per_user(entrants) if per_user else None)

    def _pooled(self, entrant: ModelSpec) -> Measures:
        """All folds as one. Each user is tested in exactly one of them."""
        folds = [found for fold in self.plan.fold_numbers if (found := self.store.get(entrant, fold))]
        if len(folds) < len(self.plan.fold_numbers):
            raise InputError("Finished cells were removed from the disk meanwhile; run the command again.")
        return Measures(
            np.concatenate([fold.users for fold in folds]),
            np.concatenate([fold.values for fold in folds], axis=1),
            np.any([fold.listed for fold in folds], axis=0),
            np.any([fold.offered for fold in folds], axis=0),
        )

    def _per_user(self, entrants: Sequence[ModelSpec]) -> pd.DataFrame:
        parts = []
        for entrant in entrants:
            measures = self._pooled(entrant)
            for ranking, values in zip(self.plan.rankings, measures.values, strict=True):
                keys = {"ranked": ranking, "model": entrant.label, "user": measures.users}
                parts.append(pd.DataFrame(keys | dict(zip(PER_USER, values.T, strict=True))))
        return pd.concat(parts, ignore_index=True)

    def about(self) -> dict[str, Any]:
        """The terms as they were applied to this data."""
        dataset, plan = self.corpus.dataset, self.plan
        relevant = relevant_rating(dataset.scale) if plan.relevant is None else plan.relevant
        notes = departures(dataset, plan.protocol)
        if "held-out" in plan.rankings and dataset.ratings["rating"].min() >= relevant:
            notes.append("Every rating is relevant, so any order of a user's held-out films is perfect.")
        return plan.model_dump(exclude={"rmse", "ranked"}) | {
            "folds": len(plan.fold_numbers),
            "relevant": relevant,
            "edition": dataset.edition,
            "taxonomies": list(self.corpus.graphs),
            "notes": notes,
            "version": __version__,
        }


def measure(
    corpus: Corpus,
    entrants: Sequence[ModelSpec],
    plan: Plan,
    *,
    cache: str | Path | None = None,
    dask: str | None,
) -> Measured:
    """Compute what the folder `cache` does not hold yet."""
    for entrant in entrants:
        entrant.variant.names(corpus)
    store = Store(None if cache is None else Path(cache), corpus, plan)
    fill(store, corpus, entrants, plan, dask)
    return Measured(corpus, plan, store)


def _rows(measures: Measures, baseline: Measures | None, ranking: int, seed: int) -> Iterator[dict[str, Any]]:
    values = measures.values[ranking]
    users = np.count_nonzero(~np.isnan(values), axis=0)
    gains = values[:, :0] if baseline is None else values - baseline.values[ranking]
    summary = bootstrap(np.hstack([values, gains]), seed)
    for metric in METRICS:
        if metric == "coverage":
            # It belongs to all lists together, and resampling users could only lower it.
            row = {"value": _coverage(measures, ranking), "users": users[0]}
            if baseline is not None:
                row["difference"] = row["value"] - _coverage(baseline, ranking)
            yield {"metric": metric, **row}
        elif users[at := PER_USER.index(metric)]:
            row = dict(zip(_MEAN, summary[at], strict=True), users=users[at])
            if baseline is not None:
                row.update(zip(_GAIN, summary[len(PER_USER) + at], strict=True))
                row["p"] = paired_p(gains[:, at])
            yield {"metric": metric, **row}


def _coverage(measures: Measures, ranking: int) -> float:
    return float(measures.listed[ranking].sum() / measures.offered[ranking].sum())
