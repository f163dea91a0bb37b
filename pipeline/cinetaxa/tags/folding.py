"""Tag normalisation: merging tags that differ in case, spelling, inflection or wording."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cinetaxa.tags.lemmas import lemmas
from cinetaxa.text import fold_accents


class Folding(IntEnum):
    """The level of tag normalisation. Each level includes the earlier ones."""

    NONE = 0
    CASE = 1
    SPELLING = 2
    LEMMAS = 3
    CONCEPTS = 4

    @classmethod
    def of(cls, exact_tags: bool) -> "Folding":
        """The level for the option `--exact-tags`: spelling if it is set, and concepts if not."""
        return cls.SPELLING if exact_tags else cls.CONCEPTS


WORD = re.compile(r"([^\W_]+(?:'[^\W_]+)*)")
# Between digits a mark means something: 4.5 is not 45. Signs such as + # * are always kept.
_MARKS = r"""[\s\-‐–—_'"“”.,:;!?/()\[\]]+"""
_SEPARATOR, _BETWEEN_DIGITS = re.compile(_MARKS), re.compile(rf"(?<=\d)({_MARKS})(?=\d)")
_BRITISH = re.compile(
    r"(?P<our>(?:arm|behavi|col|fav|glam|harb|hon|hum|lab|neighb|rum)ou(?=r))"
    r"|(?P<ise>(?<=[a-z]{3}[lmnrt])is(?=(?:e|ed|ation)\b))"
    r"|(?P<tre>(?<=thea)tre|(?<=cen)tre\b)"
)
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
# "Cyberpunk films", "Films about dogs" and "Film noir" name the topics cyberpunk, dogs and noir.
_FILM_WORDS = re.compile(
    r"^(?:films?|movies?) (?:about |set in (?:the )?|directed by |(?=based on |noir))| (?:films?|movies?)$"
)
# Everyday names of topics that taxonomies call something else.
_SYNONYMS = {
    "science fiction": ("sci-fi", "sf"),
    "romantic comedy": ("rom-com",),
    "biography": ("biopic", "biographical"),
    "animation": ("animated",),
    "romance": ("romantic",),
    "history": ("historical",),
    "politics": ("political",),
    "satire": ("satirical",),
    "dystopia": ("dystopian",),
    "black comedy": ("dark comedy",),
    "children": ("kids", "children's"),
    "world war ii": ("wwii", "ww2", "world war 2", "second world war"),
    "world war i": ("wwi", "ww1", "world war 1", "first world war"),
}


def lower(tag: str) -> str:
    """The tag in lower case, with plain characters and single spaces."""
    return " ".join(unicodedata.normalize("NFKC", tag).lower().replace("’", "'").split())


def _american(match: re.Match[str]) -> str:
    return match[0][:-1] if match["our"] else "iz" if match["ise"] else "ter"


@lru_cache(maxsize=1 << 18)
def spelling_key(name: str) -> str:
    """A key that the spellings of a lower-case tag share, such as `sci-fi`, `sci fi` and `scifi`."""
    plain = fold_accents(name)
    if "our" in plain or "is" in plain or "tre" in plain:  # the pattern is slow, and few tags need it
        plain = _BRITISH.sub(_american, plain)
    parts = _BETWEEN_DIGITS.split(plain.replace("&", "and"))
    parts[::2] = [_SEPARATOR.sub("", part) for part in parts[::2]]
    return "".join(parts) or name


def _lemma_keys(names: list[str]) -> list[str]:
    """Keys that the inflections of lower-case tags share, such as `zombies` and `zombie`."""
    pieces = WORD.split("".join(f"{name}\n" for name in names))  # the words, and what lies between them
    table = lemmas(pieces)
    return list(map(spelling_key, "".join([table.get(piece, piece) for piece in pieces]).split("\n")[:-1]))


def topic(name: str) -> str:
    """A lower-case tag or concept label, without the words that only say that it is about films."""
    return _FILM_WORDS.sub("", name) or name


def _concept_keys(names: list[str]) -> list[str]:
    meant: dict[str, str] = {}
    for name, others in _SYNONYMS.items():
        key, *other_keys = _lemma_keys([name, *others])
        meant |= dict.fromkeys(other_keys, key)
    return [meant.get(key, key) for key in _lemma_keys(list(map(topic, names)))]


def _spelling_keys(names: list[str]) -> list[str]:
    # `oe` stands for `ö` only where someone wrote the umlaut: a poet is no pot.
    written_out = {
        spelling_key(name.translate(_UMLAUTS)): spelling_key(name) for name in names if not name.isascii()
    }
    return [written_out.get(key, key) for key in map(spelling_key, names)]


_STEPS: dict[Folding, Callable[[list[str]], list[str]]] = {
    Folding.SPELLING: _spelling_keys,
    Folding.LEMMAS: _lemma_keys,
    Folding.CONCEPTS: _concept_keys,
}


def fold(
    tags: Iterable[str], folding: Folding = Folding.SPELLING, *, votes: np.ndarray | None = None
) -> tuple[NDArray[np.int64], list[str]]:
    """Normalise tags. Returns each tag's position among the folded tags, and their names, sorted.

    A folded tag is named by its most used spelling, in lower case. `votes` says how much each
    occurrence counts in that choice (1 by default).
    """
    codes, spellings = pd.factorize(pd.Series(tags, dtype="str"))
    if folding >= Folding.CASE:
        lowered, spellings = pd.factorize(pd.Series([lower(tag) for tag in spellings.tolist()], dtype="str"))
        codes = lowered[codes]
    names = np.array(spellings.tolist(), dtype=object)
    uses = np.bincount(codes, votes, len(names))
    # With the most used spelling first, the first of each group names it.
    order = np.argsort(names)
    order = order[np.argsort(-uses[order], kind="stable")]
    names, groups = names[order], np.argsort(order)
    for step, keys in _STEPS.items():
        if folding >= step:
            merged, _ = pd.factorize(np.array(keys(names.tolist()), dtype=object))
            names, groups = names[np.unique(merged, return_index=True)[1]], merged[groups]
    order = np.argsort(names)
    return np.argsort(order)[groups][codes], names[order].tolist()
