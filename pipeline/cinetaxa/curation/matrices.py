"""Sparse matrices of which films lie under which concepts."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array


def stated_matrix(evidence: pd.DataFrame) -> csr_array:
    """Films × concepts: True where an accepted statement stands. Both columns are categorical."""
    accepted = evidence["accepted"].to_numpy()
    rows, columns = (evidence[name].cat.codes.to_numpy(np.int32)[accepted] for name in ("item", "concept"))
    shape = len(evidence["item"].cat.categories), len(evidence["concept"].cat.categories)
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def relation_matrix(
    related: Mapping[str, Collection[str]], rows: Sequence[str], columns: Sequence[str]
) -> csr_array:
    """True where a row's concept is related to a column's. Concepts without a column are left out."""
    position = {id_: index for index, id_ in enumerate(columns)}
    cells = [
        (row, position[each]) for row, id_ in enumerate(rows) for each in related[id_] if each in position
    ]
    coordinates = np.array(cells, np.int32).reshape(-1, 2).T
    return csr_array((np.ones(len(cells), bool), tuple(coordinates)), shape=(len(rows), len(columns)))
