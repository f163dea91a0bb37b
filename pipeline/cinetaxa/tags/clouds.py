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


def scaled(clouds: csr_array, factors: np.ndarray) -> csr_array:
    """Each cloud times its factor."""
    result = clouds.copy()
    result.data *= np.repeat(factors, np.diff(clouds.indptr))
    result.eliminate_zeros()
    return result


def unit(clouds: csr_array) -> csr_array:
    """The clouds at length 1. Empty ones stay empty."""
    if not clouds.nnz:
        return clouds
    tiny = np.finfo(clouds.dtype).tiny
    # First down to at most 1, so that no square overflows.
    clouds = scaled(clouds, 1 / np.maximum(clouds.max(axis=1).toarray(), tiny))
    return scaled(clouds, 1 / np.maximum(np.sqrt(clouds.power(2).sum(axis=1)), tiny))


def heaviest(clouds: csr_array, n: int | None = None) -> pd.DataFrame:
    """`row`, `tag` (positions) and `weight`: each cloud's `n` heaviest tags, heaviest first."""
    cells = clouds.tocoo()
    order = np.lexsort((cells.col, -cells.data, cells.row))
    table = pd.DataFrame({"row": cells.row[order], "tag": cells.col[order], "weight": cells.data[order]})
    return table if n is None else table.groupby("row").head(n).reset_index(drop=True)


def listed(clouds: csr_array, names: list[str], n: int = 5) -> list[str]:
    """Each cloud's `n` heaviest tags in one line."""
    found: list[list[str]] = [[] for _ in range(clouds.shape[0])]
    for row, tag, _ in heaviest(clouds, n).itertuples(index=False):
        found[row].append(names[tag])
    return [", ".join(tags) for tags in found]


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
