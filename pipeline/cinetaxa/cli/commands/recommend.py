"""`recommend` and `similar`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit_table
from cinetaxa.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.workspace import Workspace

log = logging.getLogger(__name__)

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
    """Recommend unseen films to a user, to a newcomer, or to everyone."""
    if titles and not liked:
        raise InputError(f"Unexpected {titles[0]!r}. Titles follow --liked, and each user needs a --user.")
    if bool(users) + bool(liked) + everyone != 1:
        raise InputError("Give exactly one of --user ID, --liked TITLE... and --all.")

    from cinetaxa import recommenders
    from cinetaxa.parallel import cluster
    from cinetaxa.recommenders import ids
    from cinetaxa.workspace import Workspace

    served = Workspace(workspace)
    # Names are checked first, since the model may take long to fit.
    ids.user_positions(served.dataset, users or ())
    films = ids.film_positions(served.dataset, [*(liked or ()), *(titles or ())])
    named = [f"id:{item}" for item in served.dataset.items["item"].iloc[films]] or None
    allowed = _allowed(served, candidates, under)
    with cluster(dask):
        fitted = served.model(model, **options.assignments(settings))
        if named:
            log.info("Liked: %s", "; ".join(served.dataset.items["title"].iloc[films]))
            table = fitted.recommend_liked(named, n=n, candidates=allowed)
        else:
            table = fitted.recommend(users or None, n=n, candidates=allowed)
    lists = len(ids.user_ids(served.dataset)) if everyone else len(set(users or ())) or 1
    _note_short(table, n, lists, "no other unseen film is allowed")
    if explain:
        table = recommenders.explain(fitted, served.corpus, table, liked=named)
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
    from cinetaxa import recommenders
    from cinetaxa.recommenders import ids
    from cinetaxa.workspace import Workspace

    served = Workspace(workspace)
    films = ids.film_positions(served.dataset, titles)
    allowed = _allowed(served, candidates, under)
    fitted = served.model(model, **options.assignments(settings))
    log.info("Like: %s", "; ".join(served.dataset.items["title"].iloc[films]))
    table = fitted.similar(titles, n=n, candidates=allowed)
    _note_short(table, n, len(set(films)), f"{fitted.name} finds no other film alike")
    if explain:
        table = recommenders.explain(fitted, served.corpus, table)
    emit_table(table, output, as_json=as_json)


def _allowed(served: "Workspace", candidates: Path | None, under: list[str] | None) -> set[str] | None:
    from cinetaxa import datasets, features
    from cinetaxa.recommenders.ids import item_positions

    limits = [set(features.films_under(served.corpus, concept)) for concept in under or ()]
    if candidates:
        listed = datasets.read_ids(candidates)
        if not listed:
            raise InputError(f"{candidates} lists no film.")
        try:
            item_positions(served.dataset, listed)
        except InputError as error:
            raise InputError(f"{candidates}: {error}") from None
        limits.append(set(listed))
    return set.intersection(*limits) if limits else None


def _note_short(table: "pd.DataFrame", n: int, lists: int, reason: str) -> None:
    if short := lists - int((table["rank"] == n).sum()):
        log.warning(
            "Fewer than %d films in %s: %s.",
            n,
            f"{short:,} of the lists" if lists > 1 else "the list",
            reason,
        )


def register(app: typer.Typer) -> None:
    app.command()(recommend)
    app.command()(similar)
