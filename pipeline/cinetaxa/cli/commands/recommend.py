"""`recommend` and `similar`."""

from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit_table
from cinetaxa.errors import InputError

Model = Annotated[
    str | None, typer.Option("--model", metavar="NAME", help="Fitted first if need be. Default: the run's.")
]
Count = Annotated[int, typer.Option("-n", min=1, metavar="N", help="The length of each list.")]
Candidates = Annotated[
    Path | None, typer.Option("--candidates", metavar="IDS.txt", help="List only these films, one id a line.")
]
Under = Annotated[
    list[str] | None,
    typer.Option("--under", metavar="CONCEPT", help="List only films in this branch. Repeat to narrow."),
]
Explain = Annotated[bool, typer.Option("--explain", help="Add the reasons for each film.")]


def recommend(
    titles: Annotated[list[str] | None, typer.Argument(metavar="TITLE", hidden=True)] = None,
    users: Annotated[
        list[str] | None, typer.Option("--user", metavar="ID", help="A user in the ratings. Repeatable.")
    ] = None,
    liked: Annotated[
        list[str] | None, typer.Option("--liked", metavar="TITLE...", help="Films that a new user likes.")
    ] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Every user in the ratings.")] = False,
    model: Model = None,
    settings: options.Assignments = None,
    n: Count = 10,
    candidates: Candidates = None,
    under: Under = None,
    explain: Explain = False,
    dask: options.Dask = None,
    output: options.Output = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Recommend unseen films to a user, a newcomer or everyone."""
    if titles and not liked:
        raise InputError(f"Unexpected {titles[0]!r}. Titles follow --liked, and each user needs a --user.")
    if bool(users) + bool(liked) + everyone != 1:
        raise InputError("Give exactly one of --user ID, --liked TITLE... and --all.")

    from cinetaxa.workspace import Workspace

    table = Workspace(workspace).recommend(
        users or None,
        liked=[*liked, *(titles or ())] if liked else None,
        model=model,
        settings=options.assignments(settings),
        n=n,
        candidates=candidates,
        under=under,
        explain=explain,
        dask=dask,
    )
    emit_table(table, output, as_json=as_json)


def similar(
    titles: Annotated[list[str], typer.Argument(metavar="TITLE...", help="Films, by title or as id:ID.")],
    model: Model = None,
    settings: options.Assignments = None,
    n: Count = 10,
    candidates: Candidates = None,
    under: Under = None,
    explain: Explain = False,
    output: options.Output = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """List the films that are most like a film."""
    from cinetaxa.workspace import Workspace

    table = Workspace(workspace).similar(
        titles,
        model=model,
        settings=options.assignments(settings),
        n=n,
        candidates=candidates,
        under=under,
        explain=explain,
    )
    emit_table(table, output, as_json=as_json)


def register(app: typer.Typer) -> None:
    app.command()(recommend)
    app.command()(similar)
