"""The results of a comparison, and the latest of each protocol as a workspace keeps them."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.evaluation.metrics import OF_RATINGS, check_metric
from cinetaxa.evaluation.splits import PROTOCOLS
from cinetaxa.files import json_rows, to_json, write_text

log = logging.getLogger(__name__)

FOLDER = "evaluations"
"""The kind of workspace folder that holds the latest results."""

_FORMAT = 1
_OPTIONAL = "low", "high", "difference", "difference_low", "difference_high", "p"


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Means over users.

    Attributes:
        table: A row for each way of ranking, model and metric that applies: `ranked`, `model`, `metric`,
            `value`, the 95% interval `low` and `high`, and the number of `users`. Against the baseline:
            `difference`, `difference_low`, `difference_high`, and `p` after Holm's correction.
        about: `protocol`, `validation`, `n`, `folds`, `relevant`, `seed`, `edition`, `taxonomies`, `notes`,
            `version`, `baseline`, and all settings of the `models`. Stored results add `corpus_key`,
            and an ablation its `subject`.
        per_user: `ranked`, `model`, `user` and a column for each metric. Only `evaluate` gives it.
    """

    table: pd.DataFrame
    about: Mapping[str, Any]
    per_user: pd.DataFrame | None = None

    def __repr__(self) -> str:
        return f"<Evaluation {self.about['protocol']}>\n{self.means().round(4)}"

    def means(self) -> pd.DataFrame:
        """The values alone: a row for each way of ranking and model, a column for each metric."""
        return self.table.pivot_table("value", ["ranked", "model"], "metric", sort=False)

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

    def to_dict(self) -> dict[str, Any]:
        """`about`, and the table's rows as `results`, for JSON."""
        return {**self.about, "results": json_rows(self.table)}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """What `to_dict` gave."""
        about = dict(values)
        return cls(pd.DataFrame(about.pop("results")).astype(dict.fromkeys(_OPTIONAL, float)), about)

    def is_stale(self, corpus_key: str) -> bool:
        """Whether stored results were measured on other data than is now in service."""
        return self.about.get("corpus_key") != corpus_key


def store_latest(folder: Path, evaluation: Evaluation, corpus_key: str) -> None:
    """Keep test results as the latest of their protocol."""
    keyed = replace(evaluation, about={**evaluation.about, "corpus_key": corpus_key, "format": _FORMAT})
    write_text(folder / f"{evaluation.about['protocol']}.json", to_json(keyed.to_dict()))


def latest(folder: Path) -> dict[str, Evaluation]:
    """The stored results by protocol, stale ones too."""
    found = {}
    for protocol in PROTOCOLS:
        path = folder / f"{protocol}.json"
        if path.is_file():
            try:
                values = json.loads(path.read_bytes())
                if values["format"] != _FORMAT:
                    raise ValueError("written by another version")
                found[protocol] = Evaluation.from_dict(values)
            except (ValueError, KeyError, TypeError) as error:
                log.warning(f"Cannot read {path} ({error}); run `cinetaxa evaluate --protocol {protocol}`.")
    return found
