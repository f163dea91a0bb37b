"""The corpus that models learn from: a dataset, each source's facts about its films, and `curated`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cinetaxa.datasets import Dataset
from cinetaxa.linking import FilmGraph

if TYPE_CHECKING:
    from cinetaxa.curation import Curated


@dataclass(frozen=True, eq=False)
class Corpus:
    """A dataset, its film graphs by recipe name, and the curated taxonomy that was made of them.

    There may be no graph at all. `curated` rests on the catalogue and the graphs, never on ratings or tags.
    Whoever hides a graph or the catalogue's genres must curate again, or leave `curated` out.
    """

    dataset: Dataset
    graphs: Mapping[str, FilmGraph] = field(default_factory=dict)
    curated: Curated | None = None
