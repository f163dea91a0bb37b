"""The time-aware taxonomy recommender of Harasic, Ahrendt, Todor and Paschke (CEUR-WS Vol-1417)."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator
from scipy.sparse import csr_array

from cinetaxa import progress
from cinetaxa.errors import InputError
from cinetaxa.features import Corpus, attribute_weights, unit_rows
from cinetaxa.parallel import map_blocks, spans
from cinetaxa.recommenders.base import Arrays, Top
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
from cinetaxa.recommenders.profiles import centred, decay_factors, floored, profiles
from cinetaxa.recommenders.ranking import top_k
from cinetaxa.recommenders.similarity import TILE, NeighbourSearch, SplitMatrix
from cinetaxa.settings import Names, Settings
from cinetaxa.text import counted

log = logging.getLogger(__name__)

_ADDING_LISTS = Lock()  # so that no thread replaces the lists that another has just filled and is reading
_SAMPLE = 400
MAX_SIMILARITIES = 1 << 23
"""Upper limit on the user-to-user similarities that are in memory at once."""

MAX_SEARCHED_AT_FIT = 10_000
"""The number of users up to which all pairs take seconds, so that the fit stores everyone's neighbours."""


class ProfileSettings(NeighbourSettings):
    """The settings that `taxonomy-knn` and `attribute-knn` share.

    Attributes:
        preset: `paper` replaces the defaults by the paper's values. A setting that is given still wins.
        time_decay: α, the share of a profile that is forgotten at each later point in time.
        neighbourhood: Whether the nearest users are picked once, or for each film among its raters.
        taxonomies: Which ones describe the films; all by default.
    """

    paper: ClassVar[dict[str, float]]

    preset: Literal["default", "paper"] = "default"
    neighbours: int = Field(120, ge=1)
    time_decay: float = Field(0.01, ge=0, le=1)
    neighbourhood: Literal["per-user", "per-item"] = "per-user"
    taxonomies: Names | None = Field(None, min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, values: Any) -> Any:
        return cls.paper | values if isinstance(values, dict) and values.get("preset") == "paper" else values


class TaxonomyKnnSettings(ProfileSettings):
    """Settings of `taxonomy-knn`. `hierarchy_influence` is β, the weight passed to each next ancestor."""

    paper: ClassVar[dict[str, float]] = {"neighbours": 120, "time_decay": 0.7, "hierarchy_influence": 0.6}

    hierarchy_influence: float = Field(0.1, ge=0, le=1)


class AttributeKnnSettings(ProfileSettings):
    """Settings of `attribute-knn`, in which ancestors have no weight."""

    paper: ClassVar[dict[str, float]] = {"neighbours": 120, "time_decay": 0.1}
    hierarchy_influence: ClassVar[float] = 0.0


