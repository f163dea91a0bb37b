"""Finding a table's header, separator and columns in its first lines."""

import csv
import logging
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

from cinetaxa.datasets.reading.columns import Columns
from cinetaxa.datasets.reading.row_locator import quote_cell
from cinetaxa.errors import InputError

log = logging.getLogger(__name__)

HEADER_SEARCH_LINES = 50
"""The header is looked for in this many lines."""

SEPARATORS = (",", "\t", ";", "::", "|")
_REMARK = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")  # as in "Rating (1-5)"
_NUMBERS_FIRST = re.compile(r"[0-9]+(?:::|[\t|,;][0-9])")  # a row, and no header
# Of `Rating (IMDb)` and `Rating (TMDb)`, or of two links, neither is read, and the table is not refused.
_OFTEN_SEVERAL = ("address", "kind", "rating", "rated_at", "duration")


class MissingColumnError(InputError):
    """A header lacks a column that is required."""

    column: str


@dataclass(frozen=True)
class TableLayout:
    """How the rows of one file are laid out.

    Attributes:
        start: Number of lines before the first row.
        header: The headings as written; empty for a file that has none.
        width: Number of cells in a row.
        positions: Place in the row of each canonical column that is there.
        quoted: Whether a double quote can open a quoted cell. In MovieLens's older files it cannot.
    """

    separator: str
    start: int
    header: Sequence[str]
    width: int
    positions: Mapping[str, int]
    quoted: bool = True

    @property
    def named_width(self) -> int:
        """The number of cells up to the last heading. A value beyond is due to a stray separator."""
        return max((at + 1 for at, heading in enumerate(self.header) if heading), default=self.width)


@lru_cache(maxsize=4096)
def heading_key(heading: str) -> str:
    """A heading as it is compared: without case, spaces and punctuation."""
    plain = unicodedata.normalize("NFC", heading.replace("%", "percent")).casefold()
    return re.sub(r"[\W_]+", "", plain) or heading


def _spellings(columns: Columns, named: Mapping[str, str]) -> dict[str, list[str]]:
    """The keys of each column's headings. The columns that a user has `named` choose first."""
    headings = {column: (heading,) for column, heading in named.items()}
    usual = {column: (column, *others) for column, others in columns.items() if column not in named}
    return {column: [*filter(None, map(heading_key, each))] for column, each in (headings | usual).items()}


def _match(headings: Sequence[str], spellings: Columns, where: str) -> dict[str, int]:
    """The position of each column. Whole headings are tried first, then those without their remarks."""
    whole = [heading_key(heading) for heading in headings]
    bare = [heading_key(_REMARK.sub("", heading)) for heading in headings]
    present = {*whole, *bare}
    positions: dict[str, int] = {}
    for column, wanted in spellings.items():
        for keys, key in product((whole, bare), filter(present.__contains__, wanted)):
            places = [at for at, found in enumerate(keys) if found == key and at not in positions.values()]
            if len(places) == 1:
                positions[column] = places[0]
                break
            if places and (column not in _OFTEN_SEVERAL or (column == "rating" and keys is whole)):
                heading = quote_cell(headings[places[0]])
                raise InputError(f"{where}: two columns are headed {heading}; rename one.")
    return positions


def match_headings(headings: Sequence[str], columns: Columns, where: str) -> dict[str, int]:
    """The position of each column among `headings`, whatever their case, spaces and remarks."""
    return _match(headings, _spellings(columns, {}), where)


def split_line(line: str, separator: str) -> list[str]:
    """The trimmed cells of one line."""
    try:
        cells = (
            line.split("::")
            if separator == "::"
            else next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        )
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _header_at(line: str, number: int, spellings: Columns, name: str) -> TableLayout:
    """One line read as a header, with the separator that finds the most columns."""
    layouts = []
    for separator in [separator for separator in SEPARATORS if separator in line] or [","]:
        cells = split_line(line, separator)
        positions = _match(cells, spellings, f"{name}, line {number}")
        layouts.append(TableLayout(separator, number, cells, len(cells), positions, separator != "::"))
    best = max(layouts, key=lambda layout: (len(layout.positions), layout.width))
    if best.width == 1:  # nothing separates the cells of a single column, least of all a title's comma
        return TableLayout("\t", number, best.header, 1, best.positions)
    return best


