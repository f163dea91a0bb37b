"""Plots of results as SVG text, for a file or an HTML page. Equal results give equal bytes."""

import io
import textwrap
from collections.abc import Mapping
from itertools import product
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cinetaxa.evaluation.metrics import metric_name
from cinetaxa.evaluation.paper import METRIC, PAPER_GRID, PaperStudy
from cinetaxa.evaluation.results import Evaluation
from cinetaxa.evaluation.sweeps import Sweep
from cinetaxa.evaluation.text import RANKING_NAMES, SETTINGS_NAMES, SYMBOLS, heading
from cinetaxa.text import one_line

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "cinetaxa",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "figure.titlesize": 10,
    "figure.constrained_layout.use": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
}
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
_GREY = "#666666"
_WIDTH = 8.4
_MAX_POINTS = 30

_style = matplotlib.style.context(["default", _STYLE])


def _panels(
    table: pd.DataFrame, title: str, height: float, sharey: bool = False
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A figure with a panel for each way of ranking, in a row for each cut-off, and each panel's results."""
    rankings, cutoffs = table["ranked"].unique(), table["n"].unique()
    figure = Figure((_WIDTH, 0.3 + (height - 0.3) * len(cutoffs)))
    figure.suptitle(title)
    grid = figure.subplots(len(cutoffs), len(rankings), squeeze=False, sharey="row" if sharey else False)
    panels = []
    for axes, (n, ranking) in zip(grid.flat, product(cutoffs, rankings), strict=True):
        axes.set_title(f"Ranking {RANKING_NAMES[ranking]}")
        panels.append((axes, table[(table["ranked"] == ranking) & (table["n"] == n)]))
    return figure, panels


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return text.getvalue()[text.getvalue().index("<svg") :]


def _wrapped_label(label: object) -> str:
    """A label wrapped into at most three short lines."""
    text = one_line(str(label)).replace(",", ", ")
    return textwrap.fill(" ".join(text.split()), 36, max_lines=3, placeholder="…")


def _draw_intervals(
    axes: Axes, rows: pd.DataFrame, places: Any, colour: Any, label: str | None = None
) -> None:
    axes.hlines(places, rows["low"], rows["high"], colors=colour, linewidth=1.6)
    axes.scatter(rows["value"], places, s=22, color=colour, label=label, zorder=3)
    for place, value, end in zip(places, rows["value"], rows["high"].fillna(rows["value"]), strict=True):
        axes.annotate(f"{value:.3f}", (end, place), (5, 0), textcoords="offset points", va="center", size=8)


def _label_rows(axes: Axes, labels: list[str], axis_label: str) -> None:
    axes.set_yticks(range(len(labels)), map(_wrapped_label, labels))
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.set_xlabel(axis_label)
    axes.margins(x=0.18)
    axes.locator_params("x", nbins=5)
    axes.grid(axis="x")


def _draw_curve(
    axes: Axes, x: Any, rows: pd.DataFrame, colour: str, label: str | None, dashed: bool = False
) -> None:
    axes.plot(x, rows["value"], "--" if dashed else "-", marker="o", markersize=3, color=colour, label=label)
    axes.fill_between(x, rows["low"], rows["high"], color=colour, alpha=0.12, linewidth=0)
    axes.grid(True)


def _legend(figure: Figure) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if handles:
        figure.legend(
            handles,
            labels,
            loc="outside lower center",
            ncols=min(len(handles), 5 if max(map(len, labels)) < 22 else 2),
        )


def _axis_label(metric: str, rows: pd.DataFrame) -> str:
    return metric_name(metric, rows["n"].max()) + ("" if metric == "coverage" else ", 95% interval")


def _intervals_svg(rows: pd.DataFrame, metric: str, about: Mapping[str, Any]) -> str:
    labels = rows["model"].unique().tolist()
    lines = max(_wrapped_label(label).count("\n") + 1 for label in labels)
    figure, panels = _panels(rows, heading(about), 1.2 + (0.16 + 0.14 * lines) * len(labels), sharey=True)
    for axes, own in panels:
        colours = [_GREY if label == about["baseline"] else _COLOURS[0] for label in own["model"]]
        _draw_intervals(axes, own, [labels.index(label) for label in own["model"]], colours)
        _label_rows(axes, labels, _axis_label(metric, own))
    return _svg(figure)


@_style
def evaluation_svg(evaluation: Evaluation, metric: str = "ndcg") -> str:
    """Plot each model's mean and interval, with the baseline in grey. It also plots an ablation."""
    return _intervals_svg(evaluation.of(metric), metric, evaluation.about)


@_style
def sweep_svg(sweep: Sweep) -> str:
    """Plot the metric against the first varied setting, with a line for each combination of the others.

    If there would be more lines than colours, the best combinations are plotted as a list.
    """
    about, (first, *others) = sweep.evaluation.about, sweep.points.columns
    rows, points = sweep.evaluation.of(sweep.metric), sweep.points.map(str)
    names = {label: ", ".join(f"{key}={point[key]}" for key in others) for label, point in points.iterrows()}
    rows = rows.assign(first=rows["model"].map(points[first]), line=rows["model"].map(names))
    if rows["line"].nunique() > len(_COLOURS):
        rows = rows.assign(model=first + "=" + rows["first"] + ", " + rows["line"]).loc[sweep.rows.index]
        return _intervals_svg(rows[rows["model"].isin(rows["model"][:_MAX_POINTS])], sweep.metric, about)
    numbers = pd.to_numeric(rows["first"], errors="coerce")
    rows["x"] = numbers if numbers.notna().all() else rows["first"].map(_wrapped_label)
    figure, panels = _panels(rows, heading(about), 3.6)
    for axes, shown in panels:
        lines = shown.groupby("line", sort=False)
        for colour, (label, own) in zip(_COLOURS, lines, strict=False):
            own = own.sort_values("x")
            _draw_curve(axes, own["x"], own, colour, _wrapped_label(label) or None)
        if numbers.notna().all() and 0 < 50 * numbers.min() <= numbers.max():
            axes.set_xscale("log")
            axes.set_xticks(numbers.unique(), [f"{number:g}" for number in numbers.unique()])
            axes.minorticks_off()
        axes.set(xlabel=first, ylabel=_axis_label(sweep.metric, shown))
    _legend(figure)
    return _svg(figure)


@_style
def paper_svgs(study: PaperStudy) -> dict[str, str]:
    """The paper's four figures, by file name."""
    figures = {
        f"paper-{number}-{setting.replace('_', '-')}.svg": _curves_svg(study, setting)
        for number, setting in enumerate(PAPER_GRID, 1)
    }
    return figures | {"paper-4-comparison.svg": _approaches_svg(study)}


def _curves_svg(study: PaperStudy, setting: str) -> str:
    rows = study.curves[study.curves["setting"] == setting]
    name = f"{setting} ({SYMBOLS[setting]})"
    # Users differ far more than settings do, so each mean's own interval would hide every slope.
    reference = rows["value"] - rows["difference"].fillna(0)
    rows = rows.assign(**{end: reference + rows[f"difference_{end}"].fillna(0) for end in ("low", "high")})
    title = heading({**study.about, "validation": True})
    figure, panels = _panels(rows, f"{title}\nBands: 95% interval of the change from the paper's value", 3.7)
    colours = {name: _COLOURS[at % len(_COLOURS)] for at, name in enumerate(study.about["taxonomies"])}
    for axes, shown in panels:
        for approach, own in shown.groupby("approach", sort=False):
            taxonomy, _, kind = approach.rpartition(" ")
            _draw_curve(
                axes,
                own["at"],
                own,
                colours.get(taxonomy, _GREY),
                _wrapped_label(approach),
                kind == "attributes",
            )
        axes.set(xlabel=name, ylabel=metric_name(METRIC, study.about["n"]))
    _legend(figure)
    return _svg(figure)


def _approaches_svg(study: PaperStudy) -> str:
    rows = study.comparison
    labels = rows["approach"].unique().tolist()
    figure, panels = _panels(rows, heading(study.about), 1.4 + 0.45 * len(labels), sharey=True)
    for axes, shown in panels:
        for (chosen, label), colour, shift in zip(
            SETTINGS_NAMES.items(), _COLOURS[2:], (-0.18, 0.18), strict=False
        ):
            own = shown[shown["chosen"] == chosen]
            _draw_intervals(axes, own, [at + shift for at in range(len(own))], colour, label)
        _label_rows(axes, labels, _axis_label(METRIC, shown))
    _legend(figure)
    return _svg(figure)
