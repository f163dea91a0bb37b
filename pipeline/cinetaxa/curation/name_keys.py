"""The forms in which names are compared, and in which they become part of an id."""

import re
import unicodedata
from functools import lru_cache

from cinetaxa.text import fold_accents

_SILENT = re.compile(r"['’]s\b|['’]|\((?:genre|feature)\)|\[feature\]")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_GENERIC = frozenset({"film", "films", "movie", "movies", "cinema", "the", "a", "an"})
_PLURAL = re.compile(r"(?<=\w{3})(?:(?<![siu\d])s|(?:(?<=[sc]h)|(?<=hero))es)$")
_FIRST_VARIATION_SELECTOR = "\ufe00"


def _split(name: str) -> list[str]:
    """The runs of letters and digits, in lower case and without accents."""
    text = _SILENT.sub("", fold_accents(name))
    if text.isascii():
        return _ASCII_WORD.findall(text)
    return "".join(each if _is_in_word(each) else " " for each in text).split()


def _is_in_word(character: str) -> bool:
    """Whether a character is a letter, a digit, or a mark such as a vowel of Hindi or Thai."""
    return character.isalnum() or (
        character < _FIRST_VARIATION_SELECTOR and unicodedata.category(character).startswith("M")
    )


@lru_cache(maxsize=1 << 12)
def words(name: str) -> tuple[str, ...]:
    """A name's words without case, accents or punctuation, and without those such as "films"."""
    return tuple([word for word in _split(name.replace("&", " and ")) if word not in _GENERIC])


def slug(name: str) -> str:
    """A name as part of an id. One without a letter or a digit is spelled by its bytes.

    >>> slug("Children's and family"), slug("Film noir"), slug("★")
    ('children-and-family', 'film-noir', 'e29885')
    """
    return "-".join(_split(name)) or name.encode(errors="replace").hex()


def _singular(word: str) -> str:
    return word[:-3] + "y" if word.endswith("ies") and word != "zombies" else _PLURAL.sub("", word)


@lru_cache(maxsize=1 << 18)  # most names are distinct, but their parts recur
def _part_key(part: str) -> str:
    """The `name_key` of a text without spaces."""
    return " ".join([_singular(word) if word[-1] == "s" else word for word in words(part)])


def name_key(name: str) -> str:
    """The form in which two names of one meaning are equal.

    >>> name_key("Romantic Comedies"), name_key("romantic-comedy film"), name_key("Western (genre) films")
    ('romantic comedy', 'romantic comedy', 'western')
    """
    return " ".join(filter(None, map(_part_key, name.split())))


def search_key(name: str) -> str:
    """The form in which a typed name must equal a concept's: "scifi" finds "Sci-Fi"."""
    return name_key(name).replace(" ", "") or name.casefold()
