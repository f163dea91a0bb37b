"""Matching the films of one catalogue to those of another, by outside id or by title and year."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from cinetaxa.datasets.titles.keys import title_key
from cinetaxa.datasets.titles.parsing import Title, parse_title, trailing_year

_COLUMNS = ["item", "title", "year", "imdb", "tmdb", "kind", "original_title"]
_SERIAL = ("series", "episode")


def _records(items: pd.DataFrame) -> list[dict]:
    return items.reindex(columns=_COLUMNS).astype(object).fillna("").to_dict("records")


def _readings(film: dict) -> Iterator[tuple[int, str, int | None]]:
    """Each title of a film as its rank (0 for a main title, 1 for another), its key and the year."""
    parsed = parse_title(film["title"])
    year = film["year"] or parsed.year
    titles: list[tuple[int, Title]] = [(0, parsed._replace(year=year))]
    titles += [(1, Title(name, (), year)) for name in (*parsed.alternatives, film["original_title"])]
    if not year and (dated := trailing_year(film["title"])):
        titles.append((1, dated))
    for rank, title in titles:
        if title.main:
            yield rank, title_key(title.main).replace(" ", ""), title.year


def _contradict(one: dict, other: dict) -> bool:
    """Whether two namesakes are known to differ. A catalogue that states no kinds lists films."""
    site = next((site for site in ("imdb", "tmdb") if one[site] and other[site]), None)
    return (one["kind"] in _SERIAL) != (other["kind"] in _SERIAL) or bool(site and one[site] != other[site])


def match_to_catalogue(films: pd.DataFrame, catalogue: pd.DataFrame) -> list[list[str]]:
    """For each of `films`, the ids of the films in `catalogue` that fit it best: one, none or several.

    Both tables have the columns of `Dataset.items`. An IMDb or TMDb id decides. Otherwise a title must be
    the same but for its spelling, and the year the same or, failing that, next to it.
    """
    by_id, by_title = defaultdict(list), defaultdict(list)
    for known in _records(catalogue):
        for site in ("imdb", "tmdb"):
            if known[site]:
                by_id[site, known[site]].append(known["item"])
        for rank, key, year in _readings(known):
            by_title[key].append((rank, year, known))

    def by_name(film: dict) -> list[str]:
        fits = defaultdict(list)
        for rank, key, year in _readings(film):
            for other_rank, other_year, known in by_title.get(key, ()):
                gap = abs(year - other_year) if year and other_year else 1
                if gap <= 1 and not _contradict(film, known):
                    fits[gap, rank + other_rank].append(known["item"])
        return list(dict.fromkeys(fits[min(fits)])) if fits else []

    return [
        by_id.get(("imdb", film["imdb"])) or by_id.get(("tmdb", film["tmdb"])) or by_name(film)
        for film in _records(films)
    ]
