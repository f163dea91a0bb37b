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
from cinetaxa.evaluation.groups import USER_GROUPS, user_groups
from cinetaxa.evaluation.lists import Lists, ListsSpec, read_lists
from cinetaxa.evaluation.metrics import checked_metrics
from cinetaxa.evaluation.model_specs import ModelChoice, Spec, check_specs, parse_models
from cinetaxa.evaluation.results import COLUMNS, GROUP_COLUMNS, Evaluation
from cinetaxa.evaluation.runner import compute_missing, repetitions
from cinetaxa.evaluation.scoring import PER_USER_METRICS, UserMetrics
from cinetaxa.evaluation.splits import departures, is_drawn, split
from cinetaxa.evaluation.statistics import Bootstrap, holm
from cinetaxa.evaluation.summaries import Measurements, summary_rows
from cinetaxa.features import Corpus
from cinetaxa.text import counted


def evaluate(
    corpus: Corpus,
    models: Any = (),
    *,
    lists: Lists | None = None,
    protocol: str = "temporal",
    baseline: str | None = None,
    metrics: str | Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    dask: str | None = None,
    **options: Any,
) -> Evaluation:
    """Fit each model on the protocol's training data and measure it on what was held out.

    Args:
        models: One model, a list, or a mapping from labels to models. Each is `NAME`,
            `NAME:KEY=VALUE,KEY=VALUE`, `FILE.py:CLASS`, or a class or object with `fit` and `score`.
        lists: Files of `user item rank` rows, or a mapping from labels to such files or DataFrames.
        baseline: The model that the others are tested against; the last by default. It is added if need be.
        metrics: Those that tables and the report show first. All are measured.
        settings: Given to each model that has them.
        dask: The address of a Dask scheduler.
        options: The fields of `EvaluationConfig`, such as `n`, `seeds`, `by` and `validation`.
    """
    config = EvaluationConfig.parse({"protocol": protocol, **options}, "evaluate")
    metrics = checked_metrics(metrics)
    settings = settings or {}
    fitted = parse_models(models, settings)
    given = read_lists(lists, corpus.dataset, [spec.label for spec in fitted])
    specs: list[Spec] = [*given, *fitted]
    if not specs:
        raise InputError("Name at least one model.")
    if given:
        config = _config_for_lists(config, corpus, given)
    against = specs[-1]
    if baseline is not None:
        matches: list[Spec] = [spec for spec in specs if spec.label == baseline]
        matches = matches or [spec for spec in fitted if spec.model == baseline]
        against = matches[0] if len(matches) == 1 else ModelChoice.parse(baseline).sharing(settings)
        if against not in specs:
            specs.append(against)
    check_specs(specs, settings)
    result = run_experiment(corpus, specs, config, dask=dask).evaluation(specs, against, per_user=True)
    return result.featuring(metrics)


def _config_for_lists(
    config: EvaluationConfig, corpus: Corpus, lists: Sequence[ListsSpec]
) -> EvaluationConfig:
    """The config narrowed to what given lists can answer: one ranking of one split."""
    if config.seeds > 1 and is_drawn(corpus.dataset, config.protocol):
        raise InputError(f"Each seed draws another {config.protocol} split, and lists are made for one.")
    if config.protocol == "user-folds" and config.folds is None:
        # A model fitted on the files of `split` knows all that the other folds' users rated, and lists none.
        first = split(corpus, config.protocol)
        if not any(spec.reaches_beyond(first) for spec in lists):
            config = config.model_copy(update={"folds": 1})
    return config.model_copy(update={"ranked": config.rankings[-1]})


