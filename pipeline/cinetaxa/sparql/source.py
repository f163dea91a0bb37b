"""One interface over endpoints and files."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa.errors import CheckError, CinetaxaError, InputError
from cinetaxa.sparql.access import ANSWER_LIFETIME, Access
from cinetaxa.sparql.locations import entries, is_endpoint, rdf_files, without_secrets
from cinetaxa.sparql.query import Query, Row
from cinetaxa.sparql.terms import Found, in_order

if TYPE_CHECKING:
    from cinetaxa.sparql.embedded import Embedded
    from cinetaxa.sparql.endpoint import Endpoint

log = logging.getLogger(__name__)


class Source:
    """A graph that answers queries in full or not at all. `open_source` makes one."""

    def __init__(self, locations: list[str], files: list[Path], stores: Path, endpoints: "list[Endpoint]"):
        self.locations = locations
        """As they may be printed: without credentials."""
        self.queries: dict[str, str] = {}
        """The digest of each query that was run, by name."""
        self._files, self._stores = files, stores
        self._loaded: Embedded | None = None
        self._endpoints = endpoints
        self._interrupted = self._set_aside = False

    @property
    def _embedded(self) -> "Embedded | None":
        """Made on first use, so that a run with nothing to do does not import Oxigraph."""
        if self._files and self._loaded is None:
            from cinetaxa.sparql.embedded import Embedded

            self._loaded = Embedded(self._files, self._stores)
        return self._loaded

    def _unload(self) -> None:
        if self._loaded:
            self._loaded.close()

    def select(self, query: Query, iris: Iterable[str] | None = None) -> list[Row]:
        """All rows, distinct and sorted, as text in the order of the SELECT; unbound cells are None.

        `iris` fill the query's empty VALUES block. Raises SourceError rather than return part of the answer.
        """
        if iris is not None and query.slot is None:
            raise InputError(
                f"The query {query.name} needs an empty block, such as `VALUES ?x {{ }}`, to fill."
            )
        if iris is None and query.slot is not None:
            raise InputError(f"The query {query.name} has an empty VALUES block, but nothing fills it.")
        self.queries[query.name] = query.digest
        asked = None if iris is None else sorted(set(map(str, iris)))
        if asked == []:
            return []
        found = Found()
        earlier, self._interrupted = self._interrupted, True
        for engine in filter(None, [self._embedded, *self._endpoints]):
            engine.select(query, asked, found)
        self._interrupted = earlier
        if found.keyless:
            key = " ".join(f"?{name}" for name in query.key)
            log.warning(
                f"{query.name}: left out the rows whose key ({key}) "
                "is a blank node, a literal or unbound. Only IRIs can be followed."
            )
        if found.blanks:
            log.warning(f"{query.name}: blank nodes were read as missing values.")
        return in_order(found.rows)

    @property
    def requests(self) -> int:
        """HTTP requests sent so far, with retries and redirects."""
        return sum(endpoint.transport.requests for endpoint in self._endpoints)

    @property
    def expires(self) -> float | None:
        """Unix time at which the oldest answer used expires; None if no endpoint has answered."""
        times = [endpoint.oldest for endpoint in self._endpoints if endpoint.oldest is not None]
        return min(times) + ANSWER_LIFETIME if times else None

    @property
    def generations(self) -> list[str]:
        """For each endpoint, a text that changes when its cached answers are replaced or withdrawn."""
        return sorted(endpoint.answers.generation for endpoint in self._endpoints)

    def set_aside(self) -> None:
        """Free the files' memory, since all is answered. Whatever fails later is not this source's fault."""
        self._set_aside = True
        self._unload()

    def describe(self) -> dict[str, Any]:
        """For a manifest: the locations, each file's hash, and the age of each endpoint's oldest answer."""
        return {
            "locations": self.locations,
            "files": self._embedded.describe() if self._embedded else [],
            "endpoints": [endpoint.describe() for endpoint in self._endpoints],
        }

    def _finish(self, error: CinetaxaError | None) -> None:
        """Unless the work was interrupted, there is nothing to resume: the next refresh starts anew."""
        if self._interrupted or (error and self._set_aside):
            return
        for endpoint in self._endpoints:
            if error is None or isinstance(error, CheckError):
                endpoint.answers.accept()
            else:
                endpoint.answers.reject()


@contextmanager
def open_source(
    locations: Sequence[str | Path], access: Access, *, default_graph: str | Mapping[str, str] | None = None
) -> Iterator[Source]:
    """Open URLs, RDF files and folders as one source. Nothing is loaded or sent before the first query.

    A refresh counts as finished when the block ends. `default_graph` is sent only to endpoints:
    to all of them, or to each by its URL.
    """
    names = list(dict.fromkeys(map(str, [locations] if isinstance(locations, str | Path) else locations)))
    if not names:
        raise InputError("Name a source: an endpoint URL, an RDF file or a folder of them.")
    files = list(dict.fromkeys(file for name in names for file in _files(name)))
    with ExitStack() as stack:
        endpoints = []
        for url in filter(is_endpoint, names):
            from cinetaxa.sparql.endpoint import Endpoint

            graph = default_graph.get(url) if isinstance(default_graph, Mapping) else default_graph
            endpoints.append(stack.enter_context(closing(Endpoint(url, access, graph))))
        if len(endpoints) + bool(files) > 1:
            log.info(
                "Each endpoint answers by itself and the rows are merged; a query cannot join across them."
            )
        source = Source([without_secrets(name) for name in names], files, access.cache / "stores", endpoints)
        stack.callback(source._unload)
        try:
            yield source
        except CinetaxaError as error:
            source._finish(error)
            raise
        source._finish(None)


def _files(location: str) -> list[Path]:
    files = rdf_files(location)
    folder = Path(location).expanduser()
    if files and folder.is_dir() and (others := [path.name for path in entries(folder) if path not in files]):
        more = f" and {len(others) - 5} more" if len(others) > 5 else ""
        log.info(f"{folder}: not RDF files by their names, so not read: {', '.join(others[:5])}{more}")
    return files
