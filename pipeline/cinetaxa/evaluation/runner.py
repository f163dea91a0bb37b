"""Fits and scores model specs fold by fold, sharing splits and fits where it can."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from scipy.sparse import csr_array

from cinetaxa import progress
from cinetaxa.evaluation.cache import MetricsCache
from cinetaxa.evaluation.config import EvaluationConfig
from cinetaxa.evaluation.model_specs import ModelSpec
from cinetaxa.evaluation.scoring import SplitScorer, UserMetrics
from cinetaxa.evaluation.splits import split
from cinetaxa.evaluation.variants import GraphVariant
from cinetaxa.features import Corpus, FilmGraph, attribute_weights, unit_rows
from cinetaxa.parallel import cluster, map_blocks
from cinetaxa.recommenders import model_class
from cinetaxa.settings import Settings
from cinetaxa.storage import digest

log = logging.getLogger(__name__)

DIVERSITY_INFLUENCE = 0.6
"""The `hierarchy_influence` at which diversity is measured, whatever the models use."""

Job = tuple[int, list[ModelSpec]]
"""A fold, and the model specs that can share one fit on it."""


class _JobRunner:
    """Runs jobs on one corpus, reusing its splits and graph variants. Each Dask worker has its own."""

    def __init__(self, corpus: Corpus, config: EvaluationConfig) -> None:
        self._corpus, self._config = corpus, config
        self._scorers: dict[int, SplitScorer] = {}
        self._graphs: dict[GraphVariant, dict[str, FilmGraph]] = {}

    @cached_property
    def _vectors(self) -> csr_array:
        """The films' unit attribute vectors, by which diversity is measured."""
        attributes = attribute_weights(self._corpus, hierarchy_influence=DIVERSITY_INFLUENCE)
        return unit_rows(attributes.weights.astype("float64"))

    def _scorer(self, fold: int) -> SplitScorer:
        scorer = self._scorers.get(fold)
        if scorer is None:
            self._scorers = {}  # jobs come fold by fold, and a fold holds a copy of the ratings
            test = split(self._corpus, self._config.protocol, fold=fold)
            scorer = SplitScorer(
                test.validation() if self._config.validation else test, self._config, self._vectors
            )
            self._scorers = {fold: scorer}
        return scorer

    def run(self, job: Job) -> Iterator[UserMetrics]:
        """Fit the job's model once, and yield the metrics of each of its specs."""
        fold, specs = job
        scorer, variant, model = self._scorer(fold), specs[0].variant, model_class(specs[0].model)
        if variant not in self._graphs:
            self._graphs[variant] = variant.graphs(self._corpus)
        train = replace(scorer.train, graphs=self._graphs[variant])
        fitted = model.fit(train, _shared_fit_settings(specs))
        for spec in specs:
            yield scorer.measure(model(train.dataset, spec.settings, fitted.arrays))


def _run_on_worker(runner: _JobRunner, job: Job) -> list[UserMetrics]:
    return list(runner.run(job))


def _shared_fit_settings(specs: Sequence[ModelSpec]) -> Settings:
    """The settings of one fit that serves all the specs, such as the one with the most neighbours."""
    largest = {}
    for key in model_class(specs[0].model).scoring_settings:
        values = [getattr(spec.settings, key) for spec in specs]
        if all(isinstance(value, int | float) for value in values):
            largest[key] = max(values)
    return specs[0].settings.model_copy(update=largest)


def _jobs(specs: Sequence[ModelSpec], fold: int) -> list[Job]:
    """Group the specs that differ only in scoring settings, which need no new fit."""
    groups = defaultdict(list)
    for spec in specs:
        fit = spec.describe()
        for key in model_class(spec.model).scoring_settings:
            del fit["settings"][key]
        groups[digest(fit)].append(spec)
    return [(fold, group) for group in groups.values()]


@contextmanager
def _quiet_models() -> Iterator[None]:
    """Silence the models' progress messages, which every fit would repeat. Warnings still pass."""
    models = logging.getLogger("cinetaxa.recommenders")
    level = models.level
    models.setLevel(max(level, logging.WARNING))
    try:
        yield
    finally:
        models.setLevel(level)


def compute_missing(
    cache: MetricsCache,
    corpus: Corpus,
    specs: Sequence[ModelSpec],
    config: EvaluationConfig,
    dask: str | None,
) -> None:
    """Compute and cache the metrics of every spec and fold that the cache lacks."""
    distinct = list({digest(spec.describe()): spec for spec in specs}.values())
    jobs = [
        job
        for fold in config.fold_numbers
        for job in _jobs([spec for spec in distinct if cache.get(spec, fold) is None], fold)
    ]
    total, missing = len(distinct) * len(config.fold_numbers), sum(len(group) for _, group in jobs)
    if missing < total:
        log.info(f"{total - missing:,} of {total:,} results were already in the cache.")
    runner = _JobRunner(corpus, config)
    with cluster(dask), _quiet_models(), progress.task("Evaluating", missing) as advance:
        # One machine holds one fit at a time, and spends its threads inside it.
        results = map_blocks(_run_on_worker, runner, jobs) if dask else map(runner.run, jobs)
        for (fold, group), found in zip(jobs, results, strict=True):
            for spec, user_metrics in zip(group, found, strict=True):
                cache.put(spec, fold, user_metrics)
                advance(1)
