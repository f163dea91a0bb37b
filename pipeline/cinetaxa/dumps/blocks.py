"""Dumps as blocks of whole lines, unpacked on a thread of their own."""

import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from queue import Empty, Queue
from threading import Event, Thread
from typing import NamedTuple, cast

from cinetaxa.errors import InputError
from cinetaxa.sparql import is_line_based, unpacked

BLOCK_BYTES = 4 << 20
BLOCKS_AHEAD = 32
MAX_LINE_BYTES = 8 << 20
"""With the block that ends it, a line still fits in the parser's buffer of 16 MiB."""
STDIN = Path("-")

# So that eight bytes can be read at any place in the lines.
LEAD, TRAIL = b"       \n", b" " * 8


class Block(NamedTuple):
    dump: int
    text: bytes
    """Whole lines, between LEAD and TRAIL."""


def name_of(dump: Path) -> str:
    return "standard input" if dump == STDIN else str(dump)


def _blocks(dumps: Sequence[Path]) -> Iterator[Block]:
    for number, dump in enumerate(dumps):
        name = name_of(dump)
        opened = nullcontext(cast(io.BufferedReader, sys.stdin.buffer)) if dump == STDIN else dump.open("rb")
        with opened as raw, unpacked(raw, name, parallel=dump != STDIN and dump.is_file()) as stream:
            rest, first = b"", True
            while text := stream.read(BLOCK_BYTES):
                if first and not is_line_based(text):
                    raise InputError(
                        f"{name} is not a dump that slice reads: one triple a line with full IRIs "
                        "(N-Triples), plain, gzip or bzip2."
                    )
                first = False
                if end := text.rfind(b"\n") + 1:
                    yield Block(number, b"".join([LEAD, rest, memoryview(text)[:end], TRAIL]))
                    rest = text[end:]
                else:
                    rest += text
                if len(rest) > MAX_LINE_BYTES:
                    raise InputError(
                        f"{name} has a line of over {MAX_LINE_BYTES >> 20} MiB; expected one triple a line."
                    )
            if rest:
                yield Block(number, b"".join([LEAD, rest, b"\n", TRAIL]))


@contextmanager
def read_ahead(dumps: Sequence[Path]) -> Iterator[Iterator[Block]]:
    """Start unpacking at once. Unpacking is the slowest step, so it never waits for the others to start."""
    queue: Queue[Block | BaseException | None] = Queue(BLOCKS_AHEAD)
    stop = Event()

    def produce() -> None:
        try:
            for block in _blocks(dumps):
                if stop.is_set():
                    return
                queue.put(block)
            queue.put(None)
        except BaseException as error:
            queue.put(error)

    def consume() -> Iterator[Block]:
        while (item := queue.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            yield item

    thread = Thread(target=produce, daemon=True)
    thread.start()
    try:
        yield consume()
    finally:
        stop.set()
        with suppress(Empty):
            while True:
                queue.get_nowait()
        thread.join(timeout=2)  # it may be stuck reading a pipe
