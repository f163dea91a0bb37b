"""Splitting lines into cells by the rules of CSV, without letting an open quote swallow rows."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from cinetaxa.datasets.reading.headers import TableLayout
from cinetaxa.datasets.reading.row_locator import RowLocator

Rows = Iterator[tuple[int, list[str]]]
"""Rows of cells, each with the number of its first line."""

NUMBERED = re.compile(r"\s*[A-Za-z]{0,3}[0-9][0-9.:/ TZ+-]*\s*")
"""A cell that is a number, a date or an id such as `tt0078748`."""


def _swallows_rows(lines: Sequence[str], cells: Sequence[str], layout: TableLayout) -> bool:
    """Whether a cell of several lines holds rows of the table, and not paragraphs of a review.

    A row has the table's width, numbers where this row has them, and no space after its separators. An open
    quote swallows row after row up to the next quote, so one such line amid a review does not count.
    """
    at = next((at for at, cell in enumerate(cells) if "\n" in cell), 0)
    separator = layout.separator
    numbers = [before for before in range(at) if NUMBERED.fullmatch(cells[before])]
    spaced = f"{separator} " in lines[0].partition('"')[0]
    quoted_cell = re.compile(f'(?<![^{separator}])"[^"]*"(?![^{separator}\n])')

    def is_row(line: str) -> bool:
        parts = quoted_cell.sub("", line).split(separator)
        return (
            len(parts) >= layout.named_width
            and (spaced or not any(part.startswith(" ") for part in parts[1 : max(at, 2)]))
            and all(NUMBERED.fullmatch(parts[before] or "0") for before in numbers if before < len(parts))
        )

    below = [is_row(line) for line in lines[1:] if line.strip()]
    return (bool(numbers) or is_row(lines[0])) and (below[-1] or 2 * sum(below) > len(below))


def quoted_rows(lines: Iterable[str], layout: TableLayout, origin: RowLocator) -> Rows:
    """The rows below the header. After a badly quoted line, reading resumes on the next one."""
    unseen, again = iter(lines), deque[str]()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(unseen, None)) is not None:
            taken.append(line)
            # Spaces typed after a closing quote would otherwise count as a broken quote.
            yield line.rstrip(" \n") + "\n" if line.endswith((" \n", " ")) else line

    number = layout.start + 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=layout.separator, skipinitialspace=True, strict=True):
                if len(taken) > 1 and _swallows_rows(taken, cells, layout):
                    cause = f"a quoted cell runs into the rows below it, to line {number + len(taken) - 1}"
                    cause += "; close its quote. If the cell is right, save the table as .xlsx."
                    break
                yield number, cells
                number += len(taken)
                taken.clear()
            else:
                return
        except csv.Error as error:
            cause = (
                f'a cell is badly quoted or too long ({error}). Inside a quoted cell, write a quote as "".'
            )
        line = taken[0]
        again.extendleft(reversed(taken[1:]))
        taken.clear()
        # Tab-separated files are often written with no quoting, so a quote there may be plain text.
        if layout.separator == "\t" and line.count("\t") == layout.width - 1:
            if line.count('"') % 2:
                origin.note(number, "a quote is not closed, and was read as text")
            yield number, line.split("\t")
        else:
            origin.reject(number, cause)
        number += 1
