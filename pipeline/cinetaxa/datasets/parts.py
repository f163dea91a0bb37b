"""The tables of a data set under canonical column names, from its files or from DataFrames."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import pandas as pd

from cinetaxa.datasets.bulk import read_long
from cinetaxa.datasets.catalogue import CATALOGUE_COLUMNS, LINK_COLUMNS
from cinetaxa.datasets.headers import (
    HEADER_SEARCH_LINES,
    SEPARATORS,
    Columns,
    TableLayout,
    find_header,
    fixed_layout,
    match_headings,
    split_line,
)
from cinetaxa.datasets.locate import File
from cinetaxa.datasets.origin import RowLocator, shown
from cinetaxa.datasets.ratings import RATING_COLUMNS
from cinetaxa.datasets.tables import head_of, read_rows
from cinetaxa.datasets.taggings import TAGGING_COLUMNS
from cinetaxa.datasets.text import text_lines
from cinetaxa.datasets.titles import parse_title
from cinetaxa.errors import InputError

log = logging.getLogger(__name__)

_GENRES_100K = (
    *("Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War"),
    "Western",
)
_FIELDS_100K = ("item", "title", "release", "video release", "search url", "no genre", *_GENRES_100K)
# In MovieLens's own headless files ids are numbers, which parse in half the time of text.
_NUMBERED = {"user": "int32", "item": "int32", "rating": "float32"}
# What the columns of a list with no header are, by the kinds of their cells: see `_kind`.
_SHAPES = {
    ("dated",): ("title",),
    ("text", "year"): ("title", "year"),
    ("number", "dated"): ("item", "title"),
    ("number", "dated", "text"): ("item", "title", "genres"),
    ("number", "text", "year"): ("item", "title", "year"),
}


@dataclass(frozen=True)
class Part:
    """A table under canonical column names, where it came from, and the headings that were not used."""

    table: pd.DataFrame
    origin: RowLocator
    ignored: Collection[str] = ()

    @classmethod
    def of_frame(
        cls, frame: pd.DataFrame | None, name: str, columns: Columns, required: Collection[str]
    ) -> Self:
        """A user's DataFrame, with rows counted from 0 as `iloc` counts them. None is an empty table."""
        if frame is None:
            frame = pd.DataFrame(columns=list(required), dtype="str")
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"{name} must be a DataFrame, not {type(frame).__name__}.")
        if match_headings([str(level) for level in frame.index.names if level not in frame], columns, name):
            frame = frame.reset_index()
        headings = [str(heading) for heading in frame.columns]
        positions = match_headings(headings, columns, name)
        for column in required:
            if column not in positions:
                raise InputError(f"{name} has no {column} column. Found: {', '.join(map(shown, headings))}.")
        table = frame.iloc[:, list(positions.values())].set_axis(list(positions), axis="columns")
        ignored = [heading for at, heading in enumerate(headings) if at not in positions.values()]
        return cls(table.reset_index(drop=True), RowLocator(name, "row"), ignored)


def frame_parts(
    items: pd.DataFrame, ratings: pd.DataFrame | None, taggings: pd.DataFrame | None
) -> tuple[Part, Part, Part]:
    """The first three arguments of `assemble`."""
    return (
        Part.of_frame(items, "items", CATALOGUE_COLUMNS, ["title"]),
        Part.of_frame(ratings, "ratings", RATING_COLUMNS, ["user", "item"]),
        Part.of_frame(taggings, "taggings", TAGGING_COLUMNS, ["user", "item", "tag"]),
    )


def _is_headless(file: File, head: Sequence[str]) -> bool:
    """Whether this is one of the files that MovieLens publishes without a header."""
    return file.name.lower().endswith((".dat", ".item", ".data")) or "::" in "".join(head[:1])


def _kind(cell: str) -> str:
    if cell.isdecimal():
        return "year" if re.fullmatch("(19|20)[0-9]{2}", cell) else "number"
    return "dated" if parse_title(cell).year else "text"


