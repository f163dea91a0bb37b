"""A catalogue of films with its ratings and taggings."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from cinetaxa.datasets.cells import without_unused
from cinetaxa.datasets.editions import CUSTOM, EDITIONS
from cinetaxa.datasets.origin import no_skips
from cinetaxa.datasets.scales import Scale
from cinetaxa.errors import InputError
from cinetaxa.files import atomic_file, to_json, write_text

_FORMAT = 1


@dataclass(frozen=True, eq=False)
class Dataset:
    """Ids are strings, in natural order: whole numbers by value, then the others by code point.

    Attributes:
        edition: A MovieLens edition such as `ml-1m`, or `custom`.
        items: One row a film, in id order. `item`, `title` (as published, year included), `year` (Int64),
            `genres` (joined by `|`), `imdb` (`tt0114709`), `tmdb`, `description`. Absent text is empty,
            as is the title of a film that only the ratings or taggings mention.
        ratings: `user` and `item` (categorical; the users in id order, and exactly `items.item`),
            `rating` (float32), `timestamp` (int64 Unix seconds, all 0 when the data has none).
            One row a pair, sorted by user, timestamp and item.
        taggings: `user`, `item`, `tag` (strings) and `timestamp`. A tagger need not have ratings.
        checksums: SHA-256 of each file that was read, by file name.
        skipped: `file`, `line` and `cause` of each row that was left out, such as a repeated rating.
    """

    edition: str
    items: pd.DataFrame
    ratings: pd.DataFrame
    taggings: pd.DataFrame
    scale: Scale
    checksums: Mapping[str, str] = field(default_factory=dict)
    skipped: pd.DataFrame = field(default_factory=no_skips)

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
        """Check DataFrames by the rules for files, under the same column names. They are not changed.

        The scale is `scale`, else the edition's, else the usual scale that the ratings fit.
        """
        from cinetaxa.datasets.assemble import assemble
        from cinetaxa.datasets.parts import frame_parts

        if scale is None and edition in EDITIONS:
            scale = EDITIONS[edition].scale
        if scale is not None and not isinstance(scale, Scale):
            scale = Scale(*scale)
        return cls(edition, **assemble(*frame_parts(items, ratings, taggings), scale=scale))

    def subset(self, *, ratings: ArrayLike | None = None, taggings: ArrayLike | None = None) -> Self:
        """Only the rows marked True. The catalogue stays whole; users left with no rating are dropped."""
        rated, tagged = self.ratings, self.taggings
        if ratings is not None:
            rated = _rows(rated, ratings)
            rated = rated.assign(user=without_unused(rated["user"]))
        if taggings is not None:
            tagged = _rows(tagged, taggings)
        return replace(self, ratings=rated, taggings=tagged)

    def save(self, folder: str | Path) -> None:
        """Write the files that `open` reads. The same data gives the same bytes."""
        folder = Path(folder)
        # Written last and removed first, so that a broken-off save never opens as a mix of two.
        (folder / "dataset.json").unlink(missing_ok=True)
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
        about = {
            "format": _FORMAT,
            "edition": self.edition,
            "scale": [float(self.scale.low), float(self.scale.high)],
            "checksums": dict(self.checksums),
        }
        write_text(folder / "dataset.json", to_json(about))

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        """What `save` wrote, mapped into memory rather than read."""
        folder = Path(folder)
        try:
            about = json.loads((folder / "dataset.json").read_bytes())
            if about["format"] != _FORMAT:
                raise ValueError(f"format {about['format']}, where this version reads {_FORMAT}")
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
            scale = Scale(*about["scale"])
            return cls(about["edition"], items, ratings, taggings, scale, about["checksums"], skipped)
        except (OSError, ValueError, KeyError, EOFError) as error:
            raise InputError(f"{folder} does not hold a readable saved dataset ({error}).") from None


def _rows(table: pd.DataFrame, mask: ArrayLike) -> pd.DataFrame:
    keep = np.asarray(mask)
    if keep.shape != (len(table),) or (keep.size and keep.dtype != bool):
        raise InputError(f"A subset needs one True or False for each of the {len(table):,} rows.")
    return table[keep.astype(bool, copy=False)].reset_index(drop=True)
