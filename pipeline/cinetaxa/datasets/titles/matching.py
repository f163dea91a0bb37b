"""Matching films to those of a catalogue, by outside id or by title and year."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from cinetaxa.datasets.titles.keys import title_key, title_words
from cinetaxa.datasets.titles.parsing import parse_title, trailing_year

_COLUMNS = ["item", "title", "year", "imdb", "tmdb", "kind", "original_title"]
_SERIAL = ("series", "episode")
# How directly a name stands for its film. The last is "Heat" for "Heat 1995", whose number may be no year.
_MAIN, _OTHER, _WITHOUT_NUMBER = range(3)


def _records(items: pd.DataFrame) -> list[dict]:
    columns = items.reindex(columns=_COLUMNS).to_numpy(object, na_value="")
    return [dict(zip(_COLUMNS, row, strict=True)) for row in columns.tolist()]


def _names(film: dict) -> Iterator[tuple[str, int, str, int | None]]:
    """Each name of a film: its key, its rank, the name itself, and the year."""
    parsed = parse_title(film["title"])
    year = film["year"] or parsed.year
    names = [(_MAIN, parsed.main, year)]
    names += [(_OTHER, name, year) for name in (*parsed.alternatives, film["original_title"])]
    if not year and (dated := trailing_year(film["title"])):
        names.append((_WITHOUT_NUMBER, dated.main, dated.year))
    return ((title_key(name).replace(" ", ""), rank, name, year) for rank, name, year in names if name)


def _contradict(one: dict, other: dict) -> bool:
    """Whether two namesakes are known to differ. A catalogue that states no kinds lists films."""
    site = next((site for site in ("imdb", "tmdb") if one[site] and other[site]), None)
    return (one["kind"] in _SERIAL) != (other["kind"] in _SERIAL) or bool(site and one[site] != other[site])


def match_titles(films: pd.DataFrame, catalogue: pd.DataFrame) -> list[list[str]]:
    """For each of `films`, the ids of the films in `catalogue` that its title fits best.

    A title must be the same but for its spelling, and the year the same or next to it, as release years vary.
    """
    by_key = defaultdict(list)
    for known in _records(catalogue):
        for key, rank, name, year in _names(known):
            by_key[key].append((known, rank, name, year))

    def best(film: dict) -> list[str]:
        fits = defaultdict(list)
        for key, rank, name, year in _names(film):
            for known, known_rank, known_name, known_year in by_key.get(key, ()):
                gap = 0 if not year else abs(year - known_year) if known_year else 1
                if gap <= 1 and (year or known_rank != _WITHOUT_NUMBER) and not _contradict(film, known):
                    respelled = title_words(name) != title_words(known_name)
                    fits[film["title"] != known["title"], gap, rank + known_rank, respelled].append(
                        known["item"]
                    )
        return list(dict.fromkeys(fits[min(fits)])) if fits else []

    return [best(film) for film in _records(films)]


def match_to_catalogue(films: pd.DataFrame, catalogue: pd.DataFrame) -> pd.Series:
    """For each of `films`, a list of the ids in `catalogue` that fit it best: one, none or several.

    Both tables have `title`, `imdb` and `tmdb`, as `Dataset.items` has. An id decides, or else the title.
    """
    fits = pd.Series([[] for _ in films.index], films.index, object)
    for site in "imdb", "tmdb":
        pairs = films.loc[(films[site] != "") & (fits.map(len) == 0), [site]].reset_index(names="row")
        for row, item in pairs.merge(catalogue[["item", site]])[["row", "item"]].to_numpy().tolist():
            fits[row].append(item)
    rest = films[(fits.map(len) == 0) & (films["title"] != "")]
    if not rest.empty:
        fits.update(pd.Series(match_titles(rest, catalogue), rest.index))
    return fits
