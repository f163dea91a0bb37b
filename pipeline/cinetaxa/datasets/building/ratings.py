"""Building `Dataset.ratings` from a raw table of ratings."""

import logging
from itertools import pairwise

import numpy as np
import pandas as pd

from cinetaxa.datasets.building.ids import coded_ids
from cinetaxa.datasets.building.scale_inference import BINARY, check_scale, infer_scale
from cinetaxa.datasets.building.timestamps import DateOrder, read_times
from cinetaxa.datasets.building.values import read_numbers
from cinetaxa.datasets.reading.row_locator import RowLocator
from cinetaxa.datasets.scales import Scale

log = logging.getLogger(__name__)


_BLOCK = 6000
"""About this many ratings are sorted at a time."""


def _is_latest(pairs: np.ndarray, times: np.ndarray) -> np.ndarray:
    """A mask of the last rating of each user and film: by time, then by place in the file."""
    order = np.lexsort((times, pairs))
    keep = np.zeros(len(pairs), bool)
    keep[order[np.append(np.diff(pairs[order]) != 0, True)]] = True
    return keep


def _pair_keys(ratings: pd.DataFrame) -> np.ndarray:
    """One integer for each rating, equal where both user and film are equal."""
    n_users, n_items = (len(ratings[name].cat.categories) for name in ("user", "item"))
    pairs = ratings["user"].array.codes.astype(np.int32 if n_users * n_items < 2**31 else np.int64)
    pairs *= n_items
    pairs += ratings["item"].array.codes
    return pairs


def _without_repeats(ratings: pd.DataFrame, origin: RowLocator) -> pd.DataFrame:
    pairs = _pair_keys(ratings)
    pairs.sort()
    if not (pairs[1:] == pairs[:-1]).any():
        return ratings
    keep = _is_latest(_pair_keys(ratings), ratings["timestamp"].to_numpy())
    origin.skip(ratings["user"], ~keep, "the user rated this film again later")
    return ratings[keep]


def _packed_sort_order(users: np.ndarray, times: np.ndarray, items: np.ndarray) -> np.ndarray:
    """The order that `np.lexsort((items, times, users))` gives, from one packed key a rating."""
    fields = [users - users.min(), times - times.min(), items, np.arange(len(users))]
    widths = [int(field.max()).bit_length() for field in fields]
    if sum(widths) > 64:
        return np.lexsort((items, times, users))
    keys = np.zeros(len(users), np.int64)
    for field, width in zip(fields, widths, strict=True):
        keys <<= width
        keys |= field
    keys.view(np.uint64).sort()
    return keys & ((1 << widths[-1]) - 1)


def _sort_order(users: np.ndarray, times: np.ndarray, items: np.ndarray) -> np.ndarray:
    """The row order by user, time and film. Sorting a few users at a time keeps the keys narrow."""
    order = np.argsort(users, kind="stable")
    grouped = users.take(order)
    cuts = [*np.unique(np.searchsorted(grouped, grouped[::_BLOCK])), len(users)]
    for begin, end in pairwise(cuts):
        rows = order[begin:end]
        order[begin:end] = rows.take(
            _packed_sort_order(grouped[begin:end], times.take(rows), items.take(rows))
        )
    return order


def build_ratings(
    table: pd.DataFrame, origin: RowLocator, scale: Scale | None, dates: DateOrder | None = None
) -> tuple[pd.DataFrame, Scale]:
    """Checked ratings, still indexed by line, and their scale.

    The categories of `item` are the films that occur. With no rating column every row is a like.
    """
    user = coded_ids(table["user"], "user", origin)
    item = coded_ids(table["item"], "film", origin)
    if "rating" in table and len(table):
        values = read_numbers(table["rating"], "rating", origin)
        if scale:
            check_scale(table["rating"], values, scale, origin)
            if values.max() <= scale.liked_above:
                log.warning("%s: on a scale of %s, no rating here counts as liked.", origin.name, scale)
        else:
            scale = infer_scale(table["rating"], values, origin)
    else:
        scale = scale or BINARY
        values = np.full(len(table), scale.high, np.float32)
    columns = {"user": user, "item": item, "rating": values, "timestamp": read_times(table, origin, dates)}
    return _without_repeats(pd.DataFrame(columns, table.index, copy=False), origin), scale


def sort_ratings(ratings: pd.DataFrame, items: pd.Series) -> pd.DataFrame:
    """The result of `build_ratings` as `Dataset.ratings`: sorted, with `items` as its films."""
    ratings = ratings.assign(item=ratings["item"].cat.set_categories(pd.Index(items.array)))
    ratings = ratings.reset_index(drop=True)
    if ratings.empty:
        return ratings
    order = _sort_order(
        ratings["user"].array.codes, ratings["timestamp"].to_numpy(), ratings["item"].array.codes
    )
    columns = {
        name: pd.Categorical.from_codes(column.array.codes.take(order), dtype=column.dtype, validate=False)
        if name in ("user", "item")
        else column.to_numpy().take(order)
        for name, column in ratings.items()
    }
    return pd.DataFrame(columns, copy=False)
