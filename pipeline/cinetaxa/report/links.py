"""Each source's links, for the films' panels and for the report's section on links."""

from typing import Any

import numpy as np
import pandas as pd

from cinetaxa.columns import is_in
from cinetaxa.datasets import Dataset
from cinetaxa.linking import Linking, review

QUEUE_ROWS = 5
_CONFIDENCES = ["confidence", "runner_up_confidence"]


def link_table(linking: Linking, films: pd.DataFrame) -> pd.DataFrame:
    """One source's link for each of `films`, in their order, with confidences in whole percent.

    `status` is `confident`, `doubtful` or `unlinked`. The last two have a `reason`, and the `iri` of an
    unlinked film is its best candidate. `queued` marks the films of the review queue.
    """
    reasons = review(linking).set_index("item")["reason"]
    links, unlinked = linking.links, linking.unlinked.rename(columns={"candidate": "iri"})
    links = links.assign(status=np.where(is_in(links["item"], reasons.index), "doubtful", "confident"))
    rows = pd.concat([links, unlinked.assign(status="unlinked")]).set_index("item").reindex(films["item"])
    rows["reason"] = reasons.reindex(rows.index).fillna(rows["reason"])
    # Rounded down, so that a doubtful link never reads as a confident one, nor any as certain.
    rows[_CONFIDENCES] = ((rows[_CONFIDENCES].fillna(0) + 1e-9) // 0.01).astype(int)
    return rows.drop(columns="warning").fillna("").assign(queued=is_in(rows.index, reasons.index))


def link_data(name: str, table: pd.DataFrame) -> dict[str, Any]:
    """A `link_table` as columns for the script."""
    return {"name": name, **table.drop(columns=["title", "queued"]).to_dict("list")}


def link_section(name: str, table: pd.DataFrame, dataset: Dataset) -> dict[str, Any]:
    """One source's link coverage, and the first films of its `link_table` that await review."""
    linked = table.index[table["status"] != "unlinked"]
    return {
        "name": name,
        "linked": len(linked),
        "rated": dataset.ratings["item"].isin(linked).mean(),
        "counts": {kind: (table["status"] == kind).sum() for kind in ("confident", "doubtful", "unlinked")},
        "queue": table[table["queued"]].head(QUEUE_ROWS).reset_index().to_dict("records"),
    }
