"""`cinetaxa run` and `cinetaxa update`."""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cinetaxa.bundled import linking_recipes
from cinetaxa.cli import options
from cinetaxa.cli.output import emit, emit_json
from cinetaxa.errors import CinetaxaError, InputError
from cinetaxa.files import check_writable
from cinetaxa.tables import file_format

if TYPE_CHECKING:
    from cinetaxa.workspace import Summary


def _with_source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command one option for each bundled recipe, such as `--dbpedia`, in place of its `**kwargs`."""
    signature = inspect.signature(command)
    context, data, *others, _ = signature.parameters.values()
    option = typer.Option(metavar="SRC", help="This source's endpoint URL, RDF file or folder. Repeatable.")
    sources = [
        data.replace(name=name, annotation=Annotated[list[str] | None, option]) for name in linking_recipes()
    ]
    command.__signature__ = signature.replace(parameters=[context, data, *sources, *others])  # type: ignore[attr-defined]
    return command


def _by_recipe(pairs: list[str] | None) -> dict[str, list[str]]:
    sources: dict[str, list[str]] = {}
    for pair in pairs or ():
        name, equals, location = pair.partition("=")
        if not equals or "/" in name:
            raise InputError(
                f"`run --source` takes RECIPE=SRC. A bundled recipe has an option of its own, "
                f"such as --{linking_recipes()[0]} SRC."
            )
        sources.setdefault(name, []).append(location)
    return sources


@_with_source_options
def run(
    context: typer.Context,
    data: Annotated[str | None, options.DATA] = None,
    tags: Annotated[
        str | None,
        typer.Option(metavar="DATA", help="Also use the tags of this edition, matched to your films."),
    ] = None,
    recipe: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help="A recipe of your own. It replaces a bundled one of the same name."
        ),
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="RECIPE=SRC", help="The source of a recipe of your own. Repeatable."),
    ] = None,
    no_links: Annotated[
        bool, typer.Option("--no-links", help="Use no source, only the ratings, genres and tags.")
    ] = False,
    overrides: options.Overrides = None,
    edits: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Edits to `curated`.  [default: the workspace's taxonomy-edits.txt]"
        ),
    ] = None,
    base_iri: Annotated[
        str | None,
        typer.Option(metavar="IRI", help="What the IRIs of `curated` start with. It is remembered."),
    ] = None,
    max_depth: options.MaxDepth = None,
    no_exclusions: options.NoExclusions = False,
    no_repair: Annotated[
        bool, typer.Option("--no-repair", help="Infer no parents for orphan categories.")
    ] = False,
    min_rating: Annotated[
        float | None, typer.Option(metavar="R", help="Keep only ratings of R or more.")
    ] = None,
    k_core: Annotated[
        int | None, typer.Option(min=1, metavar="K", help="Keep only users and films with K ratings or more.")
    ] = None,
    linked_only: Annotated[
        bool, typer.Option("--linked-only", help="Keep only films that are linked.")
    ] = False,
    min_attribute_films: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Keep only attributes and facts that N films or more have."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model to fit and serve.  [default: hybrid]")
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
    **bundled: list[str] | None,
) -> None:
    """Link the films, build the taxonomies and fit a model.

    Only the sources that you name are used. If you name none, DBpedia's public endpoint is asked.
    """
    from cinetaxa.workspace import Project, Workspace

    defaults = Project.read(project) if project else options.local_project() or Project()
    if defaults.workspace and not options.workspace_was_named(context):
        workspace = Path(defaults.workspace)
    given: dict[str, Any] = {
        **bundled,
        "tags": tags,
        "recipes": recipe,
        "sources": _by_recipe(source),
        "overrides": overrides,
        "edits": edits,
        "base_iri": base_iri,
        "max_depth": max_depth,
        "k_core": k_core,
        "linked_only": linked_only,
        "min_attribute_films": min_attribute_films,
        "model": model,
        "settings": options.assignments(settings),
    }
    given = {key: value for key, value in given.items() if value}
    given |= {
        key: False
        for key, off in (("links", no_links), ("exclusions", no_exclusions), ("repair", no_repair))
        if off
    }
    if min_rating is not None:
        given["min_rating"] = min_rating
    if offline or refresh:
        given |= {"offline": offline, "refresh": refresh}
    opened = Workspace(workspace, defaults)
    opened.check_outputs([output])  # `--project` may have named another workspace and other inputs
    _show(partial(opened.run, data, force=force, dask=dask, **given), output, as_json)


def update(
    data: Annotated[
        str | None, typer.Argument(metavar="[DATA]", help="Today's data.  [default: the last run's]")
    ] = None,
    offline: options.Offline = False,
    force: options.Force = False,
    as_json: options.Json = False,
    output: options.Output = None,
    workspace: options.WorkspaceDir = options.DEFAULT_WORKSPACE,
) -> None:
    """Take in new ratings and films, without a refit.

    It uses the last run's sources and options, and leaves the taxonomies' edges as they are.
    """
    _show(
        partial(options.open_workspace(workspace).update, data, offline=offline, force=force), output, as_json
    )


def _show(work: "Callable[[], Summary]", output: Path | None, as_json: bool) -> None:
    """Print the summary. The output is checked first, so that a mistake in it changes nothing."""
    as_json = file_format(output, ["json"] if as_json else ["txt", "json"]) == "json"
    if output:
        check_writable(output)
    try:
        summary = work()
    except CinetaxaError as error:
        if as_json and output:  # or a job would read yesterday's outcome there
            emit_json(error.to_dict(), output)
        raise
    emit_json(summary.to_dict(), output) if as_json else emit(str(summary), output)


def register(app: typer.Typer) -> None:
    app.command()(run)
    app.command()(update)
