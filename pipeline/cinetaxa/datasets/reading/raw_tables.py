"""Reading a file or a DataFrame into an unchecked table with canonical column names."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from cinetaxa.datasets.config import DatasetConfig
from cinetaxa.datasets.locating.roles import File
from cinetaxa.datasets.reading.arrow_rows import read_rows_fast
from cinetaxa.datasets.reading.headers import (
    HEADER_SEARCH_LINES,
    Columns,
    MissingColumnError,
    TableLayout,
    find_header,
    heading_key,
    match_headings,
    numbered_layout,
)
from cinetaxa.datasets.reading.row_locator import RowLocator, quote_cell
from cinetaxa.datasets.reading.rows import find_table, read_rows
from cinetaxa.datasets.reading.sheets import Sheet, sheets
from cinetaxa.errors import InputError


@dataclass(frozen=True)
class RawTable:
    """An unchecked table with canonical column names.

    Attributes:
        origin: Reports faults in its rows.
        headings: The heading of each column, as written.
        ignored: The headings that matched no column.
        named: The columns that `dataset.toml` names.
        other_sheets: The other tables in its workbook.
    """

    table: pd.DataFrame
    origin: RowLocator
    headings: Mapping[str, str] = field(default_factory=dict)
    ignored: Sequence[str] = ()
    named: Collection[str] = ()
    other_sheets: Sequence[str] = ()

    @property
    def heading_keys(self) -> set[str]:
        """All its headings, read or not, in lower case and without spaces and punctuation."""
        return set(map(heading_key, [*self.headings.values(), *self.ignored]))

    def without(self, *columns: str) -> Self:
        """The table with these columns, if it has them, counted as not read."""
        dropped = [column for column in columns if column in self.table]
        return replace(
            self,
            table=self.table.drop(columns=dropped),
            headings={column: heading for column, heading in self.headings.items() if column not in dropped},
            ignored=[
                *self.ignored,
                *(self.headings[column] for column in dropped if column in self.headings),
            ],
        )

    def renamed(self, old: str, new: str) -> Self:
        """The table with one column under another canonical name."""
        headings = {new if column == old else column: heading for column, heading in self.headings.items()}
        return replace(self, table=self.table.rename(columns={old: new}), headings=headings)

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame | None, name: str, columns: Columns, required: Collection[str]
    ) -> Self:
        """The raw table of a user's DataFrame, with rows numbered from 0. None gives an empty one."""
        if frame is None:
            frame = pd.DataFrame(columns=list(required), dtype="str")
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"{name} must be a DataFrame, not {type(frame).__name__}.")
        if match_headings([str(level) for level in frame.index.names if level not in frame], columns, name):
            frame = frame.reset_index()
        headings = [str(heading) for heading in frame.columns]
        positions = match_headings(headings, columns, name)
        for column in required:
            if column not in positions:
                raise InputError(
                    f"{name} has no {column} column. Found: {', '.join(map(quote_cell, headings))}."
                )
        table = frame.iloc[:, list(positions.values())].set_axis(list(positions), axis="columns")
        ignored = [heading for at, heading in enumerate(headings) if at not in positions.values()]
        read = {column: headings[at] for column, at in positions.items()}
        return cls(table.reset_index(drop=True), RowLocator(name, "row"), read, ignored)


def is_headerless(file: File, head: Sequence[str]) -> bool:
    """Whether this is named or written as the files that MovieLens publishes without a header."""
    return not {"dat", "item", "data"}.isdisjoint(file.name.lower().split(".")[1:]) or "::" in "".join(
        head[:1]
    )


def _chosen_sheets(file: File, label: str | None) -> tuple[list[Sheet], list[Sheet]]:
    """The sheets of a file that `label` allows, and all of them."""
    every = sheets(file)
    chosen = [sheet for sheet in every if label is None or heading_key(label) == heading_key(sheet.label)]
    if not chosen:
        found = ", ".join(quote_cell(sheet.label) for sheet in every if sheet.label) or "none"
        raise InputError(f"{file} has no sheet {label!r}. Its sheets: {found}.")
    return chosen, every


def read_raw(
    file: File,
    role: str,
    config: DatasetConfig,
    columns: Columns,
    find_layout: Callable[[Sequence[str], str, Mapping[str, str]], TableLayout] | None = None,
    *,
    required: Collection[str] = (),
    numeric: Callable[[TableLayout], Mapping[str, str]] | None = None,
) -> RawTable:
    """Read a file into a raw table, as the part of `config` for its `role` says.

    Args:
        find_layout: Takes the first lines, the name and the named headings, in place of `find_header`.
        required: Columns that the table must have.
        numeric: For a table that is usually long and regular, gives the Arrow types of its numbers.
    """
    stated = config.table(role)
    if unknown := [column for column in stated.columns if column not in columns]:
        known = ", ".join(column for column in columns if not column.startswith(("date_", "own_")))
        raise InputError(f"dataset.toml: [{role}] has no key {unknown[0]}. Known: file, sheet, {known}.")
    headings = {column: value for column, value in stated.columns.items() if isinstance(value, str)}
    numbers = {column: value for column, value in stated.columns.items() if isinstance(value, int)}
    if numbers and (any(headings.values()) or not set(required) <= set(numbers)):
        needed = f", with {' and '.join(required)} among them" if required else ""
        raise InputError(
            f"dataset.toml: [{role}] must give all columns by heading, or all by number{needed}."
        )

    def layout_of(head: Sequence[str], name: str) -> TableLayout:
        if numbers:
            return numbered_layout(head, numbers, name)
        try:
            if find_layout:
                return find_layout(head, name, headings)
            return find_header(head[:HEADER_SEARCH_LINES], columns, required, name, headings)
        except MissingColumnError as error:
            if error.column in headings:
                raise
            example = f'{role}.{error.column} = "Your heading"'
            raise InputError(f"{error} Or name the column in a dataset.toml, as in {example}.") from None

    chosen, every = _chosen_sheets(file, stated.sheet)
    sheet, layout = find_table(chosen, layout_of)
    origin = RowLocator(sheet.name, bad_rows=config.bad_rows)
    if numeric or (layout.separator == "\t" and not layout.quoted):
        table = read_rows_fast(sheet, layout, origin, numeric(layout) if numeric else None)
    else:
        table = read_rows(sheet.lines(), layout, origin)
    read = {column: layout.header[at] for column, at in layout.positions.items() if layout.header}
    others = [RowLocator(other.name).file for other in every if other is not sheet]
    return RawTable(table, origin, read, layout.ignored, list(stated.columns), others)
