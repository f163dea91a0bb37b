"""From RDF terms to the plain text of a row, alike for every engine."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from cinetaxa.sparql.query import Row


@dataclass
class Found:
    """The rows of one query. A blank node has no name that lasts, so it is counted and not returned."""

    rows: set[Row] = field(default_factory=set)
    keyless: int = 0
    """Rows left out because their key is not made of IRIs."""
    blanks: int = 0
    """Blank nodes in other columns, which read as unbound."""


def in_order(rows: Iterable[Row]) -> list[Row]:
    """Rows by code point, with unbound cells first."""
    return sorted(rows, key=lambda row: ["" if cell is None else " " + cell for cell in row] if None in row else [" " + cell for cell in row])
