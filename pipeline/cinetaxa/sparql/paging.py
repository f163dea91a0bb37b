"""Paging by key: from one page to the next cursor, until the closing row proves the answer whole."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from cinetaxa.sparql.faults import Fault, Kind, Page, Solution
from cinetaxa.sparql.query import Query
from cinetaxa.sparql.templates import Cursor
from cinetaxa.sparql.terms import Found, lexical


@dataclass(frozen=True)
class Step:
    """The rows still to fetch about the IRIs from `start` up to `stop`.

    A step says nothing of batch or page sizes, so it is the cache key: any answer to it will do on replay.
    """

    start: int
    stop: int
    cursor: Cursor = Cursor()  # noqa: RUF009 (frozen)
    anchored: bool = False
    """Whether these IRIs are known to have a row at the cursor."""


class Pager:
    """One query's way through its pages."""

    def __init__(self, query: Query, found: Found):
        self._key_columns = [query.columns.index(name) for name in query.key]
        self._found = found
        self._visited: set[Step] = set()
        self._counted: dict[tuple[int, int], set[Solution]] = {}

    def run(
        self,
        runs: Sequence[tuple[int, int]],
        fetch: Callable[[Step], tuple[int, Page]],
        advance: Callable[[int], None],
    ) -> None:
        """Fetch all rows. `fetch` returns how many of a step's first IRIs it asked about, and their page."""
        steps = [Step(start, stop) for start, stop in reversed(runs)]
        while steps:
            step = steps.pop()
            batch, page = fetch(step)
            self._visited.add(step)
            if step.start + batch < step.stop:
                steps.append(self._part(step, step.start + batch, step.stop))
                step = self._part(step, step.start, step.start + batch)
            self._keep(page.rows)
            if following := self._next(step, page):
                steps.append(following)
            else:
                advance(batch)
            if step.cursor.offset is not None:
                self._counted[step.start, step.stop] = self._so_far(step) | set(page.rows)

    def check(self, step: Step, batch: int, page: Page) -> None:
        """Raise a Fault if a page cannot be the answer to a step, before it is cached."""
        if step.start + batch < step.stop:
            step = self._part(step, step.start, step.start + batch)
        cursor = step.cursor
        if cursor.offset is not None:
            if len(self._so_far(step) | set(page.rows)) < cursor.offset + len(page.rows):
                raise Fault(
                    Kind.BUSY, f"the many rows of {cursor.key[0]} come in no steady order; widen the key"
                )
        keys = [self._key(row) for row in page.rows]
        # Each page starts with the last key of the one before. A server that mistakes the cursor shows it here.
        if step.anchored and cursor.key not in keys:
            raise Fault(
                Kind.BUSY, "a page does not start where the last one ended; if the data changed, --refresh"
            )
        if self._next(step, page) in {step, *self._visited} and not page.last:
            raise Fault(Kind.BUSY, "the same page keeps coming")

    @staticmethod
    def _part(step: Step, start: int, stop: int) -> Step:
        """A step for some of the IRIs. Row counts do not carry over, so a key being counted starts anew."""
        return Step(start, stop, replace(step.cursor, offset=None))

    def _so_far(self, step: Step) -> set[Solution]:
        return self._counted[step.start, step.stop] if step.cursor.offset else set()

    def _key(self, row: Solution) -> tuple[str, ...]:
        """A row's key, or nothing if that is not made of IRIs."""
        key = tuple(
            [term.value for column in self._key_columns if (term := row[column]) and term.type == "uri"]
        )
        return key if len(key) == len(self._key_columns) else ()

    def _next(self, step: Step, page: Page) -> Step | None:
        cursor = step.cursor
        if cursor.offset is not None:
            offset = None if page.last else cursor.offset + len(page.rows)
            return Step(step.start, step.stop, Cursor(cursor.key, page.last, offset))
        if page.last:
            return None
        key = next(filter(None, map(self._key, reversed(page.rows))), ())
        if not key:
            return Step(step.start, step.stop, Cursor(cursor.key, passed=True) if not cursor.key else cursor)
        # The last key's rows may go on, so the next page starts with it. If it filled this page, count its rows.
        filled = key == cursor.key or key == self._key(page.rows[0])
        return Step(step.start, step.stop, Cursor(key, offset=0 if filled else None), anchored=True)

    def _keep(self, rows: list[Solution]) -> None:
        found = self._found
        for row in rows:
            if not self._key(row):
                found.keyless += 1
                continue
            cells = []
            for term in row:
                blank = term is not None and term.type == "bnode"
                found.blanks += blank
                cells.append(None if term is None or blank else lexical(term.value, term.datatype))
            found.rows.add(tuple(cells))
