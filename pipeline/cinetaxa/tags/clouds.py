"""Clouds counted from taggings. A set of clouds is a sparse matrix with a column for each tag."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cinetaxa.datasets import Dataset
from cinetaxa.tags.folding import Folding, fold


def sparse(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], weights: np.ndarray | None = None
) -> csr_array:
    """The matrix whose cells sum the weights (1 by default) given for them."""
    weights = np.ones(len(rows)) if weights is None else weights
    cells = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return csr_array((np.asarray(weights, np.float64), cells), shape=shape)


def applications(taggings: pd.DataFrame, items: pd.Index, tags: np.ndarray) -> pd.DataFrame:
    """`user`, and the positions of `item` and `tag`, for the taggings of `items`.

    `tags` holds each tagging's folded tag. A user applies a tag to an item once, however often
    and in however many spellings they wrote it.
    """
    table = pd.DataFrame(
        {"user": taggings["user"].array, "item": items.get_indexer(taggings["item"]), "tag": tags}
    )
    return table[table["item"] >= 0].drop_duplicates(ignore_index=True)


def collaborative_clouds(applied: pd.DataFrame, shape: tuple[int, int]) -> csr_array:
    """Items × tags: how many users applied each tag to each item."""
    return sparse(applied["item"].to_numpy(), applied["tag"].to_numpy(), shape)


def personal_weights(applied: pd.DataFrame) -> np.ndarray:
    """For each application, how often its user applied that tag anywhere."""
    return applied.groupby(["user", "tag"])["item"].transform("size").to_numpy(np.float64)


def item_clouds(dataset: Dataset, folding: Folding = Folding.SPELLING) -> tuple[csr_array, list[str]]:
    """Films × tags (float32), counting everyone's taggings, and the tags' names."""
    tags, names = fold(dataset.taggings["tag"], folding)
    applied = applications(dataset.taggings, pd.Index(dataset.items["item"]), tags)
    return collaborative_clouds(applied, (len(dataset.items), len(names))).astype(np.float32), names
