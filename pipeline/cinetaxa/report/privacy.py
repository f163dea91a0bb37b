"""Privacy filters: the report omits what could single out a user, and local paths."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import pandas as pd

from cinetaxa import tags
from cinetaxa.datasets import Dataset

MIN_USERS = 3
"""A film's ratings count in the report only if this many users gave them, and a tag if this many use it."""

TAGS_PER_FILM = 30


def films_by_popularity(dataset: Dataset) -> pd.DataFrame:
    """The catalogue with each film's `raters`, most-rated first. Fewer than `MIN_USERS` count as none."""
    raters = dataset.ratings["item"].value_counts(sort=False).to_numpy()
    films = dataset.items.assign(raters=raters * (raters >= MIN_USERS))
    return films.sort_values("raters", ascending=False, kind="stable")


def shared_tags(dataset: Dataset, films: pd.DataFrame) -> pd.DataFrame:
    """The `item`, `label` and number of `users` of each film's commonest tags, most users first.

    A tag that few people use at all may be a private note, and is left out. So is a tag that few gave to a
    film which counts as unrated in `films`, since it would show that someone watched that film.
    """
    folded, names = tags.fold(dataset.taggings["tag"])
    given = tags.applications(dataset.taggings, pd.Index(films["item"]), folded)
    given = given[given.groupby("tag")["user"].transform("nunique") >= MIN_USERS]
    table = given.value_counts(["item", "tag"]).reset_index(name="users")
    table = table[(films["raters"].to_numpy()[table["item"]] > 0) | (table["users"] >= MIN_USERS)]
    table = table.assign(item=films["item"].array[table["item"]], label=pd.array(names, "str")[table["tag"]])
    table = table.sort_values(["users", "label", "item"], ascending=[False, True, True])
    return table.groupby("item").head(TAGS_PER_FILM)[["item", "label", "users"]]


def without_folders(label: str) -> str:
    """A model's label with each path in it cut down to the file's name.

    >>> without_folders("/home/me/my runs/als.tsv"), without_folders("Mine:table=/home/me/t.npy,k=3")
    ('als.tsv', 'Mine:table=t.npy,k=3')
    """
    return re.sub(r"[^=]*[/\\]", "", label)


def origins(source: Mapping[str, Any]) -> list[str]:
    """The names of a source's files and the hosts of its endpoints. The rest of an address may be secret."""
    hosts = {urlsplit(endpoint["url"]).hostname or "an endpoint" for endpoint in source["endpoints"]}
    return sorted(hosts) + sorted({without_folders(file["name"]) for file in source["files"]})
