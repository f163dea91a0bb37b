"""`cinetaxa evaluate`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cinetaxa.cli.options import DEFAULT_WORKSPACE, Assignments, Dask, Json, Output, WorkspaceDir, assignments
from cinetaxa.cli.output import emit, emit_json, emit_table
from cinetaxa.errors import InputError
from cinetaxa.files import write_text

if TYPE_CHECKING:
    from cinetaxa.evaluation import Evaluation

log = logging.getLogger(__name__)

Protocol = Annotated[str, typer.Option(metavar="NAME", help="temporal, cold-items or user-folds.")]
Length = Annotated[int, typer.Option("-n", metavar="N", help="The length of each list.")]
Metric = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="The one to rank, test and plot by: precision, recall, f1, ndcg, map, coverage, novelty, "
        "diversity or rmse.",
    ),
]
Folds = Annotated[int | None, typer.Option(metavar="N", help="Run only this many of the five user folds.")]
Ranked = Annotated[
    str | None, typer.Option(metavar="FILMS", help="Under user-folds, rank only held-out or only all films.")
]
Relevant = Annotated[
    float | None,
    typer.Option(metavar="RATING", help="The least rating that counts as relevant. [default: 4 of 5]"),
]
Validation = Annotated[
    bool, typer.Option("--validation", help="Measure inside the training data, not on the test ratings.")
]
Plot = Annotated[Path | None, typer.Option(metavar="FILE.svg", help="Also draw the results.")]


def check_plot(plot: Path | None) -> None:
    """Refuse another format before the work, not after it."""
    if plot and plot.suffix.lower() != ".svg":
        raise InputError(f"--plot {plot}: plots are SVG; give a name that ends in .svg.")


def evaluate(
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="NAME[:KEY=VALUE,...]",
            help="A model, with settings of its own. Repeatable. [default: the run's model and popular]",
        ),
    ] = None,
    protocol: Protocol = "temporal",
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The model that the others are tested against. [default: the last]"
        ),
    ] = None,
    settings: Assignments = None,
    n: Length = 10,
    metric: Metric = "ndcg",
    validation: Validation = False,
    folds: Folds = None,
    ranked: Ranked = None,
    relevant: Relevant = None,
    plot: Plot = None,
    per_user: Annotated[
        Path | None, typer.Option(metavar="FILE.tsv", help="Also write every user's metrics.")
    ] = None,
    output: Output = None,
    as_json: Json = False,
    dask: Dask = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
) -> None:
    """Compare models on held-out ratings, with paired tests.

    Each model is fitted anew on the protocol's training data. Test results are kept for the report.
    """
    from cinetaxa.evaluation import check_metric
    from cinetaxa.workspace import Workspace

    check_metric(metric)
    check_plot(plot)
    result = Workspace(workspace).evaluate(
        models,
        protocol=protocol,
        baseline=baseline,
        settings=assignments(settings),
        dask=dask,
        n=n,
        validation=validation,
        folds=folds,
        ranked=ranked,
        relevant=relevant,
    )
    show(result, metric, output, as_json, plot)
    if per_user:
        emit_table(result.per_user, per_user)


def show(result: "Evaluation", metric: str, output: Path | None, as_json: bool, plot: Path | None) -> None:
    """Print a comparison: as JSON, as TSV to a file of that kind, or else for reading."""
    from cinetaxa import evaluation

    try:
        result.of(metric)
    except InputError as absent:  # the other metrics have been paid for
        log.warning(f"{absent} Showing ndcg instead.")
        metric = "ndcg"
    if as_json:
        emit_json(result.to_dict(), output)
    elif output and output.suffix.lower() == ".tsv":
        emit_table(result.table, output)
    else:
        emit(evaluation.evaluation_text(result, metric), output)
    if plot:
        write_text(plot, evaluation.evaluation_svg(result, metric))


def register(app: typer.Typer) -> None:
    app.command()(evaluate)
