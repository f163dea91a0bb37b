"""Temporary storage for candidate lines, until the whole dump has shown which of them to keep."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from os import SEEK_END
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from cinetaxa.dumps.hashes import Hashes
from cinetaxa.dumps.scan import CandidateLines, gather

EDGE = np.dtype([("subject", np.uint64), ("object", np.uint64), ("line", np.uint64)])
"""`line` counts through all the dumps, from 0."""

_EDGES_AT_ONCE = 1 << 19


class _SpooledBlock(NamedTuple):
    first_line: int
    lines: int
    candidates: int
    size: int


class LineSpool:
    """Candidate lines and their hashed edges in nameless files, which vanish however the process ends."""

    def __init__(self, predicates: Sequence[str], folder: Path):
        self._files = ExitStack()
        self._text = self._files.enter_context(TemporaryFile(dir=folder))  # noqa: SIM115
        self._edges = {name: self._files.enter_context(TemporaryFile(dir=folder)) for name in predicates}  # noqa: SIM115
        self._blocks: list[_SpooledBlock] = []
        self.text_bytes = 0

    def close(self) -> None:
        self._files.close()

    def add(self, first_line: int, found: CandidateLines) -> None:
        """Store the candidates of the block that starts at this line number."""
        if not len(found.lines):
            return
        edges = np.empty(len(found.lines), EDGE)
        edges["subject"], edges["object"], edges["line"] = (
            found.subjects,
            found.objects,
            found.lines + first_line,
        )
        files = list(self._edges.values())
        for number in np.flatnonzero(np.bincount(found.predicates)):
            files[number].write(edges.compress(found.predicates == number).tobytes())
        self.text_bytes += found.text_bytes
        size = self._text.write(found.lines.astype(np.uint32).tobytes())
        size += self._text.write(found.packed_text)
        self._blocks.append(_SpooledBlock(first_line, found.total, len(found.lines), size))

    def has(self, predicate: str) -> bool:
        """Whether any line has this predicate."""
        return self._edges[predicate].seek(0, SEEK_END) > 0

    def edges(self, predicate: str) -> Iterator[NDArray[np.void]]:
        """One predicate's edges, a bounded number at a time."""
        file = self._edges[predicate]
        file.seek(0)
        while part := file.read(_EDGES_AT_ONCE * EDGE.itemsize):
            yield np.frombuffer(part, EDGE)

    def lines(self, numbers: Hashes) -> Iterator[tuple[Hashes, bytes]]:
        """The numbers and text of the lines with these sorted numbers, in batches from one dump each."""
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
                text = isal_zlib.decompress(stored[4 * block.candidates :])
                breaks = np.append(-1, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")))
                yield numbers[start:stop], gather(text, breaks, rows)
            place += block.size
