"""Film titles: their normalised forms, their qualifiers and their parts."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from cinetaxa.datasets import title_key

_QUALIFIER = re.compile(
    r"(?i) \(((?:[^()]* )?(?:film|movie|serial|(?:mini)?series|documentary|special|short|video|OVA|anime"
    r"|franchise|disambiguation|play|novel|musical|soundtrack|album|song|game|\d{4}))\)$"
)
_BREAK = re.compile(r": | [-–—] |[,;]? or[,:] |[,;] or |(?<=\w\w)(?:[!?]|\.\.\.) | ?\(")
_MAY_SPLIT = re.compile(r"[-–—:,;!?.('’]|resents")
_CREDIT = re.compile(
    r"(?!The |A )(?:(?:[A-Z]\S* ){1,3}?(?:[A-Z]\S*(?:['’]s|s['’])|[Pp]resents:?)|Disney's) (.+)"
)
_NUMBERED = re.compile(r"(?i)(.+?),? (?:part |vol\.? |episode )?(?:\d{1,2}|[ivx]{1,4})")


class NormalisedTitle(NamedTuple):
    """A title in the forms in which it is compared.

    Attributes:
        text: As it was written.
        key: Its normalised words, with spaces between them.
        compact: The key without spaces, so that `Good Fellas` equals `Goodfellas`.
    """

    text: str
    key: str
    compact: str

    @classmethod
    @lru_cache(maxsize=1 << 16)
    def of(cls, text: str) -> "NormalisedTitle":
        """Normalise a title."""
        key = title_key(text)
        return cls(text, key, key.replace(" ", ""))

    @property
    def numbers(self) -> frozenset[str]:
        """The numbers in the title, which tell sequels apart. 1 is left out: first films seldom have it."""
        return frozenset(word for word in self.key.split() if word.isdigit()) - {"1"}

    @property
    def series_position(self) -> tuple[str, int]:
        """The title without a closing number below 20, and that number; 1 if there is none."""
        series, _, last = self.key.rpartition(" ")
        if series and last.isascii() and last.isdigit() and 0 < int(last) < 20:
            return series, int(last)
        return self.key, 1


def split_qualifier(label: str) -> tuple[str, str]:
    """A label's title, and the qualifier in brackets that tells namesakes apart: `Heat`, `1995 film`."""
    found = _QUALIFIER.search(label) if label.endswith(")") else None
    return (label[: found.start()], found[1]) if found else (label, "")


def title_parts(titles: Iterable[NormalisedTitle]) -> list[tuple[str, NormalisedTitle]]:
    """The shorter forms of some titles, each with its kind.

    `head` is what precedes a subtitle, `tail` is the subtitle, and `credit` is what follows a name such as
    `Bram Stoker's`.
    """
    return [(kind, NormalisedTitle.of(text)) for title in titles for kind, text in _parts(title.text)]


def _parts(text: str) -> Iterator[tuple[str, str]]:
    if not _MAY_SPLIT.search(text):
        return
    for found in list(_BREAK.finditer(text))[:3]:
        head, tail = text[: found.start()], text[found.end() :]
        if head and tail:
            yield "head", head
            if not found[0].endswith("("):
                yield "tail", tail
            if series := _NUMBERED.fullmatch(head):
                yield "tail", f"{series[1]} {tail}"
    if ("'" in text or "’" in text or "resents" in text) and (credited := _CREDIT.fullmatch(text)):
        yield "credit", credited[1]
