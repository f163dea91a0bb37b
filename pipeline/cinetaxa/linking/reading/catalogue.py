"""A catalogue's rows, as the records that are linked."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd
from rapidfuzz.distance import OSA

from cinetaxa.datasets import parse_title, trailing_year
from cinetaxa.errors import InputError
from cinetaxa.linking.reading.genres import genres_in
from cinetaxa.linking.reading.titles import NormalisedTitle, title_parts

_COLUMNS = ["item", "title", "year", "genres", "imdb", "tmdb", "original_title", "kind"]
_ID = re.compile(r"(?:.*/(?:title|movie)/)?(?:tt)?0*([1-9]\d*)(?:\.0|[-/].*)?")

_SERIES = re.compile(
    r"(?i)[(\[](?:TV[ -])?(?:mini[ -]?)?series\b|[(\[](?:19|20)\d\d ?[-–] ?(?:(?:19|20)\d\d)? ?[)\]]"
    r"|(?:[:,(]| [-–]) ?(?:(?:season|series|staffel|saison|temporada) \d|(?:limited|the complete) series\b)"
    r"|\bS\d\d? ?E\d\d"
)


@dataclass(frozen=True, eq=False)
class CatalogueFilm:
    """A film of the catalogue, with its titles normalised for comparison.

    Attributes:
        item: Its id in the catalogue.
        title: As the catalogue writes it.
        titles: The main title, then the others.
        ids: By scheme (`imdb`, `tmdb`), without prefix or leading zeros.
        same_as: Its IRIs according to other sources, with the confidence of each.
        kind: `film`, `series`, `episode` or `other`; empty if the row does not say.
    """

    item: str
    title: str
    titles: tuple[NormalisedTitle, ...]
    year: int | None
    genres: frozenset[str] = frozenset()
    ids: Mapping[str, str] = field(default_factory=dict)
    same_as: Mapping[str, float] = field(default_factory=dict)
    kind: str = ""

    @property
    def may_be_film(self) -> bool:
        """Whether the row leaves it possible that this is a film."""
        return self.kind in ("", "film")

    @cached_property
    def readings(self) -> tuple["CatalogueFilm", ...]:
        """The film as it is written and as `Heat (1995)`, if it is written `Heat 1995`; else nothing."""
        dated = trailing_year(self.titles[0].text) if len(self.titles) > 1 else None
        if not dated or self.year not in (None, dated.year):
            return ()
        short = NormalisedTitle.of(dated.main)
        whole = tuple(title for title in self.titles if title.compact != short.compact)
        return replace(self, titles=whole), replace(self, titles=(short,), year=dated.year)

    @property
    def likely_year(self) -> int | None:
        """Its year, or else the number that ends its title."""
        return self.readings[1].year if self.readings else self.year

    @cached_property
    def title_parts(self) -> list[tuple[str, NormalisedTitle]]:
        """The shorter forms of every title, each with its kind."""
        return title_parts(self.titles)


def normalise_id(text: str) -> str:
    """An IMDb or TMDb id as bare digits: `114709` from `tt0114709` or an address. Empty if it is none."""
    found = _ID.fullmatch(text.strip())
    return found[1] if found else ""


def film_from_title(item: str, title: str) -> CatalogueFilm:
    """A film of which only the title is known, which may hold its year."""
    return CatalogueFilm(item, title, *_read_title(title, None))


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
    texts = [parsed.main, *parsed.alternatives, original and parse_title(original).main]
    texts += [
        text for other in parsed.alternatives if "/" in other for text in other.split("/") if len(text) > 4
    ]
    # Brackets may be part of the title, and a closing number may be its year.
    texts += [f"{parsed.main} ({other})" for other in parsed.alternatives[:1] if "a.k.a" not in title]
    year = year or parsed.year
    if (dated := trailing_year(parsed.main)) and year in (None, dated.year):
        texts.append(dated.main)
    titles: dict[str, NormalisedTitle] = {}
    for name in map(NormalisedTitle.of, filter(None, texts)):
        titles.setdefault(name.compact, name)
    return tuple(titles.values()), year


def read_catalogue(items: pd.DataFrame, same_as: Mapping[str, Collection[str]]) -> list[CatalogueFilm]:
    """The films in `items`, which needs the columns `item` and `title`. `same_as` is by item."""
    if missing := [column for column in ("item", "title") if column not in items]:
        raise InputError(f"The catalogue has no column {' or '.join(missing)}.")
    rows = items.reindex(columns=_COLUMNS).astype("str").to_numpy(object, na_value="").tolist()
    films: dict[str, CatalogueFilm] = {}
    for item, title, year, genres, imdb, tmdb, original, kind in rows:
        if item in films:
            raise InputError(f"The catalogue has two films with the id {item!r}.")
        if year and not re.fullmatch(r"\d{4}(\.0)?", year):
            raise InputError(f"The year of film {item!r} is {year!r}; write four digits.")
        # TMDb numbers its series apart from its films.
        ids = {"imdb": normalise_id(imdb), "tmdb": normalise_id(tmdb) if kind in ("", "film") else ""}
        others = same_as.get(item, ())
        films[item] = CatalogueFilm(
            item,
            title,
            *_read_title(title, int(year[:4]) if year else None, original),
            genres_in(genres),
            {scheme: value for scheme, value in ids.items() if value},
            {iri: others[iri] if isinstance(others, Mapping) else 1.0 for iri in others},
            kind or ("series" if _SERIES.search(title[:1000]) else ""),
        )
    return list(films.values())
