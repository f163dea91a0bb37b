"""Finding a film by the title or id that a user typed. Only titles that can fit are parsed at first."""

import re

import pandas as pd
from rapidfuzz import fuzz, process

from cinetaxa.datasets.titles.keys import title_key, title_words
from cinetaxa.datasets.titles.parsing import Title, parse_title, trailing_year
from cinetaxa.errors import InputError

_TYPO_SIMILARITY = 82
"""The least similarity, of 100, at which a difference is taken for a typing slip."""


def find_item(items: pd.DataFrame, text: str) -> str:
    """The id of the film that `text` names: by title, with or without its year, or by id.

    Case, accents, articles, other titles and small typos are forgiven. If several films fit, or none does,
    the InputError lists the closest.
    """
    fits, close = _search(items, text)
    if len(fits) == 1:
        return str(items["item"].iloc[fits[0]])
    shown = items.iloc[(fits or close)[:8]]
    listing = "; ".join(f"{row.title!r} (id {row.item})" for row in shown.itertuples())
    if fits:
        raise InputError(f"{text!r} fits {len(fits)} films: {listing}. Add the year, or give the id.")
    raise InputError(f"No film is called {text!r}." + (f" The closest: {listing}." if close else ""))


def _search(items: pd.DataFrame, text: str) -> tuple[list[int], list[int]]:
    """Positions of the films that `text` names, and, if there are none, of films with a similar title."""
    text = text.strip()
    titles = items["title"]
    if published := _positions(titles == text):
        return published, []
    by_id = _positions(items["item"] == text.removeprefix("id:"))
    if not by_id and "imdb" in items and (imdb := re.search(r"\btt[0-9]{7,}", text)):
        return _positions(items["imdb"] == imdb[0]), []
    if by_id and text.startswith("id:"):
        return by_id, []
    readings = [reading for reading in (parse_title(text), trailing_year(text)) if reading and reading.main]
    if not readings:
        return [], []
    # A word that the key leaves as it is occurs in every ASCII title that has this key.
    shared = set(title_words(readings[-1].main)) & set(title_key(readings[-1].main).split())
    word = max(filter(str.isalpha, shared), key=lambda word: (len(word), word), default="")
    likely = _positions(titles.str.contains(word, case=False, regex=False))
    for positions in likely, range(len(items)):
        films = _parsed(items, list(positions))
        for reading in readings:
            if fits := _exact_matches(films, reading):
                return fits, []
    return (by_id, []) if by_id else _fuzzy_matches(films, readings[-1])


def _positions(mask: pd.Series) -> list[int]:
    return list(mask.to_numpy(bool).nonzero()[0].tolist())


def _parsed(items: pd.DataFrame, positions: list[int]) -> dict[int, Title]:
    rows = items.iloc[positions]
    years: list = rows["year"].tolist() if "year" in rows else [None] * len(rows)
    films = zip(positions, map(parse_title, rows["title"].tolist()), years, strict=True)
    return {at: title if pd.isna(year) else title._replace(year=int(year)) for at, title, year in films}


def _of_year(films: dict[int, Title], positions: list[int], year: int | None) -> list[int]:
    """The positions whose film has this year, or else a year next to it, since release years vary."""
    if year is None:
        return positions
    gaps = {at: abs((films[at].year or year + 1) - year) for at in positions}
    return [at for at in positions if gaps[at] == 0] or [at for at in positions if gaps[at] == 1]


def _exact_matches(films: dict[int, Title], wanted: Title) -> list[int]:
    """Positions of the films whose main title, or else an alternative one, has the wanted key."""
    key = title_key(wanted.main).replace(" ", "")
    main = [at for at, film in films.items() if title_key(film.main).replace(" ", "") == key]
    if fits := _of_year(films, main, wanted.year):
        return [at for at in fits if title_words(films[at].main) == title_words(wanted.main)] or fits
    other = [
        at
        for at, film in films.items()
        if any(title_key(name).replace(" ", "") == key for name in film.alternatives)
    ]
    return _of_year(films, other, wanted.year)


def _fuzzy_matches(films: dict[int, Title], wanted: Title) -> tuple[list[int], list[int]]:
    """The one film that a typing slip or a subtitle names, or else the films with similar titles."""
    key = title_key(wanted.main)
    keys = {at: title_key(film.main) for at, film in films.items()}
    ranked = process.extract(key, keys, scorer=fuzz.ratio, score_cutoff=60, limit=8)
    # Another number is another film of the series, not a slip.
    typos = [
        at for other, score, at in ranked if score >= _TYPO_SIMILARITY and _digits(other) == _digits(key)
    ]
    containing = [at for at, other in keys.items() if f" {key} " in f" {other} "]
    fits = _of_year(films, containing or typos, wanted.year)
    # Part of a title names a film only if it is a whole side of the colon, as with a subtitle.
    if len(fits) == 1 and (not containing or key in map(title_key, re.split(": | - ", films[fits[0]].main))):
        return fits, []
    return [], list(dict.fromkeys([*fits, *containing, *(at for _, _, at in ranked)]))


def _digits(key: str) -> list[str]:
    return [word for word in key.split() if word.isdigit()]
