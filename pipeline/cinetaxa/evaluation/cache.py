"""Cache of evaluation results, keyed by a hash of data, model and settings."""

from dataclasses import fields
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from cinetaxa import __version__
from cinetaxa.evaluation.config import EvaluationConfig
from cinetaxa.evaluation.model_specs import ModelSpec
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
        tables += [graph.links, graph.attributes, graph.people, graph.abstracts]
        values.append([name, graph.taxonomy.roots, dict(graph.taxonomy.parents), dict(graph.taxonomy.labels)])
    return digest([values, *map(digest_table, tables)])


class MetricsCache:
    """The metrics of each model spec and fold, for one corpus and config. In memory without a folder."""

    def __init__(self, folder: Path | None, corpus: Corpus, config: EvaluationConfig) -> None:
        self._folder = folder
        self._memory: dict[str, UserMetrics] = {}
        options = config.model_dump(exclude={"folds", "seed"})
        self._key = [__version__, PER_USER_METRICS, options, digest_corpus(corpus) if folder else None]

    def _file_name(self, spec: ModelSpec, fold: int) -> str:
        return digest([self._key, spec.describe(), fold])[:32] + ".npz"

    def get(self, spec: ModelSpec, fold: int) -> UserMetrics | None:
        """The cached metrics, or None if they are missing or their file is damaged."""
        name = self._file_name(spec, fold)
        if self._folder is None:
            return self._memory.get(name)
        try:
            with (self._folder / name).open("rb") as stream, np.load(stream) as arrays:
                return UserMetrics(*(arrays[field.name] for field in fields(UserMetrics)))
        except (FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError):
            return None

    def put(self, spec: ModelSpec, fold: int, user_metrics: UserMetrics) -> None:
        """Store the metrics of one spec and fold, atomically."""
        name = self._file_name(spec, fold)
        if self._folder is None:
            self._memory[name] = user_metrics
            return
        with atomic_file(self._folder / name) as partial:
            np.savez_compressed(partial, **vars(user_metrics))
