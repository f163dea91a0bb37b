"""The bytes of RDF files and dumps, whatever their compression."""

import bz2
import codecs
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from isal import igzip, isal_zlib

from cinetaxa.errors import InputError
from cinetaxa.text import one_line

_SAMPLE = 4 << 20


@contextmanager
def unpacked(raw: io.BufferedReader, name: str | Path) -> Iterator[Any]:
    """A stream of the text in `raw`, without a byte order mark. Damage is an InputError that names the file."""
    magic = raw.peek(3)[:3]
    stream: Any = igzip.open(raw) if magic[:2] == b"\x1f\x8b" else bz2.open(raw) if magic == b"BZh" else raw  # noqa: SIM115
    try:
        start = stream.peek(4)[:4]
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InputError(f"{name} is UTF-16 text. RDF is read as UTF-8; save it so.")
        if start.startswith(codecs.BOM_UTF8):
            stream.read(3)
        yield stream
    except (EOFError, OSError, zlib.error, isal_zlib.error) as error:
        if getattr(error, "errno", None):  # the system's fault, such as a full disk, and not the file's
            raise
        raise InputError(f"{name} is damaged or cut short ({error}). Download or copy it again.") from None


def cause_of(error: SyntaxError) -> str:
    """What Oxigraph's parser objects to, without the position, fit to print."""
    return one_line(re.sub(r"^Parser error (at|between) line .*?: ", "", error.msg))[:300].rstrip(".")


def text_size(path: Path) -> int:
    """Bytes of text in a file: exact for a small one, else estimated from how well its start is packed."""
    with path.open("rb") as raw, unpacked(raw, path) as stream:
        sample = len(stream.read(_SAMPLE))
        return sample if sample < _SAMPLE else path.stat().st_size * sample // raw.tell()
