"""The corpus that models learn from: a dataset, and each source's facts about its films."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cinetaxa.datasets import Dataset
from cinetaxa.linking import FilmGraph


@dataclass(frozen=True, eq=False)
class Corpus:
    """A dataset and its film graphs, by recipe name. There may be no graph at all."""

    dataset: Dataset
    graphs: Mapping[str, FilmGraph] = field(default_factory=dict)
