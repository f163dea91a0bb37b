"""Building all the tables of a `Dataset`, and checking them against one another."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

from cinetaxa.columns import is_in
from cinetaxa.datasets.building import catalogue, feedback
from cinetaxa.datasets.building.film_references import with_catalogue_ids
from cinetaxa.datasets.building.ratings import build_ratings, sort_ratings
from cinetaxa.datasets.building.taggings import as_strings, build_taggings
from cinetaxa.datasets.config import DatasetConfig
from cinetaxa.datasets.reading.raw_tables import RawTable
from cinetaxa.datasets.reading.row_locator import RowLocator, quote_cell, skipped_rows

log = logging.getLogger(__name__)


def _unread(tables: Sequence[RawTable]) -> dict[str, tuple[str, ...]]:
    """`Dataset.unread` for these tables, of which several may come from one workbook."""
    read = {raw.origin.name for raw in tables}
    sheets = [sheet.name for raw in tables for sheet in raw.other_sheets if sheet.name not in read]
    columns = {raw.origin.file: tuple(raw.unread) for raw in tables if raw.unread}
    return {RowLocator(name).file: () for name in sheets} | columns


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
    for raw in ratings, taggings:
        if raw.unread and not {"timestamp", "date_year"} & {*raw.table, *raw.named}:
            unread = ", ".join(map(quote_cell, raw.unread))
            log.warning("%s has no time column. Not read: %s.", raw.origin.name, unread)
    if not feedback.needs_runtimes(ratings):
        lists = [raw if "watched" in raw else raw.without("duration") for raw in lists]
    in_list = feedback.feedback_column(lists[0])
    rows = [raw.build(catalogue.film_rows) for raw in lists]
    items = catalogue.build_items(lists, rows)
    if genres:
        items = catalogue.with_genres(items, genres)
    if links:
        items = catalogue.with_links(items, linked := links.build(catalogue.link_rows))
    ratings = feedback.checked_feedback(with_catalogue_ids(ratings, items), items)
    taggings, items = with_catalogue_ids(taggings, items), items.drop(columns="runtime", errors="ignore")
    rated, scale = build_ratings(feedback.listed_ratings(lists[0], rows[0]) if in_list else ratings, config)
    tagged = taggings.build(partial(build_taggings, dates=config.dates))
    listed = len(items)
    items = catalogue.with_unlisted_films(items, rated["item"], ratings.origin)
    items = catalogue.with_unlisted_films(items, tagged["item"], taggings.origin)
    if links:
        items = catalogue.with_links(items, linked) if len(items) > listed else items
        unknown = ~is_in(linked["item"], items["item"])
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
