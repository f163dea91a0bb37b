"""The tables in a file of any supported format, each as lines of delimited text."""

import io
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import islice
from typing import IO

from cinetaxa.datasets.locating.roles import File
from cinetaxa.datasets.reading.conversions import JSON_RECORDS, as_delimited
from cinetaxa.datasets.reading.unpacking import open_bytes, read_whole, unpacked
from cinetaxa.errors import InputError
from cinetaxa.text import decode

MAX_LINE = 1 << 20
"""The length limit of a line, in characters."""

_HEAD_LINES = 300
_START = 1 << 16
"""A table's header is looked for in this many bytes."""


def _lines(content: bytes, name: str) -> Iterator[str]:
    text = io.TextIOWrapper(io.BytesIO(decode(content, name).encode()), "utf-8")
    for number, line in enumerate(text, 1):
        if "\0" in line:
            raise InputError.at(name, number, 'this is not text. Save the table as "CSV UTF-8" or as .xlsx.')
        if len(line) >= MAX_LINE:
            raise InputError.at(name, number, f"the line is over the limit of {MAX_LINE:,} characters.")
        yield line


@dataclass(frozen=True)
class Sheet:
    """One table as delimited text.

    Attributes:
        name: The file's, for messages, and the sheet's if the file has several.
        label: The sheet's name in its workbook.
        source: The text, or the file itself if that is long, plain text, which need not be held in memory.
    """

    name: str
    label: str
    source: bytes | File

    def open(self) -> AbstractContextManager[IO[bytes]]:
        """The text as a stream of bytes."""
        return io.BytesIO(self.source) if isinstance(self.source, bytes) else open_bytes(self.source)

    def lines(self) -> Iterator[str]:
        """All the lines, each ending in LF."""
        with self.open() as stream:
            return _lines(read_whole(stream, self.name), self.name)

    def head(self) -> list[str]:
        """The first few hundred lines."""
        with self.open() as stream:
            start = stream.read(_START)
        end = max(start.rfind(b"\n"), start.rfind(b"\r")) if len(start) == _START else len(start)
        return list(islice(_lines(start[:end], self.name) if end > 0 else self.lines(), _HEAD_LINES))


def sheets(file: File) -> list[Sheet]:
    """The tables in a file: a workbook's visible sheets that are not empty, or the one of any other file."""
    with open_bytes(file) as stream:
        start = stream.read(_START)
        is_long_text = len(start) == _START and b"\0" not in start and not JSON_RECORDS.match(start)
        if is_long_text and file.is_file():  # a pipe cannot be opened again
            return [Sheet(str(file), "", file)]
        content = unpacked(start + read_whole(stream, file), file)
    tables = {
        label: text for label, text in as_delimited(content, file).items() if text and not text.isspace()
    }
    found = []
    for label, text in (tables or {"": b""}).items():
        name = f"{file}, sheet {label}" if len(tables) > 1 else str(file)
        # Arrow and `head` cut the text at single bytes, which UTF-16 does not allow.
        found.append(Sheet(name, label, decode(text, file).encode() if b"\0" in text[:_START] else text))
    return found


def text_lines(file: File) -> Iterator[str]:
    """The lines of a file's first table, unpacked and decoded. A spreadsheet's cells are joined by tabs."""
    return sheets(file)[0].lines()
