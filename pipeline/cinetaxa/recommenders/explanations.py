"""Explanations of recommendations: the liked films that add most to a score, and a taxonomy path."""

from typing import Any

import numpy as np
import pandas as pd

from cinetaxa import progress
from cinetaxa.features import Corpus, SharedConceptPaths
from cinetaxa.recommenders.base import Recommender
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.ids import Ids, film_positions, item_positions, user_positions

MAX_REASONS = 3


def explain(
    model: Recommender[Any], corpus: Corpus, table: pd.DataFrame, *, liked: Ids | None = None
) -> pd.DataFrame:
    """Add reasons to a table of `recommend`, `similar`, or `recommend_liked` (pass the same `liked`).

    `because` names the liked films that add most to the score, each with what it adds. `path` joins the
    film to the first of them with which it shares a concept. Either is empty where there is nothing to
    say. The tag models add the `tags` that they share. Similar films get only the `path`.
    """
    dataset, paths = model.dataset, SharedConceptPaths(corpus)
    items = item_positions(dataset, table["item"])
    if "film" in table:
        return table.assign(path=list(map(paths.between, items, item_positions(dataset, table["film"]))))
    if liked is None:
        histories, rows = model.histories, user_positions(dataset, table["user"])
    else:
        histories, rows = Histories.newcomer(dataset, film_positions(dataset, liked)), np.zeros_like(items)

    titles = dataset.items["title"].tolist()
    because, routes = [""] * len(table), [""] * len(table)
    shared_tags, tags = getattr(model, "shared_tags", None), np.full(len(table), "", object)
    groups = pd.Series(rows).groupby(rows).indices
    with progress.task("Explaining", len(groups)) as advance:
        for row, lines in groups.items():
            history = histories.take(np.array([row]))
            added = np.where(
                history.ratings > dataset.scale.liked_above, model.contributions(history, items[lines]), 0
            )
            for line, amounts in zip(lines, added, strict=True):
                entries = [at for at in np.argsort(-amounts, kind="stable")[:MAX_REASONS] if amounts[at] > 0]
                because[line] = "; ".join(f"{titles[history.items[at]]} {amounts[at]:+.3g}" for at in entries)
                routes[line] = paths.between(items[line], *history.items[entries])
            if shared_tags:
                tags[lines] = shared_tags(history, items[lines])
            advance(1)
    table = table.assign(because=because, path=routes)
    return table.assign(tags=tags.tolist()) if shared_tags else table
