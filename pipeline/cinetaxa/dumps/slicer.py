"""The steps of a slice: scanning and spooling the dumps' lines, joining them, and checking those kept."""

import logging
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from cinetaxa import progress
from cinetaxa.dumps.arrays import THREADS, joined
from cinetaxa.dumps.blocks import LineBlock, dump_name
from cinetaxa.dumps.hashes import Hashes
from cinetaxa.dumps.joins import kept_lines
from cinetaxa.dumps.lines import mend_line, syntax_fault, unusual_lines, with_scoped_blank_nodes
from cinetaxa.dumps.plan import SlicePlan
from cinetaxa.dumps.scan import LineScanner
from cinetaxa.dumps.spool import LineSpool, PackedLines
from cinetaxa.parallel import map_on_threads
from cinetaxa.rdf import DUMP_BYTES, SLICE_MARK

log = logging.getLogger(__name__)

LOGGED_PROBLEMS = 10


@dataclass
class SliceReport:
    """The numbers of lines that a slice read, kept, skipped and mended."""

    read: int = 0
    kept: int = 0
    skipped: int = 0
    """Bad lines among those that would have been kept."""
    mended: int = 0
    """Kept lines in which an illegal IRI was percent-encoded."""
    predicates: dict[str, int] = field(default_factory=dict)
    """The lines selected for each predicate that the recipe reads."""


class Slicer:
    """Makes the text of one slice, counts its lines, and reports the bad ones to the log and to `listing`."""

    def __init__(self, files: list[Path], listing: IO[bytes] | None):
        self.report = SliceReport()
        self._files = files
        self._listing = listing
        self._first_lines: list[int] = []

    def run(
        self, blocks: Iterable[LineBlock], plan: SlicePlan, scratch: Path
    ) -> Iterator[bytes | memoryview]:
        """Yield the slice in pieces. Temporary files go in the folder `scratch`."""
        with closing(LineSpool(list(plan.predicates), scratch)) as spool:
            self._scan(blocks, LineScanner(plan.predicates), spool)
            kept = kept_lines(plan, spool)
            self.report.predicates = {name[1:-1]: len(lines) for name, lines in kept.items()}
            wanted = np.sort(np.concatenate(list(kept.values())))
            if spool.text_bytes > DUMP_BYTES // 2:  # it could be taken for a dump that is still to be sliced
                yield SLICE_MARK
            with progress.task("Writing the slice", len(wanted)) as advance:
                batches = map_on_threads(_unpacked, spool.lines(wanted), threads=THREADS, ahead=2 * THREADS)
                for numbers, lines, unusual in batches:
                    yield self._valid_text(numbers, lines, unusual)
                    advance(len(numbers))

    def _scan(self, blocks: Iterable[LineBlock], scanner: LineScanner, spool: LineSpool) -> None:
        with progress.task("Reading lines") as advance:
            for found in map_on_threads(scanner.scan, blocks, threads=THREADS, ahead=2 * THREADS):
                self._first_lines += [self.report.read] * (found.dump + 1 - len(self._first_lines))
                spool.add(self.report.read, found)
                for line, text in found.broken:
                    cause = syntax_fault(text + b"\n") or "not a triple"
                    self._report_problem(self.report.read + line, cause, mended=False)
                self.report.read += found.total
                advance(found.total)

    def _dump_of(self, number: int) -> int:
        return bisect_right(self._first_lines, number) - 1

    def _valid_text(
        self, numbers: Hashes, lines: pa.LargeBinaryArray, unusual: dict[int, bytes]
    ) -> bytes | memoryview:
        """The text of one block's kept lines, with the bad ones mended or left out."""
        changed: dict[int, bytes] = {}
        if len(self._files) > 1:
            dump = self._dump_of(int(numbers[0]))
            changed = {
                row: with_scoped_blank_nodes(line, dump) for row, line in unusual.items() if b"_:" in line
            }
        unusual |= changed
        if syntax_fault(*unusual.values()):
            changed = {row: self._checked(int(numbers[row]), line) for row, line in unusual.items()}
        self.report.kept += len(lines) - list(changed.values()).count(b"")
        if not changed:
            return joined(lines)
        return b"".join([changed.get(row, line) for row, line in enumerate(lines.to_pylist())])

    def _checked(self, number: int, line: bytes) -> bytes:
        """The line as it is or mended; empty if it must be skipped."""
        if not (cause := syntax_fault(line)):
            return line
        text, changed = mend_line(line) or (b"", True)
        if changed:
            self._report_problem(number, cause, mended=bool(text))
        return text

    def _report_problem(self, number: int, cause: str, *, mended: bool) -> None:
        self.report.mended += mended
        self.report.skipped += not mended
        dump = self._dump_of(number)
        place = f"{dump_name(self._files[dump])}, line {number - self._first_lines[dump] + 1}"
        problem = f"{place}: {'mended' if mended else 'skipped'}: {cause}"
        if self._listing:
            self._listing.write(f"{problem}\n".encode(errors="replace"))
        if self.report.skipped + self.report.mended <= LOGGED_PROBLEMS:
            log.warning(problem)


def _unpacked(batch: PackedLines) -> tuple[Hashes, pa.LargeBinaryArray, dict[int, bytes]]:
    lines = batch.unpack()
    return batch.numbers, lines, unusual_lines(lines)
