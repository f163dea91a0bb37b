"""`cinetaxa taxonomy similarity`."""

from typing import Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit_table
from cinetaxa.errors import InputError

_EITHER = "A concept's label or IRI; with --films, a film's title or id."


def similarity(
    first: Annotated[str, typer.Argument(metavar="FIRST", help=_EITHER)],
    second: Annotated[str, typer.Argument(metavar="SECOND", help="The concept or film to compare it with.")],
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="The taxonomy. Default: curated.")
    ] = None,
    films: Annotated[bool, typer.Option("--films", help="Compare two films by their concepts.")] = False,
    under: Annotated[
        str | None, typer.Option(metavar="CONCEPT", help="With --films, use only this branch, such as genre.")
    ] = None,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Give the path, Wu-Palmer and Lin similarity of two concepts or films, with the common ancestor."""
    from cinetaxa.workspace import Workspace

    if under is not None and not films:
        raise InputError("--under chooses among the concepts of films, so it needs --films.")
    compare = Workspace(workspace).similarity(name)
    table = compare.films(first, second, under=under) if films else compare.concepts(first, second)
    emit_table(table, output, as_json=as_json)


def register(group: typer.Typer) -> None:
    group.command()(similarity)
