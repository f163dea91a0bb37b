"""`cinetaxa report`."""

from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit


def report(
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="The file.  [default: report.html in the workspace]"
        ),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model behind the sample recommendations.")
    ] = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Write one HTML file that shows the workspace."""
    from cinetaxa.workspace import Workspace

    emit(str(Workspace(workspace).report(output, model=model)))


def register(app: typer.Typer) -> None:
    app.command()(report)
