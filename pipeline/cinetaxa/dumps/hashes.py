"""Vectorised 64-bit hashes of RDF terms. A collision can only keep a needless line."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from cinetaxa.dumps.arrays import Positions, windows

Hashes = NDArray[np.uint64]

LITERAL = 0
"""The hash of every literal, so that a join on literals keeps all that it might match."""

MIX = np.uint64(0x9E3779B97F4A7C15)
_CHUNK = 64
_HASHED_BYTES = 8 * _CHUNK
_MAX_LEADING_BITS = 24
# Row n keeps the first n bytes of a chunk.
_MASKS = (255 * np.tri(_CHUNK + 1, _CHUNK, -1, np.uint8)).view(np.uint64)
_WEIGHTS = np.cumprod(np.full(_CHUNK // 8, MIX))


def hash_spans(text: bytes, starts: Positions, ends: Positions) -> Hashes:
    """One hash for each span of the text, in which at least 64 bytes must follow every span."""
    chunks = windows(text, f"V{_CHUNK}")
    hashes = (ends - starts).astype(np.uint64)
    rows, places = np.arange(len(starts)), np.maximum(starts, ends - _HASHED_BYTES)
    while len(rows):
        words = chunks[places].view(np.uint64).reshape(len(rows), -1)
        words &= _MASKS.take(ends - places, axis=0, mode="clip")
        words ^= words >> np.uint64(32)  # a product carries a difference only towards the high bits
        mixed = hashes[rows] ^ (words @ _WEIGHTS)
        hashes[rows] = (mixed ^ (mixed >> np.uint64(32))) * MIX
        longer = np.flatnonzero(ends - places > _CHUNK)
        rows, places, ends = rows[longer], places[longer] + _CHUNK, ends[longer]
    return hashes


def hash_terms(terms: Iterable[str | bytes]) -> Hashes:
    """The hashes of terms as a dump spells them."""
    spelled = [term.encode() if isinstance(term, str) else term for term in terms]
    lengths = np.fromiter(map(len, spelled), np.intp, len(spelled))
    ends = lengths.cumsum()
    return hash_spans(b"".join(spelled) + bytes(_CHUNK), ends - lengths, ends)


def distinct(values: Hashes) -> Hashes:
    """The sorted, distinct values. Sorting is several times as quick here as `np.unique`'s hash table."""
    values = np.sort(values)
    return values[np.concatenate([[True], values[1:] != values[:-1]])] if len(values) else values


def is_member(values: Hashes, members: Hashes) -> NDArray[np.bool_]:
    """A mask of the values that are in the sorted array `members`."""
    # A table of the members' leading bits rules out most values for a fraction of a binary search's cost.
    bits = min(len(members).bit_length() + 5, _MAX_LEADING_BITS)
    leading = np.zeros(1 << bits, bool)
    leading[_leading(members, bits)] = True
    found = leading.take(_leading(values, bits))
    rows = np.flatnonzero(found)
    rows = rows[values[rows].argsort()]  # in order, the binary searches stay in the processor's cache
    found[rows] = members.take(members.searchsorted(values[rows]), mode="clip") == values[rows]
    return found


def _leading(hashes: Hashes, bits: int) -> Positions:
    return (hashes >> np.uint64(64 - bits)).view(np.intp)
