"""Writing RDF: terms in N-Triples, and files in the syntax that their extension names.

Writers stream lines of N-Triples and do not fill an rdflib `Graph`, which holds every triple in memory and
serialises them in no fixed order.
"""

import gzip
import io
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import IO, Any

from pyoxigraph import RdfFormat, parse, serialize

from cinetaxa.errors import InputError
from cinetaxa.files import atomic_file
from cinetaxa.rdf.iris import escape_iri

_EXTENSIONS = (".nt", ".ttl", ".rdf", ".xml", ".jsonld")
_SPACE = re.compile(r"\s")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Literals and full IRIs are matched too, so that nothing inside them is taken for a name.
_NAME_WITH_FINAL_DOT = re.compile(
    rb'"(?:[^"\\]|\\.)*+"|<[^>]*>|(?<!\S)(?P<prefix>[\w.-]*):(?P<local>\S*\\\.)(?= )'
)


def iri_term(iri: str) -> str:
    """An IRI in N-Triples. One that no RDF syntax allows is escaped first."""
    iri = escape_iri(iri)
    if not iri.isascii():  # an IRI may hold a no-break space, but rdflib's parser wants it spelled out
        iri = _SPACE.sub(lambda space: f"\\u{ord(space[0]):04X}", iri)
    return f"<{iri}>"


def literal_term(text: str, *, language: str = "", datatype: str = "") -> str:
    """A literal in N-Triples. Characters that RDF/XML cannot hold become spaces."""
    if not text.isprintable():
        text = _NOT_IN_XML.sub(" ", text)
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "\\r")
    if datatype:
        return f'"{escaped}"^^<{datatype}>'
    return f'"{escaped}"@{language}' if language else f'"{escaped}"'


def output_syntax(path: Path) -> str:
    """The extension that names an output file's RDF syntax, less any `.gz`.

    Raises:
        InputError: The extension names no syntax that cinetaxa writes.
    """
    extension = Path(path.name.lower().removesuffix(".gz")).suffix
    if extension not in _EXTENSIONS:
        raise InputError(f"{path}: end the name in {', '.join(_EXTENSIONS)}, with or without .gz.")
    return extension


def write_rdf(lines: Iterable[str], path: str | Path, prefixes: Mapping[str, str]) -> None:
    """Write lines of N-Triples, each with its line end, in their order and in the extension's syntax."""
    path = Path(path)
    extension = output_syntax(path)
    unwritten = iter(lines)
    blocks = iter(lambda: "".join(islice(unwritten, 10_000)).encode(), b"")
    with atomic_file(path) as partial, ExitStack() as stack:
        stream: IO[bytes] | Any = stack.enter_context(partial.open("wb"))
        if path.suffix.lower() == ".gz":
            # With no name and no time in its header, the archive is reproducible too.
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
        if extension == ".nt":
            stream.writelines(blocks)
            return

        quads = (quad for block in blocks for quad in parse(block, RdfFormat.N_TRIPLES, lenient=True))
        syntax = RdfFormat.from_extension(extension[1:])
        if syntax == RdfFormat.RDF_XML:  # an XML parser reads a raw carriage return as a line feed
            stream = stack.enter_context(_LineEditor(stream, lambda text: text.replace(b"\r", b"&#13;")))
        elif syntax == RdfFormat.TURTLE:
            stream = stack.enter_context(_LineEditor(stream, lambda text: _expand_names(text, prefixes)))
        serialize(quads, stream, syntax, prefixes=dict(prefixes))


def _expand_names(turtle: bytes, prefixes: Mapping[str, str]) -> bytes:
    """Write the prefixed names that end in a dot, as in `Monsters,_Inc.`, in full. rdflib refuses them."""

    def expand(token: re.Match[bytes]) -> bytes:
        if not token["local"]:
            return token[0]
        return b"<%s%s>" % (prefixes[token["prefix"].decode()].encode(), token["local"].replace(b"\\", b""))

    return _NAME_WITH_FINAL_DOT.sub(expand, turtle) if b"\\. " in turtle else turtle


class _LineEditor(io.RawIOBase):
    """A stream that passes whole lines through a function on their way to another stream."""

    def __init__(self, target: IO[bytes], edit: Callable[[bytes], bytes]):
        self._target, self._edit, self._rest = target, edit, b""

    def write(self, data: Any) -> int:
        lines, end, self._rest = (self._rest + data).rpartition(b"\n")
        self._target.write(self._edit(lines + end))
        return len(data)

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._target.write(self._edit(self._rest))
