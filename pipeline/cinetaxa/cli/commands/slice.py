"""`cinetaxa slice`."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.cli.options import DEFAULT_WORKSPACE, Json, WorkspaceDir
from cinetaxa.cli.output import emit, emit_json
from cinetaxa.errors import InputError
from cinetaxa.files import atomic_file
from cinetaxa.text import counted

log = logging.getLogger(__name__)

SHOWN_PROBLEMS = 10


def register(app: typer.Typer) -> None:
    app.command("slice")(slice_command)


def slice_command(
    dumps: Annotated[
        list[str],
        typer.Argument(
            metavar="DUMP...", help="Files of one triple a line (plain, gzip, bzip2), or - for stdin."
        ),
    ],
    recipe: Annotated[str, typer.Option("--for", metavar="RECIPE", help="A recipe's name or .toml file.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The slice, such as film.nt.gz.")
    ],
    problems: Annotated[
        Path | None, typer.Option(metavar="FILE", help="List every skipped or mended line in this file.")
    ] = None,
    as_json: Json = False,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
) -> None:
    """Cut a dump down to what a recipe and its linker need."""
    from dataclasses import asdict

    from cinetaxa.dumps import Problem, slice_dumps

    if problems and problems.resolve() in [path.resolve() for path in (*map(Path, dumps), output)]:
        raise InputError(f"--problems {problems}: that file is a dump or the slice; name another.")
    shown: list[Problem] = []
    with ExitStack() as stack:
        listing = problems and stack.enter_context(stack.enter_context(atomic_file(problems)).open("wb"))

        def note(problem: Problem) -> None:
            if listing:
                listing.write(f"{problem}\n".encode(errors="replace"))
            if len(shown) < SHOWN_PROBLEMS:
                shown.append(problem)
                log.warning(problem)

        report = slice_dumps(dumps, recipe, output, on_problem=note)
    if report.skipped or report.mended:
        where = (
            "" if problems or report.skipped + report.mended == len(shown) else " --problems FILE lists them."
        )
        skipped = counted(report.skipped, "bad line")
        log.warning(f"{skipped} skipped, {report.mended:,} with illegal IRIs mended.{where}")
    if absent := [name for name, count in report.predicates.items() if not count]:
        log.info(f"The recipe also reads, but found no use of: {', '.join(absent)}")
    if as_json:
        emit_json(asdict(report))
    else:
        kept = f"Kept {report.kept:,} of {counted(report.read, 'line')} in {output}"
        emit(f"{kept}; {counted(report.skipped, 'bad line')} skipped.")
