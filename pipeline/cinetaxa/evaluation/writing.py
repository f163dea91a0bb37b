"""Files for other tools and for papers: a split's parts, models' lists, and tables of results."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from string import Template

import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.evaluation.metrics import OF_RATINGS, metric_name
from cinetaxa.evaluation.results import Evaluation
from cinetaxa.evaluation.splits import PARTS, Split
from cinetaxa.evaluation.text import RANKING_NAMES, evaluation_text, heading
from cinetaxa.files import atomic_file, to_json, write_text
from cinetaxa.tables import TABLE_FORMATS, escape, file_format, typeset, write_table
from cinetaxa.text import counted
from cinetaxa.tsv import to_tsv

RESULT_FORMATS = ("txt", *TABLE_FORMATS)
SIGNIFICANT = 0.05

_PAPER_METRICS = ("precision", "recall", "ndcg")
_SPLIT_COLUMNS = ["user", "item", "rating", "timestamp"]
_BLOCK_ROWS = 1 << 20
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


def split_files(folder: str | PathLike[str]) -> dict[str, Path]:
    """The file of each part of a split."""
    return {part: Path(folder).expanduser() / f"{part}.tsv" for part in PARTS}


def write_split(split: Split, folder: str | PathLike[str]) -> dict[str, Path]:
    """Write `train.tsv`, `validation.tsv` and `test.tsv` with the data's own ids, and return their paths.

    Only files of an earlier split are replaced, and only once all three new ones are whole.
    """
    files = split_files(folder)
    header = ("\t".join(_SPLIT_COLUMNS) + "\n").encode()
    for file in filter(Path.exists, files.values()):
        with file.open("rb") as stream:
            if stream.readline(len(header)) != header or not all(map(Path.exists, files.values())):
                raise InputError(
                    f"{file} is not part of an earlier split, and would be lost. Name another folder."
                )
    parts, ratings = split.parts(), split.whole.ratings[_SPLIT_COLUMNS]
    with ExitStack() as stack:
        for part, file in files.items():
            rows = ratings[parts == part]
            with stack.enter_context(atomic_file(file)).open("wb") as out:
                out.write(header)
                for start in range(0, len(rows), _BLOCK_ROWS):
                    out.write(to_tsv(rows[start : start + _BLOCK_ROWS]).encode()[len(header) :])
    return files


def list_files(evaluation: Evaluation, folder: str | PathLike[str]) -> dict[Path, pd.DataFrame]:
    """Each model's lists as `user item rank`, by the name of a file in `folder` that is made of its label."""
    files: dict[Path, pd.DataFrame] = {}
    groups = () if evaluation.lists is None else evaluation.lists.groupby(["ranked", "model"], sort=False)
    for (ranking, label), rows in groups:
        stem = re.sub(r"[^\w.,=+-]", "_", label)[:150] + ("-held-out" if ranking == "held-out" else "")
        file = Path(folder).expanduser() / f"{stem}.tsv"
        files[file.with_stem(f"{stem}-{len(files)}") if file in files else file] = rows[
            ["user", "item", "rank"]
        ]
    return files


def write_results(
    evaluation: Evaluation, path: str | PathLike[str], metrics: str | Sequence[str] = ()
) -> None:
    """Write results in the format that the extension names.

    `.tex` and `.md` get a paper's table of `metrics`, `.txt` the text of the command, `.json` all of
    `to_dict()`, and `.tsv`, `.csv`, `.jsonl` and `.parquet` a row for each model, metric and cut-off.
    """
    file = Path(path).expanduser()
    form = file_format(file, RESULT_FORMATS)
    metrics = [metrics] if isinstance(metrics, str) else metrics or evaluation.about.get("metrics", ())
    if form == "txt":
        write_text(file, evaluation_text(evaluation, *metrics) + "\n")
    elif form == "json":
        write_text(file, to_json(evaluation.to_dict()))
    elif form in _MARKUP:
        write_text(file, paper_tables(evaluation, form, metrics))
    else:
        write_table(pd.concat([evaluation.table, evaluation.groups], ignore_index=True), file)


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
