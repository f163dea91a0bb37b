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
from cinetaxa.recommenders.ids import Ids, item_mask, item_positions, user_positions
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
    """A liked film, with what it adds to a listed film's score and the path to it; or a liked concept."""

    item: str | None = None
    title: str | None = None
    amount: float | None = None
    path: ConceptPath | None = None
    label: str | None = None

    def __str__(self) -> str:
        return f"under {self.label}" if self.item is None else f"{self.title} {self.amount:+.3g}"

    def as_dict(self) -> dict[str, Any]:
        path = self.path
        steps = zip(path.iris, path.labels, strict=True) if path else ()
        return {
            "item": self.item,
            "title": self.title,
            "amount": self.amount and float(f"{self.amount:.6g}"),
            "concept": path and path.concept,
            "label": path.labels[path.turn] if path else self.label,
            "path": [{"concept": iri, "label": label} for iri, label in steps],
        }


def explain(
    model: Recommender[Any], corpus: Corpus, table: pd.DataFrame, *, liked: Ids | Newcomer | None = None
) -> pd.DataFrame:
    """Add reasons to a table of `recommend`, `similar`, or `recommend_liked` (pass the same `liked`).

    `because` names a newcomer's concepts that hold the film, and the liked films that add most to its
    score, each with what it adds. `path` joins the film to one of them through a concept of `curated`.
    Either is empty where there is nothing to say.
    `reasons` holds both as a list of dictionaries. The tag models add the shared `tags`, also as a
    `tag_list`. Similar films get no `because`. A corpus without `curated` is curated first.
    """
    dataset, newcomer = model.dataset, None if liked is None else Newcomer.of(liked)
    items, tags = item_positions(dataset, table["item"]), None
    if "film" in table:
        films = item_positions(dataset, table["film"])
        terms = [[pair] for pair in zip(films.tolist(), table["score"].tolist(), strict=True)]
    else:
        histories = newcomer.history(dataset) if newcomer else model.histories
        rows = np.zeros_like(items) if newcomer else user_positions(dataset, table["user"])
        terms, tags = _largest_terms(model, histories, rows, items, corpus.curated)

    paths, named = _paths_of(corpus), sorted({film for pairs in terms for film, _ in pairs})
    ids, titles = (
        dict(zip(named, dataset.items[key].array[named].tolist(), strict=True)) for key in ("item", "title")
    )
    branches = {name: item_mask(dataset, ids) for name, ids in newcomer.concepts.items()} if newcomer else {}
    lines = [
        [_Reason(label=name) for name, inside in branches.items() if inside[item]]
        + [_Reason(ids[film], titles[film], amount, paths.between(item, film)) for film, amount in pairs]
        for item, pairs in zip(items.tolist(), terms, strict=True)
    ]

    texts = {} if "film" in table else {"because": ["; ".join(map(str, reasons)) for reasons in lines]}
    texts["path"] = list(map(_path_text, table["title"].tolist(), lines))
    lists: dict[str, list[Any]] = {"reasons": [[reason.as_dict() for reason in reasons] for reasons in lines]}
    if tags is not None:
        texts["tags"], lists["tag_list"] = list(map(", ".join, tags)), tags
    return table.assign(
        **{name: pd.array(values, "str") for name, values in texts.items()},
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


def _path_text(title: str, reasons: list[_Reason]) -> str:
    """The path to the first reason that shares a specific concept, or else to that with the rarest."""
    joined = [(str(reason.title), reason.path) for reason in reasons if reason.path]
    if not joined:
        return ""
    other, path = min(joined, key=lambda pair: max(pair[1].share, _SPECIFIC))
    return path.text(title, other)
