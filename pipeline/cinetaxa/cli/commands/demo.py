"""`cinetaxa demo`."""

import logging

import typer

from cinetaxa.cli import options


def demo(workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE) -> None:
    """Run the whole pipeline, offline, on a bundled sample."""
    from cinetaxa.workspace.demo import demo as story

    logging.getLogger("cinetaxa").setLevel(logging.WARNING)  # the story says what the notes would
    for part in story(workspace):
        print(part, flush=True)


def register(app: typer.Typer) -> None:
    app.command()(demo)
