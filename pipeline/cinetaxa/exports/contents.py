"""The data that every export format is written from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cinetaxa.curation import CURATED
from cinetaxa.datasets import Dataset
from cinetaxa.errors import InputError
from cinetaxa.evaluation import Split, split
from cinetaxa.exports.graphs import exported_graphs
from cinetaxa.exports.id_maps import IdMaps
from cinetaxa.features import Corpus, attribute_weights
from cinetaxa.linking import FilmGraph, Linking

BLOCK_ROWS = 1 << 20
"""About this many ratings are held as text at a time."""

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Provenance:
    """The provenance of one film graph. It holds no time or path, so that rebuilds give equal bytes.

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
class LoaderNote:
    """A note on what a format's loader drops or changes. `lost` counts the ratings that it drops."""

    text: str
    lost: int = 0


@dataclass(frozen=True, eq=False)
class ExportContents:
    """A corpus with its export ids, its provenance, and its split if one was asked for.

    Attributes:
        provenance: That of each source, in the order of their names.
        sequence_length: The longest history that sequential models get; None for the default.
    """

    name: str
    corpus: Corpus
    provenance: Mapping[str, Provenance]
    split: Split | None
    hierarchy_influence: float
    sequence_length: int | None = None
    min_attribute_films: int = 0

    @property
    def dataset(self) -> Dataset:
        """The corpus's films, ratings and taggings."""
        return self.corpus.dataset

    @cached_property
    def graphs(self) -> dict[str, FilmGraph]:
        """The graph of each source and of `curated`."""
        return exported_graphs(self.corpus, self.min_attribute_films)

    @cached_property
    def linkings(self) -> dict[str, Linking]:
        """Each source's links and unlinked films, among those of the catalogue."""
        return {
            name: source.linking.merged(source.linking, self.dataset.items)
            for name, source in self.provenance.items()
        }

    @cached_property
    def ids(self) -> IdMaps:
        """The id maps and the knowledge graph that all formats share."""
        return IdMaps.of(Corpus(self.dataset, self.graphs))

    @property
    def users(self) -> NDArray[np.integer]:
        """The export id of each rating's user, in ascending order."""
        return self.dataset.ratings["user"].array.codes

    @property
    def items(self) -> NDArray[np.integer]:
        """The export id of each rating's film."""
        return self.dataset.ratings["item"].array.codes

    @cached_property
    def ratings_per_film(self) -> NDArray[np.int64]:
        """How many ratings each film has."""
        return np.bincount(self.items, minlength=len(self.dataset.items))

    @cached_property
    def part_of_rating(self) -> pd.Categorical | None:
        """The part of the split that each rating is in; None without a split."""
        return self.split.parts() if self.split else None

    @cached_property
    def parts(self) -> dict[str, Mask]:
        """A mask of the ratings for each of `train`, `validation` and `test`. Empty without a split."""
        part_of_rating = self.part_of_rating
        return (
            {}
            if part_of_rating is None
            else {part: part_of_rating == part for part in part_of_rating.categories}
        )

    @cached_property
    def test_mask(self) -> Mask:
        """A mask of the test ratings, for a loader that needs one. Without a split, the temporal one."""
        return (self.split or split(self.corpus)).held

    @cached_property
    def training(self) -> Corpus:
        """The corpus without its validation and test parts, from which features may be made."""
        if self.split is None:
            return self.corpus
        return self.split.validation().train

    @cached_property
    def memberships(self) -> pd.DataFrame:
        """Each film's attributes and their ancestors: `item`, `entity`, `taxonomy`, `weight`, `direct`.

        They rest on the catalogue and the graphs alone, so no split changes them. The sources are weighed
        together, as `taxonomy-knn` weighs them. `curated` repeats them, so it is weighed by itself.
        """
        groups = [list(self.provenance), *([[CURATED]] if CURATED in self.graphs else [])]
        return pd.concat(map(self._memberships, groups), ignore_index=True)

    def _memberships(self, taxonomies: Sequence[str]) -> pd.DataFrame:
        corpus = Corpus(self.dataset, self.graphs)
        attributes = attribute_weights(
            corpus, taxonomies=taxonomies, hierarchy_influence=self.hierarchy_influence
        )
        cells = attributes.weights.tocoo()
        entities = pd.Index(self.ids.entities["iri"]).get_indexer(attributes.concepts)
        # Both matrices have an entry for each member, in the same order.
        marks = attributes.members + attributes.direct
        marks.sort_indices()
        return pd.DataFrame(
            {
                "item": cells.row.astype(np.int32),
                "entity": entities.astype(np.int32)[cells.col],
                "taxonomy": pd.Categorical(pd.array(attributes.taxonomy, dtype="str"), list(self.graphs))[
                    cells.col
                ],
                "weight": cells.data,
                "direct": marks.data > 1,
            }
        )

    def require_ratings(self) -> None:
        """Raise `InputError` if the data has no ratings."""
        if self.dataset.ratings.empty:
            raise InputError("the data has no ratings.")

    def ratings(self, rows: Mask | None = None, **more: pa.Array) -> Iterator[pa.Table]:
        """The ratings marked in `rows` (all by default), in blocks that keep each user whole.

        The columns are `user`, `item`, `rating`, any `timestamp`, and those in `more`.
        """
        users, ratings, is_timed = self.users, self.dataset.ratings, self.dataset.has_timestamps
        starts = np.unique(np.searchsorted(users, users[::BLOCK_ROWS])).tolist() or [0]
        for start, end in pairwise([*starts, len(users)]):
            columns = {
                "user": users[start:end].astype(np.int32),
                "item": self.items[start:end].astype(np.int32),
                "rating": ratings["rating"].to_numpy()[start:end],
            }
            if is_timed:
                columns["timestamp"] = ratings["timestamp"].to_numpy()[start:end]
            block = pa.table(columns | {name: column[start:end] for name, column in more.items()})
            yield block if rows is None else block.filter(rows[start:end])
