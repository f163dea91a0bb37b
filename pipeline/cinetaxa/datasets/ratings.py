"""From a table of ratings to `Dataset.ratings`."""

import logging
from itertools import pairwise

import numpy as np
import pandas as pd

from cinetaxa.datasets.catalogue import ITEM_HEADINGS
from cinetaxa.datasets.cells import coded_ids, read_numbers
from cinetaxa.datasets.origin import RowLocator
from cinetaxa.datasets.scales import BINARY, Scale, check_scale, infer_scale
from cinetaxa.datasets.times import DateOrder, read_times

log = logging.getLogger(__name__)

EVENT_COLUMNS = {
    "user": (
        *("user id", "id user", "uid", "user name", "customer id", "customer", "viewer id", "viewer"),
        *("member id", "member", "person", "reviewer id", "reviewer"),
    ),
    "item": (*ITEM_HEADINGS, "movie", "film", "iid", "title"),
    "timestamp": (
        *("time", "date", "date time", "ts", "unix time", "unix timestamp", "timestamp ms", "tstamp"),
        *("rated at", "rated on", "date rated", "rating date", "tagged at", "created at", "created"),
        *("watched at", "watched date", "when"),
    ),
}
RATING_COLUMNS = {
    **EVENT_COLUMNS,
    "rating": ("ratings", "user rating", "your rating", "score", "stars", "rate", "liked", "like", "value"),
}


_BLOCK = 6000


def _latest(pairs: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Marks the last rating of each pair: by time, then by place in the file."""
    order = np.lexsort((times, pairs))
    keep = np.zeros(len(pairs), bool)
    keep[order[np.append(np.diff(pairs[order]) != 0, True)]] = True
    return keep


def _pairs(ratings: pd.DataFrame) -> np.ndarray:
    n_users, n_items = (len(ratings[name].cat.categories) for name in ("user", "item"))
    pairs = ratings["user"].array.codes.astype(np.int32 if n_users * n_items < 2**31 else np.int64)
    pairs *= n_items
    pairs += ratings["item"].array.codes
    return pairs


def _without_repeats(ratings: pd.DataFrame, origin: RowLocator) -> pd.DataFrame:
    pairs = _pairs(ratings)
    pairs.sort()
    if not (pairs[1:] == pairs[:-1]).any():
        return ratings
    keep = _latest(_pairs(ratings), ratings["timestamp"].to_numpy())
    origin.skip(ratings["user"], ~keep, "the user rated this film again later")
    return ratings[keep]


def _by_time(users: np.ndarray, times: np.ndarray, items: np.ndarray) -> np.ndarray:
    """What `np.lexsort((items, times, users))` gives, by sorting one packed key a rating."""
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


def _order(users: np.ndarray, times: np.ndarray, items: np.ndarray) -> np.ndarray:
    """The rows by user, time and film. Short blocks of whole users keep keys narrow and in the cache."""
    order = np.argsort(users, kind="stable")
    grouped = users.take(order)
    cuts = [*np.unique(np.searchsorted(grouped, grouped[::_BLOCK])), len(users)]
    for begin, end in pairwise(cuts):
        rows = order[begin:end]
        order[begin:end] = rows.take(_by_time(grouped[begin:end], times.take(rows), items.take(rows)))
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


def in_order(ratings: pd.DataFrame, items: pd.Series) -> pd.DataFrame:
    """`Dataset.ratings`, from built ratings and the ids of the final catalogue."""
    ratings = ratings.assign(item=ratings["item"].cat.set_categories(pd.Index(items.array)))
    ratings = ratings.reset_index(drop=True)
    if ratings.empty:
        return ratings
    order = _order(ratings["user"].array.codes, ratings["timestamp"].to_numpy(), ratings["item"].array.codes)
    columns = {
        name: pd.Categorical.from_codes(column.array.codes.take(order), dtype=column.dtype, validate=False)
        if name in ("user", "item")
        else column.to_numpy().take(order)
        for name, column in ratings.items()
    }
    return pd.DataFrame(columns, copy=False)
