"""Reading a file or a DataFrame into an unchecked table with canonical column names."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import pandas as pd

from cinetaxa.datasets.config import DatasetConfig, TableConfig
from cinetaxa.datasets.locating.roles import STEMS, File
from cinetaxa.datasets.reading.arrow_rows import read_rows_fast
from cinetaxa.datasets.reading.columns import TableKind
from cinetaxa.datasets.reading.headers import (
    MissingColumnError,
    TableLayout,
    find_header,
    heading_key,
    match_headings,
    movielens_layout,
    numbered_layout,
)
from cinetaxa.datasets.reading.row_locator import RowLocator, quote_cell
from cinetaxa.datasets.reading.rows import find_table, read_rows
from cinetaxa.datasets.reading.sheets import Sheet, sheets
from cinetaxa.errors import InputError

Built = TypeVar("Built")

# In MovieLens's own headerless files ids are numbers, which parse in half the time of text.
_MOVIELENS_TYPES = {"user": "int32", "item": "int32", "rating": "float32"}


@dataclass(frozen=True)
class RawTable:
    """An unchecked table with canonical column names.

    Attributes:
        origin: Reports faults in its rows.
        header: All headings, as written.
        headings: The heading of each column that was found.
        named: The columns that `dataset.toml` names.
        other_sheets: The other tables in its workbook.
    """

    table: pd.DataFrame
    origin: RowLocator
    header: Sequence[str] = ()
    headings: Mapping[str, str] = field(default_factory=dict)
    named: Collection[str] = ()
    other_sheets: Sequence[Sheet] = ()

    def __contains__(self, column: str) -> bool:
        return column in self.table

    @property
    def unread(self) -> list[str]:
        """The headings of the columns that are not in `table`."""
        read = {self.headings.get(column) for column in self.table}
        return [heading for heading in self.header if heading and heading not in read]

    @property
    def heading_keys(self) -> set[str]:
        """All its headings, read or not, as they are compared."""
        return set(map(heading_key, self.header))

    def heading_key(self, column: str) -> str:
        """One column's heading as it is compared; empty if it has none."""
        return heading_key(self.headings.get(column, ""))

    def assign(self, **columns: object) -> Self:
        """The table with these columns added or replaced."""
        return replace(self, table=self.table.assign(**columns))

    def without(self, *columns: str) -> Self:
        """The table without these columns, which then count as unread."""
        present = [column for column in columns if column in self]
        return replace(self, table=self.table.drop(columns=present)) if present else self

    def renamed(self, old: str, new: str) -> Self:
        """The table with one column under another canonical name."""
        headings = {**self.headings, new: self.headings.get(old, "")}
        return replace(self, table=self.without(new).table.rename(columns={old: new}), headings=headings)

    def build(self, rows: Callable[[pd.DataFrame, RowLocator], Built]) -> Built:
        """`rows(table, origin)`, without the rows that it refuses if bad rows are to be skipped."""
        return self.origin.build(self.table, rows)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame | None, name: str, kind: TableKind) -> Self:
        """The raw table of a user's DataFrame, with rows numbered from 0. None gives an empty one."""
        if frame is None:
            return cls(pd.DataFrame(columns=list(kind.required), dtype="str"), RowLocator(name, "row"))
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"{name} must be a DataFrame, not {type(frame).__name__}.")
        levels = [str(level) for level in frame.index.names if level not in frame]
        frame = frame.reset_index(drop=not match_headings(levels, kind.columns, name))
        header = [str(heading) for heading in frame.columns]
        positions = match_headings(header, kind.columns, name)
        if missing := [column for column in kind.required if column not in positions]:
            raise InputError(
                f"{name} has no {missing[0]} column. Found: {', '.join(map(quote_cell, header))}."
            )
        table = frame.iloc[:, list(positions.values())].set_axis(list(positions), axis="columns")
        return cls(
            table, RowLocator(name, "row"), header, {name: header[at] for name, at in positions.items()}
        )


def is_headerless(file: File, head: Sequence[str]) -> bool:
    """Whether this is named or written as the files that MovieLens publishes without a header."""
    return bool({"dat", "item", "data"} & set(file.name.lower().split(".")[1:])) or "::" in "".join(head[:1])


