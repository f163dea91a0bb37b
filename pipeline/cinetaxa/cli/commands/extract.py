"""`cinetaxa extract`."""

from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit, emit_json
from cinetaxa.text import counted


def extract(
    recipe: Annotated[
        str, typer.Argument(metavar="RECIPE", help="dbpedia, freebase, wikidata, or a .toml file.")
    ],
    source: options.Sources = None,
    root: Annotated[
        list[str] | None,
        typer.Option(metavar="IRI", help="Start here, not at the recipe's roots. Repeatable."),
    ] = None,
    max_depth: options.MaxDepth = None,
    no_exclusions: options.NoExclusions = False,
    offline: options.Offline = False,
    refresh: options.Refresh = False,
    force: options.Force = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Also write SKOS: .nt, .ttl, .rdf or .jsonld."),
    ] = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Walk one whole taxonomy into a snapshot."""
    from cinetaxa.workspace import Workspace
    from cinetaxa.workspace.summary import aligned, snapshot_lines

    space = Workspace(workspace)
    event = space.extract(
        recipe,
        source,
        roots=root,
        max_depth=max_depth,
        exclusions=not no_exclusions,
        offline=offline,
        refresh=refresh,
        force=force,
        output=output,
    )
    found = space.describe(event)
    if as_json:
        emit_json({"name": event.name, **found})
        return
    size = f"{counted(found['concepts'], 'concept')}, {counted(found['edges'], 'edge')}"
    size += f", height {found['height']}"
    emit(aligned([(event.name, size), *(("", line) for line in snapshot_lines(found))]))


def register(app: typer.Typer) -> None:
    app.command()(extract)
