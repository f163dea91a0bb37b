"""`cinetaxa split`."""

from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.cli.commands.evaluate import Fold, Protocol
from cinetaxa.cli.options import DEFAULT_WORKSPACE, WorkspaceDir
from cinetaxa.cli.output import emit


def split(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the files.")],
    protocol: Protocol = "temporal",
    fold: Fold = 0,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
) -> None:
    """Write train.tsv, validation.tsv and test.tsv for a model of your own.

    They hold the data's own ids, and are the parts that `evaluate --lists` scores against.
    """
    from cinetaxa.workspace import Workspace

    emit("\n".join(map(str, Workspace(workspace).split(output, protocol, fold=fold).values())))


def register(app: typer.Typer) -> None:
    app.command()(split)