class TaxonomyKnn(NeighbourModel[TaxonomyKnnSettings]):
    """User-based nearest neighbours, by the correlation of taxonomy profiles (equations 5 to 7).

    Among many users the fit only builds the profiles, and a user's neighbours are found when they are needed.
    """

    name = "taxonomy-knn"
    settings_class: ClassVar[type[Settings]] = TaxonomyKnnSettings

    @classmethod
    def learn(cls, corpus: Corpus, settings: TaxonomyKnnSettings) -> Arrays:
        weights = attribute_weights(
            corpus, taxonomies=settings.taxonomies, hierarchy_influence=settings.hierarchy_influence
        ).weights
        if not weights.nnz:
            raise InputError(
                f"{cls.name} needs attributes, and no film has any. Link the films to a source with "
                "`cinetaxa run`, or use item-knn."
            )
        histories = Histories.of(corpus.dataset)
        per_user = settings.neighbourhood == "per-user"
        k = list_length(settings.neighbours, len(histories)) if per_user else 0
        method = _ProfileMethod(floored(weights), corpus.dataset.scale.liked_above, settings.time_decay)
        vectors = _all_profiles(histories, method)
        arrays = {"weights": weights, "tie_break": tie_break(corpus.dataset), **vars(vectors)}
        if per_user and len(vectors) <= MAX_SEARCHED_AT_FIT:
            search = NeighbourSearch(vectors, histories.users, vectors)
            arrays["neighbours"], arrays["similarities"] = search.nearest(k)
        return arrays

    def top(self, histories: Histories, n: int, allowed: NDArray[np.bool_] | None = None) -> Top:
        found = super().top(histories, n, allowed)
        if self._has_neighbours(histories):
            alone = int((~self.arrays["similarities"][histories.users].any(axis=1)).sum())
            if alone:
                log.info(
                    "%s finds no neighbour for %s, who got popular films.", self.name, counted(alone, "user")
                )
        return found

    def prepare(self, histories: Histories) -> None:
        """Find the neighbours that these known users still lack, and keep them among the arrays."""
        if self.settings.neighbourhood == "per-item" or not len(missing := self._unsearched(histories)):
            return
        if not self.histories.contains(histories):
            return
        vectors = self._vectors
        with _ADDING_LISTS:
            if "neighbours" not in self.arrays:
                shape = len(vectors), list_length(self.settings.neighbours, len(vectors))
                empty = {
                    "neighbours": np.full(shape, -1, np.int32),
                    "similarities": np.zeros(shape, np.float32),
                }
                self.arrays = {**self.arrays, **empty}
        neighbours, similarities = self.arrays["neighbours"], self.arrays["similarities"]
        # A search among all users compares each pair once, and so costs as much as one for half of them.
        if 2 * len(missing) > len(vectors):
            missing, these = self.histories.users, vectors
        else:
            these = vectors[missing]
        found = NeighbourSearch(these, missing, vectors).nearest(neighbours.shape[1])
        # The positions go last, since they tell other threads that a list is there.
        similarities[missing], neighbours[missing] = found[1], found[0]

    def _has_neighbours(self, histories: Histories) -> bool:
        """Whether the arrays hold the neighbours of all these rows."""
        return (
            "neighbours" in self.arrays
            and not len(self._unsearched(histories))
            and self.histories.contains(histories)
        )

    def _unsearched(self, histories: Histories) -> NDArray[np.int64]:
        """The users of these rows whose neighbours are not among the arrays."""
        if "neighbours" not in self.arrays:
            return histories.users
        return histories.users[(self.arrays["neighbours"][histories.users, :1] < 0).any(axis=1)]

    @cached_property
    def _vectors(self) -> SplitMatrix:
        return SplitMatrix.from_arrays(self.arrays)

    @cached_property
    def _ratings(self) -> csr_array:
        return self.histories.matrix(self.histories.ratings)

    @cached_property
    def _rated(self) -> csr_array:
        return self.histories.matrix()

    @cached_property
    def _raters(self) -> csr_array:
        return self._ratings.T.tocsr()

    @cached_property
    def _unit_weights(self) -> csr_array:
        return unit_rows(self.arrays["weights"])

    @cached_property
    def _method(self) -> "_ProfileMethod":
        weights = floored(self.arrays["weights"])
        return _ProfileMethod(weights, self.dataset.scale.liked_above, self.settings.time_decay)

    @property
    def _k(self) -> int:
        return min(self.settings.neighbours, len(self._vectors))

    def _spans(self, histories: Histories) -> list[slice]:
        """Spans of the rows whose similarities to all users fit in memory."""
        return spans(len(histories), MAX_SIMILARITIES // max(len(self._vectors), 1))

    def _search(self, histories: Histories) -> NeighbourSearch:
        own = self._method.vectors(histories, self._vectors.dense_columns)
        return NeighbourSearch(own, histories.users, self._vectors)

    def _nearest(self, histories: Histories) -> NeighbourLists:
        """Each row's neighbours, best first: all other users, if they are to be picked for each film."""
        if self.settings.neighbourhood == "per-item":
            users, found = top_k(self._search(histories).correlations(), len(self._vectors))
            return users.astype(np.int32), found
        if self._has_neighbours(histories):
            stored = histories.users, slice(self._k)
            return self.arrays["neighbours"][stored], self.arrays["similarities"][stored]
        return self._search(histories).nearest(self._k)

    def votes(self, histories: Histories, *, with_weights: bool) -> NDArray[np.float32]:
        votes = np.zeros((1 + with_weights, len(histories), histories.n_items), np.float32)
        if self.settings.neighbourhood == "per-item":
            from cinetaxa.recommenders.kernels import csr_parts, first_raters

            for rows in self._spans(histories):
                lists = self._nearest(histories.take(rows))
                sums = first_raters(*lists, csr_parts(self._ratings), self._k, histories.n_items)
                votes[:, rows] = sums[: len(votes)]
        elif len(histories):
            near = as_matrix(self._nearest(histories), len(self._vectors))
            votes[0] = product(near, self._ratings)
            if with_weights:
                votes[1] = product(abs(near), self._rated)
        return votes

    def votes_at(
        self, block: Histories, rows: np.ndarray, items: np.ndarray, *, with_weights: bool
    ) -> np.ndarray:
        if self.settings.neighbourhood == "per-user":
            return super().votes_at(block, rows, items, with_weights=with_weights)
        from cinetaxa.recommenders.kernels import csr_parts, nearest_raters

        rows, items = rows.astype(np.int64), items.astype(np.int64)
        votes = np.zeros((2, len(rows)), np.float32)
        for span in self._spans(block):
            pairs = (span.start <= rows) & (rows < span.stop)
            found = self._search(block.take(span)).correlations()
            votes[:, pairs] = nearest_raters(
                found, rows[pairs] - span.start, items[pairs], csr_parts(self._raters), self._k
            )
        return votes[: 1 + with_weights]

    def vote_contributions(self, history: Histories, items: NDArray[np.int64]) -> np.ndarray:
        """Each liked film's part of the votes. The split is exact: Σxy is linear in the profile."""
        users = self._nearest(history)[0][0]
        users = users[users >= 0]
        voters = self._ratings[users][:, items].tocsc()
        voters.sort_indices()
        places = np.arange(voters.nnz) - np.repeat(voters.indptr[:-1], np.diff(voters.indptr))
        voters.data[places >= self.settings.neighbours] = 0
        voters.eliminate_zeros()
        voted = np.unique(voters.indices)

        factors, weights = self._method.decays(history), self.arrays["weights"][history.items]
        profile = profiles(history, factors, self._method.weights)
        if not profile.nnz:
            return np.zeros((len(items), len(factors)))
        own = centred(profile).data
        theirs = self._vectors[users[voted]].columns(profile.indices)
        lengths = np.sqrt((theirs != 0) @ np.square(own), dtype=np.float64) * np.linalg.norm(theirs, axis=1)
        lengths *= np.abs(profile.data - profile.data.mean()).max()
        # How much each item's vote gains from one more unit of each attribute in the centred profile.
        gains = voters[voted].T @ (theirs / np.where(lengths > 0, lengths, np.inf)[:, None])
        gains -= gains.mean(axis=1, keepdims=True)
        return (weights[:, profile.indices] @ gains.T).T * factors

    def item_similarities(self, item: int) -> NDArray[np.float32]:
        """The cosine between films' attribute weights."""
        return (self._unit_weights @ self._unit_weights[[item]].toarray()[0]).astype(np.float32)


class AttributeKnn(TaxonomyKnn):
    """The paper's attribute-only recommender: `TaxonomyKnn` without ancestors."""

    name = "attribute-knn"
    settings_class = AttributeKnnSettings


@dataclass(frozen=True, eq=False)
class _ProfileMethod:
    """How histories become profiles. `weights` are the films' `floored` attribute weights."""

    weights: csr_array
    liked_above: float
    time_decay: float

    def decays(self, histories: Histories) -> NDArray[np.float64]:
        return decay_factors(histories, self.liked_above, self.weights, self.time_decay)

    def vectors(self, histories: Histories, dense_columns: np.ndarray | None = None) -> SplitMatrix:
        """The centred profiles, split at the given columns or at those that are frequent among them."""
        return SplitMatrix.of(
            centred(profiles(histories, self.decays(histories), self.weights)), dense_columns
        )


def _all_profiles(histories: Histories, method: _ProfileMethod) -> SplitMatrix:
    # A sample tells which attributes are frequent, so that each block is split as soon as it is made.
    sample = method.vectors(histories.take(slice(0, None, 1 + len(histories) // _SAMPLE)))
    blocks = map(histories.take, spans(len(histories), TILE // 2))
    with progress.task("Building profiles", len(histories)) as advance:

        def counted_blocks() -> Iterator[SplitMatrix]:
            for block in map_blocks(_block_profiles, (method, sample.dense_columns), blocks):
                advance(len(block))
                yield block

        return SplitMatrix.stacked(counted_blocks(), len(histories), like=sample)


def _block_profiles(shared: tuple[_ProfileMethod, np.ndarray], block: Histories) -> SplitMatrix:
    method, dense_columns = shared
    return method.vectors(block, dense_columns)
