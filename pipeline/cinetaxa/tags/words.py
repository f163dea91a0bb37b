"""Text processing for tag prediction: tokens, hashed features, and mentions of tags."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from cinetaxa.features import sparse_matrix
from cinetaxa.tags.folding import WORD, lower, spelling_key

_GERMAN = """aber alle als am an auch auf aus bei beim bis da damit dann das dass dem den der des die diese
diesem diesen dieser doch durch ein eine einem einen einer eines er es für gegen haben hat ihm ihn ihr ihre
ihrem ihren ihrer im ins ist kann mit muss nach nicht noch nun nur oder ohne sein seine seinem seinen seiner
sich sie sind soll über um und unter vom von vor wenn werden wie wieder wird zu zum zur"""
STOP_WORDS = ENGLISH_STOP_WORDS | frozenset(_GERMAN.split())

_YEAR = re.compile(r"\(\d{4}\)")
_PHRASE_END = re.compile(r"[\n,;:()]")


def words(text: str) -> list[str]:
    """A text's words in lower case, without possessive endings."""
    found = WORD.findall(text := lower(text))
    return [word.removesuffix("'s") for word in found] if "'" in text else found


def content_words(text: str) -> list[str]:
    """A text's words without English and German stop words and single letters."""
    return [word for word in words(text) if len(word) > 1 and word not in STOP_WORDS]


def _year_bins(year: str) -> list[str]:
    """The overlapping bins that a year falls in. The closer two years are, the more bins they share."""
    spans = [(length, shift) for length in (4, 10, 24) for shift in (0, length // 2)]
    return [f"{length} {shift} {(int(year) + shift) // length}" for length, shift in spans] if year else []


def _names(lines: str) -> set[str]:
    return set(filter(None, lines.lower().splitlines()))


def hashed_features(described: pd.DataFrame) -> dict[str, csr_array]:
    """Hashed feature counts of descriptions: a matrix of items × features for each kind of feature.

    Hashing gives a word that no tagged item has a column too, so it still dilutes the words beside it.
    """
    texts = {field: described[field].tolist() for field in described}
    label_words = cache(content_words)
    tokens: dict[str, Iterable[Iterable[str]]] = {
        "words": map(content_words, (described["title"] + "\n" + described["text"]).tolist()),
        "title": (content_words(_YEAR.sub("", title)) for title in texts["title"]),
        "attribute words": (
            set().union(*map(label_words, lines.split("\n"))) for lines in texts["attributes"]
        ),
        "year": map(_year_bins, texts["year"]),
        **{name: map(_names, texts[name]) for name in ("genres", "attributes", "ancestors", "people")},
    }
    hasher = FeatureHasher(1 << 20, input_type="string", alternate_sign=False, dtype=np.float32)
    return {kind: csr_array(hasher.transform(found)) for kind, found in tokens.items()}


def mention_finder(columns: Mapping[str, int], width: int) -> Callable[[Iterable[str]], csr_array]:
    """Make a function that finds tags in texts. `columns` gives each spelling key's tag.

    It returns texts × tags, with 1 where a run of whole words has the tag's key.
    """
    beginnings = {key[:end] for key in columns for end in range(1, min(len(key), 80) + 1)}

    @lru_cache(maxsize=1 << 16)  # genres, attributes and names recur
    def in_phrase(phrase: str) -> tuple[int, ...]:
        found, keys = [], list(map(spelling_key, words(phrase)))
        for end, run in enumerate(keys, 1):
            while run in beginnings:
                if run in columns:
                    found.append(columns[run])
                if end == len(keys):
                    break
                run, end = run + keys[end], end + 1
        return tuple(found)

    def in_texts(texts: Iterable[str]) -> csr_array:
        found: list[set[int]] = [set().union(*map(in_phrase, _PHRASE_END.split(text))) for text in texts]
        rows = np.repeat(np.arange(len(found)), [len(tags) for tags in found])
        return sparse_matrix(rows, np.array([tag for tags in found for tag in tags]), (len(found), width))

    return in_texts
