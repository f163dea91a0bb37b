"""Reading a list of films into a raw table: MovieLens's, a site's export, or a user's own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

from cinetaxa.datasets.config import DatasetConfig
from cinetaxa.datasets.locating.roles import File
from cinetaxa.datasets.reading.columns import FILMS, TableKind
from cinetaxa.datasets.reading.headers import (
    HEADER_SEARCH_LINES,
    SEPARATORS,
    TableLayout,
    find_header,
    split_line,
)
from cinetaxa.datasets.reading.raw_tables import RawTable, is_headerless, read_raw, usual_layout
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
_UNQUOTED_HEADER = re.compile(r'[^"]*\t(?:primaryTitle|spanishTitle)\b[^"]*')


def _cell_kind(cell: str) -> str:
    """What a cell looks like: a `year`, another `number`, a `dated` or tagged title, or other `text`."""
    if cell.isdecimal():
        return "year" if re.fullmatch("(19|20)[0-9]{2}", cell) else "number"
    return "dated" if parse_title(cell).year or re.search(MEDIA_NAME, cell) else "text"


def _plain_list_layout(head: Sequence[str]) -> TableLayout | None:
    """The layout of a list of films that has no header, if its first line and most others show one."""
    lines = [line for line in head[:HEADER_SEARCH_LINES] if line.strip()]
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


def _headed_layout(
    head: Sequence[str], name: str, named: Mapping[str, str], keys: Sequence[str]
) -> TableLayout:
    """The layout of a table whose header has one of the columns `keys`, which can tell films apart."""
    start = 0
    if "Letterboxd list export" in "".join(head[:1]):  # a table about the list comes before its films
        start = next((at for at, line in enumerate(head) if re.match(r'"?Position"?[,;\t]', line)), 0)
    faults = []
    for key in keys:
        try:
            layout = find_header(head[start:], FILMS.columns, [key], name, named)
            return replace(layout, start=start + layout.start)
        except InputError as fault:
            faults.append(fault)
    raise faults[0]


def _layout(
    keys: Sequence[str], file: File, kind: TableKind, head: Sequence[str], name: str, named: Mapping[str, str]
) -> TableLayout:
    """The layout of a list of films: MovieLens's, that of its header, or that of a plain list."""
    if is_headerless(file, head) and not named:
        order = _FIELDS_100K if file.name.lower().startswith("u.item") else kind.order
        layout = usual_layout(file, replace(kind, required=("item", "title"), order=order), head, name, {})
    else:
        plain = None if named else _plain_list_layout(head)
        try:
            layout = _headed_layout(head, name, named, keys)
        except InputError:
            if plain:
                return plain
            raise
        # In a plain list, "Film (1965)" or "Name,2010" is one more film and no header.
        if plain and re.search("[0-9]{4}", head[layout.start - 1]):
            return plain
    unquoted = layout.header and _UNQUOTED_HEADER.fullmatch(head[layout.start - 1])
    return replace(layout, quoted=False) if unquoted else layout


def raw_film_list(file: File, config: DatasetConfig, *, by_own_id: bool = False) -> RawTable:
    """Read a file of films into a raw table.

    A row needs a title, or an id or address of IMDb or TMDb. With `by_own_id`, any id will do.
    """
    keys = ["title", "imdb", "tmdb", "address", *(["item"] if by_own_id else [])]
    raw = read_raw(file, FILMS, config, partial(_layout, keys))
    if "no genre" in raw:
        flags = (raw.table[list(_GENRES_100K)] == "1").to_numpy().tolist()
        raw.table["genres"] = ["|".join(compress(_GENRES_100K, row)) for row in flags]
    if not any(key in raw for key in keys):
        raise InputError("dataset.toml: [films] must give the number of the title column.")
    return raw
