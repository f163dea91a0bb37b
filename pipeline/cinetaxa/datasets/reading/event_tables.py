"""Reading files of ratings, viewings and taggings into raw tables."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from cinetaxa.datasets.config import DatasetConfig
from cinetaxa.datasets.locating.data_files import taggings_config
from cinetaxa.datasets.locating.roles import File
from cinetaxa.datasets.reading.columns import RATING_COLUMNS, TAG_NAME_COLUMNS, TAGGING_COLUMNS
from cinetaxa.datasets.reading.headers import (
    HEADER_SEARCH_LINES,
    Columns,
    TableLayout,
    find_header,
    fixed_layout,
    heading_key,
)
from cinetaxa.datasets.reading.raw_tables import RawTable, is_headerless, read_raw
from cinetaxa.datasets.reading.row_locator import quote_cell
from cinetaxa.errors import InputError

log = logging.getLogger(__name__)

# In MovieLens's own headerless files ids are numbers, which parse in half the time of text.
_NUMERIC_TYPES = {"user": "int32", "item": "int32", "rating": "float32"}


def _raw_events(
    file: File | None,
    config: DatasetConfig,
    columns: Columns,
    value: str,
    required: Collection[str],
    numbered: bool = False,
) -> RawTable:
    """Read ratings or taggings, whose own column is `value`. `numbered` means that ids are integers."""
    if file is None:
        return RawTable.from_frame(None, value, columns, required)

    def find_layout(head: Sequence[str], name: str, named: Mapping[str, str]) -> TableLayout:
        try:
            return find_header(head[:HEADER_SEARCH_LINES], columns, required, name, named)
        except InputError:
            if named or not is_headerless(file, head):
                raise
        return fixed_layout(head, ("user", "item", value, "timestamp"), 3, name)

    def numeric(layout: TableLayout) -> dict[str, str]:
        return {"timestamp": "int64"} | (_NUMERIC_TYPES if numbered and not layout.header else {})

    raw = read_raw(file, f"{value}s", config, columns, find_layout, required=required, numeric=numeric)
    if raw.ignored and not {"timestamp", "date_year"} & {*raw.table, *raw.named}:
        log.warning("%s has no time column. Not read: %s.", file, ", ".join(map(quote_cell, raw.ignored)))
    return raw


def raw_ratings(file: File | None, config: DatasetConfig, *, movielens: bool) -> RawTable:
    """Read a file of ratings or viewings into a raw table, which is empty if there is no file."""
    return _raw_events(file, config, RATING_COLUMNS, "rating", ["user", "item"], movielens)


def raw_taggings(
    file: File | None, config: DatasetConfig | None = None, tag_names: File | None = None
) -> RawTable:
    """Read a file of taggings into a raw table, which is empty if there is no file.

    Where the file gives its tags by number, as HetRec's does, `tag_names` lists them.
    """
    config = config or (taggings_config(file) if isinstance(file, Path) else DatasetConfig())
    raw = _raw_events(file, config, TAGGING_COLUMNS, "tag", ["user", "item", "tag"])
    if heading_key(raw.headings.get("tag", "")) != "tagid" or "tag" in raw.named:
        return raw
    if tag_names is None:
        raise InputError(f"{file} gives its tags by number. Put the tags themselves in a column headed tag.")
    names = read_raw(tag_names, "tag names", config, TAG_NAME_COLUMNS, required=["id", "tag"]).table
    numbers = raw.table["tag"].astype("str").str.strip()
    tags = numbers.map(dict(zip(names["id"], names["tag"], strict=True)))
    raw.origin.refuse(numbers, tags.isna(), f"the tag {{}} is not in {tag_names.name}.")
    return replace(raw, table=raw.table.assign(tag=tags))
