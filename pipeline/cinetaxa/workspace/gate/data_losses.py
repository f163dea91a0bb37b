"""What a dataset has lost since an earlier one, and whether it is the same dataset at all."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cinetaxa.columns import is_in
from cinetaxa.workspace.gate.results import GateResult, LossLimit

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.datasets import Dataset

_FILM_COLUMNS = {
    "year": "films' years",
    "genres": "films' genres",
    "imdb": "IMDb ids",
    "tmdb": "TMDb ids",
    "description": "descriptions",
}


def data_losses(old: Dataset, new: Dataset, limit: LossLimit, *, extending: bool) -> list[GateResult]:
    """The losses of films, users, ratings, taggings and each column.

    A film that left the catalogue together with its ratings was withdrawn on purpose, since no file that is
    cut short does that. When `extending`, as `update` does, it counts as lost, and so does a new title.
    """
    before, after = _titled(old), _titled(new)
    gone = old.items["item"][~is_in(old.items["item"], new.items["item"])]
    withdrawn = gone[:0] if extending or gone.empty else gone[is_in(gone, old.ratings["item"].unique())]
    kept = before.merge(after, on=["item", "title"] if extending else "item", suffixes=("", "_new"))
    lost_films = len(before) - len(kept) - is_in(before["item"], withdrawn).sum()
    results = limit.measure("films", lost_films, len(before))
    if not extending:  # as when one column of a spreadsheet is sorted, so that ratings fall on other films
        retitled = kept[kept["title"] != kept["title_new"]]
        swapped = is_in(retitled["title_new"], before["title"]).sum()
        results += limit.measure("films' own titles", swapped, len(kept), spare_few=True)

    ratings = old.ratings[~old.ratings["item"].isin(withdrawn)] if len(withdrawn) else old.ratings
    had = _per_user(ratings)
    has = _per_user(new.ratings).reindex(had.index, fill_value=0)
    results += limit.measure("users", (has == 0).sum(), len(had))
    # Counted for each user, so that others' new ratings do not make up for a loss.
    results += limit.measure("ratings", (had - has).clip(lower=0).sum(), len(ratings))
    if len(ratings) and len(new.ratings):
        results += _column_losses(ratings, new.ratings, limit)
    tagged = int((~is_in(old.taggings["item"], withdrawn)).sum())
    results += limit.measure("taggings", max(tagged - len(new.taggings), 0), tagged, spare_few=True)

    for column, what in _FILM_COLUMNS.items():
        known, still_known = (kept[name].astype("str").fillna("") != "" for name in (column, f"{column}_new"))
        results += limit.measure(what, (known & ~still_known).sum(), known.sum(), spare_few=True)
    return results


def _column_losses(old: pd.DataFrame, new: pd.DataFrame, limit: LossLimit) -> list[GateResult]:
    """The losses of timestamps and of rating values, as when a column is dropped, blanked or swapped."""
    timed, timed_now = ((ratings["timestamp"] != 0).sum() for ratings in (old, new))
    blanked = (len(new) - timed_now) - (len(old) - timed)
    # New ratings that come without a time take nothing from the old ones.
    lost_times = max(min(blanked, timed - timed_now), 0)
    out_of_range = (~old["rating"].between(new["rating"].min(), new["rating"].max())).sum()
    return [
        *limit.measure("timestamps", lost_times, timed),
        *limit.measure("rating values", out_of_range, len(old), spare_few=True),
    ]


def is_other_data(old: Dataset, new: Dataset, *, moved: bool) -> bool:
    """Whether `new` is another dataset, and not a later or damaged state of `old`.

    It is if most of its ratings are new, and either most of its films are too or it has `moved` to another
    path. Without ratings to compare, the films decide. A rating with one garbled column is not new.
    """
    before, after = _titled(old), _titled(new)
    other_films = 2 * len(before.merge(after, on=["item", "title"])) < min(len(before), len(after))
    if old.ratings.empty or new.ratings.empty or not (other_films or moved):
        return other_films
    keys = [["user", "item", "timestamp"], ["user", "item", "rating"]]
    if old.ratings["timestamp"].nunique() > len(old.ratings) / 10:  # fine enough to stand for the user
        keys.append(["item", "rating", "timestamp"])
    known = (rating_hashes(new, columns).isin(rating_hashes(old, columns)).sum() for columns in keys)
    return all(2 * count < len(new.ratings) for count in known)


def rating_hashes(dataset: Dataset, columns: list[str]) -> pd.Series:
    """One number for each rating, equal where these columns are."""
    from pandas.util import hash_pandas_object

    return hash_pandas_object(dataset.ratings[columns], index=False)


def _titled(dataset: Dataset) -> pd.DataFrame:
    """The films in the catalogue, without those that only a rating or a tagging mentions."""
    return dataset.items[dataset.items["title"] != ""]


def _per_user(ratings: pd.DataFrame) -> pd.Series:
    counts = ratings["user"].value_counts(sort=False)
    return counts.set_axis(counts.index.astype("str"))[counts.to_numpy() > 0]
