"""Counts and times in words, and users' text made safe to print."""

import re
from datetime import UTC, datetime

CONTROLS = "[\\x00-\\x1f\\x7f-\\x9f\u2028\u2029\ufffe\uffff]+"
"""A pattern that both Python and Arrow read."""

_CONTROLS = re.compile(CONTROLS)
_MARKUP = re.compile(r"[\\`*_\[\]<>#|&~!@$]|^[-+]|(?<=\d)[.)](?= )|:(?=//)")


def counted(count: int, noun: str) -> str:
    """`1 film`, `3,883 films`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def utc(moment: float) -> str:
    """A Unix time as it is recorded and printed: UTC, to the second."""
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def one_line(text: str) -> str:
    """Without line breaks, or control characters that a terminal would obey and XML cannot hold."""
    return _CONTROLS.sub(" ", text)


def markdown(text: str) -> str:
    """One line that Markdown shows as it is."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text).lstrip())
