"""The base of the nearest-neighbour models, in which a film's score is a vote weighted by similarity."""

from abc import abstractmethod
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import csr_array

from cinetaxa.errors import InputError
from cinetaxa.recommenders.base import RatingPredictor
from cinetaxa.recommenders.histories import Histories
from cinetaxa.settings import Settings

MAX_NEIGHBOURS = 500_000_000
"""Upper limit on stored neighbour pairs (8 bytes each)."""

NeighbourLists = tuple[NDArray[np.int32], NDArray[np.float32]]
"""For each row, its neighbours' positions and their similarities, best first. Position -1 is padding."""


class NeighbourSettings(Settings):
    """Settings of the kNN models. `rank_by` picks Σ similarity · rating, or the predicted rating."""

    neighbours: int = Field(ge=1)
    rank_by: Literal["sum", "prediction"] = "sum"


N = TypeVar("N", bound=NeighbourSettings)


class NeighbourModel(RatingPredictor[N]):
    """Base class of the kNN models. Its arrays must hold `tie_break`, which orders films without votes."""

    scoring_settings = ("neighbours", "rank_by")

    @abstractmethod
    def votes(self, histories: Histories, *, with_weights: bool) -> NDArray[np.float32]:
        """The vote sums, rows × films: Σ similarity · rating, then Σ |similarity| if `with_weights`."""

    @abstractmethod
    def vote_contributions(self, history: Histories, items: NDArray[np.int64]) -> np.ndarray:
        """Each rated film's part of Σ similarity · rating for a one-row history: items × entries."""

    def votes_at(
        self, block: Histories, rows: np.ndarray, items: np.ndarray, *, with_weights: bool
    ) -> np.ndarray:
        """The vote sums for pairs of a row and a film's position."""
        return self.votes(block, with_weights=with_weights)[:, rows, items]

    def estimate_at(self, block: Histories, rows: np.ndarray, items: np.ndarray) -> NDArray[np.float32]:
        return _weighted_mean(self.votes_at(block, rows, items, with_weights=True))

    def score(self, histories: Histories) -> NDArray[np.float32]:
        votes = self.votes(histories, with_weights=self.settings.rank_by == "prediction")
        return _ranking_scores(votes) + self.arrays["tie_break"]

    def score_at(self, block: Histories, rows: np.ndarray, items: np.ndarray) -> NDArray[np.float32]:
        votes = self.votes_at(block, rows, items, with_weights=self.settings.rank_by == "prediction")
        return _ranking_scores(votes) + self.arrays["tie_break"][items]

    def contributions(self, history: Histories, items: NDArray[np.int64]) -> NDArray[np.float32]:
        shares = self.vote_contributions(history, items)
        if self.settings.rank_by == "prediction":
            weights = self.votes_at(history, np.zeros_like(items), items, with_weights=True)[1]
            shares = shares / np.where(weights > 0, weights, np.inf)[:, None]
        return shares.astype(np.float32)


def list_length(neighbours: int, rows: int) -> int:
    """How many neighbours each of `rows` users or films can have. More than memory holds are refused."""
    length = max(min(neighbours, rows - 1), 0)
    if length * rows > MAX_NEIGHBOURS:
        most = MAX_NEIGHBOURS // rows
        raise InputError(
            f"{rows:,} lists of {length:,} neighbours are too many; set neighbours={most} or less."
        )
    return length


def as_matrix(neighbours: NeighbourLists, width: int) -> csr_array:
    """Neighbour lists as a sparse rows × `width` matrix of similarities. Padding is left out."""
    positions, values = neighbours
    real = positions >= 0
    starts = np.append(0, real.sum(axis=1).cumsum()).astype(np.int32)
    return csr_array((values[real], positions[real].astype(np.int32), starts), shape=(len(real), width))


def _weighted_mean(votes: np.ndarray) -> NDArray[np.float32]:
    sums, weights = votes
    return sums / np.where(weights > 0, weights, np.nan)


def _ranking_scores(votes: np.ndarray) -> NDArray[np.float32]:
    return votes[0] if len(votes) == 1 else np.nan_to_num(_weighted_mean(votes), copy=False)
