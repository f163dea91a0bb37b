"""Reading a file of taggings, alone or as a part of a dataset."""

from functools import partial
from pathlib import Path

import pandas as pd

from cinetaxa.datasets.building.taggings import as_strings, build_taggings
from cinetaxa.datasets.building.values import as_text
from cinetaxa.datasets.config import DatasetConfig
from cinetaxa.datasets.locating.data_files import taggings_config
from cinetaxa.datasets.locating.roles import File
from cinetaxa.datasets.reading.columns import TAG_NAMES, TAGS
from cinetaxa.datasets.reading.raw_tables import RawTable, read_raw
from cinetaxa.errors import InputError


def raw_taggings(file: File | None, config: DatasetConfig, tag_names: File | None = None) -> RawTable:
    """Read a file of taggings into a raw table, which is empty if there is no file.

    Where the file gives its tags by number, as HetRec's does, `tag_names` lists them.
    """
    raw = read_raw(file, TAGS, config)
    if raw.heading_key("tag") != "tagid" or "tag" in raw.named:
        return raw
    if tag_names is None:
        raise InputError(f"{file} gives its tags by number. Put the tags themselves in a column headed tag.")
    names = read_raw(tag_names, TAG_NAMES, config).table
    numbers = raw.table["tag"].astype("str").str.strip()
    tags = numbers.map(dict(zip(names["id"], names["tag"], strict=True)))
    raw.origin.refuse(numbers, tags.isna(), f"the tag {{}} is not in {tag_names.name}.")
    return raw.assign(tag=tags)


def read_taggings(path: str | Path) -> pd.DataFrame:
    """Read a file of taggings into the columns of `Dataset.taggings`, as a `dataset.toml` beside it says."""
    config = taggings_config(Path(path))
    return as_strings(raw_taggings(Path(path), config).build(partial(build_taggings, dates=config.dates)))


def read_viewing(path: str | Path, user: str) -> tuple[pd.DataFrame, list[str]]:
    """Read everyone's taggings without their times, and the items that `user` watched but gave no tag."""
    raw = raw_taggings(Path(path), taggings_config(Path(path)))
    rows = raw.table[["user", "item", "tag"]]
    untagged = as_text(rows["tag"]) == ""
    watched = as_text(rows["item"][untagged & (as_text(rows["user"]) == user)])
    return as_strings(raw.origin.build(rows[~untagged], build_taggings)), watched.tolist()
