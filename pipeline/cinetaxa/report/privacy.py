"""The rule that keeps single users out of the report: it shows only what several of them did."""

import pandas as pd

from cinetaxa.datasets import Dataset

MIN_USERS = 3
"""A film's ratings, or a tag on a film, count in the report only if this many users gave them."""


def shown_ratings(dataset: Dataset) -> pd.DataFrame:
    """The `item` of each rating whose film has at least `MIN_USERS` raters."""
    films = dataset.ratings["item"]
    raters = films.value_counts(sort=False).to_numpy()
    return films[(raters >= MIN_USERS)[films.array.codes]].to_frame()


def films_by_popularity(dataset: Dataset, ratings: pd.DataFrame) -> pd.DataFrame:
    """The catalogue with each film's number of `raters` in `shown_ratings`, most-rated first."""
    raters = ratings["item"].value_counts(sort=False).to_numpy()
    return dataset.items.assign(raters=raters).sort_values("raters", ascending=False, kind="stable")
