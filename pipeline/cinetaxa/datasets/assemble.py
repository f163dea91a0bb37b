"""Joining a catalogue, ratings and taggings, whether they came from files or DataFrames."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from cinetaxa.datasets.catalogue import CATALOGUE_COLUMNS, build_items, with_links, with_mentioned
from cinetaxa.datasets.headers import Columns, match_headings
from cinetaxa.datasets.origin import Origin, no_skips, shown
from cinetaxa.datasets.ratings import RATING_COLUMNS, build_ratings, in_order
from cinetaxa.datasets.scales import Scale
from cinetaxa.datasets.taggings import TAGGING_COLUMNS, as_strings, build_taggings
from cinetaxa.datasets.times import DateOrder
from cinetaxa.errors import InputError


@dataclass(frozen=True)
class Part:
    """A table under canonical column names, where it came from, and the headings that were not used."""

    table: pd.DataFrame
    origin: Origin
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
        return cls(table.reset_index(drop=True), Origin(name, "row"), ignored)


def frame_parts(
    items: pd.DataFrame, ratings: pd.DataFrame | None, taggings: pd.DataFrame | None
) -> tuple[Part, Part, Part]:
    """The first three arguments of `assemble`."""
    return (
        Part.of_frame(items, "items", CATALOGUE_COLUMNS, ["title"]),
        Part.of_frame(ratings, "ratings", RATING_COLUMNS, ["user", "item"]),
        Part.of_frame(taggings, "taggings", TAGGING_COLUMNS, ["user", "item", "tag"]),
    )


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
