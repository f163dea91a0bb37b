"""Examples for sequential models: each rating of a split, with the history that predicts it.

A training rating's history is the user's earlier training films. A held-out rating's is all of the user's
films in the parts before its own, as in `evaluate`: no test film is ever shown to predict another.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cinetaxa.parallel import spans

_FILMS_AT_ONCE = 1 << 21


def _history_bounds(users: np.ndarray, parts: np.ndarray, part: int) -> tuple[np.ndarray, ...]:
    """The rows of the part, the rows that histories hold, and where each history starts and ends in those."""
    rows, shown = np.flatnonzero(parts == part), np.flatnonzero(parts < max(part, 1))
    starts = np.searchsorted(users[shown], users[rows])
    ends = np.searchsorted(users[shown], users[rows], "right") if part else np.arange(len(rows))
    return rows, shown, starts, ends


def without_history(users: np.ndarray, parts: np.ndarray) -> int:
    """How many validation and test ratings have an empty history."""
    bounds = (_history_bounds(users, parts, part)[2:] for part in (1, 2))
    return sum(int((starts == ends).sum()) for starts, ends in bounds)


def sequences(
    users: np.ndarray, items: np.ndarray, parts: np.ndarray, part: int, length: int
) -> Iterator[pa.Table]:
    """Blocks of `user`, `history` (its last `length` films, joined by spaces) and `item`, for one part.

    The ratings are sorted by user and time, and `parts` has 0, 1 or 2 for each. Empty histories are left out.
    """
    rows, shown, starts, ends = _history_bounds(users, parts, part)
    rows, starts, ends = (column[starts < ends] for column in (rows, np.maximum(starts, ends - length), ends))
    names, films = pa.array(np.arange(items.max() + 1)).cast(pa.string()), items[shown]
    for block in spans(len(rows), _FILMS_AT_ONCE // length):
        lengths = ends[block] - starts[block]
        offsets = np.append(0, lengths.cumsum())
        history = films[np.arange(offsets[-1]) + np.repeat(starts[block] - offsets[:-1], lengths)]
        joined = pc.binary_join(pa.ListArray.from_arrays(offsets, names.take(history)), " ")
        yield pa.table({"user": users[rows[block]], "history": joined, "item": items[rows[block]]})
