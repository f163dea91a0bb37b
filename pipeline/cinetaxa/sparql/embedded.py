"""SPARQL queries on RDF files, through an embedded Oxigraph store."""

import logging
from collections.abc import Sequence
from pathlib import Path

from pyoxigraph import Literal, NamedNode, QuerySolutions, Store

from cinetaxa import progress
from cinetaxa.errors import InputError
from cinetaxa.rdf import input_syntax, load_rdf
from cinetaxa.sparql import templates
from cinetaxa.sparql.disk_stores import open_disk_store
from cinetaxa.sparql.query import Query
from cinetaxa.sparql.rows import ResultRows, canonical_form
from cinetaxa.sparql.source_files import SourceFiles, loadable_size

log = logging.getLogger(__name__)

IN_MEMORY_BYTES = 512 << 20
"""Up to this much text, a store is held in memory. Rows come from there six times as fast as from disk."""


class EmbeddedStore:
    """Several RDF files loaded as one graph: in memory, or if they are large, in a store under `stores`."""

    def __init__(self, files: SourceFiles, stores: Path):
        self._files = files
        size = loadable_size(files.paths)
        # Hashed before they are read, so that a manifest cannot name a later version than was loaded.
        contents = sorted((sha, input_syntax(path)) for path, sha in files.hashes.items())

        def load_once(store: Store) -> None:
            log.info(f"Loading about {size >> 20:,} MiB of RDF into a store that later runs reuse.")
            self._load(store)

        if size <= IN_MEMORY_BYTES:
            self._store = Store()
            self._load(self._store)
        else:
            self._store = open_disk_store(stores, contents, load_once)

    def _load(self, store: Store) -> None:
        with progress.task("Loading RDF", len(self._files.paths)) as advance:
            for file in self._files.paths:
                load_rdf(store, file)
                advance(1)
        self._files.check_unchanged()

    def select(self, query: Query, iris: Sequence[str] | None, result: ResultRows) -> None:
        """Add all of a query's rows to `result`."""
        # The files' illegal IRIs were mended as they were loaded, so such an IRI matches nothing.
        legal = list(filter(templates.is_writable, iris or ()))
        try:
            solutions = self._store.query(templates.unpaged_query(query, legal))
        except RuntimeError as error:
            raise InputError(f"The query {query.name} cannot run on files: {error}") from None
        assert isinstance(solutions, QuerySolutions)
        in_key = [name in query.key for name in query.columns]
        for solution in solutions:
            cells: list[str | None] = []
            for term, is_key in zip(solution, in_key, strict=True):
                if type(term) is NamedNode:
                    cells.append(term.value)
                elif is_key:
                    result.skipped_keyless = True
                    break
                elif type(term) is Literal:
                    cells.append(
                        term.value if term.language else canonical_form(term.value, term.datatype.value)
                    )
                else:
                    result.had_blank_nodes |= term is not None
                    cells.append(None)
            else:
                result.rows.add(tuple(cells))
