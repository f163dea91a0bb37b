"""`cinetaxa slice`."""

from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.cli.options import DEFAULT_WORKSPACE, Json, WorkspaceDir
from cinetaxa.cli.output import emit, emit_json
from cinetaxa.text import counted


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

    from cinetaxa.dumps import slice_dumps

    report = slice_dumps(dumps, recipe, output, problems=problems)
    if as_json:
        emit_json(asdict(report))
    else:
        kept = f"Kept {report.kept:,} of {counted(report.read, 'line')} in {output}"
        emit(f"{kept}; {counted(report.skipped, 'bad line')} skipped.")
