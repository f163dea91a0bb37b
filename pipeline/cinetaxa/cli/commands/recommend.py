"""`recommend` and `similar`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit_table
from cinetaxa.errors import InputError

if TYPE_CHECKING:
    from cinetaxa.workspace import Workspace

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

    from cinetaxa.parallel import cluster
    from cinetaxa.workspace import Workspace

    served = Workspace(workspace)
    films = [*liked, *(titles or ())] if liked else None
    asked = _keywords(served, model, settings, candidates)
    with cluster(dask):
        table = served.recommend(users or None, liked=films, n=n, under=under, explain=explain, **asked)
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

    served = Workspace(workspace)
    asked = _keywords(served, model, settings, candidates)
    emit_table(served.similar(titles, n=n, under=under, explain=explain, **asked), output, as_json=as_json)


def _keywords(
    served: "Workspace", model: str | None, settings: list[str] | None, candidates: Path | None
) -> dict[str, Any]:
    from cinetaxa import datasets, recommenders
    from cinetaxa.recommenders.ids import item_positions

    values: dict[str, Any] = options.assignments(settings)
    if values:
        # Checked apart, or `--set n=3` would be taken for the keyword of that name.
        recommenders.model_settings(model or served.state.model or recommenders.DEFAULT_MODEL, values)
    if candidates:
        dataset, values["candidates"] = served.dataset, datasets.read_ids(candidates)
        if not values["candidates"]:
            raise InputError(f"{candidates} lists no film.")
        try:
            item_positions(dataset, values["candidates"])
        except InputError as error:
            raise InputError(f"{candidates}: {error}") from None
    return {"model": model, **values}


def register(app: typer.Typer) -> None:
    app.command()(recommend)
    app.command()(similar)
