"""Results as a paper's tables, in LaTeX or Markdown."""

from collections.abc import Iterator, Sequence
from string import Template

import pandas as pd

from cinetaxa.evaluation.metrics import OF_RATINGS, metric_name
from cinetaxa.evaluation.results import Evaluation
from cinetaxa.evaluation.statistics import SIGNIFICANT
from cinetaxa.evaluation.text import RANKING_NAMES, heading
from cinetaxa.tables import escape, typeset
from cinetaxa.text import counted

_PAPER_METRICS = ("precision", "recall", "ndcg")
_MARKUP = {
    "md": {"best": "**{}**", "deviation": " ± {}", "higher": " ▲", "lower": " ▼"},
    "tex": {
        "best": r"\textbf{{{}}}",
        "deviation": r" $\pm$ {}",
        "higher": r"$^\uparrow$",
        "lower": r"$^\downarrow$",
    },
}
_LATEX_TABLE = Template(r"""% Needs \usepackage{booktabs}. With graphicx too, a wide table shrinks to fit.
\begin{table}
\centering\small
\caption{$caption}\smallskip
\providecommand{\resizebox}[3]{#3}
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%
$tabular}
\end{table}
""")


def paper_tables(evaluation: Evaluation, form: str = "tex", metrics: Sequence[str] = ()) -> str:
    """Results as LaTeX (`tex`) or Markdown (`md`): a table for each ranking, and for each kind of group.

    The columns are `metrics` at each cut-off: by default precision, recall and nDCG, and nDCG for groups.
    """
    tables, groups = [], evaluation.groups
    overall = pd.concat(map(evaluation.of, dict.fromkeys(metrics or _PAPER_METRICS)))
    overall = overall[~overall["metric"].isin(OF_RATINGS) | (overall["n"] == evaluation.about["n"])]
    for ranking, rows in overall.groupby("ranked", sort=False):
        subject = f"ranking {RANKING_NAMES[ranking]} for {counted(rows['users'].max(), 'user')}"
        names = [metric_name(metric, n) for metric, n in zip(rows["metric"], rows["n"], strict=True)]
        tables.append(_table(evaluation, rows.assign(column=names), subject, form))
    if groups is not None:
        groups = groups[groups["metric"].isin(metrics or ["ndcg"])]
        for (ranking, by, metric, n), rows in groups.groupby(["ranked", "by", "metric", "n"], sort=False):
            subject = f"{metric_name(metric, n)} by {by}, ranking {RANKING_NAMES[ranking]}"
            tables.append(_table(evaluation, rows.assign(column=rows["group"]), subject, form))
    return "\n".join(tables)


def _table(evaluation: Evaluation, rows: pd.DataFrame, subject: str, form: str) -> str:
    about, markup = evaluation.about, _MARKUP[form]
    cells = {name: dict(_column(own, markup)) for name, own in rows.groupby("column", sort=False)}
    labels = evaluation.table["model"].unique()
    lines = [[escape(label, form), *(column.get(label, "") for column in cells.values())] for label in labels]
    header = ["Model", *cells]
    body = typeset(header, lines, [False, *[True] * len(cells)], form)
    caption = [escape(f"{heading(about)}; {subject}.", form), "The best value is bold."]
    if about["seeds"] > 1:
        caption.append(f"Values are the mean and standard deviation over {about['seeds']} seeds.")
    if about["baseline"]:
        caption.append(
            f"{markup['higher'].strip()} and {markup['lower'].strip()} mark a value above or below that of "
            f"{escape(about['baseline'], form)} "
            f"(paired t-test with Holm's correction, at the {SIGNIFICANT} level)."
        )
    text = " ".join([*caption, *(escape(note, form) for note in about["notes"])])
    if form == "md":
        return f"{text}\n\n{body}"
    return _LATEX_TABLE.substitute(caption=text, tabular=body.rstrip())


def _column(rows: pd.DataFrame, markup: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Each model's cell for one metric. Values that print alike are all bold."""
    best = rows["value"].min() if rows["metric"].iloc[0] == "rmse" else rows["value"].max()
    for row in rows.itertuples():
        cell = f"{row.value:.4f}"
        if cell == f"{best:.4f}":
            cell = markup["best"].format(cell)
        if pd.notna(row.deviation):
            cell += markup["deviation"].format(f"{row.deviation:.4f}")
        if row.p < SIGNIFICANT:
            cell += markup["higher" if row.difference > 0 else "lower"]
        yield row.model, cell
