"""Reading a list of films into a raw table: MovieLens's, a site's export, or a user's own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

from cinetaxa.datasets.config import DatasetConfig
from cinetaxa.datasets.locating.roles import File
from cinetaxa.datasets.reading.columns import FILM_LIST_COLUMNS
from cinetaxa.datasets.reading.headers import (
    HEADER_SEARCH_LINES,
    SEPARATORS,
    TableLayout,
    find_header,
    fixed_layout,
    heading_key,
    split_line,
)
from cinetaxa.datasets.reading.raw_tables import RawTable, is_headerless, read_raw
from cinetaxa.datasets.titles.media_names import MEDIA_NAME
from cinetaxa.datasets.titles.parsing import parse_title
from cinetaxa.errors import InputError

_GENRES_100K = (
    *("Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War"),
    "Western",
)
_FIELDS_100K = ("item", "title", "release", "video release", "search url", "no genre", *_GENRES_100K)
# What the columns of a list with no header are, by the kinds of their cells: see `_cell_kind`.
_HEADERLESS_SHAPES = {
    ("dated",): ("title",),
    ("text", "year"): ("title", "year"),
    ("number", "dated"): ("item", "title"),
    ("number", "dated", "text"): ("item", "title", "genres"),
    ("number", "text", "year"): ("item", "title", "year"),
}
# IMDb's dumps and HetRec write no quoting, and have titles that start with a quote.
_UNQUOTED_HEADINGS = {"primarytitle", "spanishtitle"}


def _cell_kind(cell: str) -> str:
    """What a cell looks like: a `year`, another `number`, a `dated` or tagged title, or other `text`."""
    if cell.isdecimal():
        return "year" if re.fullmatch("(19|20)[0-9]{2}", cell) else "number"
    return "dated" if parse_title(cell).year or re.search(MEDIA_NAME, cell) else "text"


def _plain_list_layout(head: Sequence[str]) -> TableLayout | None:
    """The layout of a list of films that has no header, if its first line and most others show one."""
    lines = [line for line in head if line.strip()]
    # Widest first: "1,Heat (1995)" is an id and a title, though it is also one dated cell.
    for shape, names in sorted(_HEADERLESS_SHAPES.items(), key=lambda entry: -len(entry[0])):
        for separator in ("\t",) if len(shape) == 1 else SEPARATORS:
            fits = (tuple(map(_cell_kind, split_line(line, separator))) == shape for line in lines)
            if next(fits, False) and 1 + sum(fits) > len(lines) / 2:
                if len(shape) == 1 and all(re.match(r"\w+[,;|]\S", line) for line in lines):
                    return None  # more columns than one, in an order that only a header can tell
                places = {name: at for at, name in enumerate(names)}
                return TableLayout(separator, 0, (), len(names), places, separator != "::")
    return None


def _header_lines(head: Sequence[str]) -> Sequence[str]:
    """The lines that may hold the header. Above it, a Letterboxd list has a table about the list itself."""
    start = 0
    if "".join(head[:1]).lstrip('"').startswith("Letterboxd list export"):
        start = next((at for at, line in enumerate(head) if re.match(r'"?Position"?[,;\t]', line)), 0)
    return [""] * start + list(head[start : start + HEADER_SEARCH_LINES])


def _headed_layout(
    head: Sequence[str], name: str, named: Mapping[str, str], keys: Sequence[str]
) -> TableLayout:
    """The layout of a table whose header has one of the columns `keys`, which can tell films apart."""
    faults = []
    for key in keys:
        try:
            return find_header(_header_lines(head), FILM_LIST_COLUMNS, [key], name, named)
        except InputError as fault:
            faults.append(fault)
    raise faults[0]


def _layout(
    file: File, keys: Sequence[str], head: Sequence[str], name: str, named: Mapping[str, str]
) -> TableLayout:
    if named:
        return _headed_layout(head, name, named, keys)
    first = head[:HEADER_SEARCH_LINES]
    headerless = is_headerless(file, first)
    plain = None if headerless else _plain_list_layout(first)
    try:
        if headerless:
            layout = find_header(first, FILM_LIST_COLUMNS, ["item", "title"], name)
        else:
            layout = _headed_layout(head, name, named, keys)
        line = head[layout.start - 1]
        # In a plain list, "Film (1965)" or "Name,2010" is one more film and no header.
        if not (plain and re.search(r"[0-9]{4}", line)):
            unquoted = (
                "\t" in line and '"' not in line and _UNQUOTED_HEADINGS & set(map(heading_key, layout.header))
            )
            return replace(layout, quoted=False) if unquoted else layout
    except InputError:
        if not (headerless or plain):
            raise
    if plain:
        return plain
    if file.name.lower().startswith("u.item"):
        return fixed_layout(first, _FIELDS_100K, len(_FIELDS_100K), name)
    return fixed_layout(first, ("item", "title", "genres"), 2, name)


def raw_film_list(file: File, config: DatasetConfig, *, by_own_id: bool = False) -> RawTable:
    """Read a file of films into a raw table.

    A row needs a title, or an id or address of IMDb or TMDb. With `by_own_id`, any id will do.
    """
    keys = ["title", "imdb", "tmdb", "address", *(["item"] if by_own_id else [])]
    raw = read_raw(file, "films", config, FILM_LIST_COLUMNS, partial(_layout, file, keys))
    if "no genre" in raw.table:
        flags = (raw.table[list(_GENRES_100K)] == "1").to_numpy().tolist()
        raw.table["genres"] = ["|".join(compress(_GENRES_100K, row)) for row in flags]
    if not set(keys) & set(raw.table):
        raise InputError("dataset.toml: [films] must give the number of the title column.")
    return raw
