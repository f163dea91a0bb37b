"""What the nearest-neighbour models share: a film's score is a vote, weighted by similarity."""

from abc import abstractmethod
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from cinetaxa.recommenders.base import RatingPredictor
from cinetaxa.recommenders.histories import Histories
from cinetaxa.settings import Settings


class NeighbourSettings(Settings):
    """`rank_by` orders films by Σ similarity · rating, or by the prediction, which divides that sum."""

    neighbours: int = Field(ge=1)
    rank_by: Literal["sum", "prediction"] = "sum"


N = TypeVar("N", bound=NeighbourSettings)


class NeighbourModel(RatingPredictor[N]):
    """Needs `tie_break` among its arrays, which orders the films that got no vote."""

    scoring_settings = ("neighbours", "rank_by")

    @abstractmethod
    def votes(self, histories: Histories, *, weighed: bool) -> NDArray[np.float32]:
        """Rows × films of Σ similarity · rating, stacked on those of Σ |similarity| if `weighed`."""

    @abstractmethod
    def vote_shares(self, history: Histories, items: NDArray[np.int64]) -> np.ndarray:
        """Items × entries: Σ similarity · rating, split over a one-row history."""

    def votes_at(self, block: Histories, rows: np.ndarray, items: np.ndarray, *, weighed: bool) -> np.ndarray:
        """`votes` for pairs of a row and a film's position."""
        return self.votes(block, weighed=weighed)[:, rows, items]

    def estimate(self, histories: Histories) -> NDArray[np.float32]:
        return _quotient(self.votes(histories, weighed=True))

    def estimate_at(self, block: Histories, rows: np.ndarray, items: np.ndarray) -> NDArray[np.float32]:
        return _quotient(self.votes_at(block, rows, items, weighed=True))

    def score(self, histories: Histories) -> NDArray[np.float32]:
        votes = self.votes(histories, weighed=self.settings.rank_by == "prediction")
        return _ranked(votes) + self.arrays["tie_break"]

    def score_at(self, block: Histories, rows: np.ndarray, items: np.ndarray) -> NDArray[np.float32]:
        votes = self.votes_at(block, rows, items, weighed=self.settings.rank_by == "prediction")
        return _ranked(votes) + self.arrays["tie_break"][items]

    def contributions(self, history: Histories, items: NDArray[np.int64]) -> NDArray[np.float32]:
        shares = self.vote_shares(history, items)
        if self.settings.rank_by == "prediction":
            weights = self.votes_at(history, np.zeros_like(items), items, weighed=True)[1]
            shares = shares / np.where(weights > 0, weights, np.inf)[:, None]
        return shares.astype(np.float32)


def _quotient(votes: np.ndarray) -> NDArray[np.float32]:
    sums, weights = votes
    return sums / np.where(weights > 0, weights, np.nan)


def _ranked(votes: np.ndarray) -> NDArray[np.float32]:
    return votes[0] if len(votes) == 1 else np.nan_to_num(_quotient(votes), copy=False)
