"""Building all the tables of a `Dataset`, and checking them against one another."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from cinetaxa.datasets.building.catalogue import (
    build_items,
    film_rows,
    link_rows,
    with_genres,
    with_links,
    with_unlisted_films,
)
from cinetaxa.datasets.building.feedback import checked_feedback, listed_ratings, with_catalogue_ids
from cinetaxa.datasets.building.ratings import build_ratings, sort_ratings
from cinetaxa.datasets.building.taggings import as_strings, build_taggings
from cinetaxa.datasets.config import DatasetConfig
from cinetaxa.datasets.reading.raw_tables import RawTable
from cinetaxa.datasets.reading.row_locator import skipped_rows


def _unread(tables: Iterable[RawTable]) -> dict[str, tuple[str, ...]]:
    """`Dataset.unread` for these tables, of which several may come from one file or one workbook."""
    columns: dict[str, tuple[str, ...]] = {}
    sheets: list[str] = []
    for raw in tables:
        earlier = columns.get(raw.origin.file, raw.ignored)
        columns[raw.origin.file] = tuple(heading for heading in earlier if heading in raw.ignored)
        sheets += raw.other_sheets
    return {name: () for name in sheets if name not in columns} | {
        name: headings for name, headings in columns.items() if headings
    }


def build_tables(
    lists: Sequence[RawTable],
    ratings: RawTable,
    taggings: RawTable,
    config: DatasetConfig,
    *,
    links: RawTable | None = None,
    genres: RawTable | None = None,
) -> dict[str, Any]:
    """A `Dataset`'s tables and scale, as keyword arguments, built from the raw tables.

    If the first of the `lists` of films holds ratings, those are the dataset's.
    """
    rows = [raw.origin.build(raw.table, partial(film_rows, origin=raw.origin)) for raw in lists]
    items = build_items(lists, rows)
    if genres:
        items = with_genres(items, genres)
    if links:
        linked = links.origin.build(links.table, partial(link_rows, origin=links.origin))
        items = with_links(items, linked)
    if {"rating", "progress"} & set(lists[0].table):
        ratings = listed_ratings(lists[0], rows[0])
    else:
        ratings = with_catalogue_ids(checked_feedback(ratings), items)
    taggings = with_catalogue_ids(taggings, items)
    rated, scale = build_ratings(ratings, config)
    tagged = taggings.origin.build(
        taggings.table, partial(build_taggings, origin=taggings.origin, dates=config.dates)
    )
    listed = len(items)
    items = with_unlisted_films(items, rated["item"], ratings.origin)
    items = with_unlisted_films(items, tagged["item"], taggings.origin)
    if links:
        items = with_links(items, linked) if len(items) > listed else items
        unknown = pd.Index(items["item"]).get_indexer(linked["item"]) < 0
        links.origin.skip(linked["item"], unknown, "the film is not in the catalogue")
    tables = [raw for raw in (*lists, ratings, taggings, links, genres) if raw]
    return {
        "items": items,
        "ratings": sort_ratings(rated, items["item"]),
        "taggings": as_strings(tagged),
        "scale": scale,
        "skipped": skipped_rows(list(dict.fromkeys(row for raw in tables for row in raw.origin.skipped))),
        "unread": _unread(tables),
    }
