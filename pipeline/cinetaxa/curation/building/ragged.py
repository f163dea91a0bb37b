"""Joining rows to lists of several lengths, which are stored end to end."""

import numpy as np


def expand(keys: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's number, repeated beside each position in its key's list. List k ends where k + 1 starts.

    >>> [each.tolist() for each in expand(np.array([1, 0, 1]), np.array([0, 1, 3]))]
    [[0, 0, 1, 2, 2], [1, 2, 0, 1, 2]]
    """
    lengths = np.diff(starts)[keys]
    rows = np.repeat(np.arange(len(keys)), lengths)
    return rows, np.arange(len(rows)) + (starts[keys] + lengths - np.cumsum(lengths))[rows]