def _candidates(
    head: Sequence[str], spellings: Columns, required: set[str], name: str
) -> Iterator[TableLayout]:
    """The lines that may be the header, up to the first that surely is."""
    fullest = 0
    for number, line in enumerate(head[:HEADER_SEARCH_LINES], 1):
        if fullest and _NUMBERS_FIRST.match(line):
            continue
        layout = _header_at(line, number, spellings, name)
        cells = sum(map(bool, layout.header))
        # Below a line that is as full, a lone "Film" or "Name" is a value and no heading.
        if cells and not (len(layout.positions) == 1 and 1 < cells <= fullest):
            fullest = max(fullest, cells)
            yield layout
        if len(layout.positions) > 1 and required <= set(layout.positions):
            return


def find_header(
    head: Sequence[str],
    columns: Columns,
    required: Collection[str],
    name: str,
    named: Mapping[str, str] | None = None,
) -> TableLayout:
    """The layout of a table whose header is in `head`, perhaps below a title or notes.

    `named` gives the one heading of some columns, which are then required; "" rules a column out.
    """
    named = named or {}
    required = [*filter(named.get, named), *required]
    candidates = list(_candidates(head, _spellings(columns, named), set(required), name))
    if not candidates:
        raise InputError(f"{name} is empty.")

    def rank(layout: TableLayout) -> tuple[bool, int, int]:
        """The sort key: the fullest and plainest header wins, since a caption can pass for one."""
        exact = (heading_key(layout.header[at]) == heading_key(name) for name, at in layout.positions.items())
        return set(required) <= set(layout.positions), len(layout.positions), sum(exact)

    best = max(candidates, key=rank)
    missing = [column for column in required if column not in best.positions]
    if missing or not best.positions:
        column = (missing or list(columns))[0]
        others = ", ".join([other for other in columns[column] if other != column][:4])
        wanted = named.get(column) or (f"{column} (or {others})" if others else column)
        found = ", ".join(map(quote_cell, best.header[:8]))
        cause = f"expected a header with a column named {wanted}; found {found}."
        error = MissingColumnError.at(name, best.start, cause)
        error.column = column
        raise error
    if best is not candidates[0]:
        log.info("%s: the header is on line %d; the text above it is not read.", name, best.start)
    return best


def movielens_layout(head: Sequence[str], names: Sequence[str], name: str) -> TableLayout:
    """The layout of a MovieLens file that has no header: the columns `names`, perhaps without the last."""
    number, line = next(((n, line.strip()) for n, line in enumerate(head, 1) if line.strip()), (1, ""))
    if not line:
        raise InputError(f"{name} is empty.")
    # The first cell is an id, so whatever follows it is the separator.
    found = re.search(r"::|[\t|;,]", line) or re.search(" ", line)
    separator = found[0] if found else "::"
    quoted = separator in (",", ";")
    present = names[: len(split_line(line, separator) if quoted else line.split(separator))]
    if len(present) < len(names) - 1:
        raise InputError.at(name, number, f"expected {', '.join(names[:-1])}; found {quote_cell(line)}.")
    return TableLayout(
        separator, 0, (), len(present), {column: at for at, column in enumerate(present)}, quoted
    )


def numbered_layout(head: Sequence[str], numbers: Mapping[str, int], name: str) -> TableLayout:
    """The layout of a file with no header, whose columns a user has given by their numbers from 1."""
    line = next((line for line in head if line.strip()), "")
    # A title may hold commas, so the rarer separators come first.
    separator = next((one for one in ("\t", "::", ";", ",", "|") if len(split_line(line, one)) > 1), "\t")
    width = len(split_line(line, separator))
    if not 1 <= min(numbers.values()) <= max(numbers.values()) <= width:
        raise InputError(
            f"{name}: dataset.toml numbers a column that is not among the first row's 1 to {width}."
        )
    positions = {column: number - 1 for column, number in numbers.items()}
    return TableLayout(separator, 0, (), width, positions, separator != "::")
