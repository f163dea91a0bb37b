"""Item-to-item filtering with the adjusted cosine, the baseline of the taxonomy paper."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import csr_array

from cinetaxa import progress
from cinetaxa.features import Corpus
from cinetaxa.parallel import map_blocks, spans
from cinetaxa.recommenders.base import Arrays, Top
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.ids import CatalogueChange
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

MAX_REFITTED = 2_000_000
"""The number of ratings up to which a fit takes about a second, so that folding in simply fits again."""

_BLOCK_FILMS, _BLOCK_COSINES = 256, 6_000_000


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
        histories = Histories.of(corpus.dataset)
        k = list_length(settings.neighbours, histories.n_items)
        neighbours, similarities = _most_similar(histories, np.arange(histories.n_items), k)
        return {
            "neighbours": neighbours,
            "similarities": similarities,
            "tie_break": tie_break(corpus.dataset),
        }

    def fold_in(self, corpus: Corpus) -> Self:
        """On large data, keep each film's neighbours, and find them only for the films that have none."""
        histories = Histories.of(corpus.dataset)
        if min(len(histories.items), len(self.dataset.ratings)) <= MAX_REFITTED:
            return super().fold_in(corpus)
        change = CatalogueChange.between(self.dataset, corpus.dataset)
        neighbours = np.append(change.later, -1).astype(np.int32)[self.arrays["neighbours"][change.earlier]]
        neighbours[change.earlier < 0] = -1
        similarities = self.arrays["similarities"][change.earlier]
        if len(alone := np.flatnonzero((neighbours < 0).all(axis=1) & (histories.film_counts() > 0))):
            neighbours[alone], similarities[alone] = _most_similar(histories, alone, neighbours.shape[1])
        arrays = {
            "neighbours": neighbours,
            "similarities": similarities,
            "tie_break": tie_break(corpus.dataset),
        }
        return type(self)(corpus.dataset, self.settings, arrays)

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


def _most_similar(histories: Histories, films: NDArray[np.int64], k: int) -> NeighbourLists:
    """The `k` neighbours of each of these films, among those whose cosine with it is positive."""
    vectors = _unit_columns(histories)
    shared = vectors[:, films].T.tocsr(), films, vectors, k
    neighbours, cosines = np.empty((len(films), k), np.int32), np.empty((len(films), k), np.float32)
    blocks = spans(len(films), min(_BLOCK_FILMS, _BLOCK_COSINES // max(histories.n_items, 1)))
    with progress.task("Finding similar films", len(blocks)) as advance:
        for rows, found in zip(blocks, map_blocks(_best_cosines, shared, blocks), strict=True):
            neighbours[rows], cosines[rows] = found
            advance(1)
    neighbours[cosines <= 0] = -1
    return neighbours, cosines


def _best_cosines(shared: tuple[csr_array, np.ndarray, csr_array, int], rows: slice) -> Top:
    by_film, films, vectors, k = shared
    cosines = product(by_film[rows], vectors)
    cosines[np.arange(len(cosines)), films[rows]] = 0
    return top_k(cosines, k)
