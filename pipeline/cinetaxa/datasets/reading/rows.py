"""Reading delimited text row by row, as people and spreadsheets save it."""

import csv
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from cinetaxa.datasets.locating.data_files import File
from cinetaxa.datasets.reading.headers import HEADER_SEARCH_LINES, Columns, TableLayout, find_header
from cinetaxa.datasets.reading.lines import text_lines
from cinetaxa.datasets.reading.row_locator import RowLocator, quote_cell
from cinetaxa.errors import InputError

_Rows = Iterator[tuple[int, list[str]]]
_BATCH = 50_000
_FREE_TEXT = ("title", "tag")


def _quoted_rows(lines: Iterable[str], layout: TableLayout, name: str) -> _Rows:
    # Spaces typed after a closing quote would otherwise count as a broken quote.
    trimmed = (line.rstrip(" \n") + "\n" if line.endswith((" \n", " ")) else line for line in lines)
    reader = csv.reader(trimmed, delimiter=layout.separator, skipinitialspace=True, strict=True)
    number = layout.start + 1
    try:
        for cells in reader:
            yield number, cells
            number = layout.start + reader.line_num + 1
    except csv.Error as error:
        raise InputError.at(
            name,
            number,
            f'a cell is badly quoted or too long ({error}). Inside a quoted cell, write a quote as "".',
        ) from None


def _split_rows(lines: Iterable[str], layout: TableLayout) -> _Rows:
    """Split rows that have no quoting. A title or a tag, such as `:-)`, may hold the separator."""
    separator = layout.separator
    text = next((layout.positions[column] for column in _FREE_TEXT if column in layout.positions), None)
    for number, line in enumerate(lines, layout.start + 1):
        if text is None or separator != "::":
            yield number, line.split(separator)
        else:
            *before, rest = line.split(separator, text)
            yield number, before + rest.rsplit(separator, layout.width - text - 1)


def _checked(rows: _Rows, layout: TableLayout, name: str) -> _Rows:
    """The rows trimmed and padded to the header's width, without blank rows and repeated headers."""
    named, header = layout.named_width, list(layout.header)
    for number, raw in rows:
        cells = [cell.strip() for cell in raw]
        if not any(cells) or cells == header or (len(cells) == 1 and cells[0].startswith("```")):
            continue
        if len(cells) != named:
            if any(cells[named:]) or (len(cells) < named and not header):
                hint = " Put quotes around a value that holds the separator." * (len(cells) > named)
                found = quote_cell(layout.separator.join(cells))
                raise InputError.at(
                    name, number, f"expected {named} cells, found {len(cells)} in {found}.{hint}"
                )
            cells += [""] * (named - len(cells))
        yield number, cells


def read_rows(lines: Iterable[str], layout: TableLayout, name: str) -> pd.DataFrame:
    """Read a file's `lines` into a DataFrame of trimmed text, indexed by line number."""
    body = islice(lines, layout.start, None)
    split = _quoted_rows(body, layout, name) if layout.quoted else _split_rows(body, layout)
    rows = _checked(split, layout, name)
    batches = []
    while True:  # in batches, because Arrow holds text in a fraction of the space of Python's strings
        batch = list(islice(rows, _BATCH))
        columns = {column: [cells[at] for _, cells in batch] for column, at in layout.positions.items()}
        index = pd.Index([number for number, _ in batch], dtype="int64", name="line")
        batches.append(pd.DataFrame(columns, index, dtype="str"))
        if len(batch) < _BATCH:
            return pd.concat(batches)


def first_lines(file: File, encoding: str = "utf-8-sig") -> Sequence[str]:
    """The first lines of a file, in which its header is looked for."""
    return list(islice(text_lines(file, encoding), HEADER_SEARCH_LINES))


def read_table(path: str | Path, columns: Columns, *, required: Collection[str]) -> pd.DataFrame:
    """Read a UTF-8 table as spreadsheets and people save them.

    The separator may be a comma, tab, semicolon or bar. Notes above the header, empty rows, repeated
    headers and unknown columns are passed over. Headings match whatever their case and punctuation.

    Args:
        path: The file.
        columns: Canonical column -> the other spellings of its heading, best first.
        required: Columns that the header must have. Their cells may still be empty.

    Returns:
        The columns that the file has, as trimmed text (an empty cell is ""), indexed by line number.
    """
    lines = list(text_lines(Path(path)))  # read once, so that a pipe works too
    return read_rows(lines, find_header(lines[:HEADER_SEARCH_LINES], columns, required, str(path)), str(path))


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
