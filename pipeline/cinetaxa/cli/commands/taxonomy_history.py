"""`cinetaxa taxonomy history`, `rollback` and `diff`."""

from enum import StrEnum
from typing import Annotated

import typer

import cinetaxa
from cinetaxa.cli import options
from cinetaxa.cli.output import emit, emit_json, emit_table
from cinetaxa.tables import file_format


class TextFormat(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"


Name = Annotated[
    str | None,
    typer.Argument(metavar="[NAME]", help="A recipe's name, or curated.  [default: the first source]"),
]
Whole = Annotated[bool, typer.Option("--whole", help="Use the taxonomy from `extract`, not from `run`.")]


def history(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A recipe's name, or curated.  [default: all]")
    ] = None,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """List the snapshots and what became of each."""
    emit_table(cinetaxa.Workspace(workspace).history(name), output, as_json=as_json)


def rollback(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A recipe's name.  [default: the first source]")
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="ID", help="A snapshot's id, or its first characters.")
    ] = None,
    whole: Whole = False,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Put the previous snapshot, or a named one, in service."""
    snapshot = cinetaxa.Workspace(workspace).rollback(name, to=to, command="extract" if whole else None)
    if as_json:
        emit_json({"exit_code": 0, "name": snapshot.manifest["name"], "snapshot": snapshot.id})
    else:
        emit(f"{snapshot.manifest['name']}: snapshot {snapshot.id} is in service.")


def diff(
    name: Name = None,
    old: Annotated[
        str | None,
        typer.Option("--from", metavar="ID", help="The older snapshot.  [default: the one before]"),
    ] = None,
    new: Annotated[
        str | None, typer.Option("--to", metavar="ID", help="The newer snapshot.  [default: the latest]")
    ] = None,
    whole: Whole = False,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model whose top tens are compared.")
    ] = None,
    no_users: Annotated[
        bool, typer.Option("--no-users", help="Compare no users' top tens, so fit no model.")
    ] = False,
    layout: Annotated[
        TextFormat, typer.Option("--format", metavar="FORMAT", help="text, markdown or json.")
    ] = TextFormat.TEXT,
    limit: Annotated[
        int, typer.Option(min=0, metavar="N", help="Lines to show of each section; 0 for all. JSON has all.")
    ] = 20,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Show what a refresh changed, and for which films and users."""
    forms = {TextFormat.TEXT: ["txt", "md", "json"], TextFormat.MARKDOWN: ["md"], TextFormat.JSON: ["json"]}
    form = file_format(output, forms[TextFormat.JSON if as_json else layout])
    changes = cinetaxa.Workspace(workspace).diff(
        name, old=old, new=new, command="extract" if whole else None, model=model, users=not no_users
    )
    if form == "json":
        emit_json(changes.to_dict(), output)
    else:
        emit(changes.to_markdown(limit) if form == "md" else changes.to_text(limit), output, form)


def register(group: typer.Typer) -> None:
    for command in (history, rollback, diff):
        group.command()(command)
