"""Slicing: one pass over the dumps, which writes the lines that a recipe needs to an N-Triples file."""

import bz2
import logging
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from isal import igzip

from cinetaxa import progress
from cinetaxa.dumps.blocks import BLOCKS_AHEAD, STDIN, LineBlock, dump_name, read_blocks
from cinetaxa.dumps.lines import mend_line, syntax_fault, with_scoped_blank_nodes
from cinetaxa.errors import InputError
from cinetaxa.files import atomic_file
from cinetaxa.parallel import prefetched
from cinetaxa.rdf import DUMP_BYTES, SLICE_MARK, input_syntax
from cinetaxa.sparql import is_endpoint, rdf_files, without_secrets
from cinetaxa.tables import file_format
from cinetaxa.text import counted

if TYPE_CHECKING:
    from cinetaxa.dumps.hashes import Hashes
    from cinetaxa.taxonomy import Recipe

log = logging.getLogger(__name__)

_CHECKED_AT_ONCE = 256
_LOGGED_PROBLEMS = 10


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


def slice_dumps(
    dumps: Sequence[str | Path],
    recipe: "Recipe | str | Path",
    output: str | Path,
    *,
    problems: str | Path | None = None,
) -> SliceReport:
    """Write the triples that a recipe's walk and linker can use. A dump is a file, a folder or `-`.

    The first few skipped or mended lines are logged, and the file `problems` lists them all.
    """
    output = Path(output)
    files = _dump_files(dumps, output)
    if problems and Path(problems).resolve() in [path.resolve() for path in (*files, output)]:
        raise InputError(f"{problems} is a dump or the slice; list the problems elsewhere.")
    file_format(Path(problems) if problems else None, ["txt"])
    with ExitStack() as stack:
        # Decompression is the slowest step, so it starts before anything else.
        blocks = stack.enter_context(prefetched(read_blocks(files), BLOCKS_AHEAD))
        listing = (
            stack.enter_context(stack.enter_context(atomic_file(Path(problems))).open("wb"))
            if problems
            else None
        )
        stream = stack.enter_context(_open_output(output))
        slicer = _Slicer(files, listing)
        for text in slicer.run(blocks, recipe, output.resolve().parent):
            stream.write(text)
        report = slicer.report
        if not report.kept:
            skipped = f" ({report.skipped:,} bad lines were skipped)" if report.skipped else ""
            raise InputError(
                f"None of the {report.read:,} lines of {', '.join(map(dump_name, files))} is of use "
                f"to the recipe{skipped}. Check --for, and give all of a dump's files in one command."
            )
    if faulty := report.skipped + report.mended:
        hint = "" if problems or faulty <= _LOGGED_PROBLEMS else " --problems FILE lists them."
        log.warning(
            f"{counted(report.skipped, 'bad line')} skipped, "
            f"{report.mended:,} with illegal IRIs mended.{hint}"
        )
    if absent := [name for name, count in report.predicates.items() if not count]:
        log.info(f"The slice lacks these predicates, which the recipe reads: {', '.join(absent)}")
    return report


def _dump_files(dumps: Sequence[str | Path], output: Path) -> list[Path]:
    if input_syntax(output) not in ("nt", "ttl"):
        raise InputError(f"{output}: a slice is N-Triples, so end its name in .nt, .nt.gz or .nt.bz2.")
    files = []
    for dump in dumps:
        if is_endpoint(dump):
            raise InputError(
                f"{without_secrets(dump)}: download the dump first, or pipe it in and name it -."
            )
        path = Path(dump).expanduser()
        if path != STDIN and not path.exists():
            raise InputError(f"{path}: no such file.")
        files += rdf_files(path) if path.is_dir() else [path]
    if output.exists() and any(file != STDIN and file.samefile(output) for file in files):
        raise InputError(f"{output} is one of the dumps; write the slice elsewhere.")
    return list(dict.fromkeys(files))


