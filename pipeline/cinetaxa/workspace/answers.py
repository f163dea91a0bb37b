"""Recommendations from what is in service, as DataFrames."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from cinetaxa import features, recommenders
from cinetaxa.errors import InputError
from cinetaxa.text import counted, one_line
from cinetaxa.workspace.service import Service

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.recommenders import Ids

log = logging.getLogger(__name__)


class Answers(Service):
    """Names are checked before a model is asked for, since it may take long to fit."""

    def recommend(
        self,
        users: Ids | None = None,
        *,
        liked: Ids | None = None,
        model: str | None = None,
        n: int = 10,
        candidates: Ids | None = None,
        under: str | Sequence[str] | None = None,
        explain: bool = False,
        **settings: Any,
    ) -> pd.DataFrame:
        """`user item rank score title`: the best unseen films for some users, or by default for all.

        Args:
            liked: In place of `users`, the titles that a newcomer likes.
            candidates: List only the films with these ids.
            under: List only the films in this branch of a taxonomy, or in all of these branches.
            explain: Add the columns `because` and `path`.
        """
        from cinetaxa.recommenders import ids

        if liked is not None and users is not None:
            raise InputError("Give users or liked films, not both.")
        known = ids.user_ids(self.dataset)
        asked = None if users is None else known[ids.user_positions(self.dataset, users)].unique()
        named = None if liked is None else self._films(liked, "Liked")
        allowed = self._allowed(candidates, under)
        fitted = self.model(model, **settings)
        if named is None:
            table = fitted.recommend(asked, n=n, candidates=allowed)
        else:
            table = fitted.recommend_liked(named, n=n, candidates=allowed)
        lists = 1 if named is not None else len(known if asked is None else asked)
        _note_short(table, n, lists, "no other unseen film may be listed")
        return recommenders.explain(fitted, self.corpus, table, liked=named) if explain else table

    def similar(
        self,
        films: Ids,
        *,
        model: str | None = None,
        n: int = 10,
        candidates: Ids | None = None,
        under: str | Sequence[str] | None = None,
        explain: bool = False,
        **settings: Any,
    ) -> pd.DataFrame:
        """The films most like each of the given titles. The options are those of `recommend`."""
        named = self._films(films, "Like")
        allowed = self._allowed(candidates, under)
        fitted = self.model(model, **settings)
        table = fitted.similar(named, n=n, candidates=allowed)
        _note_short(table, n, len(named), f"{fitted.name} finds no other film alike")
        return recommenders.explain(fitted, self.corpus, table) if explain else table

    def _films(self, titles: Ids, caption: str) -> list[str]:
        from cinetaxa.recommenders import film_positions

        found = self.dataset.items.iloc[film_positions(self.dataset, titles)].drop_duplicates("item")
        log.info("%s: %s", caption, one_line("; ".join(found["title"])))
        return [f"id:{item}" for item in found["item"]]

    def _allowed(self, candidates: Ids | None, under: str | Sequence[str] | None) -> set[str] | None:
        from cinetaxa.recommenders import item_positions

        concepts = [under] if isinstance(under, str) else () if under is None else under
        limits = [set(features.films_under(self.corpus, concept)) for concept in concepts]
        if candidates is not None:
            limits.append(set(self.dataset.items["item"].iloc[item_positions(self.dataset, candidates)]))
        return set.intersection(*limits) if limits else None


def _note_short(table: pd.DataFrame, n: int, lists: int, reason: str) -> None:
    if short := lists - int((table["rank"] == n).sum()):
        where = counted(short, "list") if lists > 1 else "the list"
        log.warning("Fewer than %s in %s: %s.", counted(n, "film"), where, reason)
