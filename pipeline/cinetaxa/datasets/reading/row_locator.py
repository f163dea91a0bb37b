"""Errors and warnings that name the file and line of a table's row, and the record of rows left out."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cinetaxa.errors import InputError

log = logging.getLogger(__name__)

Built = TypeVar("Built")

_HOW_TO_SKIP = ' To leave such rows out, put bad_rows = "skip" in a dataset.toml beside the file.'
_MOST_WARNINGS = 5
"""Only this many of the faults that are met one by one are printed. All are recorded."""


def quote_cell(value: object) -> str:
    """A cell's value quoted for a message: shortened, and with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def skipped_rows(rows: list[tuple[str, int, str]] | None = None) -> pd.DataFrame:
    """A table with the columns of `Dataset.skipped`."""
    table = pd.DataFrame(rows or [], columns=["file", "line", "cause"])
    return table.astype({"file": "str", "line": "int64", "cause": "str"})


class _FaultyRowsError(InputError):
    """An error in the rows with these `lines`, which `RowLocator.build` may leave out."""

    lines: pd.Index
    fault: str


@dataclass(frozen=True)
class RowLocator:
    """Reports faults in a table's rows, by the line or row numbers in its index.

    Attributes:
        name: The file's or the DataFrame's.
        unit: "line" or "row".
        bad_rows: The setting of `dataset.toml`, "stop" or "skip"; None where there is no such setting.
        skipped: File, line and cause of each row that was left out or mended.
    """

    name: str
    unit: str = "line"
    bad_rows: str | None = None
    skipped: dict[tuple[str, int, str], None] = field(default_factory=dict)

    @property
    def file(self) -> str:
        """The name without its folders."""
        return self.name.replace("\\", "/").rpartition("/")[2]

    def _first(self, cells: pd.Series, marked: np.ndarray, cause: str) -> str:
        position, count = int(marked.argmax()), int(marked.sum())
        others = f" ({count:,} {self.unit}s in all)" if count > 1 else ""
        what = cause.replace("{}", quote_cell(cells.iloc[position]), 1)
        return f"{self.name}, {self.unit} {cells.index[position]}{others}: {what}"

    def _record(self, lines: pd.Index, cause: str) -> None:
        file = self.file
        self.skipped.update(dict.fromkeys((file, line, cause) for line in lines.tolist()))

    def refuse(self, cells: pd.Series, where: ArrayLike, cause: str) -> None:
        """Raise for the first marked cell, if there is one. `{}` in `cause` stands for its value."""
        marked = np.asarray(where, bool)
        if marked.any():
            error = _FaultyRowsError(self._first(cells, marked, cause))
            error.lines = cells.index[marked]
            error.fault = cause.partition(". ")[0].rstrip(".").replace(" {}", "").replace("{}", "a value")
            raise error from None

    def warn(self, cells: pd.Series, where: ArrayLike, cause: str) -> None:
        """Log a warning for the first marked cell, if there is one. `cause` is as in `refuse`."""
        marked = np.asarray(where, bool)
        if marked.any():
            log.warning("%s", self._first(cells, marked, cause))

    def skip(self, cells: pd.Series, where: ArrayLike, cause: str) -> None:
        """Warn of rows that are left out, and keep a record of each."""
        marked = np.asarray(where, bool)
        self.warn(cells, marked, f"{cause}; left out.")
        self._record(cells.index[marked], cause)

    def leave_empty(self, cells: pd.Series, where: ArrayLike, what: str) -> None:
        """Warn of cells that are left empty as they are not `what`, and keep a record of each."""
        marked = np.asarray(where, bool)
        self.warn(cells, marked, f"{{}} is not {what}; the cell is left empty.")
        for line, cell in cells[marked].items():
            self.skipped[self.file, line, f"{quote_cell(cell)} is not {what}; the cell is left empty"] = None

    def note(self, line: int, cause: str) -> None:
        """Warn of one line that was mended or left out, and keep a record of it."""
        if len(self.skipped) < _MOST_WARNINGS:
            log.warning("%s, line %d: %s.", self.name, line, cause)
        self.skipped[self.file, line, cause] = None

    def reject(self, line: int, cause: str) -> None:
        """Raise for a line that cannot be split into cells, unless bad rows are to be skipped."""
        if self.bad_rows != "skip":
            raise InputError.at(self.name, line, cause + _HOW_TO_SKIP * bool(self.bad_rows)) from None
        self.note(line, f"{cause.partition('. ')[0].rstrip('.')}; left out")

    def build(self, table: pd.DataFrame, build: Callable[[pd.DataFrame, "RowLocator"], Built]) -> Built:
        """`build(table, self)`, tried again without the rows that it refuses if bad rows are to be skipped.

        A fault in most of the rows lies in the table, and is always an error.
        """
        least = len(table) / 2
        while True:
            try:
                return build(table, self)
            except _FaultyRowsError as error:
                if not self.bad_rows or len(table) - len(error.lines) < least:
                    raise
                if self.bad_rows != "skip":
                    raise InputError(f"{error}{_HOW_TO_SKIP}") from None
                log.warning("%s Left out.", error)
                self._record(error.lines, error.fault)
                table = table.drop(error.lines)
