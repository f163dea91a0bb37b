"""Temporary storage for candidate lines, until the whole dump has shown which of them to keep."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cinetaxa.dumps.arrays import Positions, positions, take_lines
from cinetaxa.dumps.hashes import Hashes
from cinetaxa.dumps.scan import CandidateLines

EDGE = np.dtype([("subject", np.uint64), ("object", np.uint64), ("line", np.uint64)])
"""`line` counts through all the dumps, from 0."""

_BYTES_AT_ONCE = EDGE.itemsize << 19


class _SpooledBlock(NamedTuple):
    first_line: int
    lines: int
    candidates: int
    text_bytes: int
    size: int


class PackedLines(NamedTuple):
    """Some lines of one block, before they are picked from its candidates."""

    numbers: Hashes
    rows: Positions
    """Their places among the candidates."""
    candidates: bytes
    text_bytes: int

    def unpack(self) -> pa.LargeBinaryArray:
        """The lines, with their line ends."""
        text = pa.decompress(self.candidates, self.text_bytes)
        return take_lines(text, np.append(-1, positions(text, b"\n")), self.rows)


class LineSpool:
    """Candidate lines and their hashed edges in nameless files, which vanish however the process ends."""

    def __init__(self, predicates: Sequence[str], folder: Path):
        self._files = ExitStack()
        self._text = self._files.enter_context(TemporaryFile(dir=folder))  # noqa: SIM115
        self._edges = {name: self._files.enter_context(TemporaryFile(dir=folder)) for name in predicates}  # noqa: SIM115
        self._sizes = dict.fromkeys(predicates, 0)
        self._blocks: list[_SpooledBlock] = []
        self._reading = Lock()
        self.text_bytes = 0

    def close(self) -> None:
        self._files.close()

    def add(self, first_line: int, found: CandidateLines) -> None:
        """Store the candidates of the block that starts at this line number."""
        if not len(found.lines):
            return
        edges = np.empty(len(found.lines), EDGE)
        edges["subject"], edges["object"] = found.subjects, found.objects
        edges["line"] = found.lines + first_line
        names = list(self._edges)
        for number in np.flatnonzero(np.bincount(found.predicates)):
            name = names[number]
            self._sizes[name] += self._edges[name].write(edges.compress(found.predicates == number).tobytes())
        self.text_bytes += found.text_bytes
        size = self._text.write(found.lines.astype(np.uint32).tobytes())
        size += self._text.write(found.packed_text)
        self._blocks.append(_SpooledBlock(first_line, found.total, len(found.lines), found.text_bytes, size))

    def has(self, predicate: str) -> bool:
        """Whether any line has this predicate."""
        return self._sizes[predicate] > 0

    def edges(self, predicate: str) -> Iterator[NDArray[np.void]]:
        """One predicate's edges, a bounded number at a time. Several threads may read at once."""
        file = self._edges[predicate]
        for place in range(0, self._sizes[predicate], _BYTES_AT_ONCE):
            with self._reading:
                file.seek(place)
                part = file.read(_BYTES_AT_ONCE)
            yield np.frombuffer(part, EDGE)

    def lines(self, numbers: Hashes) -> Iterator[PackedLines]:
        """The lines with these sorted numbers, block by block."""
        place = 0
        for block in self._blocks:
            bounds = np.array([block.first_line, block.first_line + block.lines], np.uint64)
            start, stop = numbers.searchsorted(bounds)
            if start < stop:
                self._text.seek(place)
                stored = self._text.read(block.size)
                rows = np.frombuffer(stored, np.uint32, block.candidates).searchsorted(
                    numbers[start:stop] - bounds[0]
                )
                yield PackedLines(numbers[start:stop], rows, stored[4 * block.candidates :], block.text_bytes)
            place += block.size
