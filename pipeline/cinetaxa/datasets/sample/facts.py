"""The sample's facts, read from their compact form in `taxonomies/sample/`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from cinetaxa.bundled import TAXONOMIES
from cinetaxa.datasets.titles.parsing import parse_title

FOLDER = TAXONOMIES / "sample"

COUNTRIES = {
    "AU": ("Australian", "Australia"),
    "BR": ("Brazilian", "Brazil"),
    "CA": ("Canadian", "Canada"),
    "DE": ("German", "Germany"),
    "ES": ("Spanish", "Spain"),
    "FR": ("French", "France"),
    "HK": ("Hong Kong", "Hong Kong"),
    "IT": ("Italian", "Italy"),
    "JP": ("Japanese", "Japan"),
    "KR": ("South Korean", "South Korea"),
    "MX": ("Mexican", "Mexico"),
    "NZ": ("New Zealand", "New Zealand"),
    "SE": ("Swedish", "Sweden"),
    "SU": ("Soviet", "Soviet Union"),
    "TW": ("Taiwanese", "Taiwan"),
    "UK": ("British", "United Kingdom"),
    "US": ("American", "United States"),
}
"""Each country's adjective and name, by its code."""


@dataclass(frozen=True)
class SampleFilm:
    """A film of the sample.

    `title` is the catalogue's, and `page` is its name in the sources, or None if they lack it. `themes` are
    categories, and `countries` are codes.
    """

    item: int
    title: str
    year: int
    page: str | None
    directors: Sequence[str]
    countries: Sequence[str]
    themes: Sequence[str]
    description: str
    imdb: str
    famous: bool

    @property
    def index_categories(self) -> dict[str, str]:
        """The film's categories by year, country and director, each with its parent."""
        return {
            f"{self.year} films": f"{self.year // 10}0s films",
            **{f"{COUNTRIES[code][0]} films": "Films by country" for code in self.countries},
            **{f"Films directed by {plain_name(name)}": "Films by director" for name in self.directors},
        }


@dataclass(frozen=True)
class SampleCategory:
    """A DBpedia-shaped category of the sample.

    `genre` is the MovieLens genre that it stands for, if any, and `tags` are what users call its films.
    """

    parents: Sequence[str]
    genre: str
    tags: Sequence[str]


@dataclass(frozen=True)
class SampleGenre:
    """A Freebase-shaped genre, which the films in `categories` have."""

    parents: Sequence[str]
    categories: Sequence[str]


@dataclass(frozen=True)
class SampleFacts:
    """The sample's films, categories, genres and redirects, and the pages with each relation and value."""

    films: Sequence[SampleFilm]
    categories: Mapping[str, SampleCategory]
    genres: Mapping[str, SampleGenre]
    redirects: Mapping[str, str]
    relations: Mapping[tuple[str, str], Sequence[str]]

    def categories_of(self, film: SampleFilm) -> list[str]:
        """A film's themes and all their ancestors, nearest first."""
        found = list(film.themes)
        for name in found:
            parents = self.categories[name].parents if name in self.categories else ()
            found += [parent for parent in parents if parent not in found]
        return [name for name in found if name in self.categories]

    def genres_of(self, film: SampleFilm) -> list[str]:
        """A film's MovieLens genres."""
        return sorted({self.categories[name].genre for name in self.categories_of(film)} - {""})


def plain_name(page: str) -> str:
    """A page's name without the bracket that tells namesakes apart."""
    return page.partition(" (")[0]


def _rows(name: str, width: int) -> Iterator[list[str]]:
    for line in (FOLDER / name).read_text("utf-8").splitlines():
        if not line.startswith("#"):
            cells = [cell.strip() for cell in line.split("|")]
            yield cells + [""] * (width - len(cells))


def _list(cell: str) -> list[str]:
    return cell.split(", ") if cell else []


def _category(name: str) -> str:
    if name[0].isupper():
        return name
    return name[0].upper() + name[1:] + ("" if name.startswith("film ") else " films")


def _categories(cell: str) -> list[str]:
    return [_category(name) for name in _list(cell)]


def _film(item: int, cells: Sequence[str]) -> SampleFilm:
    marked, page, directors, countries, themes, description, imdb = cells
    title = marked.removeprefix("*")
    main, _, year = parse_title(title)
    assert year, title
    pages = {"": main, "F": f"{main} (film)", "Y": f"{main} ({year} film)", "-": None}
    return SampleFilm(
        item=item,
        title=title,
        year=year,
        page=pages.get(page, page),
        directors=_list(directors),
        countries=countries.split(),
        themes=_categories(themes),
        description=description,
        imdb=imdb,
        famous=marked != title,
    )


def read_facts() -> SampleFacts:
    """Read the sample's facts from the bundled files."""
    return SampleFacts(
        [_film(item, cells) for item, cells in enumerate(_rows("films.txt", 7), 1)],
        {
            _category(name): SampleCategory(_categories(parents), genre, _list(tags))
            for name, parents, genre, tags in _rows("categories.txt", 4)
        },
        {name: SampleGenre(_list(parents), _categories(of)) for name, parents, of in _rows("genres.txt", 3)},
        dict(_rows("redirects.txt", 2)),
        {(relation, value): _list(pages) for relation, value, pages in _rows("facts.txt", 3)},
    )
