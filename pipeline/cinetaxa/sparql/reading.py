"""The bytes of RDF files and dumps, whatever their compression."""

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
from cinetaxa.text import one_line

DUMP_BYTES = 512 << 20
"""A file of one triple a line with more text than this is taken for a dump, unless it starts as a slice."""
SLICE_MARK = b"# A slice made by cinetaxa.\n"

_SAMPLE = 4 << 20
_NOT_LINES = re.compile(rb"\A\s*(<(\?xml|!DOCTYPE|html|rdf:RDF)|[\[{])|^@prefix\s|^PREFIX\s|\0", re.MULTILINE)


@contextmanager
def unpacked(raw: io.BufferedReader, name: str | Path, *, parallel: bool = False) -> Iterator[Any]:
    """The text in `raw`, without a byte order mark. Damage is an InputError that names the file."""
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


def is_line_based(start: bytes) -> bool:
    """Whether text that starts so may be one triple a line, with full IRIs."""
    return not _NOT_LINES.search(start[:4096])


def cause_of(error: SyntaxError) -> str:
    """What Oxigraph's parser objects to, without the position, fit to print."""
    return one_line(re.sub(r"^Parser error (at|between) line .*?: ", "", error.msg))[:300].rstrip(".")


class Survey(NamedTuple):
    size: int
    """Bytes of text: exact for a small file, else estimated from how well its start is packed."""
    is_dump: bool


def survey(path: Path) -> Survey:
    """What the start of a file tells."""
    with path.open("rb") as raw, unpacked(raw, path) as stream:
        sample = stream.read(_SAMPLE)
        size = len(sample) if len(sample) < _SAMPLE else path.stat().st_size * len(sample) // raw.tell()
    return Survey(size, size > DUMP_BYTES and is_line_based(sample) and not sample.startswith(SLICE_MARK))
