"""Building all the tables of a `Dataset`, and checking them against one another."""

from typing import Any

import pandas as pd

from cinetaxa.datasets.building.catalogue import build_items, with_links, with_unlisted_films
from cinetaxa.datasets.building.ratings import build_ratings, sort_ratings
from cinetaxa.datasets.building.taggings import as_strings, build_taggings
from cinetaxa.datasets.building.timestamps import DateOrder
from cinetaxa.datasets.reading.raw_tables import RawTable
from cinetaxa.datasets.reading.row_locator import no_skipped_rows, quote_cell
from cinetaxa.datasets.scales import Scale
from cinetaxa.errors import InputError


def build_tables(
    catalogue: RawTable,
    ratings: RawTable,
    taggings: RawTable,
    *,
    links: RawTable | None = None,
    scale: Scale | None = None,
    dates: DateOrder | None = None,
) -> dict[str, Any]:
    """A `Dataset`'s tables and scale, as keyword arguments, built from the raw tables."""
    if ratings.ignored and "rating" not in ratings.table:
        others = ", ".join(map(quote_cell, ratings.ignored))
        raise InputError(
            f"{ratings.origin.name} has no rating column, but has {others}. "
            'Head the ratings "rating", or remove the other columns to count every row as a like.'
        )
    items = build_items(catalogue.table, catalogue.origin)
    rated, scale = build_ratings(ratings.table, ratings.origin, scale, dates)
    tagged = build_taggings(taggings.table, taggings.origin, dates)
    items = with_unlisted_films(items, rated["item"], ratings.origin)
    items = with_unlisted_films(items, tagged["item"], taggings.origin)
    if links:
        items = with_links(items, links.table, links.origin)
    skips = [rows for raw in (catalogue, ratings, taggings, links) if raw for rows in raw.origin.skipped]
    return {
        "items": items,
        "ratings": sort_ratings(rated, items["item"]),
        "taggings": as_strings(tagged),
        "scale": scale,
        "skipped": pd.concat([no_skipped_rows(), *skips], ignore_index=True),
    }
