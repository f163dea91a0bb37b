"""Paging by key: from one page to the next cursor, until the closing row proves the answer whole."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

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
    cursor: Cursor = field(default_factory=Cursor)
    anchored: bool = False
    """Whether these IRIs are known to have a row at the cursor."""

    def part(self, start: int, stop: int) -> "Step":
        """The step for some of the IRIs. Row counts do not carry over, so a key being counted starts anew."""
        if (start, stop) == (self.start, self.stop):
            return self
        return Step(start, stop, replace(self.cursor, offset=None))

    def first(self, batch: int) -> "Step":
        return self.part(self.start, self.start + batch)


class Pager:
    """One query's way through its pages."""

    def __init__(self, query: Query, found: Found):
        self._key_columns = [query.columns.index(name) for name in query.key]
        self._found = found
        self._visited: set[Step] = set()
        self._counted: set[Solution] = set()

    def run(
        self,
        runs: Sequence[tuple[int, int]],
        fetch: Callable[[Step], tuple[int, Page]],
        advance: Callable[[int], None],
    ) -> None:
        """Fetch all rows. `fetch` returns how many of a step's first IRIs it asked about, and their page."""
        steps = [Step(start, stop) for start, stop in reversed(runs)]
        while steps:
            whole = steps.pop()
            batch, page = fetch(whole)
            step = whole.first(batch)
            if step.stop < whole.stop:
                steps.append(whole.part(step.stop, whole.stop))
            self._visited.add(step)
            self._keep(page.rows)
            if step.cursor.offset is None:
                self._counted.clear()
            else:
                self._counted.update(page.rows)
            if following := self._next(step, page):
                steps.append(following)
            else:
                advance(batch)

    def check(self, step: Step, page: Page) -> None:
        """Raise a Fault if a page cannot be the answer to a step, before it is cached."""
        cursor = step.cursor
        if cursor.offset is not None and len(set(page.rows) - self._counted) < len(page.rows):
            raise Fault(
                Kind.SHIFTED, "the rows of one key come in no steady order; add a variable to the key"
            )
        # A page starts with the last key of the one before. A server that mistakes the cursor shows it here.
        if step.anchored and cursor.key not in map(self._key, page.rows):
            raise Fault(Kind.SHIFTED, "a page does not start where the last one ended")
        following = self._next(step, page)
        if following == step or following in self._visited:
            raise Fault(Kind.BUSY, "the same page keeps coming")

    def _key(self, row: Solution) -> tuple[str, ...]:
        """A row's key, or nothing if that is not made of IRIs."""
        terms = [row[column] for column in self._key_columns]
        key = tuple([term.value for term in terms if term and term.type == "uri"])
        return key if len(key) == len(terms) else ()

    def _next(self, step: Step, page: Page) -> Step | None:
        cursor = step.cursor
        if cursor.offset is not None:
            offset = None if page.last else cursor.offset + len(page.rows)
            return Step(step.start, step.stop, replace(cursor, passed=page.last, offset=offset))
        if page.last:
            return None
        key = next(filter(None, map(self._key, reversed(page.rows))), ())
        if not key:
            return Step(step.start, step.stop, replace(cursor, iris_only=True))
        # The last key's rows may go on, so the next page starts with it. If it fills one, they are counted.
        fills = key == cursor.key or key == self._key(page.rows[0])
        following = replace(cursor, key=key, passed=False, offset=0 if fills else None)
        return Step(step.start, step.stop, following, anchored=True)

    def _keep(self, rows: list[Solution]) -> None:
        found = self._found
        for row in rows:
            if not self._key(row):
                found.keyless = True
                continue
            cells = []
            for term in row:
                blank = term is not None and term.type == "bnode"
                found.blanks |= blank
                cells.append(None if term is None or blank else lexical(term.value, term.datatype))
            found.rows.add(tuple(cells))
