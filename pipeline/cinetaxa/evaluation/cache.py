"""Cache of evaluation results, keyed by a hash of data, model and settings."""

from dataclasses import fields
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from cinetaxa import __version__
from cinetaxa.evaluation.config import EvaluationConfig
from cinetaxa.evaluation.model_specs import ModelSpec, Spec
from cinetaxa.evaluation.scoring import PER_USER_METRICS, UserMetrics
from cinetaxa.features import Corpus
from cinetaxa.files import atomic_file
from cinetaxa.storage import digest, digest_table


def digest_corpus(corpus: Corpus) -> str:
    """The hash of everything that a model can read in the corpus."""
    dataset = corpus.dataset
    tables = [dataset.items, dataset.ratings, dataset.taggings]
    values: list[object] = [dataset.scale.low, dataset.scale.high]
    for name, graph in corpus.graphs.items():
        tables += [graph.links, graph.attributes, graph.people, graph.facts, graph.abstracts]
        values.append([name, graph.taxonomy.roots, dict(graph.taxonomy.parents), dict(graph.taxonomy.labels)])
    if curated := corpus.curated:
        tables.append(curated.attributes)
        values.append([dict(curated.taxonomy.parents), dict(curated.taxonomy.labels)])
    return digest([values, *map(digest_table, tables)])


class MetricsCache:
    """The metrics of each model spec and split, for one corpus and config.

    Only built-in models' results go to the folder: a user's model or lists may have changed by the next run.
    """

    def __init__(self, folder: Path | None, corpus: Corpus, config: EvaluationConfig) -> None:
        self._folder = folder
        self._memory: dict[str, UserMetrics] = {}
        options = [config.views, config.model_dump(exclude={"folds", "seed", "seeds", "by"})]
        self._key = [__version__, PER_USER_METRICS, options, digest_corpus(corpus) if folder else None]

    def _place(self, spec: Spec, draw: tuple[int, int]) -> str | Path:
        """A key in memory, or a file."""
        name = digest([self._key, spec.key(), draw])[:32]
        return self._folder / f"{name}.npz" if self._folder and isinstance(spec, ModelSpec) else name

    def get(self, spec: Spec, draw: tuple[int, int]) -> UserMetrics | None:
        """The cached metrics, or None if they are missing or their file is damaged."""
        if isinstance(place := self._place(spec, draw), str):
            return self._memory.get(place)
        try:
            with place.open("rb") as stream, np.load(stream) as arrays:
                return UserMetrics(*(arrays[field.name] for field in fields(UserMetrics)))
        except (FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError):
            return None

    def put(self, spec: Spec, draw: tuple[int, int], user_metrics: UserMetrics) -> None:
        """Store the metrics of one spec on the split of one seed and fold, atomically."""
        if isinstance(place := self._place(spec, draw), str):
            self._memory[place] = user_metrics
            return
        with atomic_file(place) as partial:
            np.savez_compressed(partial, **vars(user_metrics))
