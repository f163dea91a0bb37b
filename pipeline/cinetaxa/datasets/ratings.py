"""From a table of ratings to `Dataset.ratings`."""

import numpy as np
import pandas as pd

from cinetaxa.datasets.catalogue import ITEM_HEADINGS
from cinetaxa.datasets.cells import coded_ids, read_numbers
from cinetaxa.datasets.origin import Origin
from cinetaxa.datasets.scales import BINARY, Scale, check_scale, infer_scale
from cinetaxa.datasets.times import DateOrder, read_times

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


def _latest(pairs: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Marks the last rating of each pair: by time, then by place in the file."""
    order = np.lexsort((times, pairs))
    keep = np.zeros(len(pairs), bool)
    keep[order[np.append(np.diff(pairs[order]) != 0, True)]] = True
    return keep


def _pairs(ratings: pd.DataFrame) -> np.ndarray:
    pairs = ratings["user"].array.codes.astype(np.int64)
    pairs *= len(ratings["item"].cat.categories)
    pairs += ratings["item"].array.codes
    return pairs


def _without_repeats(ratings: pd.DataFrame, origin: Origin) -> pd.DataFrame:
    pairs = _pairs(ratings)
    pairs.sort()
    if not (pairs[1:] == pairs[:-1]).any():
        return ratings
    keep = _latest(_pairs(ratings), ratings["timestamp"].to_numpy())
    origin.skip(ratings["user"], ~keep, "the user rated this film again later")
    return ratings[keep]


def _order(users: np.ndarray, times: np.ndarray, items: np.ndarray) -> np.ndarray:
    """What `np.lexsort((items, times, users))` gives, by sorting one packed key a rating."""
    start, n_items = int(times.min()), int(items.max()) + 1
    per_user = (int(times.max()) - start + 1) * n_items
    order = np.argsort(users, kind="stable")
    grouped = users[order]
    # A block's keys must fit in 63 bits, and short blocks sort in the processor's cache.
    step = min(256, (2**63 - 1) // per_user)
    firsts = np.arange(0, int(grouped[-1]) + 1, step, dtype=users.dtype)
    cuts = np.append(np.searchsorted(grouped, firsts), len(users))
    for first, begin, end in zip(firsts, cuts, cuts[1:], strict=False):
        rows = order[begin:end]
        keys = (grouped[begin:end] - first) * np.int64(per_user) + (times[rows] - start) * n_items
        order[begin:end] = rows[np.argsort(keys + items[rows])]
    return order


def build_ratings(
    table: pd.DataFrame, origin: Origin, scale: Scale | None, dates: DateOrder | None = None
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
        name: pd.Categorical.from_codes(column.array.codes[order], dtype=column.dtype, validate=False)
        if name in ("user", "item")
        else column.to_numpy()[order]
        for name, column in ratings.items()
    }
    return pd.DataFrame(columns, copy=False)
