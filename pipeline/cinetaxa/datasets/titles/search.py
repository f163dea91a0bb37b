"""Finding a film by the title or id that a user typed."""

import re

import pandas as pd
from rapidfuzz import fuzz, process

from cinetaxa.datasets.titles.keys import title_key, title_words
from cinetaxa.datasets.titles.matching import match_titles
from cinetaxa.datasets.titles.parsing import Title, parse_title, trailing_year
from cinetaxa.errors import InputError

_TYPO_SIMILARITY = 82
"""The least similarity, of 100, at which a difference is taken for a typing slip."""


def find_item(items: pd.DataFrame, text: str) -> str:
    """The id of the film that `text` names: by title, with or without its year, or by id.

    Case, accents, articles, other titles and small typos are forgiven. If several films fit, or none does,
    the InputError lists the closest.
    """
    fits, close = _search(items.drop(columns="kind", errors="ignore"), text.strip())
    if len(fits) == 1:
        return str(fits[0])
    titles = items.set_index("item")["title"]
    listing = "; ".join(f"{titles[item]!r} (id {item})" for item in (fits or close)[:8])
    if fits:
        raise InputError(f"{text!r} fits {len(fits)} films: {listing}. Add the year, or give the id.")
    raise InputError(f"No film is called {text!r}." + (f" The closest: {listing}." if close else ""))


def _search(items: pd.DataFrame, text: str) -> tuple[list[str], list[str]]:
    """The ids of the films that `text` names and, if there are none, of films with a similar title."""
    ids, titles = items["item"], items["title"]
    if published := ids[titles == text].tolist():
        return published, []
    by_id = ids[ids == text.removeprefix("id:")].tolist()
    if not by_id and "imdb" in items and (imdb := re.search(r"\btt[0-9]{7,}", text)):
        return ids[items["imdb"] == imdb[0]].tolist(), []
    wanted = trailing_year(text) or parse_title(text)
    if not wanted.main or (by_id and text.startswith("id:")):
        return by_id, []
    # Parsing is slow, so the titles with one of the wanted words go first.
    shared = set(title_words(wanted.main)) & set(title_key(wanted.main).split())
    word = max(filter(str.isalpha, shared), key=lambda word: (len(word), word), default="")
    for films in items[titles.str.contains(word, case=False, regex=False)], items:
        if fits := match_titles(pd.DataFrame({"title": [text]}), films)[0]:
            return fits, []
    return (by_id, []) if by_id else _fuzzy_matches(items, wanted)


def _fuzzy_matches(items: pd.DataFrame, wanted: Title) -> tuple[list[str], list[str]]:
    """The one film that a typing slip or a subtitle names, or else the films with similar titles."""
    films = dict(zip(items["item"].tolist(), map(parse_title, items["title"].tolist()), strict=True))
    key, keys = title_key(wanted.main), {item: title_key(film.main) for item, film in films.items()}
    ranked = process.extract(key, keys, scorer=fuzz.ratio, score_cutoff=60, limit=8)
    # Another number is another film of the series, not a slip.
    typos = [
        item for other, score, item in ranked if score >= _TYPO_SIMILARITY and _digits(other) == _digits(key)
    ]
    containing = [item for item, other in keys.items() if f" {key} " in f" {other} "]
    fits = containing or typos
    if year := wanted.year:
        gaps = {item: abs((films[item].year or year + 1) - year) for item in fits}
        fits = [item for item in fits if gaps[item] == min(1, *gaps.values())]
    # Part of a title names a film only if it is a whole side of the colon, as with a subtitle.
    if len(fits) == 1 and (not containing or key in map(title_key, re.split(": | - ", films[fits[0]].main))):
        return fits, []
    return [], list(dict.fromkeys([*fits, *containing, *(item for _, _, item in ranked)]))


def _digits(key: str) -> list[str]:
    return [word for word in key.split() if word.isdigit()]
