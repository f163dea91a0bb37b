"""Fits and scores model specs on each fold and seed, sharing splits and fits where it can."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from scipy.sparse import csr_array

from cinetaxa import progress
from cinetaxa.evaluation.cache import MetricsCache
from cinetaxa.evaluation.config import EvaluationConfig
from cinetaxa.evaluation.lists import ListsSpec
from cinetaxa.evaluation.model_specs import ModelSpec, Spec
from cinetaxa.evaluation.own_models import OwnSpec
from cinetaxa.evaluation.scoring import SplitScorer, UserMetrics
from cinetaxa.evaluation.splits import is_drawn, split
from cinetaxa.evaluation.variants import GraphVariant
from cinetaxa.features import Corpus, attribute_weights, unit_rows
from cinetaxa.parallel import cluster, map_blocks, spans
from cinetaxa.recommenders import model_class
from cinetaxa.settings import Settings
from cinetaxa.storage import digest

log = logging.getLogger(__name__)

DIVERSITY_INFLUENCE = 0.6
"""The `hierarchy_influence` at which diversity is measured, whatever the models use."""

_SENT_TOGETHER = 32
"""How many specs of one fit go to a cluster together, with one copy of the fit and its data."""


class Draw(NamedTuple):
    """One split of a protocol."""

    seed: int
    fold: int


Job = tuple[Draw, list[Spec]]
"""A split, and the specs that can share one fit on it."""


def repetitions(spec: Spec, corpus: Corpus, config: EvaluationConfig) -> list[tuple[Spec, list[Draw]]]:
    """For each seed, the spec with that seed and the splits on which it is measured."""
    drawn = config.seeds > 1 and is_drawn(corpus.dataset, config.protocol)
    return [
        (
            spec.seeded(seed) if config.seeds > 1 else spec,
            [Draw(seed if drawn else 0, fold) for fold in config.fold_numbers],
        )
        for seed in range(config.seeds)
    ]


class _JobRunner:
    """Runs jobs on one corpus, reusing its splits and graph variants. Each Dask worker has its own."""

    def __init__(self, corpus: Corpus, config: EvaluationConfig) -> None:
        self._corpus, self._config = corpus, config
        self._latest: tuple[Draw, SplitScorer] | None = None
        self._variants: dict[GraphVariant, Corpus] = {}

    @cached_property
    def _vectors(self) -> csr_array:
        """The films' unit attribute vectors, by which diversity is measured."""
        attributes = attribute_weights(self._corpus, hierarchy_influence=DIVERSITY_INFLUENCE)
        return unit_rows(attributes.weights.astype("float64"))

    def _scorer(self, draw: Draw) -> SplitScorer:
        """The scorer of a split. Jobs come split by split, so only the latest is kept."""
        if (latest := self._latest) and latest[0] == draw:
            return latest[1]
        latest = self._latest = None  # frees its copies of the ratings before the next are made
        test = split(self._corpus, self._config.protocol, fold=draw.fold, seed=draw.seed)
        scorer = SplitScorer(
            test.validation() if self._config.validation else test, self._config, self._vectors
        )
        self._latest = draw, scorer
        return scorer

    def run(self, job: Job, together: int = 1) -> Iterator[UserMetrics]:
        """Fit the job's model once, and yield the metrics of its specs, scoring this many `together`."""
        draw, specs = job
        scorer, first = self._scorer(draw), specs[0]
        if isinstance(first, ListsSpec):
            yield scorer.measure_lists(first)
            return
        if first.variant not in self._variants:
            self._variants[first.variant] = first.variant.applied(self._corpus)
        train = replace(self._variants[first.variant], dataset=scorer.split.train.dataset)
        if isinstance(first, OwnSpec):
            yield from scorer.measure(first.fit(train))
            return
        model, built_in = model_class(first.model), [spec for spec in specs if isinstance(spec, ModelSpec)]
        fitted = model.fit(train, _shared_fit_settings(built_in))
        fitted.prepare(scorer.known)
        for batch in spans(len(built_in), together):
            yield from scorer.measure(
                *(model(train.dataset, spec.settings, fitted.arrays) for spec in built_in[batch])
            )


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


def _fit_key(spec: Spec) -> str:
    """Equal for the specs that differ only in scoring settings, which need no new fit."""
    if not isinstance(spec, ModelSpec):
        return digest([type(spec).__name__, spec.key()])
    fit = spec.describe()
    for key in model_class(spec.model).scoring_settings:
        del fit["settings"][key]
    return digest(fit)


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
    cache: MetricsCache, corpus: Corpus, specs: Sequence[Spec], config: EvaluationConfig, dask: str | None
) -> None:
    """Compute and cache the metrics of every spec, seed and fold that the cache lacks."""
    wanted = {
        (draw, digest(seeded.key())): seeded
        for spec in specs
        for seeded, draws in repetitions(spec, corpus, config)
        for draw in draws
    }
    groups = defaultdict(list)
    for (draw, _), spec in wanted.items():
        if cache.get(spec, draw) is None:
            groups[draw, _fit_key(spec)].append(spec)
    jobs = sorted(((draw, group) for (draw, _), group in groups.items()), key=lambda job: job[0])
    if (missing := sum(map(len, groups.values()))) < len(wanted):
        log.info(f"{len(wanted) - missing:,} of {len(wanted):,} results were already in the cache.")
    runner = _JobRunner(corpus, config)
    with cluster(dask), _quiet_models(), progress.task("Evaluating", missing) as advance:
        if dask and len(jobs) > 1:
            results: Iterable[Iterable[UserMetrics]] = map_blocks(_run_on_worker, runner, jobs)
        else:  # one fit at a time, whose blocks go to the threads or the cluster
            results = (runner.run(job, _SENT_TOGETHER if dask else 1) for job in jobs)
        for (draw, group), found in zip(jobs, results, strict=True):
            for spec, user_metrics in zip(group, found, strict=True):
                cache.put(spec, draw, user_metrics)
                advance(1)