def _plain_list(head: Sequence[str]) -> TableLayout | None:
    """The layout of a list of films that has no header, if its first line and most others show one."""
    lines = [line for line in head if line.strip()]
    # Widest first: "1,Heat (1995)" is an id and a title, though it is also one dated cell.
    for shape, names in sorted(_SHAPES.items(), key=lambda entry: -len(entry[0])):
        for separator in ("\t",) if len(shape) == 1 else SEPARATORS:
            fits = [tuple(map(_kind, split_line(line, separator))) == shape for line in lines]
            if fits and fits[0] and sum(fits) > len(fits) / 2:
                if len(shape) == 1 and all(re.match(r"\w+[,;|]\S", line) for line in lines):
                    return None  # more columns than one, in an order that only a header can tell
                places = {name: at for at, name in enumerate(names)}
                return TableLayout(separator, 0, (), len(names), places, separator != "::")
    return None


def _catalogue_layout(file: File, head: Sequence[str]) -> TableLayout:
    headless = _is_headless(file, head)
    plain = None if headless else _plain_list(head)
    try:
        layout = find_header(head, CATALOGUE_COLUMNS, ["item", "title"] if headless else ["title"], str(file))
        # In a plain list, "Film (1965)" or "Name,2010" is one more film and no header.
        if not (plain and re.search(r"[0-9]{4}", head[layout.start - 1])):
            return layout
    except InputError:
        if not (headless or plain):
            raise
    if plain:
        return plain
    if file.name.lower() == "u.item":
        return fixed_layout(head, _FIELDS_100K, len(_FIELDS_100K), str(file))
    return fixed_layout(head, ("item", "title", "genres"), 2, str(file))


def catalogue_part(file: File, encoding: str) -> Part:
    """The list of films."""
    lines = list(text_lines(file, encoding))
    layout = _catalogue_layout(file, lines[:HEADER_SEARCH_LINES])
    table = read_rows(lines, layout, str(file))
    if "no genre" in table:
        flags = (table[list(_GENRES_100K)] == "1").to_numpy().tolist()
        table["genres"] = ["|".join(compress(_GENRES_100K, row)) for row in flags]
    origin = RowLocator(str(file))
    origin.refuse(table["title"], table["title"] == "", "the title is empty.")
    return Part(table, origin, layout.ignored)


def _events(
    file: File | None, columns: Columns, value: str, required: Collection[str], numbered: bool = False
) -> Part:
    if file is None:
        return Part.of_frame(None, value, columns, required)
    piped = None if file.is_file() else list(text_lines(file))  # a pipe can be read only once
    head = head_of(file) if piped is None else piped[:HEADER_SEARCH_LINES]
    try:
        layout = find_header(head, columns, required, str(file))
    except InputError:
        if not _is_headless(file, head):
            raise
        layout = fixed_layout(head, ("user", "item", value, "timestamp"), 3, str(file))
    if layout.ignored and "timestamp" not in layout.positions:
        log.warning("%s has no time column. Not read: %s.", file, ", ".join(map(shown, layout.ignored)))
    numeric = {"timestamp": "int64"} | (_NUMBERED if numbered and not layout.header else {})
    table = read_long(file, layout, numeric) if piped is None else read_rows(piped, layout, str(file))
    return Part(table, RowLocator(str(file)), layout.ignored)


def ratings_part(file: File | None, *, movielens: bool) -> Part:
    """The ratings; none if there is no file."""
    return _events(file, RATING_COLUMNS, "rating", ["user", "item"], movielens)


def taggings_part(file: File | None) -> Part:
    """The taggings; none if there is no file."""
    return _events(file, TAGGING_COLUMNS, "tag", ["user", "item", "tag"])


def links_part(file: File | None) -> Part | None:
    """The IMDb and TMDb ids, if there is a file."""
    if file is None:
        return None
    layout = find_header(head_of(file), LINK_COLUMNS, ["item"], str(file))
    if len(layout.positions) == 1:
        log.warning("%s has no imdbId or tmdbId column, so it is not used.", file)
    return Part(read_long(file, layout), RowLocator(str(file)))
