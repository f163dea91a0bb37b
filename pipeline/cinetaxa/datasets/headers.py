"""Finding a table's header, separator and columns in its first lines."""

import csv
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from cinetaxa.datasets.origin import shown
from cinetaxa.errors import InputError

Columns = Mapping[str, Sequence[str]]
"""Canonical column -> the other spellings of its heading, best first."""

HEAD = 50
"""The header is looked for in this many lines."""

_SEPARATORS = (",", "\t", ";", "::", "|")


@dataclass(frozen=True)
class Layout:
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
    def ignored(self) -> list[str]:
        """Headings that match no column."""
        used = set(self.positions.values())
        return [name for at, name in enumerate(self.header) if name and at not in used]


def _key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def match_headings(headings: Sequence[str], columns: Columns, where: str) -> dict[str, int]:
    """Place of each column among `headings`, whatever their case, spaces and bracketed remarks."""
    plain = [_key(heading) for heading in headings]
    bare = [_key(re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", heading)) for heading in headings]
    positions: dict[str, int] = {}
    for column, spellings in columns.items():
        wanted = [_key(spelling) for spelling in (column, *spellings)]
        for keys, key in ((keys, key) for keys in (plain, bare) for key in wanted if key):
            places = [at for at, found in enumerate(keys) if found == key and at not in positions.values()]
            if len(places) > 1:
                raise InputError(f"{where}: two columns are headed {shown(headings[places[0]])}; rename one.")
            if places:
                positions[column] = places[0]
                break
    return positions


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = (
            line.split("::")
            if separator == "::"
            else next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        )
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _header_at(head: Sequence[str], number: int, columns: Columns, name: str) -> Layout:
    """The reading of one line as a header that finds the most columns."""
    layouts = []
    for separator in _SEPARATORS:
        cells = _cells(head[number - 1], separator)
        positions = match_headings(cells, columns, f"{name}, line {number}")
        layouts.append(Layout(separator, number, cells, len(cells), positions, separator != "::"))
    best = max(layouts, key=lambda layout: (len(layout.positions), layout.width))
    if best.width == 1:  # nothing separates the cells of a single column, least of all a title's comma
        return Layout("\t", number, best.header, 1, best.positions)
    return best


def find_header(head: Sequence[str], columns: Columns, required: Collection[str], name: str) -> Layout:
    """The layout of a table whose header is in `head`, perhaps below a title or notes."""
    layouts = [_header_at(head, number, columns, name) for number in range(1, len(head) + 1)]
    filled = [layout for layout in layouts if any(layout.header)]
    if not filled:
        raise InputError(f"{name} is empty.")
    # A caption such as "Films" can pass for a header, so the line that names most columns wins.
    best = max(filled, key=lambda layout: (set(required) <= set(layout.positions), len(layout.positions)))
    missing = [column for column in required if column not in best.positions]
    if missing or not best.positions:
        column = missing[0] if missing else next(iter(columns))
        spellings = ", ".join(list(dict.fromkeys((column, *columns[column])))[:5])
        found = ", ".join(map(shown, best.header[:8]))
        raise InputError.at(
            name, best.start, f"the header has no {column} column (one of: {spellings}). Found: {found}."
        )
    return best


def fixed_layout(head: Sequence[str], names: Sequence[str], least: int, name: str) -> Layout:
    """The layout of a MovieLens file that has no header: `least` or more of `names`, in order."""
    number, line = next(((n, line) for n, line in enumerate(head, 1) if line.strip()), (1, ""))
    if not line:
        raise InputError(f"{name} is empty.")
    # The first cell is an id, so whatever follows it is the separator.
    found = re.search(r"::|[\t|;,]", line) or re.search(" ", line.strip())
    separator = found[0] if found else "::"
    quoted = separator in (",", ";")
    width = len(_cells(line, separator) if quoted else line.strip().split(separator))
    if width < least:
        raise InputError.at(
            name, number, f"expected {', '.join(names[:least])}; found {shown(line.strip())}."
        )
    width = min(width, len(names))
    return Layout(separator, 0, (), width, {column: at for at, column in enumerate(names[:width])}, quoted)
