"""`cinetaxa links`: review the links, override them, and audit other people's."""

from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit_json, emit_table
from cinetaxa.errors import CheckError

To = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="Review the links to this source.  [default: the one that was linked last]"
    ),
]
Film = Annotated[str, typer.Argument(metavar="FILM", help="The film's id or title.")]
Note = Annotated[str, typer.Option(metavar="TEXT", help="Your reason, which is kept in the overrides file.")]
Force = Annotated[bool, typer.Option("--force", help="Accept a page that the source lacks.")]
Only = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="Only for this source.  [default: the one that has the IRI, or else all]"
    ),
]


def review(
    to: To = None,
    below: Annotated[
        float, typer.Option(min=0, max=1, metavar="P", help="A link under this confidence is doubtful.")
    ] = 0.95,
    n: Annotated[int | None, typer.Option("-n", min=1, metavar="N", help="List only the first N.")] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write .xlsx for a colleague, or any other table."
        ),
    ] = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """List doubtful and missing links, with the most-rated films first."""
    file = None if as_json else output
    rows = options.open_workspace(workspace).links.review(to, below=below, n=n, output=file)
    if file is None:
        emit_table(rows, output, as_json=as_json)


def merge(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A review with its decisions filled in.")],
    force: Force = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Add a review's decisions to the overrides."""
    options.open_workspace(workspace).links.merge(file, force=force)


def audit(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="SSSOM, or a table of IRIs with ids or titles.")
    ],
    data: Annotated[
        str | None,
        typer.Option("--data", metavar="DATA", help="The catalogue.  [default: the last run's, if any]"),
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"The recipe of the source.  {options.DEFAULT_RECIPE}")
    ] = None,
    source: options.Sources = None,
    repaired: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the mapping with the fixes made.")
    ] = None,
    offline: options.Offline = False,
    refresh: options.Refresh = False,
    output: options.Output = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Check someone else's mapping from films to pages, and propose fixes. Exits with 1 if any is faulty."""
    report = options.open_workspace(workspace).links.audit(
        file, data=data, to=to, source=source, offline=offline, refresh=refresh
    )
    if as_json:
        emit_json(report.to_dict(), output)
    else:
        emit_table(report.findings, output)
    if repaired:
        emit_table(report.repaired, repaired)
    if report.faulty:
        raise CheckError(f"{report.faulty:,} of the {report.rows:,} links in {file} have a problem.")


def set_link(
    film: Film,
    iri: Annotated[str, typer.Argument(metavar="IRI", help="Its page; a Wikipedia address will do.")],
    to: Only = None,
    note: Note = "",
    force: Force = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Always link a film to this page."""
    options.open_workspace(workspace).links.set(film, iri, to=to, note=note, force=force)


def never(
    film: Film,
    iri: Annotated[
        str, typer.Argument(metavar="[IRI]", help="The page to avoid.  [default: all pages]")
    ] = "",
    to: Only = None,
    note: Note = "",
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Never link a film to this page, or at all."""
    options.open_workspace(workspace).links.never(film, iri, to=to, note=note)


def unset(
    film: Film,
    to: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only for this source.  [default: all]")
    ] = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Remove a film's overrides."""
    options.open_workspace(workspace).links.unset(film, to=to)


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="Review, override and audit links.")
    group.command()(review)
    group.command()(merge)
    group.command("set")(set_link)
    group.command()(never)
    group.command()(unset)
    group.command()(audit)
    app.add_typer(group, name="links")
