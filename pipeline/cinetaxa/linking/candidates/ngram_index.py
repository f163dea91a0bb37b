"""An n-gram index for blocking: it finds the strings that resemble a query without comparing all pairs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process
from scipy.sparse import csr_array

_NGRAM_LENGTH = 4
_BUCKETS = 1 << 20
_MAX_POSTINGS = 600
"""Upper limit on the keys that one query reaches through its n-grams, which bounds its work."""
_BATCH_SIZE = 4096


def _ngrams(keys: Sequence[str]) -> csr_array:
    """A binary matrix of keys × hashed character n-grams."""
    text = "".join(f"  {key}  " for key in keys)
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
    count = max(len(codes) - _NGRAM_LENGTH + 1, 0)
    hashes = np.zeros(count, np.uint32)
    for offset in range(_NGRAM_LENGTH):
        hashes = (hashes + codes[offset : offset + count]) * np.uint32(0x9E3779B1)
    lengths = np.fromiter(map(len, keys), np.int64, len(keys)) + 4
    inside = np.ones(len(codes), bool)
    for back in range(1, _NGRAM_LENGTH):
        inside[np.cumsum(lengths) - back] = False
    buckets = (hashes[inside[:count]] >> np.uint32(12)).astype(np.int32)
    starts = np.append(0, np.cumsum(lengths - _NGRAM_LENGTH + 1)).astype(np.int32)
    return csr_array((np.ones(len(buckets), np.float32), buckets, starts), shape=(len(keys), _BUCKETS))


def _rank_in_row(rows: np.ndarray) -> np.ndarray:
    """For sorted row numbers, each entry's position within its row."""
    counts = np.bincount(rows)
    return np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]


class NgramIndex:
    """An inverted index from character 4-grams to the keys that contain them."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = np.array(keys, dtype=object)
        self._postings = _ngrams(keys).T.tocsr()
        self._postings.sum_duplicates()
        self._postings.data[:] = 1
        self._frequency = np.diff(self._postings.indptr)
        self._lengths = np.fromiter(map(len, keys), np.float32, len(keys))

    def nearest(
        self, queries: Sequence[str], limit: int
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float32]]:
        """Up to `limit` similar keys for each query, as query positions, key positions and similarities."""
        found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))]
        for start in range(0, len(queries), _BATCH_SIZE):
            block = queries[start : start + _BATCH_SIZE]
            rows, columns = self._overlapping(block, limit)
            pairs = np.array(block, dtype=object)[rows], self._keys[columns]
            found.append((rows + start, columns, process.cpdist(*pairs, scorer=fuzz.ratio) / 100))
        rows, columns, similarities = map(np.concatenate, zip(*found, strict=True))
        return rows, columns, similarities

    def _overlapping(self, queries: Sequence[str], limit: int) -> tuple[np.ndarray, np.ndarray]:
        """The positions of queries and of the keys that share the largest part of their n-grams."""
        shared = self._rarest(_ngrams(queries)) @ self._postings
        if not shared.nnz:
            return np.empty(0, np.int64), np.empty(0, np.int64)
        counts = np.diff(shared.indptr)
        rows = np.repeat(np.arange(len(queries)), counts)
        best = np.maximum.reduceat(shared.data, shared.indptr[:-1][counts > 0])
        close = np.flatnonzero(shared.data >= 0.4 * np.repeat(best, counts[counts > 0]))
        rows, columns = rows[close], shared.indices[close]
        lengths = np.fromiter(map(len, queries), np.float32, len(queries))
        overlap = shared.data[close] / (lengths[rows] + self._lengths[columns])
        order = np.lexsort((columns, -overlap, rows))
        order = order[_rank_in_row(rows) < limit]
        return rows[order], columns[order].astype(np.int64)

    def _rarest(self, grams: csr_array) -> csr_array:
        """Each query's rarest n-grams within `_MAX_POSTINGS`, and never fewer than two."""
        rows = np.repeat(np.arange(grams.shape[0]), np.diff(grams.indptr))
        frequency = self._frequency[grams.indices].astype(np.int64)
        order = np.argsort(rows << 32 | frequency, kind="stable")
        order = order[frequency[order] > 0]
        rows, frequency, rank = rows[order], frequency[order], _rank_in_row(rows[order])
        total = np.cumsum(frequency)
        spent = total - (total - frequency)[np.arange(len(rows)) - rank]
        keep = (spent <= _MAX_POSTINGS) | (rank < 2)
        starts = np.append(0, np.cumsum(np.bincount(rows[keep], minlength=grams.shape[0]))).astype(np.int32)
        return csr_array((grams.data[order[keep]], grams.indices[order[keep]], starts), shape=grams.shape)
