"""Errors and warnings that name the file and line of a table's row."""

import logging
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cinetaxa.errors import InputError

log = logging.getLogger(__name__)


def quote_cell(value: object) -> str:
    """A cell's value quoted for a message: shortened, and with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def no_skipped_rows() -> pd.DataFrame:
    """An empty table with the columns of `Dataset.skipped`."""
    return pd.DataFrame({"file": [], "line": [], "cause": []}).astype(
        {"file": "str", "line": "int64", "cause": "str"}
    )


@dataclass(frozen=True)
class RowLocator:
    """Reports faults in a table's rows, by the line or row numbers in its index.

    `name` is the file's or the DataFrame's, `unit` is "line" or "row", and `skipped` collects the rows that
    `skip` was told of.
    """

    name: str
    unit: str = "line"
    skipped: list[pd.DataFrame] = field(default_factory=list)

    def _first(self, cells: pd.Series, marked: np.ndarray, cause: str) -> str:
        position, count = int(marked.argmax()), int(marked.sum())
        others = f" ({count:,} {self.unit}s in all)" if count > 1 else ""
        what = cause.replace("{}", quote_cell(cells.iloc[position]), 1)
        return f"{self.name}, {self.unit} {cells.index[position]}{others}: {what}"

    def refuse(self, cells: pd.Series, where: ArrayLike, cause: str) -> None:
        """Raise for the first marked cell, if there is one. `{}` in `cause` stands for its value."""
        marked = np.asarray(where, bool)
        if marked.any():
            raise InputError(self._first(cells, marked, cause)) from None

    def warn(self, cells: pd.Series, where: ArrayLike, cause: str) -> None:
        """Log a warning for the first marked cell, if there is one. `cause` is as in `refuse`."""
        marked = np.asarray(where, bool)
        if marked.any():
            log.warning("%s", self._first(cells, marked, cause))

    def skip(self, cells: pd.Series, where: ArrayLike, cause: str) -> None:
        """Warn of rows that are left out, and keep a record of each."""
        marked = np.asarray(where, bool)
        if marked.any():
            self.warn(cells, marked, f"{cause}; left out.")
            file = self.name.replace("\\", "/").rpartition("/")[2]
            self.skipped.append(pd.DataFrame({"file": file, "line": cells.index[marked], "cause": cause}))
