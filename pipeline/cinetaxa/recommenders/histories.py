"""Users' ratings as arrays, the form in which models read them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cinetaxa.datasets import Dataset
from cinetaxa.parallel import spans

BLOCK_ROWS = 512
"""Upper limit on the users that are scored at once."""

_BLOCK_SCORES = 1 << 25


@dataclass(frozen=True, eq=False)
class Histories:
    """Users' rating histories in CSR layout: row `r` has the entries `indptr[r]:indptr[r + 1]`, oldest first.

    `users` holds each row's position among the dataset's users, or -1 for someone new. `items` holds
    positions in the catalogue, which has `n_items` films.
    """

    users: NDArray[np.int64]
    indptr: NDArray[np.int64]
    items: NDArray[np.int32]
    ratings: NDArray[np.float32]
    timestamps: NDArray[np.int64]
    n_items: int

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        """The histories of all of a dataset's users."""
        ratings = dataset.ratings
        n_users = len(ratings["user"].cat.categories)
        codes = ratings["user"].array.codes
        starts = np.searchsorted(codes, np.arange(n_users, dtype=codes.dtype))
        return cls(
            np.arange(n_users),
            np.append(starts, len(codes)),
            ratings["item"].array.codes.astype(np.int32, copy=False),
            ratings["rating"].to_numpy(),
            ratings["timestamp"].to_numpy(),
            len(dataset.items),
        )

    @classmethod
    def newcomer(cls, dataset: Dataset, liked: NDArray[np.int64]) -> Self:
        """The history of a new user who gave these films the best rating, at the data's latest time."""
        items = np.unique(liked).astype(np.int32)
        ratings = np.full(len(items), dataset.scale.high, np.float32)
        times = np.full(len(items), dataset.ratings["timestamp"].to_numpy().max(initial=0))
        return cls(np.array([-1]), np.array([0, len(items)]), items, ratings, times, len(dataset.items))

    def __len__(self) -> int:
        return len(self.users)

    @property
    def rows(self) -> NDArray[np.int32]:
        """The row of each entry."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.indptr))

    def film_counts(self) -> NDArray[np.int64]:
        """Each film's number of ratings."""
        return np.bincount(self.items, minlength=self.n_items)

    def blocks(self) -> list[slice]:
        """Spans of as many rows as can be scored in memory at once."""
        return spans(len(self), min(BLOCK_ROWS, _BLOCK_SCORES // max(self.n_items, 1)))

    def take(self, rows: NDArray[np.int64] | slice) -> Self:
        """The given rows, in the given order."""
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(len(self)))
        starts = self.indptr[rows]
        return self._entries(self.users[rows], *ranges(starts, self.indptr[rows + 1] - starts))

    def contains(self, other: Self) -> bool:
        """Whether every row of `other` equals the history that its user has here."""
        if (other.users < 0).any():
            return False
        return all(map(np.array_equal, vars(self.take(other.users)).values(), vars(other).values()))

    def where(self, keep: NDArray[np.bool_]) -> Self:
        """The same rows with only the entries marked in `keep`."""
        return self._entries(self.users, np.append(0, np.cumsum(keep))[self.indptr], keep)

    def _entries(self, users: NDArray[np.int64], indptr: NDArray[np.int64], pick: np.ndarray) -> Self:
        return type(self)(
            users, indptr, self.items[pick], self.ratings[pick], self.timestamps[pick], self.n_items
        )

    def matrix(self, values: np.ndarray | None = None) -> csr_array:
        """The histories as a sparse rows × films matrix, with one value for each entry (1 by default)."""
        data = np.ones(len(self.items), np.float32) if values is None else values
        # SciPy sorts a row's entries in place, which would scramble the order in time.
        return csr_array(
            (data, self.items, self.indptr.astype(np.int32)), shape=(len(self), self.n_items), copy=True
        )


def ranges(starts: np.ndarray, lengths: np.ndarray) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Several ranges of whole numbers in CSR layout: where each begins, and all their numbers.

    >>> [part.tolist() for part in ranges(np.array([5, 0]), np.array([2, 3]))]
    [[0, 2, 5], [5, 6, 0, 1, 2]]
    """
    indptr = np.append(0, np.cumsum(lengths))
    return indptr, np.arange(indptr[-1]) + np.repeat(starts - indptr[:-1], lengths)


def typical_count(counts: np.ndarray) -> float:
    """The number of ratings that the median rating's film has, given each film's number. At least 1.

    >>> typical_count(np.array([0, 1, 1, 1, 7]))
    7.0
    """
    ordered = np.sort(counts)
    return float(max(ordered[ordered.cumsum().searchsorted(ordered.sum() / 2)], 1))
