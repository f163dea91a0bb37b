"""The retry policy: how large a request may be, how long to wait after a fault, and when to give up."""

from dataclasses import dataclass

from cinetaxa.sparql.access import MAX_PAGE
from cinetaxa.sparql.faults import Fault, FaultKind

MAX_BATCH = 2000
"""IRIs in a request. Virtuoso refuses more than 4,094, and many servers a form of some hundred kilobytes."""
MIN_PAGE = 10
MAX_WAIT = 900
"""A server that asks for a longer pause is left for a later run."""
PATIENCE = 270
"""Seconds after which a page is given up, tries and waits together. Endpoints in order share them."""
SLOW = 10
"""Seconds that make a failed try costly."""
TRIES = 8
TIMEOUT_TRIES = 4
FIRST_CONTACT_TRIES = 2


@dataclass
class RequestSize:
    """The IRIs per request and rows per page for one query. Both shrink on a fault and slowly grow back."""

    batch: int = MAX_BATCH // 2
    page: int = MAX_PAGE
    _successes: int = 0
    _successes_to_grow: int = 2

    def shrink(self, batch: int, page: int, divisor: int) -> bool:
        """Shrink below the sizes that just failed. Returns False if they were already the smallest."""
        if self._successes:
            self._successes, self._successes_to_grow = 0, self._successes_to_grow * 2
        if batch > 1:
            self.batch = max(1, batch // divisor)
        elif page > MIN_PAGE:
            self.page = max(MIN_PAGE, page // (2 * divisor))
        return batch > 1 or page > MIN_PAGE

    def succeed(self) -> None:
        """Count a successful request, and double a size after enough of them in a row."""
        self._successes += 1
        if self._successes % self._successes_to_grow == 0:
            if self.page < MAX_PAGE:
                self.page = min(MAX_PAGE, self.page * 2)
            else:
                self.batch = min(MAX_BATCH, self.batch * 2)


@dataclass
class RetryState:
    """The count of consecutive faults for one page, which decides the next wait."""

    public: bool
    remaining: float = PATIENCE
    """Seconds that are left for this page."""
    may_overrun: bool = True
    """Whether a pause that the server asks for may go past them."""
    count: int = 0
    _backoffs: int = 0
    _timeouts: int = 0

    def divisor(self, fault: Fault, seconds: float) -> int:
        """The factor by which to shrink a request. It is largest after a slow try, as few more fit in."""
        if seconds > SLOW:
            return 16
        return 8 if fault.kind is FaultKind.TIMED_OUT else 2 if self.count < 2 else 4

    def wait(self, fault: Fault, seconds: float, *, shrunk: bool, reached: bool) -> float | None:
        """Seconds to wait after a try that took `seconds`, or None to give up."""
        self.count += 1
        self.remaining -= seconds
        pause = self._pause(fault, shrunk=shrunk, reached=reached)
        if pause is None or (self.count == 1 and pause >= self.remaining and fault.wait and self.may_overrun):
            return pause  # one long pause that the server asks for says nothing against the query
        self.remaining -= pause
        return pause if self.remaining >= 1 else None

    def _pause(self, fault: Fault, *, shrunk: bool, reached: bool) -> float | None:
        self._timeouts += fault.kind is FaultKind.TIMED_OUT
        if (
            fault.kind is FaultKind.PERMANENT
            or self._timeouts >= TIMEOUT_TRIES
            or (fault.wait or 0) > MAX_WAIT
        ):
            return None
        if fault.kind is FaultKind.UNREACHABLE and not reached:
            return 0.5 if self.count < FIRST_CONTACT_TRIES else None
        if fault.kind is FaultKind.SORT_LIMIT and not shrunk:
            return None
        # Wikidata allows 30 errors a minute.
        pause = 2.0 if self.public else 0.0
        if not shrunk or fault.kind is FaultKind.UNCLEAR:
            self._backoffs += 1
            if self._backoffs >= TRIES:
                return None
            pause = (2.0 if self.public else 0.1) * 2 ** (self._backoffs - 1)
        return max(pause, fault.wait or 0)
