"""Endpoints in order: the same graph at several addresses, of which the first that answers is used."""

import logging
from collections.abc import Sequence

from cinetaxa.errors import SourceError
from cinetaxa.sparql.access import NotCachedError
from cinetaxa.sparql.endpoint import Endpoint
from cinetaxa.sparql.query import Query
from cinetaxa.sparql.rows import ResultRows

log = logging.getLogger(__name__)


class Failover:
    """Asks one endpoint until it fails, and then the next. A query starts anew there, so none is mixed."""

    def __init__(self, endpoints: Sequence[Endpoint], *, offline: bool):
        self.endpoints = endpoints
        self._offline = offline
        self._failures: list[SourceError] = []

    def select(self, query: Query, iris: Sequence[str] | None, result: ResultRows) -> None:
        """Add all of a query's rows from one endpoint to `result`."""
        if self._offline:
            return result.update(self._newest_cached(query, iris))
        for endpoint in self.endpoints[len(self._failures) : -1]:
            try:
                return endpoint.select(query, iris, result)
            except SourceError as error:
                self._failures.append(error)
                log.warning(f"{error} Asking {self.endpoints[len(self._failures)].name} instead.")
        try:
            return self.endpoints[-1].select(query, iris, result)
        except SourceError as error:
            if not self._failures:
                raise
            raise SourceError(" Then ".join(map(str, [*self._failures, error]))) from None

    def _newest_cached(self, query: Query, iris: Sequence[str] | None) -> ResultRows:
        """The answer of whichever endpoint gave it last."""
        answers, missing = [], []
        for endpoint in self.endpoints:
            try:
                endpoint.select(query, iris, answer := ResultRows())
                answers.append(answer)
            except NotCachedError as error:
                missing.append(error)
        if not answers:
            raise missing[0]
        return max(answers, key=lambda answer: answer.fetched)
