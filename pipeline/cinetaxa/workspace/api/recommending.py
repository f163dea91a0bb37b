"""Recommendations from what is in service, as DataFrames."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import datasets, features, recommenders
from cinetaxa.errors import InputError
from cinetaxa.text import counted, one_line
from cinetaxa.workspace.service import Service

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.recommenders import Ids

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ListRequest:
    """The options that `Workspace.recommend` and `Workspace.similar` share."""

    model: str | None
    settings: Mapping[str, Any]
    n: int
    candidates: Ids | Path | None
    under: str | Sequence[str] | None
    explain: bool


def recommend(service: Service, users: Ids | None, liked: Ids | None, request: ListRequest) -> pd.DataFrame:
    """The best unseen films for some users, for all, or for a newcomer who likes some films."""
    if liked is not None and users is not None:
        raise InputError("Give users or liked films, not both.")
    # Names are checked before the model is asked for, since it may take long to fit.
    known = recommenders.user_ids(service.dataset)
    asked = None if users is None else known[recommenders.user_positions(service.dataset, users)].unique()
    named = None if liked is None else _named_films(service, liked, "Liked")
    allowed = _allowed_films(service, request)
    fitted = service.model(request.model, request.settings)
    if named is None:
        table = fitted.recommend(asked, n=request.n, candidates=allowed)
    else:
        table = fitted.recommend_liked(named, n=request.n, candidates=allowed)
    lists = 1 if named is not None else len(known if asked is None else asked)
    _warn_of_short_lists(table, request.n, lists, "no other unseen film may be listed")
    return recommenders.explain(fitted, service.corpus, table, liked=named) if request.explain else table


def similar(service: Service, films: Ids, request: ListRequest) -> pd.DataFrame:
    """The films most like each of the given ones."""
    named = _named_films(service, films, "Like")
    allowed = _allowed_films(service, request)
    fitted = service.model(request.model, request.settings)
    table = fitted.similar(named, n=request.n, candidates=allowed)
    _warn_of_short_lists(table, request.n, len(named), f"{fitted.name} finds no other film alike")
    return recommenders.explain(fitted, service.corpus, table) if request.explain else table


def _named_films(service: Service, titles: Ids, caption: str) -> list[str]:
    positions = recommenders.film_positions(service.dataset, titles)
    found = service.dataset.items.iloc[positions].drop_duplicates("item")
    log.info("%s: %s", caption, one_line("; ".join(found["title"])))
    return [f"id:{item}" for item in found["item"]]


def _allowed_films(service: Service, request: ListRequest) -> set[str] | None:
    under = request.under
    concepts = [under] if isinstance(under, str) else () if under is None else under
    limits = [set(features.films_under(service.corpus, concept)) for concept in concepts]
    if request.candidates is not None:
        limits.append(_candidates(service, request.candidates))
    return set.intersection(*limits) if limits else None


def _candidates(service: Service, candidates: Ids | Path) -> set[str]:
    dataset = service.dataset
    if not isinstance(candidates, Path):
        return set(dataset.items["item"].iloc[recommenders.item_positions(dataset, candidates)])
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
