"""`cinetaxa link`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.cli import options
from cinetaxa.cli.output import emit_table
from cinetaxa.errors import InputError

log = logging.getLogger(__name__)


def link(
    data: options.Data,
    to: Annotated[
        str, typer.Option(metavar="NAME", help="dbpedia, freebase, wikidata, or a recipe's .toml file.")
    ] = "dbpedia",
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
    from cinetaxa.datasets.locate import data_files
    from cinetaxa.linking import write_links
    from cinetaxa.sparql.locations import rdf_files
    from cinetaxa.workspace import Workspace

    space = Workspace(workspace)
    if output and output.exists():
        inputs = [
            overrides or space.overrides,
            *(file for place in source or () for file in rdf_files(place)),
        ]
        inputs += data_files(data, downloads=space.stages.downloads, offline=offline)
        if any(file.exists() and file.samefile(output) for file in inputs):
            raise InputError(f"{output} is one of the inputs; write the links elsewhere.")
    linking = space.link(data, to, source, overrides=overrides, offline=offline, refresh=refresh)
    name, dataset, _ = space.linked(ratings=False)
    if output and not as_json:
        write_links(linking, dataset.items, name, output, edition=dataset.edition)
    else:
        emit_table(linking.links, output, as_json=as_json)
    log.info(
        f"Linked {len(linking.links):,} of {len(dataset.items):,} films to {name}. "
        "`cinetaxa links review` lists the doubtful and the missing."
    )


def register(app: typer.Typer) -> None:
    app.command()(link)