def usual_layout(
    file: File, kind: TableKind, head: Sequence[str], name: str, named: Mapping[str, str]
) -> TableLayout:
    """The layout that a table's header shows, or MovieLens's if it is such a file and has none."""
    try:
        return find_header(head, kind.columns, kind.required, name, named)
    except InputError:
        if named or not (kind.order and is_headerless(file, head)):
            raise
    return movielens_layout(head, kind.order, name)


def _stated_columns(stated: TableConfig, kind: TableKind) -> tuple[dict[str, str], dict[str, int]]:
    """The columns that `dataset.toml` gives by heading, and those that it gives by number."""
    where = f"dataset.toml: [{kind.role}]"
    if unknown := [column for column in stated.columns if column not in kind.columns]:
        known = ", ".join(column for column in kind.columns if not column.startswith(("date_", "own_")))
        raise InputError(f"{where} has no key {unknown[0]}. Known: file, sheet, {known}.")
    headings = {column: value for column, value in stated.columns.items() if isinstance(value, str)}
    numbers = {column: value for column, value in stated.columns.items() if isinstance(value, int)}
    if numbers and (any(headings.values()) or not set(kind.required) <= set(numbers)):
        needed = f", with {' and '.join(kind.required)} among them" if kind.required else ""
        raise InputError(f"{where} must give all columns by heading, or all by number{needed}.")
    return headings, numbers


def _named_sheets(every: Sequence[Sheet], role: str) -> list[Sheet]:
    """The sheets that are named as a file of this role would be, such as `Ratings`."""
    return [sheet for sheet in every if sheet.label.lower() in STEMS.get(role, ())]


def has_sheet_of(raw: RawTable, kind: TableKind) -> bool:
    """Whether another sheet of a table's workbook is named and headed as a table of this kind."""
    for sheet in _named_sheets(raw.other_sheets, kind.role):
        with suppress(InputError):
            return bool(find_header(sheet.head(), kind.columns, kind.required, sheet.name))
    return False


def read_raw(
    file: File | None,
    kind: TableKind,
    config: DatasetConfig,
    find_layout: Callable[..., TableLayout] = usual_layout,
    *,
    movielens: bool = False,
) -> RawTable:
    """Read a file into a raw table, as `config` says. No file gives an empty table.

    `find_layout` takes the arguments of `usual_layout`. `movielens` says that the data is an edition.
    """
    if file is None:
        return RawTable.from_frame(None, kind.role, kind)
    stated, every = config.table(kind.role), sheets(file)
    headings, numbers = _stated_columns(stated, kind)
    if stated.sheet is None:
        chosen = _named_sheets(every, kind.role) or every
    elif not (chosen := [sheet for sheet in every if heading_key(sheet.label) == heading_key(stated.sheet)]):
        found = ", ".join(quote_cell(sheet.label) for sheet in every if sheet.label) or "none"
        raise InputError(f"{file} has no sheet {stated.sheet!r}. Its sheets: {found}.")

    def layout_of(head: Sequence[str], name: str) -> TableLayout:
        return (
            numbered_layout(head, numbers, name) if numbers else find_layout(file, kind, head, name, headings)
        )

    try:
        sheet, layout = find_table(chosen, layout_of)
    except MissingColumnError as error:
        if error.column in headings:
            raise
        example = f'{kind.role}.{error.column} = "Your heading"'
        raise InputError(f"{error} Or name the column in a dataset.toml, as in {example}.") from None
    origin = RowLocator(sheet.name, bad_rows=config.bad_rows)
    if kind.long or (layout.separator == "\t" and not layout.quoted):
        types = {"timestamp": "int64"} | (_MOVIELENS_TYPES if movielens and not layout.header else {})
        table = read_rows_fast(sheet, layout, origin, types)
    else:
        table = read_rows(sheet.lines(), layout, origin)
    read = {column: layout.header[at] for column, at in layout.positions.items() if layout.header}
    others = [other for other in every if other is not sheet]
    return RawTable(table, origin, layout.header, read, list(stated.columns), others)
