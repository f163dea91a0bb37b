"""Recommendations from what is in service, as DataFrames."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import curation, datasets, features, recommenders
from cinetaxa.errors import InputError
from cinetaxa.text import counted, one_line
from cinetaxa.workspace.service import Service

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from cinetaxa.features import Corpus
    from cinetaxa.recommenders import Ids, Newcomer

log = logging.getLogger(__name__)

Concepts = str | Sequence[str] | None


@dataclass(frozen=True)
class ListRequest:
    """The options that `Workspace.recommend` and `Workspace.similar` share."""

    model: str | None
    settings: Mapping[str, Any]
    n: int
    candidates: Ids | Path | None
    under: Concepts
    not_under: Concepts
    explain: bool


@dataclass(frozen=True)
class Taste:
    """What a newcomer tells `Workspace.recommend`."""

    liked: Ids | None
    disliked: Ids | None
    concepts: Concepts
    ratings: str | PathLike[str] | None


def recommend(
    service: Service, users: Ids | None, taste: Taste, adventure: float, request: ListRequest
) -> pd.DataFrame:
    """The best unseen films for some users, for all, or for a newcomer."""
    is_new = any(part is not None for part in vars(taste).values())
    if is_new and users is not None:
        raise InputError("Give users or a newcomer's liked films, dislikes, concepts and ratings, not both.")
    # Names are checked before the model is asked for, since it may take long to fit.
    known = recommenders.user_ids(service.dataset)
    asked = None if users is None else known[recommenders.user_positions(service.dataset, users)].unique()
    newcomer = _newcomer(service, taste) if is_new else None
    allowed = _allowed_films(service, request)
    dial = recommenders.Dial.of(adventure, service.dataset, service.curated()) if adventure else None
    fitted = service.model(request.model, request.settings)
    if newcomer:
        table = fitted.recommend_liked(newcomer, n=request.n, candidates=allowed, dial=dial)
    else:
        table = fitted.recommend(asked, n=request.n, candidates=allowed, dial=dial)
    lists = 1 if newcomer else len(known if asked is None else asked)
    _warn_of_short_lists(table, request.n, lists, "no other unseen film may be listed")
    return (
        recommenders.explain(fitted, _to_explain(service), table, liked=newcomer)
        if request.explain
        else table
    )


def similar(service: Service, films: Ids, request: ListRequest) -> pd.DataFrame:
    """The films most like each of the given ones."""
    named = _named_films(service, films, "Like")
    allowed = _allowed_films(service, request)
    fitted = service.model(request.model, request.settings)
    table = fitted.similar(named, n=request.n, candidates=allowed)
    _warn_of_short_lists(table, request.n, len(named), f"{fitted.name} finds no other film alike")
    return recommenders.explain(fitted, _to_explain(service), table) if request.explain else table


def _to_explain(service: Service) -> Corpus:
    """The corpus for explanations. With `curated` they need no graph, and those are slow to open."""
    curated = service.curated()
    return features.Corpus(service.dataset, curated=curated) if curated else service.corpus


def _newcomer(service: Service, taste: Taste) -> Newcomer:
    concepts = {concept: _films_under(service, concept) for concept in _listed(taste.concepts)}
    return recommenders.Newcomer(
        liked=() if taste.liked is None else _named_films(service, taste.liked, "Liked"),
        disliked=() if taste.disliked is None else _named_films(service, taste.disliked, "Disliked"),
        concepts=concepts,
        ratings=None if taste.ratings is None else _own_ratings(service, Path(taste.ratings).expanduser()),
    )


def _own_ratings(service: Service, path: Path) -> pd.DataFrame:
    own = datasets.read_own_ratings(path, service.dataset)
    examples = one_line("; ".join(own.unmatched["title"][:3]))
    if own.ratings.empty:
        cause = (
            f"none of its films, such as {examples}, is in the catalogue" if examples else "it rates no film"
        )
        raise InputError(f"Cannot recommend from {path}: {cause}.")
    log.info("%s: %s from %s.", path, counted(len(own.ratings), "rating"), own.scale)
    if len(own.unmatched):
        rows = counted(len(own.unmatched), "row")
        log.warning(
            "%s: left out %s that fit no film of the catalogue, or several: %s.", path, rows, examples
        )
    return own.ratings


def _named_films(service: Service, titles: Ids, caption: str) -> list[str]:
    positions = recommenders.film_positions(service.dataset, titles)
    found = service.dataset.items.iloc[positions].drop_duplicates("item")
    log.info("%s: %s", caption, one_line("; ".join(found["title"])))
    return [f"id:{item}" for item in found["item"]]


def _listed(concepts: Concepts) -> Sequence[str]:
    return [concepts] if isinstance(concepts, str) else () if concepts is None else concepts


def _films_under(service: Service, concept: str) -> np.ndarray:
    """A mask over the catalogue of the films in a branch. The graphs are opened only if they are needed."""
    ids = curation.films_under(concept, service.curated(), _LazyGraphs(service))
    return recommenders.item_mask(service.dataset, ids)


@dataclass(frozen=True, eq=False)
class _LazyGraphs(Mapping[str, Any]):
    """The film graphs in service, opened when the first is asked for."""

    service: Service

    def __getitem__(self, name: str) -> Any:
        return self.service.corpus.graphs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.service.deployment.snapshots)

    def __len__(self) -> int:
        return len(self.service.deployment.snapshots)


def _allowed_films(service: Service, request: ListRequest) -> np.ndarray | None:
    limits = [_films_under(service, concept) for concept in _listed(request.under)]
    limits += [~_films_under(service, concept) for concept in _listed(request.not_under)]
    if request.candidates is not None:
        limits.append(_candidates(service, request.candidates))
    return reduce(and_, limits) if limits else None


def _candidates(service: Service, candidates: Ids | Path) -> np.ndarray:
    if not isinstance(candidates, Path):
        return recommenders.item_mask(service.dataset, candidates)
    if not (ids := datasets.read_ids(candidates)):
        raise InputError(f"{candidates} lists no film.")
    try:
        return _candidates(service, ids)
    except InputError as error:
        raise InputError(f"{candidates}: {error}") from None


def _warn_of_short_lists(table: pd.DataFrame, n: int, lists: int, reason: str) -> None:
    if short := lists - int((table["rank"] == n).sum()):
        where = counted(short, "list") if lists > 1 else "the list"
        log.warning("Fewer than %s in %s: %s.", counted(n, "film"), where, reason)
