"""Result rows as plain text, with one spelling of each literal whatever the engine."""

import math
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

from cinetaxa.sparql.query import Row

_XSD = "http://www.w3.org/2001/XMLSchema#"  # not from cinetaxa.rdf, whose namespaces import rdflib
_NUMBER = re.compile(r"[+-]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][+-]?\d{1,3})?", re.ASCII)
_DATE_TIME = re.compile(
    r"(?P<sign>-?)(?P<year>\d{3,})(?:-(?P<month>\d\d)(?:-(?P<day>\d\d))?)?"
    r"(?:T(?P<minute>\d\d:\d\d)(?::(?P<second>\d\d)(?P<fraction>\.\d+)?)?)?(?P<zone>Z|[+-]\d\d:\d\d)?"
)
_SORTS_AS: dict[str | None, str | None] = {None: "", "": "\0"}
"""Text to sort in place of an unbound cell, and of an empty one, which comes after it."""


@dataclass
class ResultRows:
    """The rows of one query. A blank node has no name that lasts, so it is reported and not returned."""

    rows: set[Row] = field(default_factory=set)
    skipped_keyless: bool = False
    """Whether rows were left out because their key is not made of IRIs."""
    had_blank_nodes: bool = False
    """Whether other columns held blank nodes, which read as unbound."""
    fetched: float = math.inf
    """Unix time of the oldest page from an endpoint."""

    def update(self, other: "ResultRows") -> None:
        self.rows |= other.rows
        self.fetched = min(self.fetched, other.fetched)
        self.skipped_keyless |= other.skipped_keyless
        self.had_blank_nodes |= other.had_blank_nodes


def sorted_rows(rows: Collection[Row]) -> list[Row]:
    """The rows sorted by code point, with unbound cells first."""
    with suppress(TypeError):  # most answers never set None against text, and sort faster without a key
        return sorted(rows)
    return sorted(rows, key=lambda row: tuple(map(_SORTS_AS.get, row, row)))


def _number(value: str) -> str:
    if not _NUMBER.fullmatch(value):
        return value
    text = format(Decimal(value), "f")
    return text.rstrip("0").rstrip(".") if "." in text else text


def _date_time(value: str, *, date: bool = False, time: bool = False) -> str:
    parts = _DATE_TIME.fullmatch(value)
    if not parts:
        return value
    text = parts["sign"] + parts["year"].zfill(4)
    for name in ("month", "day"):
        if parts[name] or date:
            text += f"-{parts[name] or '01'}"
    if parts["minute"] or time:
        fraction = (parts["fraction"] or "").rstrip("0").rstrip(".")
        text += f"T{parts['minute'] or '00:00'}:{parts['second'] or '00'}{fraction}"
    return text + ("Z" if parts["zone"] in ("+00:00", "-00:00") else parts["zone"] or "")


_NUMERIC = (
    "integer decimal double float long int short byte unsignedLong unsignedInt unsignedShort unsignedByte "
    "positiveInteger negativeInteger nonPositiveInteger nonNegativeInteger"
)
_SPELLINGS: dict[str, Callable[[str], str]] = {
    **{_XSD + name: _number for name in _NUMERIC.split()},
    _XSD + "boolean": lambda value: {"1": "true", "0": "false"}.get(value, value),
    _XSD + "gYear": _date_time,
    _XSD + "gYearMonth": _date_time,
    _XSD + "date": lambda value: _date_time(value, date=True),
    _XSD + "dateTime": lambda value: _date_time(value, date=True, time=True),
}


def canonical_form(value: str, datatype: str) -> str:
    """The canonical text of a typed literal. Engines store values, and each prints them in its own way."""
    spell = _SPELLINGS.get(datatype)
    return spell(value) if spell else value
