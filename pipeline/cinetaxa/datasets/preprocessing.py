"""The usual preprocessing of an experiment: a rating threshold, a choice of films, and the k-core."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from cinetaxa.columns import is_in
from cinetaxa.datasets.dataset import Dataset, PreprocessingStep
from cinetaxa.errors import InputError


def preprocess(
    dataset: Dataset,
    *,
    min_rating: float | None = None,
    films: Collection[str] | None = None,
    k_core: int | None = None,
    films_label: str = "linked films",
) -> Dataset:
    """A filtered copy of a dataset, with each filter recorded in its `preprocessing`.

    The filters run in the order of the arguments, so the k-core holds in the result. After the threshold
    and the k-core, films with no rating leave the catalogue. A film that leaves takes its taggings along.

    Args:
        min_rating: Keep the ratings of at least this value.
        films: Keep the films with these ids.
        k_core: Drop users and films with fewer ratings than this, until none is left to drop.
        films_label: What `films` are, for the record.

    Raises:
        InputError: A setting is out of range, or a filter would leave nothing.
    """
    if k_core is not None and k_core < 1:
        raise InputError(f"The k-core needs a k of 1 or more, not {k_core}.")
    if min_rating is not None:
        # Ratings are float32, in which 3.1 is a little less than the 3.1 that was asked for.
        high = dataset.ratings["rating"].to_numpy() >= np.float32(min_rating)
        dataset = _filtered(dataset, f"ratings of {min_rating:g} or more", high)
    if films is not None:
        chosen = is_in(dataset.items["item"], list(map(str, films)))
        dataset = _filtered(dataset, f"{films_label} only", chosen[_codes(dataset, "item")], chosen)
    if k_core is not None:
        dataset = _filtered(dataset, f"{k_core}-core", _in_core(dataset, k_core))
    return dataset


def _codes(dataset: Dataset, column: str) -> np.ndarray:
    return dataset.ratings[column].array.codes


def _in_core(dataset: Dataset, k: int) -> np.ndarray:
    """A mask of the ratings in the largest part in which every user and film has `k` of them."""
    users, items = _codes(dataset, "user"), _codes(dataset, "item")
    rows = np.arange(len(users))
    while not (keep := (np.bincount(users) >= k)[users] & (np.bincount(items) >= k)[items]).all():
        users, items, rows = users[keep], items[keep], rows[keep]
    return np.bincount(rows, minlength=len(dataset.ratings)) > 0


def _filtered(dataset: Dataset, name: str, ratings: np.ndarray, films: np.ndarray | None = None) -> Dataset:
    """The ratings and films that two masks select. By default the films are those that keep a rating."""
    if films is None:
        films = np.bincount(_codes(dataset, "item")[ratings], minlength=len(dataset.items)) > 0
    if not films.any():
        raise InputError(
            f'The filter "{name}" leaves nothing of {len(dataset.items):,} films and '
            f"{len(dataset.ratings):,} ratings from {dataset.scale}. Loosen it."
        )
    items = dataset.items[films].reset_index(drop=True)
    part = dataset.subset(ratings=ratings, taggings=is_in(dataset.taggings["item"], items["item"]))
    rated = part.ratings.assign(item=part.ratings["item"].cat.set_categories(pd.Index(items["item"].array)))
    part = replace(part, items=items, ratings=rated)
    step = PreprocessingStep(name, before=dataset.counts, after=part.counts)
    return replace(part, preprocessing=(*dataset.preprocessing, step))
