"""The client for a SPARQL endpoint: it asks page by page through the cache, with retries."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple
from functools import partial
from typing import Any

from requests import Response

from cinetaxa import progress
from cinetaxa.errors import SourceError
from cinetaxa.sparql import templates
from cinetaxa.sparql.access import Access, NotCachedError
from cinetaxa.sparql.answer_store import AnswerStore
from cinetaxa.sparql.credentials import endpoint_identity
from cinetaxa.sparql.faults import Fault, FaultKind, ResultPage, read_page
from cinetaxa.sparql.locations import default_graphs, without_secrets
from cinetaxa.sparql.page_cache import FetchedPage, PageCache
from cinetaxa.sparql.paging import Pager, PageRequest
from cinetaxa.sparql.query import Query
from cinetaxa.sparql.retry_policy import MAX_WAIT, PATIENCE, RequestSize, RetryState
from cinetaxa.sparql.rows import ResultRows
from cinetaxa.sparql.transport import Transport
from cinetaxa.storage import digest
from cinetaxa.text import counted, one_line, utc

log = logging.getLogger(__name__)


class Endpoint:
    """A client for one SPARQL endpoint. It gives all of a query's rows, or raises SourceError."""

    def __init__(self, url: str, access: Access, default_graph: str | None, patience: float = PATIENCE):
        self.name = without_secrets(url)
        self.answers = AnswerStore(endpoint_identity(url, default_graph), access)
        self.oldest: float | None = None
        """Unix time of the oldest answer used."""
        self._cache = PageCache(self.name, self.answers, access.clock)
        self._transport = Transport(url, access, default_graph, self._cache.session)
        self._graphs = default_graphs(url, default_graph)
        self._access, self._patience = access, patience
        self._sizes: defaultdict[str, RequestSize] = defaultdict(RequestSize)
        self._sort_limit = access.page_rows
        self._opened = access.clock()
        self._replayed = 0

    @property
    def requests(self) -> int:
        """The number of HTTP requests sent so far."""
        return self._transport.adapter.requests

    @property
    def received(self) -> int:
        """The bytes of the replies so far, unpacked."""
        return self._transport.adapter.received

    def close(self) -> None:
        """Close the connections, and log the age of any cached answers that were used."""
        self._cache.session.close()
        if self._replayed and self.oldest is not None:
            why = "they are an interrupted refresh's own" if self._access.refresh else "--refresh asks again"
            answers = counted(self._replayed, "answer")
            log.info(f"{self.name}: used {answers} cached since {utc(self.oldest)}; {why}.")

    def describe(self) -> dict[str, Any]:
        """The endpoint's entry in a manifest."""
        return {
            "url": self.name,
            "default_graphs": self._graphs,
            "requests": self.requests,
            "cached_answers": self._replayed,
            "oldest_answer": None if self.oldest is None else utc(self.oldest),
            "age_seconds": None if self.oldest is None else max(0, round(self._access.clock() - self.oldest)),
        }

    def select(self, query: Query, iris: Sequence[str] | None, result: ResultRows) -> None:
        """Add all of a query's rows to `result`, or none if it fails."""
        asked: list[str] = []
        ranges = []
        for legal in True, False:  # the two kinds are written differently, so no batch mixes them
            if group := [iri for iri in iris or () if templates.is_writable(iri) is legal]:
                ranges.append((len(asked), len(asked) + len(group)))
                asked += group
        answer = ResultRows()
        for branch in query.branches():
            try:
                answer.update(self._pages(branch, asked, ranges or [(0, 0)], restart=False))
            except Fault:  # the data has changed since the first pages came, perhaps in an earlier run
                answer.update(self._pages(branch, asked, ranges or [(0, 0)], restart=True))
        result.update(answer)

    def _pages(
        self, query: Query, asked: list[str], ranges: list[tuple[int, int]], *, restart: bool
    ) -> ResultRows:
        scope = digest([query.digest, asked])
        result = ResultRows()
        pager = Pager(query, result)

        def fetch(request: PageRequest) -> tuple[int, ResultPage]:
            key = digest([scope, astuple(request)])
            fetched = None if restart else self._replay(key, query, request, pager)
            fetched = fetched or self._ask(key, query, asked, request, pager, restart=restart)
            if not fetched.page.rows:
                self.answers.mark_empty(key)
            self.oldest = min(fetched.time, self.oldest or fetched.time)
            result.fetched = min(result.fetched, fetched.time)
            return fetched.batch, fetched.page

        with progress.task(f"Asking {query.name}", len(asked) or None) as advance:
            pager.run(ranges, fetch, advance)
        return result

    def _replay(self, key: str, query: Query, request: PageRequest, pager: Pager) -> FetchedPage | None:
        """The cached page for a request, if there is one that fits the pages before it."""
        if cached := self._cache.replay(key):
            body, batch, time = cached
            if min(1, request.stop) <= batch <= request.stop - request.start:
                with suppress(Fault):  # damaged, or at odds with a page that has been fetched anew
                    page = read_page(body, query)
                    pager.check(request.first(batch), page)
                    self._replayed += time < self._opened
                    return FetchedPage(page, batch, time)
        return None

    def _ask(
        self, key: str, query: Query, iris: list[str], request: PageRequest, pager: Pager, *, restart: bool
    ) -> FetchedPage:
        """Fetch a page from the server, waiting and shrinking the request as its faults call for."""
        if self._access.offline:
            raise NotCachedError(
                f"--offline: the cache holds no answer from {self.name} "
                f"to {_describe_request(query, iris, request)}. "
                "Run the same command once without --offline, with the same login if it needs one."
            )

        def check(part: PageRequest, reply: Response) -> ResultPage:
            self._transport.check(reply)
            page = read_page(reply.content, query)
            pager.check(part, page)
            return page

        if (left := self._access.deadline - self._access.clock()) <= 0:
            raise SourceError(
                f"{self.name} is too slow: time ran out before {_describe_request(query, iris, request)}."
            )
        sizes = self._sizes[query.name]
        tries = RetryState(self._transport.public, min(self._patience, left), may_overrun=left > MAX_WAIT)
        while True:
            batch, limit = min(sizes.batch, request.stop - request.start), min(sizes.page, self._sort_limit)
            part = request.first(batch)
            text = templates.page_query(query, iris[part.start : part.stop], part.cursor, limit)
            if fresh := restart or self._access.refresh or tries.count > 0:
                # A proxy that caches by request would repeat its old or faulty answer.
                text += f"\n# {self._access.clock():.3f}/{tries.count}\n"
            started = self._access.clock()
            try:
                send = partial(self._transport.send, text, min(self._access.timeout, tries.remaining))
                fetched = self._cache.fetch(key, batch, send=send, check=partial(check, part), fresh=fresh)
            except Fault as fault:
                if fault.kind is FaultKind.DATA_CHANGED and not restart:
                    raise
                seconds = max(0.0, self._access.clock() - started)
                shrunk = self._shrink(fault, sizes, batch, limit, tries.divisor(fault, seconds))
                wait = tries.wait(fault, seconds, shrunk=shrunk, reached=self._transport.adapter.reached)
                if wait is None:
                    raise self._failure(fault, _describe_request(query, iris, request), tries.count) from None
                if wait >= 2:
                    log.info(f"{self.name}: {fault.cause}; asking again in {wait:.0f} s.")
                self._access.sleep(wait)
            else:
                sizes.succeed()
                return fetched

    def _shrink(self, fault: Fault, sizes: RequestSize, batch: int, limit: int, divisor: int) -> bool:
        if fault.kind is FaultKind.SORT_LIMIT:
            self._sort_limit = fault.rows if fault.rows and fault.rows < limit else max(1, limit // 2)
            return self._sort_limit < limit
        return fault.kind in (FaultKind.TOO_HEAVY, FaultKind.TIMED_OUT, FaultKind.UNCLEAR) and sizes.shrink(
            batch, limit, divisor
        )

    def _failure(self, fault: Fault, subject: str, tries: int) -> SourceError:
        if fault.kind is FaultKind.UNREACHABLE and not self._transport.adapter.reached:
            return SourceError(
                f"{self.name} is unreachable: {fault.cause}. Check the URL and the network, "
                "name RDF files as the source, or replay an earlier run with --offline."
            )
        message = f"{self.name} gave no complete answer to {subject}: {fault.cause.rstrip('.')}."
        if fault.wait:
            message += f" It asks for a pause of {fault.wait:.0f} s."
        if fault.kind is not FaultKind.PERMANENT:
            message += f" Tries: {tries}. The same command, run again, resumes from the answers so far."
        return SourceError(message)


def _describe_request(query: Query, iris: list[str], request: PageRequest) -> str:
    text = f"the query {query.name}"
    if iris:
        more = request.stop - request.start - 1
        text += f" about {iris[request.start]}" + (f" and {more:,} more" if more else "")
    if request.cursor.key:
        text += f", from {request.cursor.key[0]} on"
    return one_line(text)
