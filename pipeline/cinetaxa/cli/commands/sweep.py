"""`cinetaxa sweep`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from cinetaxa.cli.commands.evaluate import (
    Cutoffs,
    Folds,
    Groups,
    Metric,
    Metrics,
    Plot,
    Protocol,
    Ranked,
    Relevant,
    Results,
    Seeds,
    Validation,
    check_options,
    show,
)
from cinetaxa.cli.options import DEFAULT_WORKSPACE, Assignments, Dask, Json, Output, WorkspaceDir, assignments
from cinetaxa.cli.output import emit, emit_json, emit_table
from cinetaxa.errors import InputError
from cinetaxa.files import write_text
from cinetaxa.tables import file_format

log = logging.getLogger(__name__)

Taxonomies = Annotated[
    list[str] | None,
    typer.Option("--taxonomy", metavar="NAME", help="Use only this taxonomy. Repeatable. [default: all]"),
]


def _grid(axes: list[str]) -> dict[str, list[str]]:
    grid: dict[str, list[str]] = {}
    for axis in axes:
        if "=" not in axis:
            raise InputError(f"--vary {axis}: write KEY=VALUE,VALUE, such as neighbours=40,120.")
        for key, values in assignments([axis]).items():
            grid.setdefault(key, []).extend(filter(None, map(str.strip, values.split(","))))
    return grid


def grid(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model's name, or FILE.py:CLASS.")],
    vary: Annotated[
        list[str], typer.Option(metavar="KEY=VALUE,VALUE...", help="A setting and its values. Repeatable.")
    ],
    settings: Assignments = None,
    protocol: Protocol = "temporal",
    n: Cutoffs = None,
    seeds: Seeds = 1,
    metric: Metric = "ndcg",
    folds: Folds = None,
    ranked: Ranked = None,
    relevant: Relevant = None,
    plot: Plot = None,
    output: Output = None,
    as_json: Json = False,
    dask: Dask = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
) -> None:
    """Try every combination of some settings on validation data, and list them best first."""
    from cinetaxa import evaluation
    from cinetaxa.workspace import Workspace

    check_options(output, as_json, plot)
    result = Workspace(workspace).sweeps.grid(
        model,
        _grid(vary),
        settings=assignments(settings),
        metric=metric,
        dask=dask,
        protocol=protocol,
        n=n or 10,
        seeds=seeds,
        folds=folds,
        ranked=ranked,
        relevant=relevant,
    )
    for note in result.evaluation.about["notes"]:
        log.warning(note)
    if as_json:
        emit_json(result.to_dict(), output)
    else:
        emit_table(result.table, output)
    if plot:
        write_text(plot, evaluation.sweep_svg(result))


def paper(
    figures: Annotated[Path, typer.Option(metavar="DIR", help="Where the four SVG files go.")] = Path(
        "figures"
    ),
    taxonomies: Taxonomies = None,
    settings: Assignments = None,
    folds: Folds = None,
    ranked: Ranked = None,
    relevant: Relevant = None,
    output: Output = None,
    as_json: Json = False,
    dask: Dask = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
) -> None:
    """Repeat the study of Harasic et al. on this workspace, and draw its four figures."""
    from cinetaxa import evaluation
    from cinetaxa.workspace import Workspace

    check_options(output, as_json, None)
    if figures.is_file():
        raise InputError(f"--figures {figures} is a file; name a folder.")
    study = Workspace(workspace).sweeps.paper(
        taxonomies=taxonomies,
        settings=assignments(settings),
        dask=dask,
        folds=folds,
        ranked=ranked,
        relevant=relevant,
    )
    for name, svg in evaluation.paper_svgs(study).items():
        write_text(figures / name, svg)
    log.info(f"The four figures are in {figures}.")
    if as_json or file_format(output, evaluation.RESULT_FORMATS) == "json":
        emit_json(study.to_dict(), output)
    elif output and file_format(output, evaluation.RESULT_FORMATS) != "txt":
        emit_table(study.comparison, output)
    else:
        emit(evaluation.paper_text(study), output)


def ablation(
    model: Annotated[str, typer.Argument(metavar="[MODEL]", help="The model to measure.")] = "taxonomy-knn",
    taxonomies: Taxonomies = None,
    shuffles: Annotated[int, typer.Option(metavar="N", help="How many shuffled hierarchies to try.")] = 3,
    settings: Assignments = None,
    protocol: Protocol = "temporal",
    n: Cutoffs = None,
    seeds: Seeds = 1,
    metrics: Metrics = None,
    by: Groups = None,
    validation: Validation = False,
    folds: Folds = None,
    ranked: Ranked = None,
    relevant: Relevant = None,
    plot: Plot = None,
    output: Results = None,
    as_json: Json = False,
    dask: Dask = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
) -> None:
    """Compare no attributes, flat ones, the hierarchy and shuffled hierarchies, on test ratings."""
    from cinetaxa.workspace import Workspace

    check_options(output, as_json, plot)
    result = Workspace(workspace).sweeps.ablation(
        model,
        taxonomies=taxonomies,
        settings=assignments(settings),
        shuffles=shuffles,
        dask=dask,
        protocol=protocol,
        n=n or 10,
        seeds=seeds,
        validation=validation,
        folds=folds,
        ranked=ranked,
        relevant=relevant,
        by=by or (),
        metrics=metrics or (),
    )
    show(result, output, as_json, plot)


def register(app: typer.Typer) -> None:
    group = typer.Typer(
        no_args_is_help=True,
        help="Tune settings, redraw the paper's figures, or run an ablation.\n\n"
        "Finished results are kept in the workspace, so a sweep that was stopped goes on where it was.",
    )
    for command in grid, paper, ablation:
        group.command()(command)
    app.add_typer(group, name="sweep")
