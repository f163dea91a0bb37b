"""The report's section on evaluations: each result as a sentence, a plot and a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from cinetaxa.evaluation import RANKING_NAMES, SIGNIFICANT, Evaluation, metric_name
from cinetaxa.report.privacy import without_folders
from cinetaxa.text import counted

PROTOCOLS = {
    "temporal": "The latest fifth of each user's ratings was hidden, and the models learned from the rest.",
    "leave-last-out": "Each user's last rating was hidden, and the models learned from the rest.",
    "global-time": "The latest fifth of all ratings was hidden, and the models learned from the rest.",
    "cold-items": "Every rating of a fifth of the films was hidden, as if those films were new.",
    "user-folds": "For a fifth of the users at a time, the latest fifth of their ratings was hidden.",
    "newcomers": "A fifth of the users were hidden, and the models learned only three films that each liked.",
}
METRICS = {
    "precision": "the share of a user's list that is relevant",
    "recall": "the share of a user's relevant films that their list holds",
    "f1": "the harmonic mean of precision and recall",
    "ndcg": "how near the top of a user's list their relevant films stand, from 0 to 1 for a perfect list",
    "map": "the mean of the precision at each of a user's relevant films",
    "coverage": "the share of the films that are in anyone's list",
    "novelty": "how rarely the listed films are rated, in bits",
    "diversity": "how unlike each other a list's films are, from 0 to 1",
    "rmse": "the typical error of a predicted rating",
    "predicted": "the share of the hidden ratings that the model could predict",
}


def evaluation_section(
    result: Evaluation, corpus_key: str, served: Mapping[str, Any] | None
) -> dict[str, Any]:
    """One protocol's latest evaluation. `served` describes the model in service."""
    result = _with_plain_labels(result)
    about, table = result.about, result.table
    asked = about.get("metrics") or ["ndcg"]
    own = next((label for label, model in about["models"].items() if _is_same(model, served)), None)
    plots = [
        _plot(rows, metric, ranking, n, own, about["baseline"])
        for metric in asked
        for (ranking, n), rows in table[table["metric"] == metric].groupby(["ranked", "n"], sort=False)
    ]
    return {
        "protocol": about["protocol"],
        "method": PROTOCOLS.get(about["protocol"], ""),
        "relevant": about["relevant"],
        "seeds": about["seeds"],
        "notes": about["notes"],
        "stale": result.is_stale(corpus_key),
        "served": own,
        "namesake": any(served and model["model"] == served["model"] for model in about["models"].values()),
        "plots": list({plot["title"]: plot for plot in plots}.values()),
        "models": table["model"].unique().tolist(),
        "means": _means(result, asked),
    }


def _is_same(model: Mapping[str, Any], served: Mapping[str, Any] | None) -> bool:
    return served is not None and all(model.get(key) == served[key] for key in ("model", "settings"))


def _with_plain_labels(result: Evaluation) -> Evaluation:
    """The result with no folder in a model's label. Labels that then agree are numbered."""
    labels: dict[str, str] = {}
    for label in result.about["models"]:
        plain = without_folders(label)
        twins = sum(without_folders(earlier) == plain for earlier in labels)
        labels[label] = f"{plain} ({twins + 1})" if twins else plain
    notes = result.about["notes"]
    for label in sorted(labels, key=len, reverse=True):
        notes = [note.replace(label, labels[label]) for note in notes]
    about = {
        **result.about,
        "models": {labels[label]: model for label, model in result.about["models"].items()},
        "baseline": labels.get(result.about["baseline"]),
        "notes": notes,
    }
    table, groups = (
        rows if rows is None else rows.assign(model=rows["model"].map(labels))
        for rows in (result.table, result.groups)
    )
    return replace(result, table=table, groups=groups, about=about)


def _plot(
    rows: pd.DataFrame, metric: str, ranking: str, n: int, served: str | None, baseline: str | None
) -> dict[str, Any]:
    """One metric's bars, best first, on a scale from zero. A missing interval is None."""
    rows = rows.sort_values("value", ascending=metric == "rmse", kind="stable")
    bars = rows.astype(object).where(rows.notna(), None).to_dict("records")
    for bar in bars:
        bar["role"] = (
            "served" if bar["model"] == served else "baseline" if bar["model"] == baseline else "other"
        )
    name = metric_name(metric, n)
    sentence = _sentence(bars, name, baseline)
    if served and served not in rows["model"].tolist():
        sentence += f" The model in service has no {name}."
    return {
        "title": name if metric == "rmse" else f"{name}, ranking {RANKING_NAMES[ranking]}",
        "name": name,
        "meaning": METRICS[metric],
        "better": "Lower" if metric == "rmse" else "Higher",
        "n": n if "@" in name else None,
        "sentence": sentence,
        "bars": bars,
        "scale": rows[["value", "high"]].max(axis=None) or 1,
    }


def _sentence(bars: list[dict[str, Any]], name: str, baseline: str | None) -> str:
    """Which model won, and how the one in service, or else the best, did against the baseline.

    `bars` are best first.
    """
    best = bars[0]
    against = next((bar for bar in bars if bar["model"] == baseline), None)
    others = [bar for bar in bars if bar is not against] or bars
    own = next((bar for bar in others if bar["role"] == "served"), others[0])
    text = f"On {name} over {counted(int(best['users']), 'user')}, "
    if len(bars) == 1:
        return f"{text}{_called(best)} scores {best['value']:.3f}."
    winners = [bar for bar in bars if bar["value"] == best["value"]]
    if winners == bars:
        return f"{text}each of the {len(bars)} models scores {best['value']:.3f}."
    text += f"{' and '.join(map(_called, winners))} {'is' if len(winners) == 1 else 'are'} the best"
    text += f" of {len(bars)} models"
    if winners == [own]:
        text += ". It"
    else:
        text += f", with {best['value']:.3f}. The model {_called(own)}"
    text += f" scores {own['value']:.3f}"
    if against is None:
        return f"{text}."
    text += f" against {against['value']:.3f} for the baseline, {_called(against)}"
    if own["value"] == against["value"] or (p := own["p"]) is None:
        return f"{text}."
    gap = "lead" if bars.index(own) < bars.index(against) else "shortfall"
    verdict = "is more than chance explains" if p < SIGNIFICANT else "may be chance"
    return f"{text}, and this {gap} {verdict} ({'p < 0.001' if p < 0.001 else f'p = {p:.3f}'})."


def _called(bar: Mapping[str, Any]) -> str:
    return f"{bar['model']} (in service)" if bar["role"] == "served" else f"{bar['model']}"


def _means(result: Evaluation, asked: Sequence[str]) -> list[dict[str, Any]]:
    """A row for each metric, cut-off, ranking and group: its `name`, `meaning`, and `values` by model."""
    table = pd.concat([result.table.assign(by="", group=""), result.groups])
    several = table["ranked"].nunique() > 1
    table = table[(table["by"] == "") | table["metric"].isin(asked)]
    rows: dict[str, dict[str, Any]] = {}
    for row in table.itertuples():
        parts = [metric_name(row.metric, row.n), RANKING_NAMES[row.ranked] if several else ""]
        parts.append(f"{row.group} {'users' if row.by == 'activity' else 'films'}" if row.by else "")
        name = ", ".join(filter(None, parts))
        meaning = f"the same, for one third of them by {row.by}" if row.by else METRICS[row.metric]
        found = rows.setdefault(name, {"name": name, "meaning": meaning, "values": {}})
        found["values"][row.model] = row.value
    return list(rows.values())
