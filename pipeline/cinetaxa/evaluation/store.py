"""Finished cells on disk, each named after all that went into it."""

import hashlib
from dataclasses import fields
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from cinetaxa import __version__
from cinetaxa.evaluation.entrants import ModelSpec
from cinetaxa.evaluation.plan import Plan
from cinetaxa.evaluation.trial import PER_USER, Measures
from cinetaxa.features import Corpus
from cinetaxa.files import atomic_file
from cinetaxa.storage import digest


def fingerprint(corpus: Corpus) -> str:
    """A hash of all that a model can read in the corpus."""
    dataset = corpus.dataset
    tables = [dataset.items, dataset.ratings, dataset.taggings]
    shapes: list[object] = [dataset.scale.low, dataset.scale.high]
    for name, graph in corpus.graphs.items():
        tables += [graph.links, graph.attributes, graph.people, graph.abstracts]
        shapes.append([name, graph.taxonomy.roots, dict(graph.taxonomy.parents), dict(graph.taxonomy.labels)])
    content = hashlib.sha256()
    for table in tables:
        shapes.append([len(table), *table.columns])
        for _, column in table.items():
            content.update(pd.util.hash_pandas_object(column, index=False).to_numpy().data)
    return digest([shapes, content.hexdigest()])


class Store:
    """The measures of each entrant and fold under one corpus and plan. Without a folder, in memory."""

    def __init__(self, folder: Path | None, corpus: Corpus, plan: Plan) -> None:
        self._folder = folder
        self._memory: dict[str, Measures] = {}
        terms = plan.model_dump(exclude={"folds", "seed"})
        self._key = [__version__, PER_USER, terms, fingerprint(corpus) if folder else None]

    def _name(self, entrant: ModelSpec, fold: int) -> str:
        return digest([self._key, entrant.describe(), fold])[:32] + ".npz"

    def get(self, entrant: ModelSpec, fold: int) -> Measures | None:
        """None when the cell has to be computed, which a damaged file also calls for."""
        name = self._name(entrant, fold)
        if self._folder is None:
            return self._memory.get(name)
        try:
            with (self._folder / name).open("rb") as stream, np.load(stream) as arrays:
                return Measures(*(arrays[field.name] for field in fields(Measures)))
        except (FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError):
            return None

    def put(self, entrant: ModelSpec, fold: int, measures: Measures) -> None:
        """Keep a cell, whole or not at all."""
        name = self._name(entrant, fold)
        if self._folder is None:
            self._memory[name] = measures
            return
        with atomic_file(self._folder / name) as partial:
            np.savez_compressed(partial, **vars(measures))
