"""Building `Dataset.taggings` from a raw table of taggings."""

import pandas as pd

from cinetaxa.datasets.building.ids import coded_ids
from cinetaxa.datasets.building.timestamps import read_times
from cinetaxa.datasets.building.values import plain_text
from cinetaxa.datasets.config import DateOrder
from cinetaxa.datasets.reading.row_locator import RowLocator

_TYPES = {"user": "category", "item": "category", "tag": "str", "timestamp": "int64"}


def build_taggings(table: pd.DataFrame, origin: RowLocator, dates: DateOrder | None = None) -> pd.DataFrame:
    """Checked taggings in the table's order, still indexed by line and with categorical ids."""
    if table.empty:  # most datasets have no tags, and even empty checks take pandas some time
        return pd.DataFrame(columns=_TYPES).astype(_TYPES)
    tags = plain_text(table["tag"], "tag", origin)
    taggings = pd.DataFrame(
        {
            "user": coded_ids(table["user"], "user", origin),
            "item": coded_ids(table["item"], "film", origin),
            "tag": tags,
            "timestamp": read_times(table, origin, dates),
        }
    )
    origin.skip(tags, tags == "", "the tag is empty")
    return taggings[tags != ""]


def as_strings(taggings: pd.DataFrame) -> pd.DataFrame:
    """The result of `build_taggings` as `Dataset.taggings`: ids as strings, and no line numbers."""
    return taggings.astype({"user": "str", "item": "str"}).reset_index(drop=True)
