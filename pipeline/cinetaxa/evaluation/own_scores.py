"""The scores of a user's own model, checked and converted to one array of users × films."""

from collections.abc import Mapping
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import issparse

from cinetaxa.errors import InputError
from cinetaxa.recommenders import Histories

_ONE_AT_A_TIME = Lock()


@dataclass(frozen=True)
class FittedModel:
    """A user's fitted model, which is never called from two threads at once and whose scores are checked."""

    label: str
    model: Any
    films: pd.Index

    def score(self, histories: Histories) -> NDArray[np.float64]:
        """A copy of the model's scores, which the caller may write in."""
        shape = len(histories), histories.n_items
        with _ONE_AT_A_TIME:
            scores = self._as_array(self.model.score(histories))
            if scores.shape == shape[1:]:  # one row may mix the block's histories, so each is asked alone
                alone = (histories.take(slice(row, row + 1)) for row in range(len(histories)))
                scores = np.vstack([self._as_array(self.model.score(history)) for history in alone])
        if scores.shape != shape:
            raise InputError(
                f"{self.label}.score gave the shape {scores.shape}, not {shape}: it needs a row for each "
                "user in `histories`, and a column for each film in the catalogue."
            )
        if np.isnan(scores).any():
            raise InputError(f"{self.label}.score gave NaN. Give -inf to a film that must not be listed.")
        return scores

    def _as_array(self, given: Any) -> NDArray[np.float64]:
        """Scores in the catalogue's order. Those that are labelled with film ids go by their labels."""
        if isinstance(given, list | tuple) and given and isinstance(given[0], Mapping | pd.Series):
            return np.vstack(list(map(self._as_array, given)))
        try:
            if isinstance(given, Mapping):
                given = pd.Series(dict(given), dtype=float)
            if isinstance(given, pd.Series | pd.DataFrame):
                given = self._by_film(given)
            return np.array(given.toarray() if issparse(given) else given, np.float64, order="C")
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.label}.score must give numbers, as users × films: {error}") from None

    def _by_film(self, scores: pd.Series | pd.DataFrame) -> pd.Series | pd.DataFrame:
        labels = scores.axes[-1]
        if labels.equals(pd.RangeIndex(len(self.films))):
            return scores
        # A number could be an id or a position, and a wrong guess would pass for a poor model.
        if len(unknown := labels[~labels.astype(object).isin(self.films.astype(object))]):
            raise InputError(
                f"{self.label}.score labels a film {unknown.tolist()[0]!r}. Use the ids as text, "
                'as in dataset.items["item"], or give an array in that order.'
            )
        return scores.astype(float).reindex(self.films, axis=scores.ndim - 1, fill_value=-np.inf)

    def score_at(self, block: Histories, rows: np.ndarray, items: np.ndarray) -> NDArray[np.float64]:
        """The scores of pairs of a row and a film's position."""
        return self.score(block)[rows, items]
