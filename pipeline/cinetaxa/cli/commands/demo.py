"""`cinetaxa demo`."""

import logging

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit


def demo(workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE) -> None:
    """Run the whole pipeline, offline, on a bundled sample."""
    from cinetaxa.workspace import run_demo

    logging.getLogger("cinetaxa").setLevel(logging.WARNING)  # the demo itself says what the notes would
    for part in run_demo(workspace):
        emit(part + "\n")


def register(app: typer.Typer) -> None:
    app.command()(demo)
