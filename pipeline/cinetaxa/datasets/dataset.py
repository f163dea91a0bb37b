"""A catalogue of films with its ratings and taggings."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Scale:
    """The lowest and the highest possible rating."""

    low: float
    high: float

    @property
    def middle(self) -> float:
        """A film rated above this counts as liked."""
        return (self.low + self.high) / 2


@dataclass(frozen=True, eq=False)
class Dataset:
    """Ids are strings, in natural order: whole numbers by value, then the others by code point.

    Attributes:
        edition: A MovieLens edition such as `ml-1m`, or `custom`.
        items: One row a film, in id order. `item`, `title` (as published, year included), `year` (Int64),
            `genres` (joined by `|`), `imdb` (`tt0114709`), `tmdb`, `description`. Absent text is empty.
        ratings: `user` and `item` (categorical; the users in id order, and exactly `items.item`),
            `rating` (float32), `timestamp` (int64 Unix seconds, all 0 when the data has none).
            One row a pair, sorted by user, timestamp and item.
        taggings: `user`, `item`, `tag` (strings) and `timestamp`. A tagger need not have ratings.
        checksums: SHA-256 of each file that was read, by file name.
    """

    edition: str
    items: pd.DataFrame
    ratings: pd.DataFrame
    taggings: pd.DataFrame
    scale: Scale
    checksums: Mapping[str, str] = field(default_factory=dict)
