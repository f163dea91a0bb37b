"""Clouds counted from taggings. A set of clouds is a sparse matrix with a column for each tag."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cinetaxa.datasets import Dataset
from cinetaxa.features import sparse_matrix
from cinetaxa.tags.folding import Folding, fold


def top_tags(clouds: csr_array, n: int | None = None) -> pd.DataFrame:
    """A table of each cloud's `n` heaviest tags, heaviest first: `row`, `tag` (a column) and `weight`."""
    cells = clouds.tocoo()
    order = np.lexsort((cells.col, -cells.data, cells.row))
    table = pd.DataFrame({"row": cells.row[order], "tag": cells.col[order], "weight": cells.data[order]})
    return table if n is None else table.groupby("row").head(n).reset_index(drop=True)


def top_tag_names(clouds: csr_array, names: list[str], n: int = 5) -> list[list[str]]:
    """The names of each cloud's `n` heaviest tags."""
    found: list[list[str]] = [[] for _ in range(clouds.shape[0])]
    for row, tag, _ in top_tags(clouds, n).itertuples(index=False):
        found[row].append(names[tag])
    return found


def applications(taggings: pd.DataFrame, items: pd.Index, tags: np.ndarray) -> pd.DataFrame:
    """The distinct taggings of `items`, as a table of `user` and the positions of `item` and `tag`.

    `tags` holds each tagging's folded tag. A user applies a tag to an item once, however often
    and in however many spellings they wrote it.
    """
    table = pd.DataFrame(
        {"user": taggings["user"].array, "item": items.get_indexer(taggings["item"]), "tag": tags}
    )
    return table[table["item"] >= 0].drop_duplicates(ignore_index=True)


def collaborative_clouds(applied: pd.DataFrame, shape: tuple[int, int]) -> csr_array:
    """Items × tags: how many users applied each tag to each item."""
    return sparse_matrix(applied["item"].to_numpy(), applied["tag"].to_numpy(), shape)


def era_clouds(items: pd.DataFrame) -> csr_array:
    """Films × periods: 1 for a film's decade, its half of that decade, and its year."""
    years = items["year"].to_numpy(np.int64, na_value=0)
    dated = np.flatnonzero(years)
    periods = np.concatenate([years[dated] // length * 100 + length for length in (10, 5, 1)])
    distinct, columns = np.unique(periods, return_inverse=True)
    return sparse_matrix(np.tile(dated, 3), columns, (len(items), len(distinct)))


def item_clouds(dataset: Dataset, folding: Folding = Folding.SPELLING) -> tuple[csr_array, list[str]]:
    """Films × tags (float32), counting everyone's taggings, and the tags' names."""
    tags, names = fold(dataset.taggings["tag"], folding)
    applied = applications(dataset.taggings, pd.Index(dataset.items["item"]), tags)
    return collaborative_clouds(applied, (len(dataset.items), len(names))).astype(np.float32), names
