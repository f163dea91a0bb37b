"""Keyset paging: each page gives the cursor for the next, until the closing row ends the answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from cinetaxa.sparql.faults import Fault, FaultKind, ResultPage, Solution
from cinetaxa.sparql.query import Query
from cinetaxa.sparql.rows import ResultRows, canonical_form
from cinetaxa.sparql.templates import Cursor


@dataclass(frozen=True)
class PageRequest:
    """A request for the rows, from a cursor on, about the IRIs numbered `start` up to `stop`.

    It says nothing of batch or page sizes, so it is the cache key: any answer to it will do on replay.
    """

    start: int
    stop: int
    cursor: Cursor = field(default_factory=Cursor)
    anchored: bool = False
    """Whether these IRIs are known to have a row at the cursor."""

    def part(self, start: int, stop: int) -> "PageRequest":
        """The request for a range of the IRIs. A row offset does not carry over, so its key starts anew."""
        if (start, stop) == (self.start, self.stop):
            return self
        return PageRequest(start, stop, replace(self.cursor, offset=None))

    def first(self, batch: int) -> "PageRequest":
        """The request for the first `batch` IRIs."""
        return self.part(self.start, self.start + batch)


class Pager:
    """Steps through the pages of one query, checks that they join up, and collects their rows."""

    def __init__(self, query: Query, result: ResultRows):
        self._key_columns = [query.columns.index(name) for name in query.key]
        self._found = result
        self._visited: set[PageRequest] = set()
        self._counted: set[Solution] = set()

    def run(
        self,
        ranges: Sequence[tuple[int, int]],
        fetch: Callable[[PageRequest], tuple[int, ResultPage]],
        advance: Callable[[int], None],
    ) -> None:
        """Fetch all rows. `fetch` returns how many of a request's IRIs it asked about, and their page."""
        requests = [PageRequest(start, stop) for start, stop in reversed(ranges)]
        while requests:
            remaining = requests.pop()
            batch, page = fetch(remaining)
            request = remaining.first(batch)
            if request.stop < remaining.stop:
                requests.append(remaining.part(request.stop, remaining.stop))
            self._visited.add(request)
            self._keep(page.rows)
            if request.cursor.offset is None:
                self._counted.clear()
            else:
                self._counted.update(page.rows)
            if following := self._next(request, page):
                requests.append(following)
            else:
                advance(batch)

    def check(self, request: PageRequest, page: ResultPage) -> None:
        """Raise a Fault if a page cannot be the answer to a request, before it is cached."""
        cursor = request.cursor
        if cursor.offset is not None and len(set(page.rows) - self._counted) < len(page.rows):
            raise Fault(
                FaultKind.DATA_CHANGED,
                "the rows of one key come in no steady order; add a variable to the key",
            )
        # A page starts with the last key of the one before. A server that mistakes the cursor shows it here.
        if request.anchored and cursor.key not in map(self._key, page.rows):
            raise Fault(FaultKind.DATA_CHANGED, "a page does not start where the last one ended")
        following = self._next(request, page)
        if following == request or following in self._visited:
            raise Fault(FaultKind.BUSY, "the same page keeps coming")

    def _key(self, row: Solution) -> tuple[str, ...]:
        """A row's key; empty unless all its terms are IRIs."""
        terms = [row[column] for column in self._key_columns]
        key = tuple([term.value for term in terms if term and term.type == "uri"])
        return key if len(key) == len(terms) else ()

    def _next(self, request: PageRequest, page: ResultPage) -> PageRequest | None:
        cursor = request.cursor
        if cursor.offset is not None:
            offset = None if page.last else cursor.offset + len(page.rows)
            return PageRequest(request.start, request.stop, replace(cursor, passed=page.last, offset=offset))
        if page.last:
            return None
        key = next(filter(None, map(self._key, reversed(page.rows))), ())
        if not key:
            return PageRequest(request.start, request.stop, replace(cursor, iris_only=True))
        # The last key's rows may go on, so the next page starts with it. If it fills one, they are counted.
        fills = key == cursor.key or key == self._key(page.rows[0])
        following = replace(cursor, key=key, passed=False, offset=0 if fills else None)
        return PageRequest(request.start, request.stop, following, anchored=True)

    def _keep(self, rows: list[Solution]) -> None:
        result = self._found
        for row in rows:
            if not self._key(row):
                result.skipped_keyless = True
                continue
            cells = []
            for term in row:
                blank = term is not None and term.type == "bnode"
                result.had_blank_nodes |= blank
                cells.append(None if term is None or blank else canonical_form(term.value, term.datatype))
            result.rows.add(tuple(cells))
