"""Reading delimited text row by row, as people and spreadsheets save it."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path

import pandas as pd

from cinetaxa.datasets.reading.columns import Columns
from cinetaxa.datasets.reading.headers import TableLayout, find_header
from cinetaxa.datasets.reading.quoting import NUMBERED, Rows, quoted_rows
from cinetaxa.datasets.reading.row_locator import RowLocator, quote_cell
from cinetaxa.datasets.reading.sheets import Sheet, sheets, text_lines
from cinetaxa.errors import InputError

LayoutFinder = Callable[[Sequence[str], str], TableLayout]
"""Gives a table's layout from its first lines and its name, or raises InputError."""

_BATCH = 50_000
_NO_ROW = re.compile(r"|```\w*|:?-{3}[:-]{3,}")  # nothing, or Markdown's code fence or rule
_FREE_TEXT = ("title", "tag")


def _split_rows(lines: Iterable[str], layout: TableLayout) -> Rows:
    """Split rows that have no quoting. A title or a tag, such as `:-)`, may hold the separator."""
    separator = layout.separator
    text = next((layout.positions[column] for column in _FREE_TEXT if column in layout.positions), None)
    for number, line in enumerate(lines, layout.start + 1):
        if text is None or separator != "::":
            yield number, line.split(separator)
        else:
            *before, rest = line.split(separator, text)
            yield number, before + rest.rsplit(separator, layout.width - text - 1)


def _rejoined(rows: Rows, layout: TableLayout, origin: RowLocator) -> Rows:
    """The rows, with those made whole that a line break in an unquoted plot has split in two."""
    read = {at for column, at in layout.positions.items() if column != "description"}
    title, joined = layout.positions["title"], False
    for (number, cells), (_, below) in pairwise(chain(rows, [(0, [])])):
        if joined:
            joined = False
            continue
        # People leave out a row's last cells, but not its title, and the next row starts as this one does.
        joined = (
            len(cells) + len(below) - 1 == layout.width
            and 1 < len(cells) < layout.width
            and len(cells) - 1 not in read
            and not NUMBERED.fullmatch(below[0])
            and (len(cells) <= title or bool(NUMBERED.fullmatch(cells[0])))
        )
        if joined:
            origin.note(number, "the row goes on in the next line, and was joined to it")
            cells = [*cells[:-1], f"{cells[-1].strip()} {below[0].strip()}", *below[1:]]
        yield number, cells


def _checked(rows: Rows, layout: TableLayout, origin: RowLocator) -> Rows:
    """The rows trimmed and padded to the header's width, without blank rows and repeated headers."""
    named, header = layout.named_width, list(layout.header)
    for number, raw in rows:
        cells = list(map(str.strip, raw))
        if cells == header or _NO_ROW.fullmatch("".join(cells)):
            continue
        if len(cells) != named:
            if any(cells[named:]) or (len(cells) < named and not header):
                hint = " Put quotes around a value that holds the separator." * (len(cells) > named)
                found = quote_cell(layout.separator.join(cells))
                origin.reject(number, f"expected {named} cells, found {len(cells)} in {found}.{hint}")
                continue
            cells += [""] * (named - len(cells))
        yield number, cells


def read_rows(lines: Iterable[str], layout: TableLayout, origin: RowLocator | str) -> pd.DataFrame:
    """Read a file's `lines` into a DataFrame of trimmed text, indexed by line number.

    `origin` is told of faulty rows. It may be just the file's name.
    """
    origin = RowLocator(origin) if isinstance(origin, str) else origin
    body = islice(lines, layout.start, None)
    split = quoted_rows(body, layout, origin) if layout.quoted else _split_rows(body, layout)
    if layout.header and "title" in layout.positions:
        split = _rejoined(split, layout, origin)
    rows = _checked(split, layout, origin)
    batches = []
    while True:  # in batches, because Arrow holds text in a fraction of the space of Python's strings
        batch = list(islice(rows, _BATCH))
        columns = {column: [cells[at] for _, cells in batch] for column, at in layout.positions.items()}
        index = pd.Index([number for number, _ in batch], dtype="int64", name="line")
        batches.append(pd.DataFrame(columns, index, dtype="str"))
        if len(batch) < _BATCH:
            return pd.concat(batches)


def find_table(candidates: Sequence[Sheet], find_layout: LayoutFinder) -> tuple[Sheet, TableLayout]:
    """The first sheet with the most of the wanted columns, and its layout."""
    found, faults = [], []
    for sheet in candidates:
        try:
            found.append((sheet, find_layout(sheet.head(), sheet.name)))
        except InputError as fault:
            faults.append(fault)
    if not found:
        raise faults[0]
    return max(found, key=lambda table: len(table[1].positions))


def read_table(path: str | Path, columns: Columns, *, required: Collection[str]) -> pd.DataFrame:
    """Read a table as spreadsheets and people save them: text, a workbook or Parquet, packed or not.

    The separator may be a comma, tab, semicolon or bar. Notes above the header, empty rows, repeated
    headers and unknown columns are passed over. Headings match whatever their case and punctuation.

    Args:
        path: The file.
        columns: Canonical column -> the other spellings of its heading, best first.
        required: Columns that the header must have. Their cells may still be empty.

    Returns:
        The columns that the file has, as trimmed text (an empty cell is ""), indexed by line number.
    """
    sheet, layout = find_table(
        sheets(Path(path)), lambda head, name: find_header(head, columns, required, name)
    )
    return read_rows(sheet.lines(), layout, sheet.name)


_ID_HEADINGS = {"item": ("movie id", "item id", "film id", "user id", "id", "ids", "items", "user")}


def read_ids(path: str | Path) -> list[str]:
    """Read a file of ids, one a line or in a table's id column. Each comes once, in the file's order."""
    lines = list(text_lines(Path(path)))
    # Only the first line can be a header: further down, "id" is an id.
    first = next((number for number, line in enumerate(lines, 1) if line.strip()), 0)
    try:
        layout = find_header(lines[:first], _ID_HEADINGS, ["item"], str(path))
    except InputError:
        layout = TableLayout("\t", 0, (), 1, {"item": 0})
    ids = read_rows(lines, layout, str(path))["item"]
    RowLocator(str(path)).refuse(ids, ids == "", "the id is empty.")
    return list(dict.fromkeys(ids))
