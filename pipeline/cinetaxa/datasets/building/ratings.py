"""Building `Dataset.ratings` from a raw table of ratings."""

import logging
from itertools import pairwise

import numpy as np
import pandas as pd

from cinetaxa.datasets.building.feedback import shares_watched
from cinetaxa.datasets.building.ids import coded_ids
from cinetaxa.datasets.building.scale_inference import BINARY, check_scale, infer_scale
from cinetaxa.datasets.building.site_exports import expected_scale
from cinetaxa.datasets.building.timestamps import read_times
from cinetaxa.datasets.building.values import read_numbers
from cinetaxa.datasets.config import DatasetConfig
from cinetaxa.datasets.reading.raw_tables import RawTable
from cinetaxa.datasets.reading.row_locator import RowLocator
from cinetaxa.datasets.scales import Scale

log = logging.getLogger(__name__)


def _pair_keys(ratings: pd.DataFrame) -> np.ndarray:
    """One integer for each rating, equal where both user and film are equal."""
    n_users, n_items = (len(ratings[name].cat.categories) for name in ("user", "item"))
    pairs = ratings["user"].array.codes.astype(np.int32 if n_users * n_items < 2**31 else np.int64)
    pairs *= n_items
    pairs += ratings["item"].array.codes
    return pairs


def _repeats(ratings: pd.DataFrame, *, highest: bool) -> np.ndarray | None:
    """A mask of the ratings that a later, or a higher, one of the same film replaces; None if none is."""
    pairs = _pair_keys(ratings)
    pairs.sort()
    if not (pairs[1:] == pairs[:-1]).any():
        return None
    order = np.lexsort([ratings[key] for key in (("timestamp", "rating") if highest else ("timestamp",))])
    replaced = np.empty(len(order), bool)
    replaced[order] = pd.Index(_pair_keys(ratings)[order]).duplicated(keep="last")
    return replaced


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
    """The row order by user, time and film. Sorting a few users at a time keeps a key within 64 bits."""
    order = np.argsort(users, kind="stable")
    grouped = users.take(order)
    block = 6000 if items.itemsize <= 2 else 2000  # the codes of many films leave fewer bits for the rest
    cuts = [*np.unique(np.searchsorted(grouped, grouped[::block])), len(users)]
    for begin, end in pairwise(cuts):
        rows = order[begin:end]
        rows[:] = rows.take(_packed_sort_order(grouped[begin:end], times.take(rows), items.take(rows)))
    return order


def _values(
    table: pd.DataFrame, raw: RawTable, stated: Scale | None, likely: Scale | None
) -> tuple[np.ndarray, Scale]:
    """The ratings that the rows give, and their scale."""
    if "progress" in table or "watched" in table:
        return shares_watched(table, raw), BINARY
    if "rating" not in table or table.empty:
        return np.full(len(table), (stated or BINARY).high, np.float32), stated or BINARY
    cells, origin = table["rating"], raw.origin
    values = read_numbers(cells, "rating", origin)
    hints = (hint for hint in (expected_scale(raw, cells), likely) if hint and hint.holds(values).all())
    scale = stated or next(hints, None) or infer_scale(cells, values, origin)
    check_scale(cells, values, scale, origin)
    if values.max() <= scale.liked_above:
        log.warning("%s: on a scale of %s, no rating here counts as liked.", origin.name, scale)
    return values, scale


def _refuse_totals(users: pd.Series, origin: RowLocator) -> None:
    """Refuse a spreadsheet's last row of totals, which would pass for a user's only rating."""
    if len(users) > 1 and users.iloc[-1].lower() in ("total", "totals", "grand total", "sum"):
        alone = (users == users.iloc[-1]).sum() == 1
        origin.refuse(users.iloc[-1:], [alone], "{} looks like a row of totals.")


def build_ratings(
    raw: RawTable, config: DatasetConfig, likely: Scale | None = None
) -> tuple[pd.DataFrame, Scale]:
    """Checked ratings, still indexed by line, and their scale, which is `likely` if nothing says otherwise.

    The categories of `item` are the films that occur. With no ratings and no progress, every row is a like.
    """

    def checked(table: pd.DataFrame, origin: RowLocator) -> tuple[pd.DataFrame, Scale]:
        columns = {"user": coded_ids(table["user"], "user", origin)}
        columns["item"] = coded_ids(table["item"], "film", origin)
        _refuse_totals(columns["user"], origin)
        values, scale = _values(table, raw, Scale(*config.scale) if config.scale else None, likely)
        columns |= {"rating": values, "timestamp": read_times(table, origin, config.dates)}
        return pd.DataFrame(columns, table.index, copy=False), scale

    ratings, scale = raw.build(checked)
    # Fractions from 0 to 1 are shares watched. To start a film again is not to like it less.
    shares = scale == BINARY and ("rating" not in raw or bool((ratings["rating"] % 1).any()))
    highest = config.repeats == "highest" if config.repeats else shares
    if (repeats := _repeats(ratings, highest=highest)) is None:
        return ratings, scale
    if "rating" in raw:
        how = "as high or higher" if highest else "again later"
        raw.origin.skip(ratings["user"], repeats, f"the user rated this film {how}")
    return ratings[~repeats], scale


def sort_ratings(ratings: pd.DataFrame, items: pd.Series) -> pd.DataFrame:
    """The result of `build_ratings` as `Dataset.ratings`: sorted, with `items` as its films."""
    ratings = ratings.assign(item=ratings["item"].cat.set_categories(pd.Index(items.array)))
    users, films = (ratings[name].array.codes for name in ("user", "item"))
    order = _sort_order(users, ratings["timestamp"].to_numpy(), films)
    return pd.DataFrame({name: column.array.take(order) for name, column in ratings.items()}, copy=False)
