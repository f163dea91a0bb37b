"""Reading a dataset's files or DataFrames into unchecked tables with canonical column names."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import pandas as pd

from cinetaxa.datasets.locating.data_files import File
from cinetaxa.datasets.reading.arrow_rows import read_rows_fast
from cinetaxa.datasets.reading.columns import CATALOGUE_COLUMNS, LINK_COLUMNS, RATING_COLUMNS, TAGGING_COLUMNS
from cinetaxa.datasets.reading.headers import (
    HEADER_SEARCH_LINES,
    SEPARATORS,
    Columns,
    TableLayout,
    find_header,
    fixed_layout,
    match_headings,
    split_line,
)
from cinetaxa.datasets.reading.lines import text_lines
from cinetaxa.datasets.reading.row_locator import RowLocator, quote_cell
from cinetaxa.datasets.reading.rows import first_lines, read_rows
from cinetaxa.datasets.titles.parsing import parse_title
from cinetaxa.errors import InputError

log = logging.getLogger(__name__)

_GENRES_100K = (
    *("Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War"),
    "Western",
)
_FIELDS_100K = ("item", "title", "release", "video release", "search url", "no genre", *_GENRES_100K)
# In MovieLens's own headerless files ids are numbers, which parse in half the time of text.
_NUMERIC_TYPES = {"user": "int32", "item": "int32", "rating": "float32"}
# What the columns of a list with no header are, by the kinds of their cells: see `_cell_kind`.
_HEADERLESS_SHAPES = {
    ("dated",): ("title",),
    ("text", "year"): ("title", "year"),
    ("number", "dated"): ("item", "title"),
    ("number", "dated", "text"): ("item", "title", "genres"),
    ("number", "text", "year"): ("item", "title", "year"),
}


@dataclass(frozen=True)
class RawTable:
    """An unchecked table with canonical column names.

    `origin` reports faults in its rows, and `ignored` lists the headings that matched no column.
    """

    table: pd.DataFrame
    origin: RowLocator
    ignored: Collection[str] = ()

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame | None, name: str, columns: Columns, required: Collection[str]
    ) -> Self:
        """The raw table of a user's DataFrame, with rows numbered from 0. None gives an empty one."""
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
                raise InputError(
                    f"{name} has no {column} column. Found: {', '.join(map(quote_cell, headings))}."
                )
        table = frame.iloc[:, list(positions.values())].set_axis(list(positions), axis="columns")
        ignored = [heading for at, heading in enumerate(headings) if at not in positions.values()]
        return cls(table.reset_index(drop=True), RowLocator(name, "row"), ignored)


def raw_frames(
    items: pd.DataFrame, ratings: pd.DataFrame | None, taggings: pd.DataFrame | None
) -> tuple[RawTable, RawTable, RawTable]:
    """The raw catalogue, ratings and taggings of a user's DataFrames."""
    return (
        RawTable.from_frame(items, "items", CATALOGUE_COLUMNS, ["title"]),
        RawTable.from_frame(ratings, "ratings", RATING_COLUMNS, ["user", "item"]),
        RawTable.from_frame(taggings, "taggings", TAGGING_COLUMNS, ["user", "item", "tag"]),
    )


def _is_headerless(file: File, head: Sequence[str]) -> bool:
    """Whether this is one of the files that MovieLens publishes without a header."""
    return file.name.lower().endswith((".dat", ".item", ".data")) or "::" in "".join(head[:1])


def _cell_kind(cell: str) -> str:
    """What a cell looks like: a `year`, another `number`, a `dated` title, or other `text`."""
    if cell.isdecimal():
        return "year" if re.fullmatch("(19|20)[0-9]{2}", cell) else "number"
    return "dated" if parse_title(cell).year else "text"


