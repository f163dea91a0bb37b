"""SPARQL queries on what is in service."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import exports, rdf, sparql
from cinetaxa.bundled import bundled_prefixes
from cinetaxa.errors import InputError
from cinetaxa.parallel import map_on_threads
from cinetaxa.storage import Lease, digest_file, evict
from cinetaxa.workspace.api.tags import Tags
from cinetaxa.workspace.service import Service
from cinetaxa.workspace.store.artefacts import KEPT
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    import pandas as pd
    import pyoxigraph
    import rdflib

    from cinetaxa.exports import Provenance

log = logging.getLogger(__name__)

_BLOCK_LINES = 30_000
_XSD = "http://www.w3.org/2001/XMLSchema#"  # not rdf.XSD, which would import rdflib with every workspace
_PYTHON_TYPES: Mapping[str, type] = {
    **{_XSD + name: float for name in ("decimal", "double", "float")},
    _XSD + "integer": int,
    _XSD + "boolean": bool,
}


@dataclass(frozen=True)
class Triples:
    """The answer to CONSTRUCT or DESCRIBE, as sorted `lines` of N-Triples. `str` joins them."""

    lines: Sequence[str]

    def __len__(self) -> int:
        return len(self.lines)

    def __str__(self) -> str:
        return "".join(self.lines)

    def to_rdflib(self) -> rdflib.Graph:
        """The triples as an rdflib graph."""
        import rdflib

        return rdflib.Graph().parse(data=str(self), format="nt")

    def write(self, path: str | PathLike[str]) -> None:
        """Write the triples in the RDF syntax that the extension names."""
        rdf.write_rdf(self.lines, Path(path).expanduser(), _vocabularies())


@dataclass(frozen=True)
class Querying:
    """Answers SPARQL from an Oxigraph store on disk, which is built once for each state of the workspace."""

    store: Store
    service: Service
    tags: Tags
    provenance: Callable[[str], Provenance]

    def query(self, query: str | PathLike[str]) -> pd.DataFrame | bool | Triples:
        """The answer to a query, given as text or as a file."""
        import pyoxigraph

        origin, text = _read(query)
        known = bundled_prefixes() | _vocabularies()
        known["dcterms"] = known["dct"]
        # All on the first line, so that errors name the user's lines. A later declaration wins.
        declared = "".join(f"PREFIX {name}: <{iri}> " for name, iri in known.items())
        code = sparql.checked_sparql(declared + text, origin)
        folder = self._graph_folder()
        _lease = Lease(folder)  # held until the answer is read
        try:
            answer = pyoxigraph.Store.read_only(str(folder)).query(code)
            if isinstance(answer, pyoxigraph.QuerySolutions):
                return _table(answer)
            if isinstance(answer, pyoxigraph.QueryTriples):
                return Triples(sorted({f"{triple} .\n" for triple in answer}))
            return bool(answer)
        except RuntimeError as error:
            raise InputError(f"{origin}: {error}.") from None

    def _graph_folder(self) -> Path:
        import pyoxigraph

        def build(folder: Path) -> None:
            log.info("Indexing the graph, which later queries reuse.")
            graph = pyoxigraph.Store(folder)
            load = partial(graph.bulk_load, format=pyoxigraph.RdfFormat.N_TRIPLES, lenient=True)
            # Loading a block takes about as long as writing the next, and releases the GIL.
            for _ in map_on_threads(load, _growing_blocks(self._triples()), threads=1, ahead=1):
                pass
            graph.optimize()

        edits = self.store.edits
        inputs = {
            "corpus": self.service.corpus_key,
            "edits": digest_file(edits) if edits.is_file() else None,
            "origins": {name: event.origin for name, event in self.store.state.graphs.items()},
            "pyoxigraph": pyoxigraph.__version__,
        }
        indexed = self.store.artefacts.get("query", inputs, build)
        if indexed.built:  # edits make new graphs, and no commit follows them to clean up
            evict(indexed.folder.parent, KEPT)
        return indexed.folder

    def _triples(self) -> Iterator[str]:
        corpus = self.service.corpus
        yield from exports.query_triples(corpus, {name: self.provenance(name) for name in corpus.graphs})
        if not corpus.dataset.taggings.empty:
            yield from self.tags.triples()


def _growing_blocks(lines: Iterator[str]) -> Iterator[bytes]:
    """The lines in ever larger blocks, since the store must merge each block with those before it."""
    sizes = count(_BLOCK_LINES, _BLOCK_LINES // 2)
    return iter(lambda: "".join(islice(lines, next(sizes))).encode(), b"")


def _vocabularies() -> dict[str, str]:
    names = "cinetaxa", "dct", "muto", "owl", "prov", "rdf", "rdfs", "schema", "sioc", "skos", "xsd"
    return rdf.prefixes(*names)


def _read(query: str | PathLike[str]) -> tuple[str, str]:
    """The name by which errors call a query, and its text."""
    if isinstance(query, str) and ("{" in query or not query.lower().endswith((".rq", ".sparql", ".txt"))):
        return "The query", query
    return str(query), sparql.read_sparql(Path(query).expanduser())


def _table(solutions: pyoxigraph.QuerySolutions) -> pd.DataFrame:
    """The rows of a SELECT, with a column for each variable."""
    import pandas as pd

    names = [variable.value for variable in solutions.variables]
    rows = list(map(tuple, solutions))
    return pd.DataFrame({name: _column([row[at] for row in rows]) for at, name in enumerate(names)})


def _column(terms: Sequence[Any]) -> pd.api.extensions.ExtensionArray:
    """Integers, floats or booleans if all bound values are such, and otherwise text. Unbound is missing."""
    import pandas as pd

    texts = [None if term is None else getattr(term, "value", term) for term in terms]
    datatypes = {getattr(term, "datatype", None) for term in terms if term is not None}
    types = {_PYTHON_TYPES.get(datatype.value, str) if datatype else str for datatype in datatypes}
    if types == {bool}:
        return pd.array([text and text == "true" for text in texts], dtype="boolean")
    column = pd.array(texts, dtype="str")
    if types and types <= {int, float}:
        with suppress(ValueError, OverflowError):  # a query may make a literal that is no such number
            return column.astype("Int64" if types == {int} else "float64")
    return column
