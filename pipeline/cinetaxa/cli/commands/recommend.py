"""`recommend` and `similar`."""

from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from cinetaxa.cli import options
from cinetaxa.cli.output import emit_table
from cinetaxa.errors import InputError
from cinetaxa.tables import TABLE_FORMATS, file_format

if TYPE_CHECKING:
    import pandas as pd

Model = Annotated[
    str | None,
    typer.Option(
        "--model", metavar="NAME", help="The model, which is fitted first if need be.  [default: the run's]"
    ),
]
Count = Annotated[int, typer.Option("-n", min=1, metavar="N", help="The length of each list.")]
Candidates = Annotated[
    Path | None, typer.Option("--candidates", metavar="IDS.txt", help="List only these films, one id a line.")
]
Under = Annotated[
    list[str] | None,
    typer.Option(
        "--under",
        metavar="CONCEPT",
        help="List only films in this branch. If repeated, a film must be in every branch.",
    ),
]
NotUnder = Annotated[
    list[str] | None,
    typer.Option("--not-under", metavar="CONCEPT", help="List no film in this branch. Repeatable."),
]
Explain = Annotated[bool, typer.Option("--explain", help="Add the reasons for each film.")]


class _TitleLists(TyperCommand):
    """A command in which several titles may follow one `--liked` or `--disliked`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled_out, option = [], ""
        for before, word in pairwise(["", *args]):
            if word.startswith("-"):
                option = word.partition("=")[0]
            elif option in ("--liked", "--disliked") and before != option:
                spelled_out.append(option)
            spelled_out.append(word)
        return super().parse_args(ctx, spelled_out)


def recommend(
    titles: Annotated[list[str] | None, typer.Argument(metavar="TITLE", hidden=True)] = None,
    users: Annotated[
        list[str] | None, typer.Option("--user", metavar="ID", help="A user in the ratings. Repeatable.")
    ] = None,
    liked: Annotated[
        list[str] | None, typer.Option("--liked", metavar="TITLE...", help="Films that a newcomer likes.")
    ] = None,
    disliked: Annotated[
        list[str] | None,
        typer.Option("--disliked", metavar="TITLE...", help="Films that a newcomer dislikes."),
    ] = None,
    concepts: Annotated[
        list[str] | None,
        typer.Option("--concept", metavar="CONCEPT", help="A concept that a newcomer likes. Repeatable."),
    ] = None,
    ratings: Annotated[
        Path | None,
        typer.Option("--ratings", metavar="FILE", help="A newcomer's export from Letterboxd or IMDb."),
    ] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Every user in the ratings.")] = False,
    adventure: Annotated[
        float,
        typer.Option(
            "--adventure",
            min=0,
            max=1,
            metavar="0..1",
            help="Higher values cover more of the user's genres, and bring in less-known films.",
        ),
    ] = 0,
    model: Model = None,
    settings: options.Assignments = None,
    n: Count = 10,
    candidates: Candidates = None,
    under: Under = None,
    not_under: NotUnder = None,
    explain: Explain = False,
    dask: options.Dask = None,
    output: options.Output = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Recommend unseen films to a user, a newcomer or everyone."""
    if titles and (not liked or disliked or concepts):
        raise InputError(
            f"Unexpected {titles[0]!r}. Titles follow --liked; each user or concept needs its own option."
        )
    if bool(users) + bool(liked or disliked or concepts or ratings) + everyone != 1:
        raise InputError(
            "Give exactly one of --user ID, --all and a newcomer (--liked, --disliked, --concept, --ratings)."
        )

    from cinetaxa.workspace import Workspace

    table = Workspace(workspace).recommend(
        users or None,
        liked=[*liked, *(titles or ())] if liked else None,
        disliked=disliked or None,
        concepts=concepts or None,
        ratings=ratings,
        adventure=adventure,
        model=model,
        settings=options.assignments(settings),
        n=n,
        candidates=candidates,
        under=under,
        not_under=not_under,
        explain=explain,
        dask=dask,
    )
    _emit(table, output, as_json)


def similar(
    titles: Annotated[list[str], typer.Argument(metavar="TITLE...", help="Films, by title or as id:ID.")],
    model: Model = None,
    settings: options.Assignments = None,
    n: Count = 10,
    candidates: Candidates = None,
    under: Under = None,
    not_under: NotUnder = None,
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
        not_under=not_under,
        explain=explain,
    )
    _emit(table, output, as_json)


def _emit(table: "pd.DataFrame", output: Path | None, as_json: bool) -> None:
    """Write the lists. The structured reasons go only where a cell can hold a list."""
    from cinetaxa.recommenders import STRUCTURED_COLUMNS

    if not as_json and file_format(output, TABLE_FORMATS) not in ("json", "jsonl", "parquet"):
        table = table.drop(columns=list(STRUCTURED_COLUMNS), errors="ignore")
    emit_table(table, output, as_json=as_json)


def register(app: typer.Typer) -> None:
    app.command(cls=_TitleLists)(recommend)
    app.command()(similar)
