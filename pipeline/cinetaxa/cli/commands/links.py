"""`cinetaxa links`: review the links, override them, and audit other people's."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit_json, emit_table
from cinetaxa.errors import CheckError
from cinetaxa.files import json_rows

log = logging.getLogger(__name__)

To = Annotated[
    str | None, typer.Option(metavar="NAME", help="The links to this source.  [default: the latest made]")
]
Film = Annotated[str, typer.Argument(metavar="FILM", help="The film's id or title.")]
Note = Annotated[str, typer.Option(metavar="TEXT", help="Why; it is kept in the overrides file.")]


def review(
    to: To = None,
    below: Annotated[
        float, typer.Option(min=0, max=1, metavar="P", help="A link under this confidence is doubtful.")
    ] = 0.95,
    n: Annotated[int | None, typer.Option("-n", min=1, metavar="N", help="List only the first N.")] = None,
    output: options.Output = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """List doubtful and missing links, most ratings at stake first."""
    from cinetaxa import linking
    from cinetaxa.workspace import Workspace

    name, dataset, links = Workspace(workspace).linked(to)
    rows = linking.review(links, dataset.ratings, below=below)
    emit_table(rows.iloc[:n], output, as_json=as_json)
    log.info(
        f"{name}: {len(rows):,} of {len(dataset.items):,} films to review, with {rows['ratings'].sum():,} "
        f"of {len(dataset.ratings):,} ratings. Decide with `cinetaxa links set` and `cinetaxa links never`."
    )


def audit(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table of ids or titles, and IRIs.")],
    data: Annotated[
        str | None,
        typer.Option("--data", metavar="DATA", help="The catalogue.  [default: the last run's, if any]"),
    ] = None,
    to: Annotated[str, typer.Option(metavar="NAME", help="The recipe of the source.")] = "dbpedia",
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
    """Check someone else's mapping and propose fixes. Exits with 1 if a link is faulty."""
    from cinetaxa import datasets, linking, taxonomy
    from cinetaxa.workspace import Workspace
    from cinetaxa.workspace.stages import Subject

    space, recipe = Workspace(workspace), taxonomy.load_recipe(to)
    items = space.dataset.items if space.has_run else None
    if data:
        items = datasets.load_dataset(
            data, downloads=space.stages.downloads, offline=offline, ratings=False
        ).items
    if not source and (run := space.state.graphs.get(recipe.name)):
        source = run.origin["source"]["locations"]
    subject = Subject(recipe, source or [], space.access(offline=offline, refresh=refresh))
    with subject.open() as opened:
        report = linking.audit(file, recipe, opened, items)
    if as_json:
        findings = json_rows(report.findings)
        summary = {"rows": report.rows, "faulty": report.faulty, "other_edition": report.other_edition}
        emit_json(summary | {"counts": report.counts, "findings": findings}, output)
    else:
        emit_table(report.findings, output)
    if repaired:
        emit_table(report.repaired, repaired)
    if report.other_edition:
        log.warning("So many ids name other films that the mapping must be for another edition.")
    log.info(", ".join(f"{kind}: {count:,}" for kind, count in report.counts.items()) or "No findings.")
    if report.faulty:
        raise CheckError(f"{report.faulty:,} of the {report.rows:,} links in {file} have a problem.")


def _decide(workspace: Path, film: str, to: str | None, action: str, iri: str = "", note: str = "") -> None:
    from cinetaxa import linking
    from cinetaxa.datasets.titles import find_item
    from cinetaxa.workspace import Workspace

    space = Workspace(workspace)
    items = space.linked(to, ratings=False)[1].items
    titles = items.set_index("item")["title"]
    item = film if film in titles.index else find_item(items, film)
    linking.set_override(space.overrides, linking.Override(item, action, iri, to or "", titles[item], note))
    log.info(f"Updated {space.overrides} for {titles[item]!r}. The next `run` or `link` applies it.")


Only = Annotated[
    str | None,
    typer.Option("--to", metavar="NAME", help="Only for this source.  [default: the IRI's, or all]"),
]


def set_link(
    film: Film,
    iri: Annotated[str, typer.Argument(metavar="IRI", help="Its page; a Wikipedia address will do.")],
    to: Only = None,
    note: Note = "",
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Always link a film to this page."""
    _decide(workspace, film, to, "link", iri, note)


def never(
    film: Film,
    iri: Annotated[str, typer.Argument(metavar="[IRI]", help="Without it, to any page.")] = "",
    to: Only = None,
    note: Note = "",
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Never link a film to this page, or at all."""
    _decide(workspace, film, to, "never", iri, note)


def unset(film: Film, to: Only = None, workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE) -> None:
    """Remove a film's overrides."""
    _decide(workspace, film, to, "unset")


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="Review, override and audit links.")
    group.command()(review)
    group.command("set")(set_link)
    group.command()(never)
    group.command()(unset)
    group.command()(audit)
    app.add_typer(group, name="links")
