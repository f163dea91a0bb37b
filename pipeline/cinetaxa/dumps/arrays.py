"""Text as arrays, on which NumPy and Arrow work without Python's lock, so that threads can share a job."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Positions = NDArray[np.intp]

THREADS = 2
"""Enough to keep up with decompression, which one thread must do alone."""


def windows(text: bytes, dtype: str) -> NDArray:
    """A view of the text as overlapping values of this type, one starting at each byte."""
    return np.ndarray(len(text) - np.dtype(dtype).itemsize + 1, dtype, text, strides=(1,))


def positions(text: bytes | pa.Buffer, byte: bytes) -> Positions:
    """The places in the text that hold this byte, in order."""
    # Looking through the matches 16 at a time, as bits, takes half as long as `np.flatnonzero` on them.
    packed = np.packbits(np.frombuffer(text, np.uint8) == ord(byte), bitorder="little")
    packed.resize(len(packed) + len(packed) % 2, refcheck=False)
    groups = packed.view("<u2")
    rows = np.flatnonzero(groups != 0)
    bits = groups.take(rows)
    found: list[Positions] = []
    while not found or len(rows):
        # Subtracting 1 clears the lowest set bit and sets those below it.
        lower = bits - 1
        found.append((rows << 4) + np.bitwise_count(lower & ~bits))
        bits &= lower
        more = np.flatnonzero(bits != 0)
        rows, bits = rows[more], bits[more]
    return found[0] if len(found) == 1 else np.sort(np.concatenate(found), kind="stable")


def take_lines(text: bytes | pa.Buffer, breaks: Positions, rows: Positions) -> pa.LargeBinaryArray:
    """These lines of the text, with their line ends. Line `n` follows the line end at `breaks[n]`."""
    lines = pa.Array.from_buffers(
        pa.large_binary(), len(breaks) - 1, [None, _buffer(breaks + 1), pa.py_buffer(text)]
    )
    # `pa.array` would import pandas.
    return lines.take(pa.Array.from_buffers(pa.int64(), len(rows), [None, _buffer(rows)]))


def joined(lines: pa.LargeBinaryArray) -> memoryview:
    """The text of the lines that `take_lines` gave, without a copy."""
    return memoryview(lines.buffers()[2])[: lines.total_values_length]


def _buffer(values: Positions) -> pa.Buffer:
    return pa.py_buffer(np.ascontiguousarray(values, np.int64))
