"""Rating scales, with the cut-offs for liked, favourite and relevant ratings."""

from dataclasses import dataclass
from math import isfinite

import numpy as np

from cinetaxa.errors import InputError


@dataclass(frozen=True)
class Scale:
    """A rating scale: the lowest and the highest possible rating."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not (isfinite(self.low) and isfinite(self.high) and self.low < self.high):
            raise InputError(f"A scale runs from a lower number to a higher one, not from {self}.")

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @property
    def middle(self) -> float:
        """The rating halfway between the lowest and the highest."""
        return (self.low + self.high) / 2

    @property
    def liked_above(self) -> float:
        """The cut-off for a like: the middle of the scale. Profiles are built from the ratings above it."""
        return self.middle

    @property
    def favourite_from(self) -> float:
        """The cut-off for a training target: 70% of the way up the scale, so 4 or more of 5 stars."""
        return self.low + 0.7 * (self.high - self.low)

    @property
    def relevant_from(self) -> float:
        """The cut-off for relevance in evaluation: 4 of 5 stars, and the top quarter of any other scale."""
        return 4.0 if self.high == 5 else self.low + 0.75 * (self.high - self.low)

    def holds(self, ratings: np.ndarray) -> np.ndarray:
        """Which of the ratings lie on this scale."""
        return (ratings >= self.low) & (ratings <= self.high)
