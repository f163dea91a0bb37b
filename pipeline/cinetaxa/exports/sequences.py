"""Examples for sequential models: each rating of a split, with the history that predicts it.

A training rating's history is the user's earlier training films. A held-out rating's is all of the user's
films in the parts before its own, as in `evaluate`: no test film is ever shown to predict another.
"""

from collections.abc import Iterator

import numpy as np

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


def sequence_lines(
    users: np.ndarray, items: np.ndarray, parts: np.ndarray, part: int, length: int
) -> Iterator[bytes]:
    """One part as blocks of TSV lines: the user, the history's last `length` films, and the film.

    The ratings are sorted by user and time, and `parts` has 0, 1 or 2 for each. Empty histories are left out.
    """
    rows, shown, starts, ends = _history_bounds(users, parts, part)
    rows, starts, ends = (column[starts < ends] for column in (rows, np.maximum(starts, ends - length), ends))
    # Histories overlap, so the films are written out once, and each history is a slice of that text.
    names = np.array([b"%d " % item for item in range(int(items.max()) + 1)])
    text = names[items[shown]].tobytes().replace(b"\0", b"")  # NumPy pads the shorter names with zeros
    offsets = np.append(0, np.char.str_len(names)[items[shown]].cumsum())
    for block in spans(len(rows), _FILMS_AT_ONCE // length):
        columns = users[rows[block]], offsets[starts[block]], offsets[ends[block]] - 1, items[rows[block]]
        cells = zip(*(column.tolist() for column in columns), strict=True)
        yield b"".join([b"%d\t%b\t%d\n" % (user, text[start:end], item) for user, start, end, item in cells])
