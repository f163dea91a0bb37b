"""`cinetaxa history`, `rollback` and `prune`."""

from dataclasses import asdict
from typing import Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit, emit_json, emit_table


def history(
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """List the runs, updates and rollbacks."""
    emit_table(options.open_workspace(workspace).deployments(), output, as_json=as_json)


def rollback(
    to: Annotated[
        str | None,
        typer.Option(metavar="ID", help="An id from `history`, or its start.  [default: the previous one]"),
    ] = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Restore an earlier deployment: its data, links, taxonomies and model."""
    restored = options.open_workspace(workspace).restore(to)
    if as_json:
        emit_json({"exit_code": 0, "id": restored.id, **asdict(restored)})
    else:
        emit(f"In service: {restored}")


def prune(
    keep: Annotated[
        int, typer.Option(min=1, metavar="N", help="Keep what the last N deployments need.")
    ] = 10,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be deleted.")] = False,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Delete old snapshots and data."""
    pruning = options.open_workspace(workspace).prune(keep, dry_run=dry_run)
    emit_json(pruning.to_dict()) if as_json else emit(str(pruning))


def register(app: typer.Typer) -> None:
    for command in (history, rollback, prune):
        app.command()(command)
