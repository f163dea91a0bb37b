"""Reading dumps as blocks of whole lines."""

import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple, cast

from cinetaxa.errors import InputError
from cinetaxa.rdf import decompressed, is_line_based

BLOCK_BYTES = 8 << 20
BLOCKS_AHEAD = 8
MAX_LINE_BYTES = 8 << 20
"""No less than a block, and within the parser's buffer of 16 MiB."""
STDIN = Path("-")

# So that 8 bytes before any place in the lines can be read, and 64 after it.
LEAD, TRAIL = b"       \n", b" " * 64


class LineBlock(NamedTuple):
    """Some consecutive lines of a dump, and that dump's number."""

    dump: int
    text: bytes
    """Whole lines, between LEAD and TRAIL."""


def dump_name(dump: Path) -> str:
    """The name of a dump in messages."""
    return "standard input" if dump == STDIN else str(dump)


def read_blocks(dumps: Sequence[Path]) -> Iterator[LineBlock]:
    """Decompress the dumps in turn, and cut their text into blocks at line ends."""
    # Until glibc has freed one large allocation, it hands each block's pages back to the system and faults
    # them in again (see mallopt(3)), which takes a tenth of the time.
    bytes(30 << 20)
    for number, dump in enumerate(dumps):
        name = dump_name(dump)
        opened = nullcontext(cast(io.BufferedReader, sys.stdin.buffer)) if dump == STDIN else dump.open("rb")
        with opened as raw, decompressed(raw, name, parallel=dump != STDIN and dump.is_file()) as stream:
            first = True
            while text := stream.read(BLOCK_BYTES):
                if first and not is_line_based(text):
                    raise InputError(
                        f"{name} is not a dump that slice reads: one triple a line with full IRIs "
                        "(N-Triples), plain, gzip or bzip2."
                    )
                first = False
                rest = stream.readline(MAX_LINE_BYTES + 1)
                if len(text) - (text.rfind(b"\n") + 1) + len(rest) > MAX_LINE_BYTES:
                    raise InputError(
                        f"{name} has a line of over {MAX_LINE_BYTES >> 20} MiB; expected one triple a line."
                    )
                end = b"" if (rest or text).endswith(b"\n") else b"\n"
                yield LineBlock(number, b"".join([LEAD, text, rest, end, TRAIL]))
