"""Checking an endpoint's reply: it is parsed into a page of rows, or classified as a fault."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from cinetaxa.sparql.query import Query
from cinetaxa.sparql.templates import END

_TIMED_OUT = re.compile(r"S1TAT|S1T00|SR171|TimeoutException|timed out|timeout exceeded", re.IGNORECASE)
_TOO_BIG = re.compile(
    r"too many (arguments|items)|too (large|long)|estimated execution time|temp memory|SQ200|"
    r"out of memory|OutOfMemory|StackOverflow|tried to allocate|generated SQL text",
    re.IGNORECASE,
)
_BAD_QUERY = re.compile(r"SR350|SR319|SP03\d|Virtuoso 37000|transitive start|MalformedQuery")
_SORT_LIMIT = re.compile(r"Only (\d{1,9}) are allowed")
_TYPES = {"uri": "uri", "bnode": "bnode", "literal": "literal", "typed-literal": "literal"}


class FaultKind(Enum):
    """The classes of failed request, each with its own remedy."""

    PERMANENT = auto()
    """The same request would fail again."""
    UNREACHABLE = auto()
    """No connection could be made."""
    BUSY = auto()
    """Wait, then ask the same."""
    DATA_CHANGED = auto()
    """The page does not fit those before it. Start the query again."""
    TOO_HEAVY = auto()
    """Ask for less."""
    SORT_LIMIT = auto()
    """Ask for shorter pages."""
    TIMED_OUT = auto()
    """No answer in time. Ask for much less, and not often."""
    UNCLEAR = auto()
    """Either heavy or busy: wait, then ask for less."""


@dataclass
class Fault(Exception):
    """A request that gave no usable page."""

    kind: FaultKind
    cause: str
    wait: float | None = None
    """Seconds that the server asked for."""
    rows: int | None = None
    """The most rows that the server says it sorts."""


class ResultTerm(NamedTuple):
    """An RDF term in SPARQL JSON results. `type` is `uri`, `bnode` or `literal`."""

    type: str
    value: str
    datatype: str
    language: str


Solution = tuple[ResultTerm | None, ...]


class ResultPage(NamedTuple):
    """The rows of one reply, and whether it held the closing row that ends an answer."""

    rows: list[Solution]
    last: bool


def check_status(status: int, headers: Mapping[str, str], text: str, *, public: bool) -> None:
    """Raise the Fault that a status and headers show. `text` is the start of the body, fit to print."""
    if status == 206 or "X-SPARQL-Anytime" in headers or headers.get("X-SQL-State", "00000") != "00000":
        raise Fault(FaultKind.TOO_HEAVY, "the server ran out of time and sent part of the answer")
    if status == 200:
        if "html" in headers.get("Content-Type", "").lower() and not text.startswith("{"):
            raise Fault(
                FaultKind.BUSY, "a web page came in place of SPARQL results; is this the endpoint's URL?"
            )
        return
    cause = f"HTTP {status}: {text[:300]}" if text else f"HTTP {status}"
    said = text.partition("SPARQL query:")[0]  # Virtuoso repeats the query, whose IRIs could match anything
    wait = _retry_after(headers)
    if status in (429, 503) and (wait is not None or status == 503 or not _TIMED_OUT.search(said)):
        raise Fault(FaultKind.BUSY, cause, 60 if wait is None and status == 429 and public else wait)
    if status in (401, 403):
        advice = "A private endpoint needs credentials (CINETAXA_SPARQL_*), a public one CINETAXA_CONTACT"
        raise Fault(FaultKind.PERMANENT, f"{cause.rstrip('.')}. {advice}")
    if "SR353" in said:
        allowed = _SORT_LIMIT.search(said)
        raise Fault(FaultKind.SORT_LIMIT, cause, rows=int(allowed[1]) if allowed else None)
    if status in (408, 413, 414) or _TIMED_OUT.search(said) or _TOO_BIG.search(said):
        raise Fault(FaultKind.TOO_HEAVY, cause, wait)
    if status >= 500 and status not in (501, 505) and not _BAD_QUERY.search(said):
        raise Fault(FaultKind.UNCLEAR, cause, wait)
    raise Fault(FaultKind.PERMANENT, cause)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        return Retry().parse_retry_after(headers["Retry-After"])
    except (KeyError, InvalidHeader, ValueError, OverflowError):
        return None


def _term(cell: dict[str, str] | None) -> ResultTerm | None:
    if cell is None:
        return None
    cell["value"].encode()  # it must be text, with no lone surrogate
    datatype, language = str(cell.get("datatype", "")), str(cell.get("xml:lang", ""))
    return ResultTerm(_TYPES[cell["type"]], cell["value"], datatype, language)


def read_page(body: bytes, query: Query) -> ResultPage:
    """Parse SPARQL JSON results, or raise the Fault that they show."""
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        kind = (
            FaultKind.TOO_HEAVY
            if _TIMED_OUT.search(body[-20_000:].decode(errors="replace"))
            else FaultKind.UNCLEAR
        )
        raise Fault(kind, "the answer is not JSON, or breaks off") from None
    try:
        if "exception" in document or not {*query.columns, END} <= set(document["head"]["vars"]):
            raise KeyError
        bindings = document["results"]["bindings"]
        last = bool(bindings) and END in bindings[-1]
        if last:
            bindings.pop()
        rows = [tuple([_term(row.get(name)) for name in query.columns]) for row in bindings]
    except (KeyError, TypeError, AttributeError, UnicodeError):
        raise Fault(FaultKind.UNCLEAR, "the answer does not hold SPARQL results for this query") from None
    if any(END in row for row in bindings):
        raise Fault(FaultKind.UNCLEAR, "the rows are not in the order that was asked for")
    if not rows and not last:
        raise Fault(FaultKind.UNCLEAR, "the answer is empty, without even its closing row")
    return ResultPage(rows, last)
