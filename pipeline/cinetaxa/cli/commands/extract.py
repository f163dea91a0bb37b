"""`cinetaxa extract` and `check-source`."""

from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.bundled import bundled_recipes
from cinetaxa.cli import options
from cinetaxa.cli.output import emit, emit_json

AnyRecipe = Annotated[
    str, typer.Argument(metavar="RECIPE", help=f"{', '.join(bundled_recipes())}, or a .toml file.")
]


def extract(
    recipe: AnyRecipe,
    source: options.Sources = None,
    root: Annotated[
        list[str] | None,
        typer.Option(metavar="IRI", help="Start here, not at the recipe's roots. Repeatable."),
    ] = None,
    max_depth: options.MaxDepth = None,
    no_exclusions: options.NoExclusions = False,
    language: Annotated[
        str | None, typer.Option(metavar="TAG", help="The language of a thesaurus's labels.  [default: en]")
    ] = None,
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
    """Draw one whole taxonomy from a source, with no need for films."""
    result = options.open_workspace(workspace).extract(
        recipe,
        source,
        roots=root,
        max_depth=max_depth,
        exclusions=not no_exclusions,
        language=language,
        offline=offline,
        refresh=refresh,
        force=force,
        output=output,
    )
    emit_json(result.to_dict()) if as_json else emit(str(result))


def check_source(
    recipe: AnyRecipe,
    source: options.Sources = None,
    as_json: options.Json = False,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Try a source, or each of the recipe's endpoints, within two minutes."""
    from cinetaxa import workspace as api

    project = options.local_project()
    findings = api.check_source(recipe, source or (), offline=bool(project and project.offline))
    if as_json:
        emit_json([finding._asdict() for finding in findings])
    else:
        for address, steps in groupby(findings, key=lambda finding: finding.address):
            lines = [
                f"  {step.step:<10} {step.outcome:<10} {step.seconds:5.1f} s  {step.detail}" for step in steps
            ]
            emit("\n".join([address, *lines]))
    outcomes = {finding.outcome for finding in findings}
    if outcomes != {"ok"}:
        raise typer.Exit(3 if "unanswered" in outcomes else 1)


def register(app: typer.Typer) -> None:
    app.command()(extract)
    app.command("check-source")(check_source)
