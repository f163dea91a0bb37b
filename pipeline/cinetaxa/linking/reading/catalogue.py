"""A catalogue's rows, as the records that are linked."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd
from rapidfuzz.distance import OSA

from cinetaxa.datasets import parse_title, trailing_year
from cinetaxa.errors import InputError
from cinetaxa.linking.reading.genres import genres_in
from cinetaxa.linking.reading.titles import NormalisedTitle, title_parts

_ID = re.compile(r"(?:.*/(?:title|movie)/)?(?:tt)?0*([1-9]\d*)(?:\.0|[-/].*)?")


@dataclass(frozen=True, eq=False)
class CatalogueFilm:
    """A film of the catalogue, with its titles normalised for comparison.

    Attributes:
        item: Its id in the catalogue.
        title: As the catalogue writes it.
        titles: The main title, then the others.
        ids: By scheme (`imdb`, `tmdb`), without prefix or leading zeros.
        same_as: Its IRIs according to other sources, with the confidence of each.
    """

    item: str
    title: str
    titles: tuple[NormalisedTitle, ...]
    year: int | None
    genres: frozenset[str] = frozenset()
    ids: Mapping[str, str] = field(default_factory=dict)
    same_as: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def title_parts(self) -> list[tuple[str, NormalisedTitle]]:
        """The shorter forms of every title, each with its kind."""
        return [
            (kind, NormalisedTitle.of(text)) for name in self.titles for kind, text in title_parts(name.text)
        ]


def normalise_id(text: str) -> str:
    """An IMDb or TMDb id as bare digits: `114709` from `tt0114709` or an address. Empty if it is none."""
    found = _ID.fullmatch(text.strip())
    return found[1] if found else ""


def film_from_title(item: str, title: str, year: int | None = None) -> CatalogueFilm:
    """A film of which only the title is known, and perhaps the year."""
    return CatalogueFilm(item, title, *_read_title(title, year))


def has_title(film: CatalogueFilm, title: str) -> bool:
    """Whether a title from another file names this film, allowing for the corrections between editions."""
    if title == film.title:
        return True
    other = film_from_title("", title)
    year_gap = abs(other.year - film.year) if other.year and film.year else 0
    ours, theirs = ({name.compact for name in each.titles} for each in (film, other))
    heads = ({part.compact for kind, part in each.title_parts if kind != "tail"} for each in (film, other))
    shortened = any(parts & titles for parts, titles in zip(heads, (theirs, ours), strict=True))
    # Another edition or a bad decoding may have changed a letter or two.
    respelled = any(OSA.distance(one, two) <= len(one) // 5 for one in ours for two in theirs)
    return (year_gap <= 2 and bool(ours & theirs)) or (year_gap == 0 and (shortened or respelled))


def _read_title(
    title: str, year: int | None, original: str = ""
) -> tuple[tuple[NormalisedTitle, ...], int | None]:
    """The main and alternative titles in a catalogue's title, and the film's year."""
    parsed = parse_title(title)
    texts = [parsed.main, *parsed.alternatives, original]
    texts += [
        text for other in parsed.alternatives if "/" in other for text in other.split("/") if len(text) > 4
    ]
    # Brackets may be part of the title, and a closing number may be its year.
    texts += [f"{parsed.main} ({other})" for other in parsed.alternatives[:1] if "a.k.a" not in title]
    if parsed.year is None and (dated := trailing_year(title)) and year in (None, dated.year):
        texts.append(dated.main)
    titles: dict[str, NormalisedTitle] = {}
    for name in map(NormalisedTitle.of, filter(None, texts)):
        titles.setdefault(name.compact, name)
    return tuple(titles.values()), year or parsed.year


def read_catalogue(items: pd.DataFrame, same_as: Mapping[str, Collection[str]]) -> list[CatalogueFilm]:
    """The films in `items`, which needs the columns `item` and `title`. `same_as` is by item."""
    if missing := [column for column in ("item", "title") if column not in items]:
        raise InputError(f"The catalogue has no column {' or '.join(missing)}.")
    columns = items.reindex(columns=["item", "title", "year", "genres", "imdb", "tmdb", "original_title"])
    rows = columns.astype(object).where(columns.notna(), "").to_numpy().tolist()
    films: dict[str, CatalogueFilm] = {}
    for item, title, year, genres, imdb, tmdb, original in ([str(cell) for cell in row] for row in rows):
        if item in films:
            raise InputError(f"The catalogue has two films with the id {item!r}.")
        if year and not re.fullmatch(r"\d{4}(\.0)?", year):
            raise InputError(f"The year of film {item!r} is {year!r}; write four digits.")
        ids = {"imdb": normalise_id(imdb), "tmdb": normalise_id(tmdb)}
        others = same_as.get(item, ())
        films[item] = CatalogueFilm(
            item,
            title,
            *_read_title(title, int(year[:4]) if year else None, original),
            genres_in(genres),
            {scheme: value for scheme, value in ids.items() if value},
            {iri: others[iri] if isinstance(others, Mapping) else 1.0 for iri in others},
        )
    return list(films.values())
