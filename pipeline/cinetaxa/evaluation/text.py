"""Evaluation results as plain-text tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from cinetaxa.evaluation.metrics import metric_name
from cinetaxa.evaluation.paper import METRIC, PaperStudy
from cinetaxa.evaluation.results import Evaluation
from cinetaxa.evaluation.splits import USER_FOLDED
from cinetaxa.text import counted, one_line

RANKING_NAMES = {
    "all": "all unseen films",
    "cold": "the cold films",
    "held-out": "each user's held-out films",
}
SETTINGS_NAMES = {"paper": "the paper's settings", "tuned": "the best settings on validation data"}
SYMBOLS = {"neighbours": "k", "time_decay": "α", "hierarchy_influence": "β"}


def heading(about: Mapping[str, Any]) -> str:
    """The heading of a result, which names its data, such as `ml-1m, temporal, test ratings`."""
    folds = f" ({about['folds']} of 5)" if about["protocol"] in USER_FOLDED else ""
    part = "validation" if about["validation"] else "test"
    subject = f"{about['subject']}: " if "subject" in about else ""
    return f"{subject}{about['edition']}, {about['protocol']}{folds}, {part} ratings"


def evaluation_text(evaluation: Evaluation, *metrics: str) -> str:
    """An evaluation as text: a table of all means, then these metrics (or nDCG) with intervals and tests."""
    about, labels = evaluation.about, evaluation.table["model"].unique()
    seeds = f"; mean of {about['seeds']} seeds" if about["seeds"] > 1 else ""
    parts = [f"{heading(about)}; relevant from {about['relevant']:g}{seeds}", *about["notes"]]
    for ranking, n in evaluation.table[["ranked", "n"]].drop_duplicates().itertuples(index=False):
        cut = evaluation.at(n)
        tested = {metric: cut.of(metric) for metric in metrics or ["ndcg"]}
        tested = {metric: rows[rows["ranked"] == ranking] for metric, rows in tested.items()}
        users = max(rows["users"].max() for rows in tested.values())
        parts.append(f"Ranking {RANKING_NAMES[ranking]}, top {n}, {counted(users, 'user')}")
        parts.append(_means_table("model", cut.means().loc[ranking].reindex(labels)))
        for metric, rows in tested.items():
            parts.append(_significance_table(rows, "model", metric_name(metric, n), about["baseline"]))
            if cut.groups is not None:
                groups = cut.groups[(cut.groups["ranked"] == ranking) & (cut.groups["metric"] == metric)]
                for by, own in groups.groupby("by", sort=False):
                    names = own["group"] + " (" + own["users"].map(lambda count: counted(count, "user")) + ")"
                    means = own.pivot_table("value", "model", names, sort=False).reindex(labels)
                    parts.append(_means_table(f"{metric_name(metric, n)} by {by}", means))
    return "\n\n".join(parts)


def paper_text(study: PaperStudy) -> str:
    """The paper's figure 4 as text, with each approach's settings."""
    parts = [heading(study.about), *study.about["notes"]]
    for (ranking, chosen), rows in study.comparison.groupby(["ranked", "chosen"], sort=False):
        values = [
            " ".join(f"{SYMBOLS[key]}={value:g}" for key, value in row.dropna().items())
            for _, row in rows[list(SYMBOLS)].iterrows()
        ]
        rows = rows.assign(approach=rows["approach"] + ", " + values)
        parts += [
            f"Ranking {RANKING_NAMES[ranking]}, with {SETTINGS_NAMES[chosen]}",
            _significance_table(rows, "approach", metric_name(METRIC, study.about["n"]), "item-knn"),
        ]
    return "\n\n".join(parts)


def _means_table(corner: str, means: pd.DataFrame) -> str:
    cells = [[label, *map(_number, values)] for label, *values in means.itertuples()]
    return _aligned_table([[corner, *means.columns], *cells])


def _significance_table(rows: pd.DataFrame, label: str, measure: str, baseline: str | None) -> str:
    lines = [[label, measure, "95% interval", f"against {baseline}", "95% interval", "p"]]
    for row in rows.to_dict("records"):
        deviation = "" if pd.isna(row["deviation"]) else f" ± {_number(row['deviation'])}"
        mean = [row[label], _number(row["value"]) + deviation, _interval(row["low"], row["high"])]
        gain = _number(row["difference"], "+"), _interval(row["difference_low"], row["difference_high"], "+")
        lines.append([*mean, *gain, "<0.0001" if row["p"] < 1e-4 else _number(row["p"])])
    return _aligned_table([line if baseline else line[:3] for line in lines])


def _number(value: float, sign: str = "") -> str:
    return "" if pd.isna(value) else f"{value:{sign}.4f}"


def _interval(low: float, high: float, sign: str = "") -> str:
    return "" if pd.isna(low) else f"{_number(low, sign)} to {_number(high, sign)}"


def _aligned_table(lines: Sequence[Sequence[str]]) -> str:
    first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([one_line(label).ljust(first), *map(str.rjust, cells, others)]).rstrip()
        for label, *cells in lines
    )
