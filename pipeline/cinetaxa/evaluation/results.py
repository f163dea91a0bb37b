"""The result of an evaluation, and the stored latest result of each protocol."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.evaluation.metrics import OF_RATINGS, check_metric, metric_name
from cinetaxa.evaluation.splits import PROTOCOLS
from cinetaxa.files import json_rows
from cinetaxa.storage import RecordFormat

log = logging.getLogger(__name__)

FOLDER = "evaluations"
"""The name of the workspace folder that holds the latest evaluations."""

_FORMAT = RecordFormat(1, remedy="Run `cinetaxa evaluate` with that protocol again.")
_TESTS = "difference", "difference_low", "difference_high", "p"

COLUMNS = "ranked", "model", "metric", "value", "low", "high", "users", *_TESTS, "n", "deviation"
GROUP_COLUMNS = "by", "group", *COLUMNS


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The result of comparing models: each metric's mean over users, with intervals and tests.

    Attributes:
        table: A row for each way of ranking, cut-off, model and metric that applies: `ranked`, `model`,
            `metric`, `value`, the 95% interval `low` and `high`, and the number of `users`. Against the
            baseline: `difference`, `difference_low`, `difference_high`, and `p` after Holm's correction.
            Then the cut-off `n`, and the standard `deviation` between seeds.
        about: `protocol`, `validation`, `cutoffs` and the first of them as `n`, `folds`, `relevant`, `seeds`,
            `seed`, `edition`, `taxonomies`, `notes`, `version`, `baseline`, and all settings of the `models`.
            `evaluate` and an ablation add the `metrics` that were asked for, an ablation its `subject`, and
            stored results `corpus_key`.
        per_user: `ranked`, `model`, `user`, a column for each metric, `n`, and the user's number of training
            ratings as `activity`. Only `evaluate` gives it.
        groups: If asked for, `by` (`activity` or `popularity`) and `group`, then the columns of `table`.
        lists: If asked for, `ranked`, `model`, `user`, `item` and `rank`.
    """

    table: pd.DataFrame
    about: Mapping[str, Any]
    per_user: pd.DataFrame | None = None
    groups: pd.DataFrame | None = None
    lists: pd.DataFrame | None = None

    def __repr__(self) -> str:
        return f"<Evaluation {self.about['protocol']}>\n{self.means().round(4)}"

    def means(self) -> pd.DataFrame:
        """The means as a wide table: a row for each ranking and model, a column for each metric.

        With several cut-offs, the columns are named like `nDCG@20`.
        """
        table = self.table
        if len(self.about["cutoffs"]) > 1:
            table = table.assign(metric=list(map(metric_name, table["metric"], table["n"])))
        return table.pivot_table("value", ["ranked", "model"], "metric", sort=False)

    def at(self, n: int) -> Self:
        """The results at one of the cut-offs."""
        if n not in self.about["cutoffs"]:
            raise InputError(f"There is no cut-off {n}, only {', '.join(map(str, self.about['cutoffs']))}.")
        tables = {
            name: rows for name in ("table", "per_user", "groups") if (rows := vars(self)[name]) is not None
        }
        tables = {name: rows[rows["n"] == n].reset_index(drop=True) for name, rows in tables.items()}
        return replace(self, about={**self.about, "n": n, "cutoffs": [n]}, **tables)

    def of(self, metric: str) -> pd.DataFrame:
        """The rows of one metric."""
        check_metric(metric)
        rows = self.table[self.table["metric"] == metric]
        if rows.empty:
            lack = (
                "none predicts ratings" if metric in OF_RATINGS else "no list has two films with attributes"
            )
            raise InputError(f"These models have no {metric}: {lack}.")
        return rows

    def featuring(self, metrics: Iterable[str]) -> Self:
        """The same results, whose tables show these metrics. One that no model has only gives a warning."""
        measured = []
        for metric in metrics:
            try:
                self.of(metric)
                measured.append(metric)
            except InputError as absent:
                log.warning(f"{absent} Showing the other metrics.")
        return replace(self, about={**self.about, "metrics": measured})

    def to_dict(self) -> dict[str, Any]:
        """The evaluation as JSON values: `about`, the table's rows as `results`, and any `groups`."""
        groups = {} if self.groups is None else {"groups": json_rows(self.groups)}
        return {**self.about, "results": json_rows(self.table), **groups}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """Rebuild an evaluation from the output of `to_dict`, also that of release 0.1.0."""
        about = {"cutoffs": [values["n"]], "seeds": 1, **values}

        def table(rows: list[dict[str, Any]], columns: tuple[str, ...]) -> pd.DataFrame:
            found = pd.DataFrame([{"n": about["n"], **row} for row in rows], columns=columns)
            return found.astype(dict.fromkeys(["low", "high", "deviation", *_TESTS], float))

        groups = table(about.pop("groups"), GROUP_COLUMNS) if "groups" in about else None
        return cls(table(about.pop("results"), COLUMNS), about, groups=groups)

    def is_stale(self, corpus_key: str) -> bool:
        """Whether stored results were measured on other data than is now in service."""
        return self.about.get("corpus_key") != corpus_key


def store_latest(folder: Path, evaluation: Evaluation, corpus_key: str) -> None:
    """Store an evaluation as the latest of its protocol, with the hash of the data that it used."""
    path = folder / f"{evaluation.about['protocol']}.json"
    _FORMAT.write(path, {**evaluation.to_dict(), "corpus_key": corpus_key})


def latest(folder: Path) -> dict[str, Evaluation]:
    """Load the latest evaluation of each protocol, stale or not. An unreadable one gives a warning."""
    found = {}
    for protocol in PROTOCOLS:
        path = folder / f"{protocol}.json"
        if path.is_file():
            try:
                with _FORMAT.read(path) as record:
                    found[protocol] = Evaluation.from_dict(record)
            except InputError as error:
                log.warning("%s", error)
    return found
