"""Explanations of recommendations: the liked films that add most to a score, and what they share with it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from cinetaxa import curation, progress
from cinetaxa.features import ConceptPath, Corpus, SharedConceptPaths
from cinetaxa.recommenders.base import Recommender
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.ids import Ids, item_positions, user_positions
from cinetaxa.recommenders.newcomers import Newcomer

if TYPE_CHECKING:
    from cinetaxa.curation import Curated

MAX_REASONS = 3

STRUCTURED_COLUMNS = "reasons", "tag_list"
"""The columns of lists, which only JSON, Parquet and DataFrames can hold."""

_SPECIFIC = 0.05
"""The share of the catalogue up to which a concept is specific enough to end the search for a path."""

_paths: WeakKeyDictionary[Corpus | Curated, SharedConceptPaths] = WeakKeyDictionary()


class _Reason(NamedTuple):
    """A film, by position, with what it adds to a listed film's score, and the path between the two."""

    film: int
    amount: float
    path: ConceptPath | None


def explain(
    model: Recommender[Any], corpus: Corpus, table: pd.DataFrame, *, liked: Ids | Newcomer | None = None
) -> pd.DataFrame:
    """Add reasons to a table of `recommend`, `similar`, or `recommend_liked` (pass the same `liked`).

    `because` names the liked films that add most to the score, each with what it adds. `path` joins the
    film to one of them through a concept of `curated`. Either is empty where there is nothing to say.
    `reasons` holds both as a list of dictionaries. The tag models add the shared `tags`, also as a
    `tag_list`. Similar films get no `because`. A corpus without `curated` is curated first.
    """
    dataset, paths = model.dataset, _paths_of(corpus)
    items, columns = item_positions(dataset, table["item"]), {}
    if "film" in table:
        films = item_positions(dataset, table["film"])
        terms, tags = [[pair] for pair in zip(films.tolist(), table["score"].tolist(), strict=True)], None
    else:
        histories = model.histories if liked is None else Newcomer.of(liked).history(dataset)
        rows = user_positions(dataset, table["user"]) if liked is None else np.zeros_like(items)
        terms, tags = _largest_terms(model, histories, rows, items, corpus.curated)
    lines = [
        [_Reason(film, amount, paths.between(item, film)) for film, amount in pairs]
        for item, pairs in zip(items.tolist(), terms, strict=True)
    ]

    named = sorted({reason.film for reasons in lines for reason in reasons})
    ids, titles = (
        dict(zip(named, dataset.items[key].array[named].tolist(), strict=True)) for key in ("item", "title")
    )
    if "film" not in table:
        columns["because"] = [
            "; ".join(f"{titles[film]} {amount:+.3g}" for film, amount, _ in reasons) for reasons in lines
        ]
    columns["path"] = [_path_text(*line, titles) for line in zip(table["title"].tolist(), lines, strict=True)]
    if tags is not None:
        columns["tags"] = [", ".join(names) for names in tags]
    lists: dict[str, list[Any]] = {
        "reasons": [
            [_as_dict(ids[film], titles[film], amount, path) for film, amount, path in reasons]
            for reasons in lines
        ]
    }
    lists |= {} if tags is None else {"tag_list": tags}
    return table.assign(
        **{name: pd.array(texts, "str") for name, texts in columns.items()},
        **{name: pd.Series(values, table.index, object) for name, values in lists.items()},
    )


def _paths_of(corpus: Corpus) -> SharedConceptPaths:
    key = corpus.curated or corpus
    if key not in _paths:
        _paths[key] = SharedConceptPaths(corpus.curated or curation.curate(corpus.dataset, corpus.graphs))
    return _paths[key]


def _largest_terms(
    model: Recommender[Any],
    histories: Histories,
    rows: np.ndarray,
    items: np.ndarray,
    curated: Curated | None,
) -> tuple[list[list[tuple[int, float]]], list[list[str]] | None]:
    """For each pair of a row and an item: the liked films that add most, and a tag model's shared tags."""
    terms: list[list[tuple[int, float]]] = [[] for _ in items]
    tags: list[list[str]] = [[] for _ in items]
    shared_tags = getattr(model, "shared_tag_lists", None)
    order = np.argsort(rows, kind="stable")
    asked, starts = np.unique(rows[order], return_index=True)
    with progress.task("Explaining", len(asked)) as advance:
        for row, lines in zip(asked, np.split(order, starts[1:]), strict=False):
            history = histories.take(np.array([row]))
            liked = history.ratings > model.dataset.scale.liked_above
            added = np.where(liked, model.contributions(history, items[lines]), 0)
            for line, amounts in zip(lines, added, strict=True):
                entries = [at for at in np.argsort(-amounts, kind="stable")[:MAX_REASONS] if amounts[at] > 0]
                terms[line] = [(int(history.items[at]), float(amounts[at])) for at in entries]
            if shared_tags:
                for line, names in zip(lines, shared_tags(history, items[lines], curated), strict=True):
                    tags[line] = names
            advance(1)
    return terms, tags if shared_tags else None


def _path_text(title: str, reasons: list[_Reason], titles: dict[int, str]) -> str:
    """The path to the first reason that shares a specific concept, or else to that with the rarest."""
    joined = [(film, path) for film, _, path in reasons if path]
    if not joined:
        return ""
    film, path = min(joined, key=lambda pair: max(pair[1].share, _SPECIFIC))
    return path.text(title, titles[film])


def _as_dict(item: str, title: str, amount: float, path: ConceptPath | None) -> dict[str, Any]:
    steps = zip(path.iris, path.labels, strict=True) if path else ()
    return {
        "item": item,
        "title": title,
        "amount": float(f"{amount:.6g}"),
        "concept": path and path.concept,
        "label": path and path.labels[path.turn],
        "path": [{"concept": iri, "label": label} for iri, label in steps],
    }
