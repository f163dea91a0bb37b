"""How much to ask for at once, and when to give up. Decisions only."""

from dataclasses import dataclass

from cinetaxa.sparql.faults import Fault, Kind

MAX_BATCH = 2000
"""IRIs in a request. Virtuoso refuses more than 4,094, and many servers a form of some hundred kilobytes."""
MAX_PAGE = 10_000
MIN_PAGE = 10
MAX_WAIT = 900
"""A server that asks for a longer pause is left for a later run."""
TRIES = 8
SILENT_TRIES = 4
FIRST_CONTACT_TRIES = 2


@dataclass
class Sizes:
    """The batch and page of one query. They shrink on a fault, and grow back ever more warily."""

    batch: int = MAX_BATCH // 2
    page: int = MAX_PAGE
    _streak: int = 0
    _patience: int = 2

    def shrink(self, batch: int, page: int, divisor: int) -> bool:
        """Go below the sizes that just failed. Returns False if they were the least."""
        if self._streak:
            self._streak, self._patience = 0, self._patience * 2
        if batch > 1:
            self.batch = max(1, batch // divisor)
        elif page > MIN_PAGE:
            self.page = max(MIN_PAGE, page // (2 * divisor))
        return batch > 1 or page > MIN_PAGE

    def succeed(self) -> None:
        self._streak += 1
        if self._streak % self._patience == 0:
            if self.page < MAX_PAGE:
                self.page = min(MAX_PAGE, self.page * 2)
            else:
                self.batch = min(MAX_BATCH, self.batch * 2)


@dataclass
class Tries:
    """The faults met in a row while asking for one page."""

    public: bool
    count: int = 0
    _strikes: int = 0
    _silences: int = 0

    def divisor(self, fault: Fault) -> int:
        """By how much to shrink. Time-outs are slow to find out, so they get there in fewer steps."""
        return 8 if fault.kind is Kind.SILENT else 2 if self.count < 2 else 4

    def wait(self, fault: Fault, *, shrunk: bool, reached: bool) -> float | None:
        """Seconds to wait before the next try, or None to give up."""
        self.count += 1
        self._silences += fault.kind is Kind.SILENT
        if fault.kind is Kind.PERMANENT or self._silences >= SILENT_TRIES or (fault.wait or 0) > MAX_WAIT:
            return None
        if fault.kind is Kind.UNREACHABLE and not reached:
            return 0.5 if self.count < FIRST_CONTACT_TRIES else None
        if fault.kind is Kind.SORT_LIMIT and not shrunk:
            return None
        # Wikidata allows 30 errors a minute.
        pause = 2.0 if self.public else 0.0
        if not shrunk or fault.kind is Kind.UNCLEAR:
            self._strikes += 1
            if self._strikes >= TRIES:
                return None
            pause = (2.0 if self.public else 0.1) * 2 ** (self._strikes - 1)
        return max(pause, fault.wait or 0)
