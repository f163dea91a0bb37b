"""Genres in one small vocabulary, whether a catalogue, a category or an abstract names them."""

import re
from functools import lru_cache

_WORDS = {
    "action": "action|martial arts",
    "adventure": "adventure",
    "animation": "animat(?:ed|ion)|anime",
    "children": "children|family film",
    "comedy": "comed(?:y|ies)|parody|satir",
    "crime": "crime|gangster|heist|noir",
    "documentary": "documentary",
    "drama": "drama|melodrama|biographical",
    "fantasy": "fantasy",
    "horror": "horror|slasher",
    "musical": "musical",
    "mystery": "mystery",
    "romance": "roman(?:ce|tic)",
    "science fiction": "sci-fi|science[ -]fiction",
    "thriller": "thriller|suspense",
    "war": r"war\b",
    "western": "western",
}
_GENRE = re.compile(r"\b(?:" + "|".join(f"({words})" for words in _WORDS.values()) + ")", re.IGNORECASE)
_NAMES = ("", *_WORDS)


@lru_cache(maxsize=1 << 14)
def genres_in(text: str) -> frozenset[str]:
    """The genres that the text mentions."""
    return frozenset(_NAMES[found.lastindex or 0] for found in _GENRE.finditer(text))
