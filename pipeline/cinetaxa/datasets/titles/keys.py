"""Normalising titles, so that different spellings of one title compare equal."""

import html
import re
from functools import lru_cache

from cinetaxa.datasets.titles.parsing import LONGEST_TITLE
from cinetaxa.text import fold_accents

_SYMBOLS = str.maketrans({"&": " and ", "+": " and "} | dict.fromkeys("'’‘`ʻʼ"))
_SUPERSCRIPT_OR_FRACTION = re.compile("([²³¹¼-¾⅐-⅞])")
_WORD = re.compile(r"[^\W_]+")
_ASCII_WORDS = bytes(code if chr(code).isalnum() else 32 for code in range(256))
_ELIDED_ARTICLES = ("l'", "l’")
# Only words that are nothing but articles: "Die Hard" and "I, Robot" keep their first word.
_LEADING_ARTICLES = frozenset(["the", "a", "an", "la", "le", "les", "il", "el", "los", "las", "der", "das"])
_SEQUEL_WORDS = frozenset(["part", "pt", "vol", "volume", "episode", "chapter", "no", "number"])
_NUMERALS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    " seventeen eighteen nineteen twenty",
    "1 ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx",
)
# fmt: off
_SPELLINGS = {
    **{word: str(number) for row in _NUMERALS for number, word in enumerate(row.split(), 1)},
    "first": "1st", "second": "2nd", "third": "3rd", "fourth": "4th", "fifth": "5th", "sixth": "6th",
    "seventh": "7th", "thirteenth": "13th", "thirty": "30", "forty": "40", "fifty": "50", "sixty": "60",
    "seventy": "70", "eighty": "80", "ninety": "90", "doctor": "dr", "mister": "mr", "saint": "st",
    "versus": "vs", "brothers": "bros", "n": "and", "et": "and", "und": "and",
}
# fmt: on
_DIGIT_AFTER_LETTER = re.compile(r"[0-9](?<=[A-Za-z].)")
_LARGE_NUMBERS = frozenset(["hundred", "thousand", *map(str, range(20, 100, 10))])
_COMPOUND_NUMBER = re.compile(r"\b(?:(?:\d\d? )?(?:hundred|thousand)(?: and \d\d?)?|[2-9]0 \d)\b")


def title_words(text: str) -> list[str]:
    """A title's words, in lower case and without accents and punctuation."""
    text = text[:LONGEST_TITLE]
    if "&" in text:
        text = html.unescape(text)
    if text.isascii():  # nearly all titles, and several times as fast
        plain = text.lower().replace("&", " and ").replace("+", " and ")
        return plain.encode().translate(_ASCII_WORDS, b"'`").decode().split()
    plain = fold_accents(_SUPERSCRIPT_OR_FRACTION.sub(r" \1", text).replace("´", "'"))
    return _WORD.findall(plain.translate(_SYMBOLS))


@lru_cache(maxsize=1 << 17)
def title_key(text: str) -> str:
    """A title's comparison key: no case, accents, punctuation or leading article, and numbers as digits.

    >>> title_key("The Godfather: Part II"), title_key("Godfather 2")
    ('godfather 2', 'godfather 2')
    """
    words = title_words(text[2:] if text[:2].lower() in _ELIDED_ARTICLES else text)
    if len(words) > 1 and words[0] in _LEADING_ARTICLES:
        del words[0]
    if _DIGIT_AFTER_LETTER.search(text):
        words = _DIGIT_AFTER_LETTER.sub(r" \g<0>", " ".join(words)).split()
    words = [_SPELLINGS.get(word, word) for word in words]
    if not _LARGE_NUMBERS.isdisjoint(words):
        words = _COMPOUND_NUMBER.sub(_compound_value, " ".join(words)).split()
    if not _SEQUEL_WORDS.isdisjoint(words):
        for position in range(len(words) - 2, 0, -1):
            if words[position] in _SEQUEL_WORDS and (
                words[position + 1].isdigit() or words[position + 1] == "i"
            ):
                words[position : position + 2] = [words[position + 1].replace("i", "1")]
    return " ".join(words) or text[:LONGEST_TITLE].strip()


def _compound_value(number: re.Match[str]) -> str:
    """The value of a number in words, such as `1 hundred and 1`."""
    total = 0
    for word in number[0].split():
        if word in ("hundred", "thousand"):
            total = (total or 1) * (100 if word == "hundred" else 1000)
        elif word != "and":
            total += int(word)
    return str(total)
