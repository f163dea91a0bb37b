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
# Bytes that Western text in Windows-1252 never has.
_GARBLED = re.compile(
    rb"""(?=[\x80-\xff]) (?:
        [\xc2-\xc5][\x80-\xbf] | (?<=[a-z])[\xc6-\xde][\x80-\xbf]  # an accent in UTF-8
        | \xe2[\x80-\x9f] | \xf0\x9f | \xef\xbb\xbf                # its punctuation, emoji and first mark
        | (?:[\xc6-\xf0][\x80-\xbf]{1,3}){2} | [\xc0-\xff]{5}      # a word in another alphabet
        | (?<=[A-Za-z])[\x87\x88\x8a\x8e\x9f][a-z]                 # an accent in Mac Roman
        | [\x81\x8d\x8f\x90\x9d]                                   # no character at all
    )""",
    re.VERBOSE,
)
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"}
)


def _encoding_error(content: bytes, name: object) -> InputError:
    """The error for a file in two encodings, or in an unknown one. It names a line that rules out each."""
    lines = list(enumerate(content.splitlines(), 1))
    utf8 = next((number for number, line in lines if line.decode(errors="ignore").encode() != line), 1)
    windows = next((number for number, line in lines if _GARBLED.search(line)), 1)
    return InputError(
        f"{name} is not text in UTF-8, UTF-16 or Windows-1252 throughout: line {utf8} is not UTF-8, and "
        f"line {windows} is not Windows-1252. Save all of it in one of these encodings."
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
    if best is None or (best.encoding == "cp1252" and _GARBLED.search(content)):
        raise _encoding_error(content, name)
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
    return f"{count:,} {noun}{'' if abs(count) == 1 else 's'}"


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
