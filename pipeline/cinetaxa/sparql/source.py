"""`Source`, the one interface for querying endpoints and RDF files."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa.errors import CheckError, InputError
from cinetaxa.sparql.access import ANSWER_LIFETIME, Access
from cinetaxa.sparql.locations import is_endpoint, note_unread, rdf_files, visible_entries, without_secrets
from cinetaxa.sparql.preloading import Preload
from cinetaxa.sparql.query import LiteralTerm, Query, Row
from cinetaxa.sparql.rows import ResultRows, sorted_rows

if TYPE_CHECKING:
    from cinetaxa.sparql.embedded import EmbeddedStore
    from cinetaxa.sparql.failover import Failover

log = logging.getLogger(__name__)


class Source:
    """A graph on endpoints or in files, which answers a query in full or fails. See `open_source`."""

    def __init__(self, locations: list[str], preload: Preload, services: "list[Failover]"):
        self.locations = locations
        """The URLs and paths, without credentials."""
        self.queries: dict[str, str] = {}
        """The digest of each query that was run, by name."""
        self._files, self._preload = preload.files, preload
        self._embedded: EmbeddedStore | None = None
        self._services = services
        self._endpoints = [endpoint for service in services for endpoint in service.endpoints]
        self._unfinished: set[tuple[str, ...]] = set()
        self._set_aside = False

    def _engines(self) -> "list[EmbeddedStore | Failover]":
        if self._files.paths and self._embedded is None:
            self._embedded = self._preload.store()
        return [self._embedded, *self._services] if self._embedded else [*self._services]

    def select(self, query: Query, iris: Iterable[str] | None = None) -> list[Row]:
        """Run a query. Returns its distinct, sorted rows, as text, with None for unbound cells.

        `iris` fill the query's empty VALUES block. Raises SourceError rather than return part of the answer.
        """
        if iris is not None and query.slot is None:
            raise InputError(
                f"The query {query.name} needs an empty block, such as `VALUES ?x {{ }}`, to fill."
            )
        if iris is None and query.slot is not None:
            raise InputError(f"The query {query.name} has an empty VALUES block, but nothing fills it.")
        self.queries[query.name] = query.file_digest
        asked = (
            None if iris is None else sorted({iri if type(iri) is LiteralTerm else str(iri) for iri in iris})
        )
        if asked == []:
            return []
        result = ResultRows()
        call = query.digest, *(asked or ())
        self._unfinished.add(call)
        for engine in self._engines():
            engine.select(query, asked, result)
        self._unfinished.remove(call)
        if result.skipped_keyless:
            key = " ".join(f"?{name}" for name in query.key)
            log.warning(
                f"{query.name}: left out the rows whose key ({key}) "
                "is a blank node, a literal or unbound. Only IRIs can be followed."
            )
        if result.had_blank_nodes:
            log.warning(f"{query.name}: blank nodes were read as missing values.")
        return sorted_rows(result.rows)

    @property
    def requests(self) -> int:
        """HTTP requests sent so far, with retries and redirects."""
        return sum(endpoint.requests for endpoint in self._endpoints)

    @property
    def received(self) -> int:
        """The bytes of the replies so far, unpacked."""
        return sum(endpoint.received for endpoint in self._endpoints)

    @property
    def expires(self) -> float | None:
        """Unix time at which the oldest answer used expires; None if no endpoint has answered."""
        times = [endpoint.oldest for endpoint in self._endpoints if endpoint.oldest is not None]
        return min(times) + ANSWER_LIFETIME if times else None

    @property
    def generations(self) -> list[str]:
        """A version stamp for each endpoint's answers. A result that was made under other stamps is stale."""
        return sorted(endpoint.answers.generation for endpoint in self._endpoints)

    @property
    def provisional(self) -> list[str]:
        """Names for `accept_answers` of the answers that are accepted if the block now ends normally."""
        if self._unfinished:
            return []
        return sorted({name for endpoint in self._endpoints for name in endpoint.answers.provisional})

    @property
    def file_hashes(self) -> dict[Path, str]:
        """The SHA-256 of each RDF file. A process hashes each version of a file once."""
        return self._files.hashes

    def discard_answers(self) -> None:
        """Delete the provisional answers, so that the next command asks for them again."""
        for endpoint in self._endpoints:
            endpoint.answers.discard()

    def set_aside(self) -> None:
        """End the querying: free the files' memory, and keep the answers even if an InputError follows."""
        self._set_aside = True
        self._embedded = None

    def describe(self) -> dict[str, Any]:
        """The source's entry in a manifest: its locations, its files' hashes and its answers' age."""
        return {
            "locations": self.locations,
            "files": [{"name": file.name, "sha256": sha} for file, sha in self.file_hashes.items()],
            "endpoints": [endpoint.describe() for endpoint in self._endpoints],
        }

    def _close(self, error: BaseException | None) -> None:
        """Settle the provisional answers by how the block ended. In any other case they just stay."""
        self._embedded = None
        for answers in (endpoint.answers for endpoint in self._endpoints):
            if isinstance(error, CheckError):
                answers.reject()
            elif error is None and not self._unfinished:
                answers.accept()
            elif isinstance(error, InputError) and not (self._unfinished or self._set_aside):
                answers.discard()
                answers.discard_empty()


@contextmanager
def open_source(
    locations: Sequence[str | Path],
    access: Access,
    *,
    default_graph: str | Mapping[str, str] | None = None,
    fallbacks: Mapping[str, Sequence[str]] | None = None,
    preload: Preload | None = None,
) -> Iterator[Source]:
    """Open URLs, RDF files and folders as one source. Nothing is loaded or sent before the first query.

    Newly fetched answers are provisional, and the way the block ends decides what becomes of them:

    - Normally, with every query answered: they are accepted.
    - With a CheckError: they are held apart, for a command with `Access(reuse_rejected=True)`.
    - With an InputError between queries, before `set_aside`: the source is to blame, and they are deleted.
    - In any other way: they stay for the same command to resume from, but not for `--offline`.

    `default_graph` is sent only to endpoints: to all of them, or to each by its URL. `fallbacks` gives,
    for a URL, the endpoints that take its place in turn if it fails. A `preload` must be of the same
    locations.
    """
    names = list(dict.fromkeys(map(str, [locations] if isinstance(locations, str | Path) else locations)))
    if not names:
        raise InputError("Name a source: an endpoint URL, an RDF file or a folder of them.")
    for name in names:
        if (files := set(rdf_files(name))) and (folder := Path(name).expanduser()).is_dir():
            others = [path for path in visible_entries(folder) if path not in files]
            note_unread(folder, others, "not RDF files by their names")
    with ExitStack() as stack:
        services = []
        for url in filter(is_endpoint, names):
            # Here, so that a source of files does not import the HTTP libraries.
            from cinetaxa.sparql.endpoint import Endpoint
            from cinetaxa.sparql.failover import Failover
            from cinetaxa.sparql.retry_policy import PATIENCE

            urls, endpoints = [url, *(fallbacks or {}).get(url, ())], []
            for each in urls:
                graph = default_graph.get(each) if isinstance(default_graph, Mapping) else default_graph
                endpoints.append(
                    stack.enter_context(closing(Endpoint(each, access, graph, PATIENCE / len(urls))))
                )
            services.append(Failover(endpoints, offline=access.offline))
        if services and len(names) > 1:
            log.info(
                "Each endpoint answers by itself and the rows are merged; a query cannot join across them."
            )
        source = Source(list(map(without_secrets, names)), preload or Preload(names, access), services)
        try:
            yield source
        except BaseException as error:
            source._close(error)
            raise
        source._close(None)
