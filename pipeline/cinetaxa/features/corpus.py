"""The corpus that models learn from: a dataset, and each source's facts about its films."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from cinetaxa.datasets import Dataset
from cinetaxa.taxonomy import Taxonomy


@dataclass(frozen=True, eq=False)
class FilmGraph:
    """One source's facts about a catalogue. Every column is text, but for `confidence`.

    Attributes:
        taxonomy: Pruned to what the films use.
        links: The linked films: `item`, `iri`, `confidence`, then the evidence.
        attributes: `item`, `concept`: the direct attributes, each a concept of `taxonomy`.
        people: `item`, `role` (such as `director`), `person` (an IRI).
        abstracts: `item`, `text`.
    """

    taxonomy: Taxonomy
    links: pd.DataFrame
    attributes: pd.DataFrame
    people: pd.DataFrame
    abstracts: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Corpus:
    """A dataset and its film graphs, by recipe name. There may be no graph at all."""

    dataset: Dataset
    graphs: Mapping[str, FilmGraph] = field(default_factory=dict)
