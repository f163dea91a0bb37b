"""From a table of tags to `Dataset.taggings`."""

import pandas as pd

from cinetaxa.datasets.cells import coded_ids, plain_text
from cinetaxa.datasets.origin import RowLocator
from cinetaxa.datasets.ratings import EVENT_COLUMNS
from cinetaxa.datasets.times import DateOrder, read_times

TAGGING_COLUMNS = {**EVENT_COLUMNS, "tag": ("tags", "tag name", "tag text", "keyword", "label")}


def build_taggings(table: pd.DataFrame, origin: RowLocator, dates: DateOrder | None = None) -> pd.DataFrame:
    """Checked taggings in the table's order, still indexed by line and with categorical ids."""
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
    """`Dataset.taggings`, from built taggings."""
    return taggings.astype({"user": "str", "item": "str"}).reset_index(drop=True)
