"""Reading a file as bytes or as lines of text, with errors that name the file and the line."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from cinetaxa.datasets.locating.data_files import File
from cinetaxa.errors import InputError

MAX_LINE = 1 << 20
"""The length limit of a line, in characters."""

_NOT_TEXT = 'this is not UTF-8 text. Save the file as UTF-8 (in a spreadsheet, as "CSV UTF-8").'


@contextmanager
def open_bytes(file: File) -> Iterator[IO[bytes]]:
    """Open a file, which may lie in a zip, for reading bytes."""
    try:
        stream = file.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    with stream:
        yield stream


def text_lines(file: File, encoding: str = "utf-8-sig") -> Iterator[str]:
    """Yield a text file's lines, each ending in LF. Undecodable or overlong lines are refused."""
    with open_bytes(file) as stream, io.TextIOWrapper(stream, encoding, "surrogateescape") as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
            try:
                line.encode()
            except UnicodeEncodeError:
                raise InputError.at(str(file), number, _NOT_TEXT) from None
            if "\0" in line:
                raise InputError.at(str(file), number, _NOT_TEXT)
            if len(line) == MAX_LINE:
                raise InputError.at(
                    str(file), number, f"the line is over the limit of {MAX_LINE:,} characters."
                )
            yield line