@dataclass(frozen=True)
class Experiment:
    """The per-user metrics of a set of model specs, from which any of them can be compared."""

    corpus: Corpus
    config: EvaluationConfig
    results: MetricsCache
    bootstrap: Bootstrap

    def evaluation(
        self, specs: Sequence[Spec], baseline: Spec | None = None, *, per_user: bool = False
    ) -> Evaluation:
        """Summarise these specs, in order, and test each against the baseline.

        Only the baseline's metrics and one other spec's are in memory at a time.
        """
        if len(specs) < 2:
            baseline = None
        reference = None if baseline is None else self._seeds(baseline)
        rows = [row for spec in specs for row in self._rows(spec, None if spec == baseline else reference)]
        table = pd.DataFrame(rows, columns=["place", *GROUP_COLUMNS]).sort_values("place", kind="stable")
        table["p"] = table.groupby(["place", "metric"])["p"].transform(lambda p: holm(p.to_numpy(float)))
        overall = table["by"] == ""
        about: dict[str, Any] = self.about() | {
            "baseline": baseline and baseline.label,
            "models": {spec.label: spec.describe() for spec in specs},
        }
        about["notes"] += [note for spec in specs for note in self._notes(spec)]
        return Evaluation(
            table.loc[overall, list(COLUMNS)].reset_index(drop=True),
            about,
            self._per_user(specs) if per_user else None,
            table.loc[~overall, list(GROUP_COLUMNS)].reset_index(drop=True) if self.config.by else None,
            self._lists(specs) if self.config.keep_lists else None,
        )

    def _seeds(self, spec: Spec) -> list[UserMetrics]:
        """A spec's metrics for each seed, over all folds. Each user is tested in exactly one fold."""
        found = []
        for seeded, draws in repetitions(spec, self.corpus, self.config):
            folds = [fold for draw in draws if (fold := self.results.get(seeded, draw))]
            if len(folds) < len(draws):
                raise InputError(
                    "Cached results were removed from the disk meanwhile; run the command again."
                )
            found.append(UserMetrics.joined(folds))
        return found

    def _rows(self, spec: Spec, reference: Sequence[UserMetrics] | None) -> Iterator[dict[str, Any]]:
        """A spec's rows for each view and group of users. `place` is the same for rows that compete."""
        seeds = self._seeds(spec)
        for at, (ranking, n, films) in enumerate(self.config.views):
            own, baseline = (
                Measurements.of(seeds, at),
                None if reference is None else Measurements.of(reference, at),
            )
            parts = [("popularity" if films else "", films or "", own, baseline)]
            if "activity" in self.config.by and not films:
                groups = user_groups(own.activity)
                for number, name in enumerate(USER_GROUPS):
                    among = groups == number
                    parts.append(("activity", name, own.among(among), baseline and baseline.among(among)))
            for part, (by, group, one, other) in enumerate(parts):
                keys = {"by": by, "group": group, "ranked": ranking, "model": spec.label, "n": n}
                for row in summary_rows(one, other, self.bootstrap):
                    yield {"place": at * (len(USER_GROUPS) + 1) + part, **keys, **row}

    def _notes(self, spec: Spec) -> Iterator[str]:
        """Notes on missing or short lists, which lower the scores."""
        if not isinstance(spec, ListsSpec):
            return
        found, n = self._seeds(spec)[0], max(self.config.n)
        lengths = found.lengths[0, ~np.isnan(found.values[0, :, 0])]
        users = counted(len(lengths), "tested user")
        if missing := np.count_nonzero(lengths == 0):
            yield f"{spec.label} has no list for {missing:,} of {users}; they count as zero."
        if self.config.ranked != "held-out" and (short := np.count_nonzero((lengths > 0) & (lengths < n))):
            yield f"{spec.label} lists fewer than {n} films for {short:,} of {users}."

    def _per_user(self, specs: Sequence[Spec]) -> pd.DataFrame:
        parts = []
        for spec in specs:
            seeds = self._seeds(spec)
            for at, (ranking, n, films) in enumerate(self.config.views):
                if films is None:
                    own = Measurements.of(seeds, at)
                    keys = {"ranked": ranking, "model": spec.label, "user": own.users}
                    values = dict(zip(PER_USER_METRICS, own.per_user.T, strict=True))
                    parts.append(pd.DataFrame(keys | values | {"n": n, "activity": own.activity}))
        return pd.concat(parts, ignore_index=True)

    def _lists(self, specs: Sequence[Spec]) -> pd.DataFrame | None:
        parts, films = [], self.corpus.dataset.items["item"].array
        for spec in (spec for spec in specs if not isinstance(spec, ListsSpec)):
            [found] = self._seeds(spec)
            for ranking, lists in zip(self.config.rankings, found.lists, strict=True):
                rows, places = np.nonzero(lists >= 0)
                listed = {"user": found.users[rows], "item": films[lists[rows, places]], "rank": places + 1}
                parts.append(pd.DataFrame({"ranked": ranking, "model": spec.label, **listed}))
        return pd.concat(parts, ignore_index=True) if parts else None

    def about(self) -> dict[str, Any]:
        """The evaluation options as they applied to this data, for `Evaluation.about`."""
        dataset, config = self.corpus.dataset, self.config
        relevant = config.relevant_from(dataset.scale)
        notes = departures(dataset, config.protocol)
        if "held-out" in config.rankings and dataset.ratings["rating"].min() >= relevant:
            notes.append("Every rating is relevant, so any order of a user's held-out films is perfect.")
        return config.model_dump(exclude={"rmse", "ranked", "by", "keep_lists"}) | {
            "n": config.n[0],
            "cutoffs": list(config.n),
            "folds": len(config.fold_numbers),
            "relevant": relevant,
            "edition": dataset.edition,
            "taxonomies": list(self.corpus.graphs),
            "notes": notes,
            "version": __version__,
        }


def run_experiment(
    corpus: Corpus,
    specs: Sequence[Spec],
    config: EvaluationConfig,
    *,
    cache: str | Path | None = None,
    dask: str | None,
) -> Experiment:
    """Fit and score each spec on each fold and seed, reusing the results in the folder `cache`."""
    results = MetricsCache(None if cache is None else Path(cache), corpus, config)
    compute_missing(results, corpus, specs, config, dask)
    return Experiment(corpus, config, results, Bootstrap(config.seed))