def _plain_list_layout(head: Sequence[str]) -> TableLayout | None:
    """The layout of a list of films that has no header, if its first line and most others show one."""
    lines = [line for line in head if line.strip()]
    # Widest first: "1,Heat (1995)" is an id and a title, though it is also one dated cell.
    for shape, names in sorted(_HEADERLESS_SHAPES.items(), key=lambda entry: -len(entry[0])):
        for separator in ("\t",) if len(shape) == 1 else SEPARATORS:
            fits = [tuple(map(_cell_kind, split_line(line, separator))) == shape for line in lines]
            if fits and fits[0] and sum(fits) > len(fits) / 2:
                if len(shape) == 1 and all(re.match(r"\w+[,;|]\S", line) for line in lines):
                    return None  # more columns than one, in an order that only a header can tell
                places = {name: at for at, name in enumerate(names)}
                return TableLayout(separator, 0, (), len(names), places, separator != "::")
    return None


def _catalogue_layout(file: File, head: Sequence[str]) -> TableLayout:
    headerless = _is_headerless(file, head)
    plain = None if headerless else _plain_list_layout(head)
    try:
        layout = find_header(
            head, CATALOGUE_COLUMNS, ["item", "title"] if headerless else ["title"], str(file)
        )
        # In a plain list, "Film (1965)" or "Name,2010" is one more film and no header.
        if not (plain and re.search(r"[0-9]{4}", head[layout.start - 1])):
            return layout
    except InputError:
        if not (headerless or plain):
            raise
    if plain:
        return plain
    if file.name.lower() == "u.item":
        return fixed_layout(head, _FIELDS_100K, len(_FIELDS_100K), str(file))
    return fixed_layout(head, ("item", "title", "genres"), 2, str(file))


def raw_catalogue(file: File, encoding: str) -> RawTable:
    """Read a file of films into a raw table."""
    lines = list(text_lines(file, encoding))
    layout = _catalogue_layout(file, lines[:HEADER_SEARCH_LINES])
    table = read_rows(lines, layout, str(file))
    if "no genre" in table:
        flags = (table[list(_GENRES_100K)] == "1").to_numpy().tolist()
        table["genres"] = ["|".join(compress(_GENRES_100K, row)) for row in flags]
    origin = RowLocator(str(file))
    origin.refuse(table["title"], table["title"] == "", "the title is empty.")
    return RawTable(table, origin, layout.ignored)


def _raw_events(
    file: File | None, columns: Columns, value: str, required: Collection[str], numbered: bool = False
) -> RawTable:
    """Read ratings or taggings, whose own column is `value`. `numbered` means that ids are integers."""
    if file is None:
        return RawTable.from_frame(None, value, columns, required)
    piped = None if file.is_file() else list(text_lines(file))  # a pipe can be read only once
    head = first_lines(file) if piped is None else piped[:HEADER_SEARCH_LINES]
    try:
        layout = find_header(head, columns, required, str(file))
    except InputError:
        if not _is_headerless(file, head):
            raise
        layout = fixed_layout(head, ("user", "item", value, "timestamp"), 3, str(file))
    if layout.ignored and "timestamp" not in layout.positions:
        log.warning("%s has no time column. Not read: %s.", file, ", ".join(map(quote_cell, layout.ignored)))
    numeric = {"timestamp": "int64"} | (_NUMERIC_TYPES if numbered and not layout.header else {})
    table = read_rows_fast(file, layout, numeric) if piped is None else read_rows(piped, layout, str(file))
    return RawTable(table, RowLocator(str(file)), layout.ignored)


def raw_ratings(file: File | None, *, movielens: bool) -> RawTable:
    """Read a file of ratings into a raw table, which is empty if there is no file."""
    return _raw_events(file, RATING_COLUMNS, "rating", ["user", "item"], movielens)


def raw_taggings(file: File | None) -> RawTable:
    """Read a file of taggings into a raw table, which is empty if there is no file."""
    return _raw_events(file, TAGGING_COLUMNS, "tag", ["user", "item", "tag"])


taggings_part = raw_taggings


def raw_links(file: File | None) -> RawTable | None:
    """Read a file of IMDb and TMDb ids into a raw table; None if there is no file."""
    if file is None:
        return None
    layout = find_header(first_lines(file), LINK_COLUMNS, ["item"], str(file))
    if len(layout.positions) == 1:
        log.warning("%s has no imdbId or tmdbId column, so it is not used.", file)
    return RawTable(read_rows_fast(file, layout), RowLocator(str(file)))
