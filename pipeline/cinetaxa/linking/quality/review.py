"""The review queue: the links and missing links that a person should check."""

import pandas as pd

from cinetaxa.linking.output.result import Linking
from cinetaxa.linking.overrides.constraints import NEVER_LINK

DOUBTFUL = 0.95
_COLUMNS = ["item", "title", "ratings", "status", "iri", "confidence", "reason", "evidence", "runner_up"]


def review(linking: Linking, ratings: pd.DataFrame | None = None, *, below: float = DOUBTFUL) -> pd.DataFrame:
    """The doubtful, flagged and missing links, most ratings first.

    `status` is `doubtful` (linked with a confidence under `below`), `flagged` (linked, but an id or an
    override disagrees) or `missing`, in which case `iri` is the best candidate, if there is one.
    """
    links, unlinked = linking.links, linking.unlinked
    doubtful = links[(links["confidence"] < below) | (links["warning"] != "")]
    doubtful = doubtful.assign(status="doubtful", reason=doubtful["warning"])
    doubtful.loc[doubtful["warning"] != "", "status"] = "flagged"
    missing = unlinked[unlinked["reason"] != NEVER_LINK].rename(columns={"candidate": "iri"})
    reasons = (missing["reason"] + "; " + missing["warning"]).str.removesuffix("; ")
    rows = pd.concat([doubtful, missing.assign(status="missing", reason=reasons, runner_up="")])
    counts = {} if ratings is None else ratings["item"].value_counts().to_dict()
    rows["ratings"] = pd.array([counts.get(item, 0) for item in rows["item"]], dtype="int64")
    return rows.sort_values("ratings", ascending=False, kind="stable")[_COLUMNS].reset_index(drop=True)
