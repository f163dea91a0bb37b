"""Vectorised 64-bit hashes of RDF terms. A collision can only keep a needless line."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Positions = NDArray[np.intp]

LITERAL = 0
"""The hash of every literal, so that a join on literals keeps all that it might match."""

MIX = np.uint64(0x9E3779B97F4A7C15)
_HASHED_BYTES = 512
_MAX_LEADING_BITS = 24


def word_view(text: bytes) -> Hashes:
    """A view of the text as overlapping 64-bit words, one starting at each byte."""
    return np.ndarray(len(text) - 7, "<u8", text, strides=(1,))


def hash_spans(words: Hashes, starts: Positions, ends: Positions) -> Hashes:
    """One hash for each span of text, which must be followed by at least seven bytes."""
    hashes = (ends - starts).astype(np.uint64)
    places = np.maximum(starts, ends - _HASHED_BYTES)
    rows, left, mixed = np.arange(len(starts)), ends - places, hashes
    while len(rows):
        word = words[places]
        if ending := left.min() <= 8:
            word <<= (8 * np.maximum(8 - left, 0)).astype(np.uint64)
        mixed ^= word
        mixed *= MIX
        mixed ^= mixed >> np.uint64(32)
        places, left = places + 8, left - 8
        if ending:
            hashes[rows] = mixed
            going = left > 0
            rows, places, left, mixed = rows[going], places[going], left[going], mixed[going]
    return hashes


def hash_terms(terms: Iterable[str | bytes]) -> Hashes:
    """The hashes of terms as a dump spells them."""
    spelled = [term.encode() if isinstance(term, str) else term for term in terms]
    lengths = np.fromiter(map(len, spelled), np.intp, len(spelled))
    ends = lengths.cumsum()
    return hash_spans(word_view(b"".join(spelled) + bytes(8)), ends - lengths, ends)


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
