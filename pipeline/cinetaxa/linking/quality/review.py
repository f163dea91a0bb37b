"""The review queue: the links and missing links that a person should check."""

import pandas as pd

from cinetaxa.linking.deciding.outcome import NOT_A_FILM
from cinetaxa.linking.output.result import Choice, Linking
from cinetaxa.linking.overrides.constraints import NEVER_LINK
from cinetaxa.linking.overrides.decisions import list_rivals

DOUBTFUL = 0.95
_COLUMNS = ["item", "title", "ratings", "status", "iri", "confidence", "reason", "evidence", "runner_up"]


def review(
    linking: Linking, ratings: pd.DataFrame | None = None, *, below: float = DOUBTFUL, source: str = ""
) -> pd.DataFrame:
    """The doubtful, flagged and missing links, most ratings first. Rows that are not films come last.

    `status` is `doubtful` (linked with a confidence under `below`), `flagged` (linked, but an id or an
    override disagrees) or `missing`, in which case `iri` is the best candidate, if there is one. With
    `decision` filled in, the table is a file of overrides for the `source` of this name.
    """
    links, unlinked = linking.links, linking.unlinked
    doubtful = links[(links["confidence"] < below) | (links["warning"] != "")]
    doubts = [linking.choices.get(item, Choice()).doubt for item in doubtful["item"]]
    doubtful = doubtful.assign(status="doubtful", reason=pd.array(doubts, dtype="str"))
    doubtful.loc[doubtful["warning"] != "", "status"] = "flagged"
    missing = unlinked[unlinked["reason"] != NEVER_LINK].rename(columns={"candidate": "iri"})
    rows = pd.concat([doubtful, missing.assign(status="missing", runner_up="")], ignore_index=True)
    reasons = (rows["reason"] + "; " + rows["warning"]).str.strip("; ")
    rows["reason"] = reasons.mask(rows["status"] == "flagged", rows["warning"])
    counts = {} if ratings is None else ratings["item"].value_counts().to_dict()
    rows["ratings"] = pd.array([counts.get(item, 0) for item in rows["item"]], dtype="int64")
    rows["is_film"] = ~rows["reason"].isin(NOT_A_FILM.values())
    rows = rows.sort_values(["is_film", "ratings"], ascending=False, ignore_index=True)[_COLUMNS]
    labels, rivals = [], []
    for item, iri in zip(rows["item"], rows["iri"], strict=True):
        pages = dict(linking.choices.get(item, Choice()).pages)
        labels.append(pages.pop(iri, ""))
        rivals.append(list_rivals(pages))
    added = {"label": labels, "rivals": rivals, "decision": "", "note": "", "source": source}
    return rows.join(pd.DataFrame(added, rows.index, dtype="str"))
