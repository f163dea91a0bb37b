"""`cinetaxa evaluate`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cinetaxa.cli.options import DEFAULT_WORKSPACE, Dask, Json, WorkspaceDir, assignments
from cinetaxa.cli.output import emit, emit_json
from cinetaxa.files import write_text
from cinetaxa.tables import TABLE_FORMATS, file_format, write_table

if TYPE_CHECKING:
    from cinetaxa.evaluation import Evaluation

log = logging.getLogger(__name__)

_METRICS = "precision, recall, f1, ndcg, map, coverage, novelty, diversity or rmse"

Protocol = Annotated[
    str,
    typer.Option(
        metavar="NAME", help="temporal, leave-last-out, global-time, cold-items, user-folds or newcomers."
    ),
]
Cutoffs = Annotated[
    list[int] | None,
    typer.Option("-n", metavar="N", help="The length of each list. Repeatable. [default: 10]"),
]
Metric = Annotated[str, typer.Option(metavar="NAME", help=f"The metric to rank and plot by: {_METRICS}.")]
Metrics = Annotated[
    list[str] | None,
    typer.Option(
        "--metric",
        metavar="NAME",
        help=f"A metric to test and tabulate: {_METRICS}. Repeatable; the first is plotted. [default: ndcg]",
    ),
]
Seeds = Annotated[int, typer.Option(metavar="N", help="Repeat with N seeds, and give mean and deviation.")]
Groups = Annotated[
    list[str] | None,
    typer.Option(
        "--by",
        metavar="GROUPS",
        help="Also give results for groups: activity (of users) or popularity (of films). Repeatable.",
    ),
]
Results = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="A paper's table as .tex or .md; every figure as .tsv, .csv, .parquet or .json; or .txt.",
    ),
]
Fold = Annotated[
    int, typer.Option(metavar="N", help="The fold of cold-items, user-folds or newcomers, 0 to 4.")
]
Folds = Annotated[int | None, typer.Option(metavar="N", help="Run only this many of the five user folds.")]
Ranked = Annotated[
    str | None,
    typer.Option(
        metavar="FILMS", help="Under user-folds, make only one of the two rankings: held-out or all."
    ),
]
Relevant = Annotated[
    float | None,
    typer.Option(metavar="RATING", help="The least rating that counts as relevant. [default: 4 of 5]"),
]
Validation = Annotated[
    bool, typer.Option("--validation", help="Measure inside the training data, not on the test ratings.")
]
Plot = Annotated[Path | None, typer.Option(metavar="FILE.svg", help="Also draw the results.")]


def check_options(output: Path | None, as_json: bool, plot: Path | None) -> None:
    """Refuse a file of another format before the work, not after it."""
    from cinetaxa.evaluation import RESULT_FORMATS

    file_format(output, ["json"] if as_json else RESULT_FORMATS)
    file_format(plot, ["svg"])


def evaluate(
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="NAME[:KEY=VALUE,...]",
            help="A model, with settings of its own; NAME may be FILE.py:CLASS. Repeatable. "
            " [default: the run's model and popular, unless there are lists]",
        ),
    ] = None,
    lists: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Score `user item rank` rows as a model named after it. Repeatable."
        ),
    ] = None,
    protocol: Protocol = "temporal",
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The model that the others are tested against. [default: the last]"
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting for each model that has it. Repeatable."),
    ] = None,
    n: Cutoffs = None,
    metrics: Metrics = None,
    seeds: Seeds = 1,
    by: Groups = None,
    validation: Validation = False,
    folds: Folds = None,
    ranked: Ranked = None,
    relevant: Relevant = None,
    plot: Plot = None,
    per_user: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write every user's metrics.")
    ] = None,
    save_lists: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write each model's lists, as --lists reads them.")
    ] = None,
    output: Results = None,
    as_json: Json = False,
    dask: Dask = None,
    workspace: WorkspaceDir = DEFAULT_WORKSPACE,
) -> None:
    """Compare models, or lists made elsewhere, on held-out ratings, with paired tests.

    Each model is fitted anew on the protocol's training data. Test results are kept for the report.
    """
    from cinetaxa.workspace import Workspace

    check_options(output, as_json, plot)
    file_format(per_user, TABLE_FORMATS)
    result = Workspace(workspace).evaluate(
        models,
        lists=lists,
        protocol=protocol,
        baseline=baseline,
        metrics=metrics or (),
        settings=assignments(settings),
        dask=dask,
        n=n or 10,
        seeds=seeds,
        by=by or (),
        save_lists=save_lists,
        validation=validation,
        folds=folds,
        ranked=ranked,
        relevant=relevant,
    )
    show(result, output, as_json, plot)
    if per_user:
        write_table(result.per_user, per_user)


def show(result: "Evaluation", output: Path | None, as_json: bool, plot: Path | None) -> None:
    """Print a comparison as JSON or for reading, or write it in the format that the file's name asks for."""
    from cinetaxa import evaluation

    metrics = result.about["metrics"]
    if as_json or output:
        for note in result.about["notes"]:
            log.warning(note)
    if as_json:
        emit_json(result.to_dict(), output)
    elif output:
        evaluation.write_results(result, output)
    else:
        emit(evaluation.evaluation_text(result, *metrics))
    if plot:
        write_text(plot, evaluation.evaluation_svg(result, *metrics[:1]))


def register(app: typer.Typer) -> None:
    app.command()(evaluate)
