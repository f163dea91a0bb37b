"""Item-to-item filtering with the adjusted cosine, the baseline of the taxonomy paper."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import csr_array

from cinetaxa import progress
from cinetaxa.features import Corpus
from cinetaxa.parallel import map_blocks, spans
from cinetaxa.recommenders.base import Arrays
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.linear_algebra import product
from cinetaxa.recommenders.neighbours import (
    NeighbourLists,
    NeighbourModel,
    NeighbourSettings,
    as_matrix,
    list_length,
)
from cinetaxa.recommenders.popular import tie_break
from cinetaxa.recommenders.ranking import top_k

MAX_HISTORY = 10_000
"""How many of a user's latest ratings count for the similarities. Each pair of them costs time."""

_BLOCK_COSINES = 1 << 21


class ItemKnnSettings(NeighbourSettings):
    """Settings of `item-knn`. `neighbours` is the number of similar films kept for each film."""

    neighbours: int = Field(60, ge=1)


class ItemKnn(NeighbourModel[ItemKnnSettings]):
    """Item-based nearest neighbours: a film is scored by the user's ratings of its most similar films.

    Films are vectors of ratings less each rater's mean. A vector's length is taken over all its raters,
    so that two films with one rater in common do not count as identical. Only positive cosines vote.
    """

    name = "item-knn"
    settings_class = ItemKnnSettings

    @classmethod
    def learn(cls, corpus: Corpus, settings: ItemKnnSettings) -> Arrays:
        vectors = _unit_columns(Histories.of(corpus.dataset))
        films = vectors.T.tocsr()
        k = list_length(settings.neighbours, films.shape[0])
        neighbours, similarities = (
            np.empty((films.shape[0], k), np.int32),
            np.empty((films.shape[0], k), np.float32),
        )
        blocks = spans(films.shape[0], _BLOCK_COSINES // max(films.shape[0], 1))
        with progress.task("Finding similar films", len(blocks)) as advance:
            for rows, found in zip(
                blocks, map_blocks(_most_similar, (films, vectors, k), blocks), strict=True
            ):
                neighbours[rows], similarities[rows] = found
                advance(1)
        return {
            "neighbours": neighbours,
            "similarities": similarities,
            "tie_break": tie_break(corpus.dataset),
        }

    def _nearest(self, items: slice | np.ndarray) -> csr_array:
        """Items × films: the similarity of each item's neighbours."""
        at = items, slice(self.settings.neighbours)
        return as_matrix(
            (self.arrays["neighbours"][at], self.arrays["similarities"][at]), len(self.dataset.items)
        )

    @cached_property
    def _voters(self) -> csr_array:
        return self._nearest(slice(None)).T.tocsr()

    def votes(self, histories: Histories, *, with_weights: bool) -> NDArray[np.float32]:
        values = [histories.ratings, None][: 1 + with_weights]
        return np.stack([product(histories.matrix(value), self._voters) for value in values])

    def vote_contributions(self, history: Histories, items: NDArray[np.int64]) -> np.ndarray:
        return self._nearest(items)[:, history.items].toarray() * history.ratings

    def item_similarities(self, item: int) -> NDArray[np.float32]:
        """The adjusted cosine between a film and each of its neighbours; 0 for other films."""
        return self._nearest(np.array([item])).toarray()[0]


def _unit_columns(histories: Histories) -> csr_array:
    """Users × films: the ratings less each user's mean, with each film's column at length 1."""
    if np.diff(histories.indptr).max(initial=0) > MAX_HISTORY:
        later = histories.indptr[1:][histories.rows] - np.arange(len(histories.items))
        histories = histories.where(later <= MAX_HISTORY)
    rows = histories.rows
    deviations = histories.ratings - (np.bincount(rows, histories.ratings) / np.bincount(rows))[rows]
    if not deviations.any():
        # Likes alone have no mean to adjust for, so they take the plain cosine.
        deviations += 1
    lengths = np.sqrt(np.bincount(histories.items, np.square(deviations), histories.n_items))
    deviations /= np.where(lengths > 0, lengths, 1)[histories.items]
    return histories.matrix(deviations.astype(np.float32))


def _most_similar(shared: tuple[csr_array, csr_array, int], rows: slice) -> NeighbourLists:
    """The neighbours of a span of films, among those whose cosine with them is positive."""
    films, vectors, k = shared
    cosines = product(films[rows], vectors)
    np.fill_diagonal(cosines[:, rows], 0)
    positions, values = top_k(cosines, k)
    return np.where(values > 0, positions, -1).astype(np.int32), values
