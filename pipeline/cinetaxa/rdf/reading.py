"""Reading the text of RDF files and dumps, plain or compressed, and estimating its size."""

import bz2
import codecs
import io
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from isal import igzip, isal_zlib

from cinetaxa.errors import InputError
from cinetaxa.rdf.syntaxes import input_syntax
from cinetaxa.text import one_line

DUMP_BYTES = 512 << 20
"""A file of one triple a line with more text than this is taken for a dump, unless it starts as a slice."""
READ_WHOLE_BYTES = 192 << 20
"""Up to this much text is unpacked into memory before it is parsed."""
SLICE_MARK = b"# A slice made by cinetaxa.\n"

_SAMPLE = 4 << 20
_START = 16 << 10
_TRIPLE = re.compile(
    rb"(?>\s*(?P<subject><.*?>|_:[^\s<]++)\s*+(?P<predicate><[^<>\s]*+>)\s*)"
    rb'(?P<object><.*?>|_:\S*?[^\s.]|"(?:[^"\\]|\\.)*+"(?:@[\w-]+|\^\^<[^>]*>)?|[\w+.-]+?)\s*\.\s*(?:#.*)?',
    re.DOTALL,
)
_NOT_LINES = re.compile(rb"\A\s*(<(\?xml|!DOCTYPE|html|rdf:RDF)|[\[{])|^@prefix\s|^PREFIX\s|\0", re.MULTILINE)


@contextmanager
def decompressed(raw: io.BufferedReader, name: str | Path, *, parallel: bool = False) -> Iterator[Any]:
    """Yield the decompressed bytes of `raw`, less any byte order mark. Damage raises an InputError."""
    damage: tuple[Any, ...] = (EOFError, OSError, isal_zlib.error)
    magic = raw.peek(3)[:3]
    with ExitStack() as stack:
        try:
            stream: Any = raw
            if magic[:2] == b"\x1f\x8b":
                stream = stack.enter_context(igzip.open(raw))
            elif magic == b"BZh" and parallel:
                import indexed_bzip2

                damage += (RuntimeError, ValueError)
                stream = stack.enter_context(indexed_bzip2.open(str(name), parallelization=0))
            elif magic == b"BZh":
                stream = stack.enter_context(bz2.open(raw))
            start = stream.peek(4)[:4]
            if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise InputError(f"{name} is UTF-16 text. RDF is read as UTF-8; save it so.")
            if start.startswith(codecs.BOM_UTF8):
                stream.read(3)
            yield stream
        except damage as error:
            if getattr(error, "errno", None):  # the system's fault, such as a full disk, and not the file's
                raise
            raise InputError(f"{name} is damaged or cut short ({error}). Fetch or copy it again.") from None


def split_triple(line: bytes) -> tuple[bytes, bytes, bytes] | None:
    """Subject, predicate and object as spelled, if the line has the outline of a triple."""
    found = _TRIPLE.fullmatch(line)
    return (found["subject"], found["predicate"], found["object"]) if found else None


def is_line_based(start: bytes) -> bool:
    """Whether a file with these first bytes could be N-Triples: one triple a line, with full IRIs."""
    return not _NOT_LINES.search(start[:4096])


def is_sliceable(path: Path) -> bool:
    """Whether `cinetaxa slice` reads a file, which holds if it starts with whole lines of one triple each."""
    if not path.is_file() or input_syntax(path) not in (None, "nt", "ttl"):
        return False
    start = first_bytes(path)
    lines = [line for line in start.splitlines() if line.strip() and not line.lstrip().startswith(b"#")]
    return is_line_based(start) and 2 * sum(bool(split_triple(line)) for line in lines) > len(lines)


def first_bytes(path: Path) -> bytes:
    """The start of a file's text, enough to tell its syntax by."""
    with path.open("rb") as raw, decompressed(raw, path) as stream:
        return stream.read(_START)


def syntax_error_cause(error: SyntaxError) -> str:
    """The printable message of an Oxigraph syntax error, without the position."""
    return one_line(re.sub(r"^Parser error (at|between) line .*?: ", "", error.msg))[:300].rstrip(".")


class SizeEstimate(NamedTuple):
    """How much text an RDF file holds, and whether it is a dump that must be sliced first."""

    size: int
    """Bytes of text: exact for a small file, else estimated from how well its start is packed."""
    is_dump: bool


def estimate_size(path: Path) -> SizeEstimate:
    """Estimate the size of a file's text from its first 4 MiB."""
    with path.open("rb") as raw, decompressed(raw, path) as stream:
        sample = stream.read(_SAMPLE)
        size = len(sample) if len(sample) < _SAMPLE else path.stat().st_size * len(sample) // raw.tell()
    return SizeEstimate(size, size > DUMP_BYTES and not sample.startswith(SLICE_MARK) and is_sliceable(path))
