"""Checking ratings against a stated scale, or inferring the scale from the ratings."""

import logging

import numpy as np
import pandas as pd

from cinetaxa.datasets.reading.row_locator import RowLocator
from cinetaxa.datasets.scales import Scale
from cinetaxa.errors import InputError

log = logging.getLogger(__name__)

BINARY, _STARS, _PERCENT = Scale(0.0, 1.0), Scale(1.0, 5.0), Scale(0.0, 100.0)
_USUAL_SCALES = [
    Scale(float(low), float(high))
    for low, high in ((0, 1), (-1, 1), (1, 5), (0.5, 5), (0, 5), (1, 10), (0, 10), (0, 100))
]
_MANY = 200
_HOW_TO_STATE = "If that is meant, state the scale, as in scale = [0, 20] in dataset.toml beside the file."


def check_scale(cells: pd.Series, ratings: np.ndarray, scale: Scale, origin: RowLocator) -> None:
    """Refuse ratings that lie off the scale."""
    origin.refuse(cells, ~scale.holds(ratings), f"the rating {{}} is outside {scale}. {_HOW_TO_STATE}")


def _shortened(usual: Scale, values: np.ndarray, count: int, origin: RowLocator) -> Scale:
    """The scale of ratings with these distinct `values`, which may be shorter than the usual one.

    Ratings that take every step from 0 or 1 are on a scale of their own if none would be liked on the usual
    one, or if they are many and still stop short of its top.
    """
    low, high = float(values[0]), float(values[-1])
    unliked = high <= usual.liked_above
    every_step = low in (0, 1) and high > 1 and np.array_equal(values, np.arange(low, high + 1))
    if every_step and (unliked or (count >= _MANY and high <= 0.8 * usual.high)):
        return Scale(low, high)
    if unliked and len(values) > 1:
        raise InputError(
            f"{origin.name}: the ratings run from {low:g} to {high:g}, so none is liked on {usual}. "
            f"State the scale, as in scale = [{min(low, 1):g}, {high:g}] in dataset.toml beside the file."
        )
    return usual


def infer_scale(cells: pd.Series, ratings: np.ndarray, origin: RowLocator) -> Scale:
    """The narrowest usual scale that holds the ratings.

    The scale decides what counts as liked, so a few stray values must not widen it: they are refused.
    """
    values, counts = np.unique(ratings, return_counts=True)
    whole = counts[values % 1 == 0].sum() >= 0.99 * len(ratings)
    shares = {
        scale: counts[scale.holds(values)].sum() / len(ratings)
        for scale in _USUAL_SCALES
        if whole or scale != _STARS
    }
    fitting = next((scale for scale, share in shares.items() if share == 1), None)
    if fitting == _PERCENT and values[-1] <= 50:  # marks out of 20, counts, or a typo
        fitting = None
        del shares[_PERCENT]
    # On a true scale more than a tenth of the ratings are in the upper half; a stray 0 is rarer still.
    strayed_from = [
        scale
        for scale, share in shares.items()
        if (share >= 0.9 and (fitting is None or scale.high < fitting.high))
        or (share >= 0.99 and scale == _STARS and fitting == Scale(0.0, 5.0))
    ]
    chosen = strayed_from[0] if strayed_from else fitting or max(shares, key=shares.__getitem__)
    check_scale(cells, ratings, chosen, origin)
    chosen = _shortened(chosen, values, len(ratings), origin)
    log.info("%s: ratings read as %s; above %g counts as liked.", origin.name, chosen, chosen.liked_above)
    return chosen
