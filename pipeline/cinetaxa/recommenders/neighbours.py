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

    def estimate(self, histories: Histories) -> NDArray[np.float32]:
        sums, weights = self.votes(histories, weighed=True)
        return sums / np.where(weights > 0, weights, np.nan)

    def score(self, histories: Histories) -> NDArray[np.float32]:
        if self.settings.rank_by == "sum":
            return self.votes(histories, weighed=False)[0] + self.arrays["tie_break"]
        return np.nan_to_num(self.estimate(histories), copy=False) + self.arrays["tie_break"]

    def contributions(self, history: Histories, items: NDArray[np.int64]) -> NDArray[np.float32]:
        shares = self.vote_shares(history, items)
        if self.settings.rank_by == "prediction":
            weights = self.votes(history, weighed=True)[1, 0, items]
            shares = shares / np.where(weights > 0, weights, np.inf)[:, None]
        return shares.astype(np.float32)
