"""Slicing: one pass over the dumps, which writes the lines that a recipe needs to an N-Triples file."""

import bz2
import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isal import igzip

from cinetaxa.dumps.blocks import BLOCKS_AHEAD, STDIN, dump_name, read_blocks
from cinetaxa.errors import InputError
from cinetaxa.files import atomic_file
from cinetaxa.parallel import prefetched
from cinetaxa.rdf import input_syntax, is_sliceable
from cinetaxa.sparql import is_endpoint, note_unread, visible_entries, without_secrets
from cinetaxa.tables import file_format
from cinetaxa.text import counted

if TYPE_CHECKING:
    from cinetaxa.dumps.slicer import SliceReport
    from cinetaxa.taxonomy import Recipe

log = logging.getLogger(__name__)


def slice_dumps(
    dumps: Sequence[str | Path],
    recipe: "Recipe | str | Path",
    output: str | Path,
    *,
    problems: str | Path | None = None,
) -> "SliceReport":
    """Write the triples that a recipe's walk and linker can use. A dump is a file, a folder or `-`.

    The first few skipped or mended lines are logged, and the file `problems` lists them all.
    """
    output = Path(output)
    files = _dump_files(dumps, output)
    if problems and Path(problems).resolve() in [path.resolve() for path in (*files, output)]:
        raise InputError(f"{problems} is a dump or the slice; list the problems elsewhere.")
    file_format(Path(problems) if problems else None, ["txt"])
    with ExitStack() as stack:
        blocks = stack.enter_context(prefetched(read_blocks(files), BLOCKS_AHEAD))
        # These imports take as long as unpacking some hundred megabytes, which is under way meanwhile.
        from cinetaxa.dumps.plan import plan_slice
        from cinetaxa.dumps.slicer import LOGGED_PROBLEMS, Slicer
        from cinetaxa.taxonomy import load_recipe

        plan = plan_slice(load_recipe(recipe) if isinstance(recipe, str | Path) else recipe)
        listing = (
            stack.enter_context(stack.enter_context(atomic_file(Path(problems))).open("wb"))
            if problems
            else None
        )
        stream = stack.enter_context(_open_output(output))
        slicer = Slicer(files, listing)
        for text in slicer.run(blocks, plan, output.resolve().parent):
            stream.write(text)
        report = slicer.report
        if not report.kept:
            skipped = f" ({report.skipped:,} bad lines were skipped)" if report.skipped else ""
            raise InputError(
                f"None of the {report.read:,} lines of {', '.join(map(dump_name, files))} is of use "
                f"to the recipe{skipped}. Check --for, and give all of a dump's files in one command."
            )
    if faulty := report.skipped + report.mended:
        hint = "" if problems or faulty <= LOGGED_PROBLEMS else " --problems FILE lists them."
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
        files += _dumps_in(path) if path.is_dir() else [path]
    if output.exists() and any(file != STDIN and file.samefile(output) for file in files):
        raise InputError(f"{output} is one of the dumps; write the slice elsewhere.")
    return list(dict.fromkeys(files))


def _dumps_in(folder: Path) -> list[Path]:
    """A folder's RDF files, and those that hold triples under other names, like `freebase-rdf-latest.gz`."""
    files: list[Path] = []
    others: list[Path] = []
    for path in visible_entries(folder):
        is_dump = False
        with suppress(InputError):  # it is not even text
            is_dump = not path.is_dir() and (bool(input_syntax(path)) or is_sliceable(path))
        (files if is_dump else others).append(path)
    if not files:
        raise InputError(
            f"{folder} holds no dump: a file of one triple a line, such as .nt, .ttl or .txt, "
            "which may be packed with gzip or bzip2."
        )
    note_unread(folder, others, "not dumps")
    return files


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
