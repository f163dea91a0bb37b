"""A SPARQL endpoint, asked page by page through the cache, with retries."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple
from typing import Any

from cinetaxa import progress
from cinetaxa.errors import SourceError
from cinetaxa.sparql import templates
from cinetaxa.sparql.access import Access, NotCachedError
from cinetaxa.sparql.answers import Answer, Answers
from cinetaxa.sparql.faults import Fault, Kind, Page, read_page
from cinetaxa.sparql.locations import without_secrets
from cinetaxa.sparql.pace import MAX_PAGE, Sizes, Tries
from cinetaxa.sparql.paging import Pager, Step
from cinetaxa.sparql.query import Query
from cinetaxa.sparql.terms import Found
from cinetaxa.sparql.transport import Transport
from cinetaxa.storage import digest
from cinetaxa.text import counted, one_line, utc

log = logging.getLogger(__name__)


class Endpoint:
    """Complete answers from one URL, or a SourceError."""

    def __init__(self, url: str, access: Access, default_graph: str | None):
        self.name = without_secrets(url)
        self.transport = Transport(url, access, default_graph)
        identity = digest([self.transport.url, self.transport.graphs])
        self.answers = Answers(access.cache / "http" / identity[:16], access)
        self.oldest: float | None = None
        """Unix time of the oldest answer used."""
        self._access = access
        self._sizes: defaultdict[str, Sizes] = defaultdict(Sizes)
        self._sort_limit = MAX_PAGE
        self._opened = access.clock()
        self._replayed = 0

    def close(self) -> None:
        self.transport.close()
        if self._replayed and self.oldest is not None:
            why = "they are an interrupted refresh's own" if self._access.refresh else "--refresh asks again"
            answers = counted(self._replayed, "answer")
            log.info(f"{self.name}: used {answers} cached since {utc(self.oldest)}; {why}.")

    def describe(self) -> dict[str, Any]:
        return {
            "url": self.name,
            "default_graphs": self.transport.graphs,
            "requests": self.transport.requests,
            "cached_answers": self._replayed,
            "oldest_answer": None if self.oldest is None else utc(self.oldest),
            "age_seconds": None if self.oldest is None else max(0, round(self._access.clock() - self.oldest)),
        }

    def select(self, query: Query, iris: Sequence[str] | None, found: Found) -> None:
        """Add all of a query's rows to `found`."""
        asked: list[str] = []
        runs = []
        for legal in True, False:  # the two kinds are written differently, so no batch mixes them
            if group := [iri for iri in iris or () if templates.is_legal(iri) is legal]:
                runs.append((len(asked), len(asked) + len(group)))
                asked += group
        try:
            pages = self._pages(query, asked, runs or [(0, 0)], anew=False)
        except Fault:  # the data has changed since the first pages came, perhaps in an earlier run
            pages = self._pages(query, asked, runs or [(0, 0)], anew=True)
        found.update(pages)

    def _pages(self, query: Query, asked: list[str], runs: list[tuple[int, int]], *, anew: bool) -> Found:
        scope = digest([query.digest, asked])
        found = Found()
        pager = Pager(query, found)

        def fetch(step: Step) -> tuple[int, Page]:
            key = digest([scope, astuple(step)])
            recalled = None if anew else self._recall(key, query, step, pager)
            answer, page = recalled or self._ask(query, asked, step, pager, anew=anew)
            if not recalled:
                self.answers.put(key, answer)
            self.answers.note_use(key, proven=bool(recalled and page.rows))
            self.oldest = min(answer.time, self.oldest or answer.time)
            return answer.batch, page

        with progress.task(f"Asking {query.name}", len(asked) or None) as advance:
            pager.run(runs, fetch, advance)
        return found

    def _recall(self, key: str, query: Query, step: Step, pager: Pager) -> tuple[Answer, Page] | None:
        answer = self.answers.get(key)
        if answer and min(1, step.stop) <= answer.batch <= step.stop - step.start:
            with suppress(Fault):  # damaged, or at odds with a page that has been fetched anew
                page = read_page(answer.body, query)
                pager.check(step.first(answer.batch), page)
                self._replayed += answer.time < self._opened
                return answer, page
        return None

    def _ask(
        self, query: Query, iris: list[str], step: Step, pager: Pager, *, anew: bool
    ) -> tuple[Answer, Page]:
        if self._access.offline:
            raise NotCachedError(
                f"--offline: the cache holds no answer from {self.name} to {_subject(query, iris, step)}. "
                "Run the same command once without --offline."
            )
        sizes, tries = self._sizes[query.digest], Tries(self.transport.public)
        while True:
            batch, limit = min(sizes.batch, step.stop - step.start), min(sizes.page, self._sort_limit)
            part = step.first(batch)
            text = templates.page(query, iris[part.start : part.stop], part.cursor, limit)
            if fresh := anew or self._access.refresh or tries.count > 0:
                # A proxy that caches by request would repeat its old or faulty answer.
                text += f"\n# {self._access.clock():.3f}/{tries.count}\n"
            try:
                body = self.transport.ask(text, fresh=fresh)
                page = read_page(body, query)
                pager.check(part, page)
            except Fault as fault:
                if fault.kind is Kind.SHIFTED and not anew:
                    raise
                shrunk = self._shrink(fault, sizes, batch, limit, tries.divisor(fault))
                wait = tries.wait(fault, shrunk=shrunk, reached=self.transport.reached)
                if wait is None:
                    raise self._failure(fault, _subject(query, iris, step), tries.count) from None
                if wait >= 2:
                    log.info(f"{self.name}: {fault.cause}; asking again in {wait:.0f} s.")
                self._access.sleep(wait)
            else:
                sizes.succeed()
                # To the microsecond, as it is stored, so that a replay states the same time.
                return Answer(body, batch, round(self._access.clock(), 6)), page

    def _shrink(self, fault: Fault, sizes: Sizes, batch: int, limit: int, divisor: int) -> bool:
        if fault.kind is Kind.SORT_LIMIT:
            self._sort_limit = fault.rows if fault.rows and fault.rows < limit else max(1, limit // 2)
            return self._sort_limit < limit
        return fault.kind in (Kind.HEAVY, Kind.SILENT, Kind.UNCLEAR) and sizes.shrink(batch, limit, divisor)

    def _failure(self, fault: Fault, subject: str, tries: int) -> SourceError:
        if fault.kind is Kind.UNREACHABLE and not self.transport.reached:
            return SourceError(
                f"{self.name} is unreachable: {fault.cause}. Check the URL and the network, "
                "name RDF files as the source, or replay an earlier run with --offline."
            )
        message = f"{self.name} gave no complete answer to {subject}: {fault.cause.rstrip('.')}."
        if fault.wait:
            message += f" It asks for a pause of {fault.wait:.0f} s."
        if fault.kind is not Kind.PERMANENT:
            message += f" Tries: {tries}. The same command, run again, resumes from the answers so far."
        return SourceError(message)


def _subject(query: Query, iris: list[str], step: Step) -> str:
    text = f"the query {query.name}"
    if iris:
        more = step.stop - step.start - 1
        text += f" about {iris[step.start]}" + (f" and {more:,} more" if more else "")
    if step.cursor.key:
        text += f", from {step.cursor.key[0]} on"
    return one_line(text)
