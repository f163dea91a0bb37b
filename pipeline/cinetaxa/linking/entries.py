"""A catalogue's films, as the linker reads them."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd
from rapidfuzz.distance import OSA

from cinetaxa.datasets import parse_title, trailing_year
from cinetaxa.errors import InputError
from cinetaxa.linking.genres import genres_in
from cinetaxa.linking.iris import canonical_iri
from cinetaxa.linking.names import Name, parts

_ID = re.compile(r"(?:.*/(?:title|movie)/)?(?:tt)?0*([1-9]\d*)(?:\.0|[-/].*)?")


@dataclass(frozen=True, eq=False)
class Entry:
    """One film.

    Attributes:
        names: The main title, then the others.
        ids: By scheme (`imdb`, `tmdb`), without prefix or leading zeros.
        known: Its IRIs according to other sources, with the confidence of each.
    """

    item: str
    title: str
    names: tuple[Name, ...]
    year: int | None
    genres: frozenset[str] = frozenset()
    ids: Mapping[str, str] = field(default_factory=dict)
    known: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def parts(self) -> list[tuple[str, Name]]:
        """The shorter forms of every name."""
        return [(kind, Name.of(text)) for name in self.names for kind, text in parts(name.text)]


def plain_id(text: str) -> str:
    """`114709` from `tt0114709`, `0114709` or an address; empty if it is no id of a title."""
    found = _ID.fullmatch(text.strip())
    return found[1] if found else ""


def entry_of(item: str, title: str, year: int | None = None) -> Entry:
    """A film of which only the title is known, and perhaps the year."""
    return Entry(item, title, *_read_title(title, year))


def is_titled(entry: Entry, title: str) -> bool:
    """Whether a title from another file names this film, allowing for the corrections between editions."""
    if title == entry.title:
        return True
    other = entry_of("", title)
    gap = abs(other.year - entry.year) if other.year and entry.year else 0
    ours, theirs = ({name.solid for name in film.names} for film in (entry, other))
    heads = ({part.solid for kind, part in film.parts if kind != "tail"} for film in (entry, other))
    shortened = any(parts & names for parts, names in zip(heads, (theirs, ours), strict=True))
    # Another edition or a bad decoding may have changed a letter or two.
    respelled = any(OSA.distance(one, two) <= len(one) // 5 for one in ours for two in theirs)
    return (gap <= 2 and bool(ours & theirs)) or (gap == 0 and (shortened or respelled))


def _read_title(title: str, year: int | None) -> tuple[tuple[Name, ...], int | None]:
    parsed = parse_title(title)
    texts = [parsed.main, *parsed.alternatives]
    texts += [
        text for other in parsed.alternatives if "/" in other for text in other.split("/") if len(text) > 4
    ]
    # Brackets may be part of the title, and a closing number may be its year.
    texts += [f"{parsed.main} ({other})" for other in parsed.alternatives[:1] if "a.k.a" not in title]
    if parsed.year is None and (dated := trailing_year(title)) and year in (None, dated.year):
        texts.append(dated.main)
    names: dict[str, Name] = {}
    for name in map(Name.of, filter(None, texts)):
        names.setdefault(name.solid, name)
    return tuple(names.values()), year or parsed.year


def read_entries(items: pd.DataFrame, known: Mapping[str, Collection[str]]) -> list[Entry]:
    """The rows of `items`, which needs the columns `item` and `title`."""
    if missing := [column for column in ("item", "title") if column not in items]:
        raise InputError(f"The catalogue has no column {' or '.join(missing)}.")
    columns = items.reindex(columns=["item", "title", "year", "genres", "imdb", "tmdb"])
    rows = columns.astype(object).where(columns.notna(), "").to_numpy().tolist()
    entries: dict[str, Entry] = {}
    for item, title, year, genres, imdb, tmdb in ([str(cell) for cell in row] for row in rows):
        if item in entries:
            raise InputError(f"The catalogue has two films with the id {item!r}.")
        if year and not re.fullmatch(r"\d{4}(\.0)?", year):
            raise InputError(f"The year of film {item!r} is {year!r}; write four digits.")
        ids = {"imdb": plain_id(imdb), "tmdb": plain_id(tmdb)}
        others = known.get(item, ())
        entries[item] = Entry(
            item,
            title,
            *_read_title(title, int(year[:4]) if year else None),
            genres_in(genres),
            {scheme: value for scheme, value in ids.items() if value},
            {canonical_iri(iri): others[iri] if isinstance(others, Mapping) else 1.0 for iri in others},
        )
    return list(entries.values())
