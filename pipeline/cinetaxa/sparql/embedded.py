"""RDF files, asked through an embedded Oxigraph store."""

import logging
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from pyoxigraph import Literal, NamedNode, QuerySolutions, RdfFormat, Store

from cinetaxa import progress
from cinetaxa.errors import InputError
from cinetaxa.sparql import templates
from cinetaxa.sparql.documents import check_json, check_xml
from cinetaxa.sparql.locations import syntax
from cinetaxa.sparql.query import Query
from cinetaxa.sparql.reading import cause_of, survey, unpacked
from cinetaxa.sparql.terms import Found, lexical
from cinetaxa.storage import digest_file

log = logging.getLogger(__name__)

IN_MEMORY_BYTES = 512 << 20
"""Up to this much text, a store is held in memory. Rows come from there six times as fast as from disk."""
MAX_BYTES = 8 << 30

# Turtle includes N-Triples, and also reads Freebase's bare numbers.
_FORMATS = {
    "nt": RdfFormat.TURTLE,
    "ttl": RdfFormat.TURTLE,
    "rdf": RdfFormat.RDF_XML,
    "jsonld": RdfFormat.JSON_LD,
}


class Embedded:
    """Several files as one graph, loaded at the first query."""

    def __init__(self, files: Sequence[Path], stores: Path):
        self._files = files
        self._stores = stores
        self._store: Store | None = None

    def close(self) -> None:
        self._store = None

    @cached_property
    def _hashes(self) -> list[str]:
        return [digest_file(file) for file in self._files]

    def describe(self) -> list[dict[str, str]]:
        return [
            {"name": file.name, "sha256": sha} for file, sha in zip(self._files, self._hashes, strict=True)
        ]

    def select(self, query: Query, iris: Sequence[str] | None, found: Found) -> None:
        """Add all of a query's rows to `found`."""
        if self._store is None:
            self._store = self._open()
        # Files with an illegal IRI are refused, so such an IRI matches nothing.
        legal = list(filter(templates.is_legal, iris or ()))
        try:
            solutions = self._store.query(templates.whole(query, legal))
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
                    found.keyless = True
                    break
                elif type(term) is Literal:
                    cells.append(term.value if term.language else lexical(term.value, term.datatype.value))
                else:
                    found.blanks |= term is not None
                    cells.append(None)
            else:
                found.rows.add(tuple(cells))

    def _open(self) -> Store:
        total = 0
        for file in self._files:
            size, is_dump = survey(file)
            total += size
            if is_dump or total > MAX_BYTES:
                raise InputError(
                    f"{file} brings this source to about {total >> 20:,} MiB of text, too much to load. "
                    f"Cut it down first: cinetaxa slice {file} --for RECIPE --output slice.nt.gz"
                )
        # Hashed before they are read, so that a manifest cannot name a later version than was loaded.
        contents = sorted(zip(self._hashes, map(syntax, self._files), strict=True))
        if total <= IN_MEMORY_BYTES:
            store = Store()
            self._load(store.bulk_load)
            return store

        def fill(store: Store) -> None:
            log.info(f"Loading about {total >> 20:,} MiB of RDF into a store that later runs reuse.")
            self._load(store.bulk_load)
            if self._hashes != [digest_file(file) for file in self._files]:
                raise InputError("A source file changed while it was being loaded. Run the command again.")

        from cinetaxa.sparql.stores import kept_store

        return kept_store(self._stores, contents, fill)

    def _load(self, load: Callable[..., None]) -> None:
        with progress.task("Loading RDF", len(self._files)) as advance:
            for file in self._files:
                if syntax(file) == "rdf":
                    check_xml(file)
                elif syntax(file) == "jsonld":
                    check_json(file)
                with file.open("rb") as raw, unpacked(raw, file) as stream:
                    try:
                        load(stream, _FORMATS[syntax(file) or ""])
                    except SyntaxError as error:
                        raise _malformed(file, error) from None
                    except MemoryError:  # how the parser says that its buffer is full
                        raise InputError(
                            f"{file}: a term is over 16 MiB long; is a quote left open?"
                        ) from None
                advance(1)


def _malformed(file: Path, error: SyntaxError) -> InputError:
    cause = cause_of(error) + "."
    if syntax(file) in ("nt", "ttl"):
        cause += " Correct it, or if this is a dump, use `cinetaxa slice`, which mends or skips bad lines."
    if not error.lineno:
        return InputError(f"{file}: {cause}")
    # A missing dot is noticed only when the next statement starts.
    late = error.offset == 1 and "dot is expected" in cause
    return InputError.at(file, error.lineno - late, cause)
