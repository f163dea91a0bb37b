"""Measuring many entrants, with each split, graph and fit made once for all that can share it."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from scipy.sparse import csr_array

from cinetaxa import progress
from cinetaxa.evaluation.entrants import ModelSpec
from cinetaxa.evaluation.metrics import unit_rows
from cinetaxa.evaluation.plan import Plan
from cinetaxa.evaluation.splits import split
from cinetaxa.evaluation.store import Store
from cinetaxa.evaluation.trial import Measures, Trial
from cinetaxa.evaluation.variants import Variant
from cinetaxa.features import Corpus, FilmGraph, attribute_weights
from cinetaxa.parallel import cluster, map_blocks
from cinetaxa.recommenders import model_class
from cinetaxa.settings import Settings
from cinetaxa.storage import digest

log = logging.getLogger(__name__)

DIVERSITY_INFLUENCE = 0.6
"""The `hierarchy_influence` at which diversity is measured, whatever the models use."""

Job = tuple[int, list[ModelSpec]]
"""A fold, and entrants that one fit serves."""


class _Bench:
    """The corpus, and what jobs derive from it. Each Dask worker has its own."""

    def __init__(self, corpus: Corpus, plan: Plan) -> None:
        self._corpus, self._plan = corpus, plan
        self._trials: dict[int, Trial] = {}
        self._graphs: dict[Variant, dict[str, FilmGraph]] = {}

    @cached_property
    def _vectors(self) -> csr_array:
        return unit_rows(attribute_weights(self._corpus, hierarchy_influence=DIVERSITY_INFLUENCE).weights)

    def _trial(self, fold: int) -> Trial:
        trial = self._trials.get(fold)
        if trial is None:
            self._trials = {}  # jobs come fold by fold, and a fold holds a copy of the ratings
            test = split(self._corpus, self._plan.protocol, fold=fold)
            trial = Trial(test.validation() if self._plan.validation else test, self._plan, self._vectors)
            self._trials = {fold: trial}
        return trial

    def measure(self, job: Job) -> Iterator[Measures]:
        fold, entrants = job
        trial, variant, model = self._trial(fold), entrants[0].variant, model_class(entrants[0].model)
        if variant not in self._graphs:
            self._graphs[variant] = variant.graphs(self._corpus)
        train = replace(trial.train, graphs=self._graphs[variant])
        fitted = model.fit(train, _widest(entrants))
        for entrant in entrants:
            yield trial.measure(model(train.dataset, entrant.settings, fitted.arrays))


def _measure_remotely(bench: _Bench, job: Job) -> list[Measures]:
    return list(bench.measure(job))


def _widest(entrants: Sequence[ModelSpec]) -> Settings:
    """The settings of the one fit that serves them all, such as the one with the most neighbours."""
    largest = {}
    for key in model_class(entrants[0].model).scoring_settings:
        values = [getattr(entrant.settings, key) for entrant in entrants]
        if all(isinstance(value, int | float) for value in values):
            largest[key] = max(values)
    return entrants[0].settings.model_copy(update=largest)


def _jobs(entrants: Sequence[ModelSpec], fold: int) -> list[Job]:
    groups = defaultdict(list)
    for entrant in entrants:
        fit = entrant.describe()
        for key in model_class(entrant.model).scoring_settings:
            del fit["settings"][key]
        groups[digest(fit)].append(entrant)
    return [(fold, group) for group in groups.values()]


@contextmanager
def _quiet_models() -> Iterator[None]:
    """A model's notes on its fit would be repeated for every cell. Its warnings still pass."""
    models = logging.getLogger("cinetaxa.recommenders")
    level = models.level
    models.setLevel(max(level, logging.WARNING))
    try:
        yield
    finally:
        models.setLevel(level)


def fill(store: Store, corpus: Corpus, entrants: Sequence[ModelSpec], plan: Plan, dask: str | None) -> None:
    """Compute the cells, one for each entrant and fold, that the store lacks."""
    distinct = list({digest(entrant.describe()): entrant for entrant in entrants}.values())
    jobs = [
        job
        for fold in plan.fold_numbers
        for job in _jobs([entrant for entrant in distinct if store.get(entrant, fold) is None], fold)
    ]
    total, missing = len(distinct) * len(plan.fold_numbers), sum(len(group) for _, group in jobs)
    if missing < total:
        log.info(f"{total - missing:,} of {total:,} cells were already done.")
    bench = _Bench(corpus, plan)
    with cluster(dask), _quiet_models(), progress.task("Evaluating", missing) as advance:
        # One machine holds one fit at a time, and spends its threads inside it.
        results = map_blocks(_measure_remotely, bench, jobs) if dask else map(bench.measure, jobs)
        for (fold, group), found in zip(jobs, results, strict=True):
            for entrant, measures in zip(group, found, strict=True):
                store.put(entrant, fold, measures)
                advance(1)
