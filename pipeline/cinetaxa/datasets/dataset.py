"""The `Dataset` class: a catalogue of films with its ratings and taggings, and its storage."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from cinetaxa.datasets.building.all_tables import build_tables
from cinetaxa.datasets.building.site_exports import interpreted
from cinetaxa.datasets.building.values import without_unused_categories
from cinetaxa.datasets.config import DatasetConfig
from cinetaxa.datasets.editions import CUSTOM, EDITIONS
from cinetaxa.datasets.reading.columns import CATALOGUE_COLUMNS, RATINGS, TAGS, TableKind
from cinetaxa.datasets.reading.raw_tables import RawTable
from cinetaxa.datasets.reading.row_locator import skipped_rows
from cinetaxa.datasets.scales import Scale
from cinetaxa.errors import InputError
from cinetaxa.files import atomic_file
from cinetaxa.storage import RecordFormat

_RECORD_FILE = "dataset.json"
_RECORD = RecordFormat(version=1, remedy="Load the data and save it again.")


@dataclass(frozen=True)
class PreprocessingStep:
    """One filter that was applied to a dataset, with `Dataset.counts` before and after it."""

    name: str
    before: Mapping[str, int]
    after: Mapping[str, int]


@dataclass(frozen=True, eq=False)
class Dataset:
    """A catalogue of films with its ratings and taggings.

    Ids are strings, in natural order: whole numbers by value, then the others by code point.

    Attributes:
        edition: A MovieLens edition such as `ml-1m`, or `custom`.
        items: One row a film, in id order. `item`, `title` (as published, year included), `year` (Int64),
            `genres` (joined by `|`), `imdb` (`tt0114709`), `tmdb`, `description`. Absent text is empty,
            as is the title of a film that only the ratings or taggings mention. Only if the list has them:
            `kind` (`film`, `series`, `episode`, `other` or empty) and `original_title`.
        ratings: `user` and `item` (categorical; the users in id order, and exactly `items.item`),
            `rating` (float32), `timestamp` (int64 Unix seconds, all 0 when the data has none).
            One row a pair, sorted by user, timestamp and item.
        taggings: `user`, `item`, `tag` (strings) and `timestamp`. A tagger need not have ratings.
        checksums: SHA-256 of each file that was read, by file name.
        skipped: `file`, `line` and `cause` of each row that was left out, such as a repeated rating,
            and of each cell that was left empty, such as a year that is none.
        unread: By file name, the headings of the columns that were not read; none if the whole file was not.
        preprocessing: The filters that `preprocess` applied, in order.
    """

    edition: str
    items: pd.DataFrame
    ratings: pd.DataFrame
    taggings: pd.DataFrame
    scale: Scale
    checksums: Mapping[str, str] = field(default_factory=dict)
    skipped: pd.DataFrame = field(default_factory=skipped_rows)
    unread: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    preprocessing: tuple[PreprocessingStep, ...] = ()

    @property
    def has_timestamps(self) -> bool:
        """Whether the ratings came with timestamps."""
        return bool(self.ratings["timestamp"].any())

    @property
    def counts(self) -> dict[str, int]:
        """The numbers of `users`, `films`, `ratings` and `taggings`."""
        return {
            "users": len(self.ratings["user"].cat.categories),
            "films": len(self.items),
            "ratings": len(self.ratings),
            "taggings": len(self.taggings),
        }

    def __repr__(self) -> str:
        return (
            f"<Dataset {self.edition}: {len(self.items):,} films, {len(self.ratings):,} ratings "
            f"from {self.scale}, {len(self.taggings):,} taggings>"
        )

    @classmethod
    def from_frames(
        cls,
        items: pd.DataFrame,
        ratings: pd.DataFrame | None = None,
        taggings: pd.DataFrame | None = None,
        *,
        scale: Scale | tuple[float, float] | None = None,
        edition: str = CUSTOM,
    ) -> Self:
        """Build a dataset from DataFrames, with the same headings and checks as for files.

        The scale is `scale`, else the edition's, else the usual scale that the ratings fit.
        """
        if scale is None and edition in EDITIONS:
            scale = EDITIONS[edition].scale
        if scale is not None and not isinstance(scale, Scale):
            scale = Scale(*scale)
        films = RawTable.from_frame(items, "items", TableKind("films", CATALOGUE_COLUMNS, ["title"]))
        fields = build_tables(
            [interpreted(films)],
            RawTable.from_frame(ratings, "ratings", RATINGS),
            RawTable.from_frame(taggings, "taggings", TAGS),
            DatasetConfig(scale=(scale.low, scale.high) if scale else None),
        )
        return cls(edition, **fields)

    def subset(self, *, ratings: ArrayLike | None = None, taggings: ArrayLike | None = None) -> Self:
        """A copy with only the ratings and taggings that boolean masks select.

        The catalogue stays whole. Users who are left with no rating are dropped.
        """
        rated, tagged = self.ratings, self.taggings
        if ratings is not None:
            rated = _masked_rows(rated, ratings)
            rated = rated.assign(user=without_unused_categories(rated["user"]))
        if taggings is not None:
            tagged = _masked_rows(tagged, taggings)
        return replace(self, ratings=rated, taggings=tagged)

    def save(self, folder: str | Path) -> None:
        """Write the dataset to a folder, for `open` to read. The same data gives the same bytes."""
        folder = Path(folder)
        # Written last and removed first, so that a broken-off save never opens as a mix of two.
        (folder / _RECORD_FILE).unlink(missing_ok=True)
        users = pd.DataFrame({"user": self.ratings["user"].cat.categories})
        tables = {"items": self.items, "users": users, "taggings": self.taggings, "skipped": self.skipped}
        for name, frame in tables.items():
            table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
            with (
                atomic_file(folder / f"{name}.arrow") as partial,
                pa.ipc.new_file(str(partial), table.schema) as writer,
            ):
                writer.write_table(table.combine_chunks())
        for name, column in self.ratings.items():
            with atomic_file(folder / f"ratings.{name}.npy") as partial:
                np.save(partial, column.array.codes if name in ("user", "item") else column.to_numpy())
        record = {
            "edition": self.edition,
            "scale": [float(self.scale.low), float(self.scale.high)],
            "checksums": dict(self.checksums),
            "unread": dict(self.unread),
            "preprocessing": [asdict(step) for step in self.preprocessing],
        }
        _RECORD.write(folder / _RECORD_FILE, record)

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        """Open a dataset that `save` wrote. Its files are memory-mapped, not read."""
        folder = Path(folder)
        try:
            with _RECORD.read(folder / _RECORD_FILE) as record:
                edition, scale, checksums = record["edition"], Scale(*record["scale"]), record["checksums"]
                unread = {name: tuple(headings) for name, headings in record.get("unread", {}).items()}
                steps = tuple(PreprocessingStep(**step) for step in record.get("preprocessing", ()))
            items, users, taggings, skipped = (
                pa.ipc.open_file(pa.memory_map(str(folder / f"{name}.arrow"))).read_pandas(use_threads=False)
                for name in ("items", "users", "taggings", "skipped")
            )
            columns = {
                name: np.asarray(np.load(folder / f"ratings.{name}.npy", mmap_mode="r"))
                for name in ("user", "item", "rating", "timestamp")
            }
            for name, ids in (("user", users["user"]), ("item", items["item"])):
                columns[name] = pd.Categorical.from_codes(columns[name], pd.Index(ids.array), validate=False)
            ratings = pd.DataFrame(columns, copy=False)
            items["year"] = items["year"].astype("Int64")
            return cls(edition, items, ratings, taggings, scale, checksums, skipped, unread, steps)
        except (OSError, ValueError, KeyError, EOFError) as error:
            raise InputError(f"{folder} does not hold a readable saved dataset ({error}).") from None


def _masked_rows(table: pd.DataFrame, mask: ArrayLike) -> pd.DataFrame:
    keep = np.asarray(mask)
    if keep.shape != (len(table),) or (keep.size and keep.dtype != bool):
        raise InputError(f"A subset needs one True or False for each of the {len(table):,} rows.")
    return table[keep.astype(bool, copy=False)].reset_index(drop=True)