@contextmanager
def _open_output(output: Path) -> Iterator[Any]:
    suffix = output.suffix.lower()
    with atomic_file(output) as partial, partial.open("wb") as raw:
        if suffix == ".gz":  # no name and no time, so that equal slices are equal files
            with igzip.IGzipFile("", "wb", compresslevel=1, fileobj=raw, mtime=0) as stream:
                yield stream
        elif suffix in (".bz2", ".bzip2"):
            with bz2.open(raw, "wb") as packed:
                yield packed
        else:
            yield raw


class _Slicer:
    """Scans, spools, joins and checks the lines of one slice, and counts them."""

    def __init__(self, files: list[Path], listing: IO[bytes] | None):
        self.report = SliceReport()
        self._files = files
        self._listing = listing
        self._first_lines: list[int] = []

    def run(
        self, blocks: Iterator[LineBlock], recipe: "Recipe | str | Path", scratch: Path
    ) -> Iterator[bytes]:
        # These imports take as long as unpacking some hundred megabytes, which is under way meanwhile.
        import numpy as np

        from cinetaxa.dumps.joins import kept_lines
        from cinetaxa.dumps.plan import plan_slice
        from cinetaxa.dumps.scan import LineScanner
        from cinetaxa.dumps.spool import LineSpool
        from cinetaxa.taxonomy import load_recipe

        plan = plan_slice(load_recipe(recipe) if isinstance(recipe, str | Path) else recipe)
        scanner = LineScanner(plan.predicates)
        with closing(LineSpool(list(plan.predicates), scratch)) as spool:
            with progress.task("Reading lines") as advance:
                for dump, found in scanner.scan(blocks):
                    self._first_lines += [self.report.read] * (dump + 1 - len(self._first_lines))
                    spool.add(self.report.read, found)
                    for line, text in found.broken:
                        self._report_problem(
                            self.report.read + line,
                            syntax_fault(text + b"\n") or "not a triple",
                            mended=False,
                        )
                    self.report.read += found.total
                    advance(found.total)
            kept = kept_lines(plan, spool)
            self.report.predicates = {name[1:-1]: len(lines) for name, lines in kept.items()}
            wanted = np.sort(np.concatenate(list(kept.values())))
            if spool.text_bytes > DUMP_BYTES // 2:  # it could be taken for a dump that is still to be sliced
                yield SLICE_MARK
            with (
                progress.task("Writing the slice", len(wanted)) as advance,
                prefetched(spool.lines(wanted), 4) as batches,
            ):
                for numbers, text in batches:
                    yield self._valid_text(numbers, text)
                    advance(len(numbers))

    def _dump_of(self, number: int) -> int:
        return bisect_right(self._first_lines, number) - 1

    def _valid_text(self, numbers: "Hashes", text: bytes) -> bytes:
        scoped = len(self._files) > 1 and b"_:" in text
        if not scoped and not syntax_fault(text):
            self.report.kept += len(numbers)
            return text
        lines = BytesIO(text).readlines()
        if scoped:
            dump = self._dump_of(int(numbers[0]))
            lines = [with_scoped_blank_nodes(line, dump) for line in lines]
        legal: list[bytes] = []
        for start in range(0, len(lines), _CHECKED_AT_ONCE):
            part = slice(start, start + _CHECKED_AT_ONCE)
            legal += (
                filter(None, map(self._checked, numbers[part].tolist(), lines[part]))
                if syntax_fault(b"".join(lines[part]))
                else lines[part]
            )
        self.report.kept += len(legal)
        return b"".join(legal)

    def _checked(self, number: int, line: bytes) -> bytes | None:
        if not (cause := syntax_fault(line)):
            return line
        text, changed = mend_line(line) or (None, True)
        if changed:
            self._report_problem(number, cause, mended=text is not None)
        return text

    def _report_problem(self, number: int, cause: str, *, mended: bool) -> None:
        self.report.mended += mended
        self.report.skipped += not mended
        dump = self._dump_of(number)
        place = f"{dump_name(self._files[dump])}, line {number - self._first_lines[dump] + 1}"
        problem = f"{place}: {'mended' if mended else 'skipped'}: {cause}"
        if self._listing:
            self._listing.write(f"{problem}\n".encode(errors="replace"))
        if self.report.skipped + self.report.mended <= _LOGGED_PROBLEMS:
            log.warning(problem)
