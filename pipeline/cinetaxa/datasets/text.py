"""A file's lines."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from cinetaxa.datasets.locate import File
from cinetaxa.errors import InputError

MAX_LINE = 1 << 20
"""Characters in one line."""

_NOT_TEXT = 'this is not UTF-8 text. Save the file as UTF-8 (in a spreadsheet, as "CSV UTF-8").'


@contextmanager
def open_bytes(file: File) -> Iterator[IO[bytes]]:
    """The file's content as a stream, or an error that names it."""
    try:
        stream = file.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    with stream:
        yield stream


def text_lines(file: File, encoding: str = "utf-8-sig") -> Iterator[str]:
    """Lines with their ends, which all become LF."""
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
