"""`cinetaxa link`."""

from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit_table


def link(
    data: options.Data,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"{options.recipe_choices()}, or a recipe's .toml file.  {options.DEFAULT_RECIPE}",
        ),
    ] = None,
    source: options.Sources = None,
    overrides: options.Overrides = None,
    offline: options.Offline = False,
    refresh: options.Refresh = False,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write .tsv, .sssom.tsv, or owl:sameAs as .nt or .ttl."
        ),
    ] = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Link a catalogue's films to one source."""
    file = None if as_json else output
    linking = options.open_workspace(workspace).link(
        data, to, source, overrides=overrides, offline=offline, refresh=refresh, output=file
    )
    if file is None:
        emit_table(linking.links, output, as_json=as_json)


def register(app: typer.Typer) -> None:
    app.command()(link)
