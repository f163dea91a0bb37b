"""Text for people and for comparison: decoding, counts, times, accent folding and escaping."""

import re
import time
import unicodedata
from datetime import UTC, datetime

from cinetaxa.errors import InputError

CONTROLS = "[\\x00-\\x1f\\x7f-\\x9f\u2028\u2029\ufffe\uffff]+"
"""A pattern that both Python and Arrow read."""

_CONTROLS = re.compile(CONTROLS)
_MARKUP = re.compile(r"[\\`*_\[\]<>#|&~!@$]|^[-+]|(?<=\d)[.)](?= )|:(?=//)")
# The marks on й, ї and ў make letters of their own, and are not accents.
_ACCENTS = re.compile("(?<![иіу])[\u0300-\u036f]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"}
)


def decode(content: bytes, name: object) -> str:
    """The text of a file that a user saved as UTF-8, UTF-16 or Windows-1252. `name` is for the error."""
    from charset_normalizer import from_bytes

    # Left open, it reads MovieLens as Windows-1250. Its statistics are made for prose, and misjudge short
    # tables, so they are turned off: they took "8½" in UTF-8 for "8Â½".
    best = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=100,
        language_threshold=2,
        preemptive_behaviour=False,
    ).best()
    if best is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(best)


def fold_accents(text: str) -> str:
    """The text in lower case and without accents, as titles, labels and tags are compared.

    >>> fold_accents("Amélie"), fold_accents("Brødre")
    ('amelie', 'brodre')
    """
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def counted(count: int, noun: str) -> str:
    """`1 film`, `3,883 films`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def utc(moment: float) -> str:
    """A Unix time as it is recorded and printed: UTC, to the second."""
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def now() -> str:
    """The present time, as it is recorded and printed."""
    return utc(time.time())


def one_line(text: str) -> str:
    """Without line breaks, or control characters that a terminal would obey and XML cannot hold."""
    return _CONTROLS.sub(" ", text)


def markdown(text: str) -> str:
    """One line that Markdown shows as it is."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text).lstrip())
