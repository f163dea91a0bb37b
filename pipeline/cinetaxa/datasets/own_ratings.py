"""One person's exported ratings, matched to the films of a dataset."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cinetaxa.datasets.building.catalogue import build_items
from cinetaxa.datasets.building.ratings import build_ratings
from cinetaxa.datasets.dataset import Dataset
from cinetaxa.datasets.reading.columns import CATALOGUE_COLUMNS, RATING_COLUMNS
from cinetaxa.datasets.reading.row_locator import RowLocator
from cinetaxa.datasets.reading.rows import read_table
from cinetaxa.datasets.scales import Scale
from cinetaxa.datasets.titles.matching import match_to_catalogue


@dataclass(frozen=True, eq=False)
class OwnRatings:
    """One person's ratings of a dataset's films.

    Attributes:
        ratings: `item`, `rating` (on the dataset's scale) and `timestamp`. One row a film, oldest first.
        unmatched: `line`, `title` and `cause` of each rated row that fits no film, or several.
        scale: The scale of the person's file.
    """

    ratings: pd.DataFrame
    unmatched: pd.DataFrame
    scale: Scale


def read_own_ratings(path: str | Path, dataset: Dataset) -> OwnRatings:
    """Read a Letterboxd or IMDb export, or a plain table of films and ratings, for a dataset's films."""
    columns = CATALOGUE_COLUMNS | {name: RATING_COLUMNS[name] for name in ("rating", "timestamp")}
    table, origin = read_table(path, columns, required=["title", "rating"]), RowLocator(str(path))
    table = table[table["rating"] != ""]
    table = table.assign(user="me", item=table.index.astype("str"))
    films = build_items(table, origin)
    rated, scale = build_ratings(table, origin, None, None)
    fits = match_to_catalogue(films, dataset.items)
    single = np.array([len(found) == 1 for found in fits])
    share = (rated["rating"] - scale.low) / (scale.high - scale.low)
    ratings = rated.assign(rating=dataset.scale.low + share * (dataset.scale.high - dataset.scale.low))
    ratings = ratings[single].assign(item=[found[0] for found in fits if len(found) == 1])
    ratings = ratings.sort_values("timestamp", kind="stable").drop_duplicates("item", keep="last")
    causes = ["fits several films" if found else "not in the catalogue" for found in fits]
    unmatched = pd.DataFrame({"line": table.index, "title": films["title"], "cause": causes})[~single]
    return OwnRatings(
        ratings[["item", "rating", "timestamp"]].reset_index(drop=True),
        unmatched.reset_index(drop=True),
        scale,
    )
