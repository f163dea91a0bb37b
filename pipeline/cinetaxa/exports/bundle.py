"""What every format is written from, and what each says about its loader."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cinetaxa.datasets import Dataset
from cinetaxa.errors import InputError
from cinetaxa.evaluation import Split, split
from cinetaxa.exports.ids import Ids
from cinetaxa.features import Corpus, attribute_weights
from cinetaxa.linking import Linking

BLOCK = 1 << 20
"""About this many ratings are held as text at a time."""

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Provenance:
    """Where one film graph came from. It holds no time and no path, so that rebuilds give equal bytes.

    Attributes:
        snapshot: The hash of the graph's content.
        recipe: The hash of the recipe.
        queries: The hash of each query, by name.
        files: The name and SHA-256 of each RDF file.
        endpoints: Addresses, without credentials.
    """

    linking: Linking
    snapshot: str
    recipe: str
    queries: Mapping[str, str] = field(default_factory=dict)
    files: Sequence[tuple[str, str]] = ()
    endpoints: Sequence[str] = ()


@dataclass(frozen=True)
class Note:
    """Something to know before loading a format. `lost` counts the ratings that the loader will drop."""

    text: str
    lost: int = 0


@dataclass(frozen=True, eq=False)
class Bundle:
    """A corpus in the export's id space, with its split if one was asked for."""

    name: str
    corpus: Corpus
    origins: Mapping[str, Provenance]
    split: Split | None
    hierarchy_influence: float

    @property
    def dataset(self) -> Dataset:
        return self.corpus.dataset

    @cached_property
    def ids(self) -> Ids:
        return Ids.of(self.corpus)

    @property
    def users(self) -> NDArray[np.integer]:
        """Each rating's user. They ascend."""
        return self.dataset.ratings["user"].array.codes

    @property
    def items(self) -> NDArray[np.integer]:
        """Each rating's film."""
        return self.dataset.ratings["item"].array.codes

    @cached_property
    def per_film(self) -> NDArray[np.int64]:
        """How many ratings each film has."""
        return np.bincount(self.items, minlength=len(self.dataset.items))

    @cached_property
    def has_times(self) -> bool:
        return bool(self.dataset.ratings["timestamp"].any())

    @cached_property
    def assigned(self) -> pd.Categorical | None:
        """Each rating's part of the split."""
        return self.split.parts() if self.split else None

    @cached_property
    def parts(self) -> dict[str, Mask]:
        """The ratings of `train`, `validation` and `test`. Empty without a split."""
        assigned = self.assigned
        return {} if assigned is None else {part: assigned == part for part in assigned.categories}

    @cached_property
    def tested(self) -> Mask:
        """The test ratings, for a loader that cannot do without: by the temporal protocol, if by no other."""
        return (self.split or split(self.corpus)).held

    @cached_property
    def training(self) -> Corpus:
        """All that features may be made from: nothing of the test part, nor of the validation part."""
        if self.split is None:
            return self.corpus
        return self.split.validation().train

    @cached_property
    def memberships(self) -> pd.DataFrame:
        """`item`, `entity`, `taxonomy`, `weight`, `direct`: each film's attributes and their ancestors.

        They rest on the catalogue and the graphs alone, so no split changes them.
        """
        attributes = attribute_weights(self.corpus, hierarchy_influence=self.hierarchy_influence)
        cells = attributes.weights.tocoo()
        entities = pd.Index(self.ids.entities["iri"]).get_indexer(attributes.concepts)
        # Both matrices have an entry for each member, in the same order.
        marks = attributes.members + attributes.direct
        marks.sort_indices()
        return pd.DataFrame(
            {
                "item": cells.row.astype(np.int32),
                "entity": entities.astype(np.int32)[cells.col],
                "taxonomy": pd.Categorical(pd.array(attributes.taxonomy, dtype="str"))[cells.col],
                "weight": cells.data,
                "direct": marks.data > 1,
            }
        )

    def need_ratings(self) -> None:
        """Refuse a format that is nothing without ratings."""
        if self.dataset.ratings.empty:
            raise InputError("the data has no ratings.")

    def ratings(self, rows: Mask | None = None, **more: pa.Array) -> Iterator[pa.Table]:
        """`user`, `item`, `rating`, any `timestamp`, and `more`, in blocks that keep each user whole."""
        users, ratings = self.users, self.dataset.ratings
        starts = np.unique(np.searchsorted(users, users[::BLOCK])).tolist() or [0]
        for start, end in pairwise([*starts, len(users)]):
            columns = {
                "user": users[start:end].astype(np.int32),
                "item": self.items[start:end].astype(np.int32),
                "rating": ratings["rating"].to_numpy()[start:end],
            }
            if self.has_times:
                columns["timestamp"] = ratings["timestamp"].to_numpy()[start:end]
            block = pa.table(columns | {name: column[start:end] for name, column in more.items()})
            yield block if rows is None else block.filter(rows[start:end])
