"""`cinetaxa run`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit, emit_json
from cinetaxa.errors import InputError


def _source(name: str) -> Any:
    return typer.Option(metavar="SRC", help=f"{name}: an endpoint URL, an RDF file or a folder. Repeatable.")


def _by_recipe(pairs: list[str] | None) -> dict[str, list[str]]:
    sources: dict[str, list[str]] = {}
    for pair in pairs or ():
        name, equals, location = pair.partition("=")
        if not equals or "/" in name:
            raise InputError(
                "`run --source` takes RECIPE=SRC. For a bundled recipe, use --dbpedia SRC and its kin."
            )
        sources.setdefault(name, []).append(location)
    return sources


def run(
    context: typer.Context,
    data: Annotated[str | None, options.DATA] = None,
    dbpedia: Annotated[list[str] | None, _source("DBpedia")] = None,
    freebase: Annotated[list[str] | None, _source("Freebase")] = None,
    wikidata: Annotated[list[str] | None, _source("Wikidata")] = None,
    tags: Annotated[
        str | None, typer.Option(metavar="DATA", help="Join another edition's tags by film.")
    ] = None,
    recipe: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help="A recipe of your own. It replaces a bundled one of the same name."
        ),
    ] = None,
    source: Annotated[
        list[str] | None, typer.Option(metavar="RECIPE=SRC", help="A source for a recipe of your own.")
    ] = None,
    no_links: Annotated[
        bool, typer.Option("--no-links", help="Use no source: ratings, genres and tags only.")
    ] = False,
    overrides: options.Overrides = None,
    max_depth: options.MaxDepth = None,
    no_exclusions: options.NoExclusions = False,
    no_repair: Annotated[
        bool, typer.Option("--no-repair", help="Infer no parents for orphan categories.")
    ] = False,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model to fit and serve by default.")
    ] = None,
    settings: options.Assignments = None,
    project: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Read options from this file.  [default: cinetaxa.toml]"),
    ] = None,
    offline: options.Offline = False,
    refresh: options.Refresh = False,
    force: options.Force = False,
    dask: options.Dask = None,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Link, extract, build features and fit a model.

    With a source option only the named sources are used; with none, DBpedia's public endpoint.
    """
    from cinetaxa.parallel import cluster
    from cinetaxa.workspace import Project, Workspace

    if project is None and options.PROJECT_FILE.is_file():
        project = options.PROJECT_FILE
    defaults = Project.read(project) if project else Project()
    if defaults.workspace and not options.workspace_was_named(context):
        workspace = Path(defaults.workspace)
    given: dict[str, Any] = {
        "dbpedia": dbpedia,
        "freebase": freebase,
        "wikidata": wikidata,
        "tags": tags,
        "recipes": recipe,
        "sources": _by_recipe(source),
        "overrides": overrides,
        "max_depth": max_depth,
        "model": model,
        "settings": options.assignments(settings),
    }
    given = {key: value for key, value in given.items() if value}
    given |= {
        key: False
        for key, off in (("links", no_links), ("exclusions", no_exclusions), ("repair", no_repair))
        if off
    }
    if offline or refresh:
        given |= {"offline": offline, "refresh": refresh}
    with cluster(dask):
        summary = Workspace(workspace).run(data, project=defaults, force=force, **given)
    emit_json(summary.to_dict(), output) if as_json else emit(str(summary), output)


def register(app: typer.Typer) -> None:
    app.command()(run)
