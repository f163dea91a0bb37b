"""Rating scales, and telling which one a user's ratings are on."""

import logging
from dataclasses import dataclass
from math import isfinite

import numpy as np
import pandas as pd

from cinetaxa.datasets.origin import RowLocator
from cinetaxa.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scale:
    """The lowest and the highest possible rating."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not (isfinite(self.low) and isfinite(self.high) and self.low < self.high):
            raise InputError(f"A scale runs from a lower number to a higher one, not from {self}.")

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @property
    def liked_above(self) -> float:
        """The cut-off for a like: the middle of the scale. Profiles are built from the ratings above it."""
        return (self.low + self.high) / 2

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


BINARY = Scale(0.0, 1.0)
_STARS = Scale(1.0, 5.0)
_USUAL = (
    BINARY,
    Scale(-1.0, 1.0),
    _STARS,
    Scale(0.5, 5.0),
    Scale(0.0, 5.0),
    Scale(1.0, 10.0),
    Scale(0.0, 10.0),
    Scale(0.0, 100.0),
)
_STATE = "If that is meant, state the scale, as in scale = [0, 20] in dataset.toml beside the file."


def check_scale(cells: pd.Series, ratings: np.ndarray, scale: Scale, origin: RowLocator) -> None:
    """Refuse ratings that lie off the scale."""
    origin.refuse(cells, ~scale.holds(ratings), f"the rating {{}} is outside {scale}. {_STATE}")


def infer_scale(cells: pd.Series, ratings: np.ndarray, origin: RowLocator) -> Scale:
    """The narrowest usual scale that holds the ratings.

    The scale decides what counts as liked, so a few stray values must not widen it: they are refused.
    """
    values, counts = np.unique(ratings, return_counts=True)
    whole = counts[values % 1 == 0].sum() >= 0.99 * len(ratings)
    shares = {
        scale: counts[scale.holds(values)].sum() / len(ratings)
        for scale in _USUAL
        if whole or scale != _STARS
    }
    fitting = next((scale for scale, share in shares.items() if share == 1), None)
    # On a true scale more than a tenth of the ratings are in the upper half; a stray 0 is rarer still.
    chosen = next(
        (
            scale
            for scale, share in shares.items()
            if scale == fitting
            or (share >= 0.9 and (fitting is None or scale.high < fitting.high))
            or (share >= 0.99 and scale == _STARS and fitting == Scale(0.0, 5.0))
        ),
        max(shares, key=shares.__getitem__),
    )
    if fitting is not None and chosen == fitting and fitting.high == 100 and values[-1] <= 50:
        chosen = max(list(shares)[:-1], key=shares.__getitem__)  # marks out of 20, counts, or a typo
    check_scale(cells, ratings, chosen, origin)
    log.info("%s: ratings read as %s; above %g counts as liked.", origin.name, chosen, chosen.liked_above)
    return chosen
