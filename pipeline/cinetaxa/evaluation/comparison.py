"""Comparison of models under one protocol, with confidence intervals and paired tests."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cinetaxa import __version__
from cinetaxa.errors import InputError
from cinetaxa.evaluation.cache import MetricsCache
from cinetaxa.evaluation.config import EvaluationConfig
from cinetaxa.evaluation.metrics import METRICS
from cinetaxa.evaluation.model_specs import ModelSpec, check_shared_settings, parse_model, parse_models
from cinetaxa.evaluation.results import Evaluation
from cinetaxa.evaluation.runner import compute_missing
from cinetaxa.evaluation.scoring import PER_USER_METRICS, UserMetrics
from cinetaxa.evaluation.splits import departures
from cinetaxa.evaluation.statistics import bootstrap, holm, paired_p
from cinetaxa.features import Corpus

_MEAN = "value", "low", "high"
_DIFFERENCE = "difference", "difference_low", "difference_high"
_COLUMNS = "ranked", "model", "metric", *_MEAN, "users", *_DIFFERENCE, "p"


def evaluate(
    corpus: Corpus,
    models: str | Sequence[str | ModelSpec],
    *,
    protocol: str = "temporal",
    baseline: str | None = None,
    settings: Mapping[str, Any] | None = None,
    dask: str | None = None,
    **options: Any,
) -> Evaluation:
    """Fit each model on the protocol's training data and measure it on what was held out.

    Args:
        models: Each is `NAME` or `NAME:KEY=VALUE,KEY=VALUE`.
        baseline: The model that the others are tested against; the last by default. It is added if need be.
        settings: Given to each model that has them.
        dask: The address of a Dask scheduler.
        options: The fields of `EvaluationConfig`, such as `n`, `validation` and `folds`.
    """
    config = EvaluationConfig.parse({"protocol": protocol, **options}, "evaluate")
    settings = settings or {}
    specs = parse_models([models] if isinstance(models, str) else models, settings)
    against = specs[-1]
    if baseline is not None:
        matches = [spec for spec in specs if baseline in (spec.label, spec.model)]
        against = matches[0] if len(matches) == 1 else parse_model(baseline, settings)
        if against not in specs:
            specs.append(against)
    check_shared_settings(specs, settings)
    return run_experiment(corpus, specs, config, dask=dask).evaluation(specs, against, per_user=True)


@dataclass(frozen=True)
class Experiment:
    """The per-user metrics of a set of model specs, from which any of them can be compared."""

    corpus: Corpus
    config: EvaluationConfig
    results: MetricsCache

    def evaluation(
        self,
        specs: Sequence[ModelSpec],
        baseline: ModelSpec | None = None,
        *,
        per_user: bool = False,
    ) -> Evaluation:
        """Summarise these specs, in order, and test each against the baseline.

        Only the baseline's metrics and one other spec's are in memory at a time.
        """
        if len(specs) < 2:
            baseline = None
        reference = None if baseline is None else self._pooled(baseline)
        rows = []
        for at, ranking in enumerate(self.config.rankings):
            for spec in specs:
                against = None if spec == baseline else reference
                for row in _summary_rows(self._pooled(spec), against, at, self.config.seed):
                    rows.append({"ranked": ranking, "model": spec.label, **row})
        table = pd.DataFrame(rows, columns=_COLUMNS)
        table["p"] = table.groupby(["ranked", "metric"])["p"].transform(lambda p: holm(p.to_numpy(float)))
        about = self.about() | {
            "baseline": baseline and baseline.label,
            "models": {spec.label: spec.describe() for spec in specs},
        }
        return Evaluation(table, about, self._per_user(specs) if per_user else None)

    def _pooled(self, spec: ModelSpec) -> UserMetrics:
        """A spec's metrics over all folds. Each user is tested in exactly one fold."""
        folds = [found for fold in self.config.fold_numbers if (found := self.results.get(spec, fold))]
        if len(folds) < len(self.config.fold_numbers):
            raise InputError("Cached results were removed from the disk meanwhile; run the command again.")
        return UserMetrics(
            np.concatenate([fold.users for fold in folds]),
            np.concatenate([fold.values for fold in folds], axis=1),
            np.any([fold.recommended for fold in folds], axis=0),
            np.any([fold.rankable for fold in folds], axis=0),
        )

    def _per_user(self, specs: Sequence[ModelSpec]) -> pd.DataFrame:
        parts = []
        for spec in specs:
            user_metrics = self._pooled(spec)
            for ranking, values in zip(self.config.rankings, user_metrics.values, strict=True):
                keys = {"ranked": ranking, "model": spec.label, "user": user_metrics.users}
                parts.append(pd.DataFrame(keys | dict(zip(PER_USER_METRICS, values.T, strict=True))))
        return pd.concat(parts, ignore_index=True)

    def about(self) -> dict[str, Any]:
        """The evaluation options as they applied to this data, for `Evaluation.about`."""
        dataset, config = self.corpus.dataset, self.config
        relevant = config.relevant_from(dataset.scale)
        notes = departures(dataset, config.protocol)
        if "held-out" in config.rankings and dataset.ratings["rating"].min() >= relevant:
            notes.append("Every rating is relevant, so any order of a user's held-out films is perfect.")
        return config.model_dump(exclude={"rmse", "ranked"}) | {
            "folds": len(config.fold_numbers),
            "relevant": relevant,
            "edition": dataset.edition,
            "taxonomies": list(self.corpus.graphs),
            "notes": notes,
            "version": __version__,
        }


def run_experiment(
    corpus: Corpus,
    specs: Sequence[ModelSpec],
    config: EvaluationConfig,
    *,
    cache: str | Path | None = None,
    dask: str | None,
) -> Experiment:
    """Fit and score each spec on each fold, reusing the results in the folder `cache`."""
    for spec in specs:
        spec.variant.names(corpus)
    results = MetricsCache(None if cache is None else Path(cache), corpus, config)
    compute_missing(results, corpus, specs, config, dask)
    return Experiment(corpus, config, results)


def _summary_rows(
    user_metrics: UserMetrics, baseline: UserMetrics | None, ranking: int, seed: int
) -> Iterator[dict[str, Any]]:
    """One model's rows of `Evaluation.table`, for the ranking at this position."""
    values = user_metrics.values[ranking]
    users = np.count_nonzero(~np.isnan(values), axis=0)
    differences = values[:, :0] if baseline is None else values - baseline.values[ranking]
    summary = bootstrap(np.hstack([values, differences]), seed)
    for metric in METRICS:
        if metric == "coverage":
            # It belongs to all lists together, and resampling users could only lower it.
            row = {"value": _coverage(user_metrics, ranking), "users": users[0]}
            if baseline is not None:
                row["difference"] = row["value"] - _coverage(baseline, ranking)
            yield {"metric": metric, **row}
        elif users[at := PER_USER_METRICS.index(metric)]:
            row = dict(zip(_MEAN, summary[at], strict=True), users=users[at])
            if baseline is not None:
                row.update(zip(_DIFFERENCE, summary[len(PER_USER_METRICS) + at], strict=True))
                row["p"] = paired_p(differences[:, at])
            yield {"metric": metric, **row}


def _coverage(user_metrics: UserMetrics, ranking: int) -> float:
    return float(user_metrics.recommended[ranking].sum() / user_metrics.rankable[ranking].sum())
