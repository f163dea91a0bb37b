"""Joining a catalogue, ratings and taggings, whether they came from files or DataFrames."""

from typing import Any

import pandas as pd

from cinetaxa.datasets.catalogue import build_items, with_links, with_mentioned
from cinetaxa.datasets.origin import no_skips, shown
from cinetaxa.datasets.parts import Part
from cinetaxa.datasets.ratings import build_ratings, in_order
from cinetaxa.datasets.scales import Scale
from cinetaxa.datasets.taggings import as_strings, build_taggings
from cinetaxa.datasets.times import DateOrder
from cinetaxa.errors import InputError


def assemble(
    catalogue: Part,
    ratings: Part,
    taggings: Part,
    *,
    links: Part | None = None,
    scale: Scale | None = None,
    dates: DateOrder | None = None,
) -> dict[str, Any]:
    """The fields of a `Dataset` that come from its tables."""
    if ratings.ignored and "rating" not in ratings.table:
        raise InputError(
            f"{ratings.origin.name} has no rating column, but has {', '.join(map(shown, ratings.ignored))}. "
            'Head the ratings "rating", or remove the other columns to count every row as a like.'
        )
    items = build_items(catalogue.table, catalogue.origin)
    rated, scale = build_ratings(ratings.table, ratings.origin, scale, dates)
    tagged = build_taggings(taggings.table, taggings.origin, dates)
    items = with_mentioned(items, rated["item"], ratings.origin)
    items = with_mentioned(items, tagged["item"], taggings.origin)
    if links:
        items = with_links(items, links.table, links.origin)
    skips = [rows for part in (catalogue, ratings, taggings, links) if part for rows in part.origin.skipped]
    return {
        "items": items,
        "ratings": in_order(rated, items["item"]),
        "taggings": as_strings(tagged),
        "scale": scale,
        "skipped": pd.concat([no_skips(), *skips], ignore_index=True),
    }
