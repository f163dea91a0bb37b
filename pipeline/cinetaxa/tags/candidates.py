"""Reading the candidates of a ranking from a file."""

from pathlib import Path

import numpy as np
import pandas as pd

from cinetaxa.datasets import TAGGING_COLUMNS, RowLocator, read_numbers, read_table
from cinetaxa.tags.descriptions import ITEM_HEADINGS
from cinetaxa.tsv import unmark

_HEADINGS = {
    "item": (*ITEM_HEADINGS, "candidate", "title"),
    "tag": TAGGING_COLUMNS["tag"],
    "weight": ("weights", "tag weight", "relevance", "score", "count", "value"),
}


def read_candidates(path: str | Path) -> pd.DataFrame:
    """Read candidates' clouds as `item tag weight` rows, such as `tags predict` writes."""
    table, origin = read_table(path, _HEADINGS, required=list(_HEADINGS)), RowLocator(str(path))
    for column in "item", "tag":
        origin.refuse(table[column], table[column] == "", f"the {column} is empty.")
        origin.refuse(
            table[column], table[column].str.contains("\n"), "{} runs over several lines; close its quote."
        )
    weights = read_numbers(table["weight"], "weight", origin).astype(np.float64)
    origin.refuse(table["weight"], weights < 0, "the weight {} is negative.")
    table = pd.DataFrame(
        {
            "item": unmark(table["item"]).str.normalize("NFC"),
            "tag": unmark(table["tag"]),
            "weight": weights,
        }
    )
    origin.skip(table["tag"], repeated := table.duplicated(), "this row repeats an earlier one")
    return table[~repeated].reset_index(drop=True)
