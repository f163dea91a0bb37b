"""`cinetaxa export`."""

from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.commands.evaluate import Fold
from cinetaxa.cli.output import emit, emit_json


def export(
    formats: Annotated[
        list[str] | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="recbole, elliot, kgat, pykeen, parquet, rdf, sssom or all. Repeatable.  [default: all]",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="A new or empty folder, or an earlier export."),
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(
            metavar="PROTOCOL",
            help="Divide the ratings by this protocol of `evaluate`, in the same way for every format.",
        ),
    ] = None,
    fold: Fold = 0,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="The dataset's name.  [default: EDITION-cinetaxa]"),
    ] = None,
    hierarchy_influence: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="The share of a weight that passes to a parent.  [default: 0.6]"),
    ] = None,
    sequence_length: Annotated[
        int | None,
        typer.Option(metavar="N", help="The longest history for RecBole's sequential models.  [default: 50]"),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what each loader would drop, and write nothing.")
    ] = False,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Write datasets that RecBole, Elliot, KGAT and others load.

    All formats share one id space, and come with id maps and a dataset card.
    """
    from cinetaxa.workspace import Workspace

    result = Workspace(workspace).export(
        output,
        formats or "all",
        split=split,
        fold=fold,
        name=name,
        hierarchy_influence=hierarchy_influence,
        sequence_length=sequence_length,
        dry_run=dry_run,
    )
    if as_json:
        emit_json(result.card)
    else:
        emit(str(result if dry_run else output))


def register(app: typer.Typer) -> None:
    app.command()(export)
