"""Privacy filters: the report omits the ratings and tags of very few users, and local paths."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import pandas as pd

from cinetaxa import tags
from cinetaxa.datasets import Dataset

MIN_USERS = 3
"""A film's ratings, or a tag on a film, count in the report only if this many users gave them."""


def films_by_popularity(dataset: Dataset) -> pd.DataFrame:
    """The catalogue with each film's `raters`, most-rated first. Fewer than `MIN_USERS` count as none."""
    raters = dataset.ratings["item"].value_counts(sort=False).to_numpy()
    films = dataset.items.assign(raters=raters * (raters >= MIN_USERS))
    return films.sort_values("raters", ascending=False, kind="stable")


def shared_tags(dataset: Dataset) -> pd.DataFrame:
    """The `item`, `label` and number of `users` of each tag that enough users gave to one film."""
    clouds, names = tags.item_clouds(dataset)
    cells = clouds.tocoo()
    shared = cells.data >= MIN_USERS
    table = pd.DataFrame(
        {
            "item": dataset.items["item"].array[cells.row[shared]],
            "label": pd.array(names, dtype="str")[cells.col[shared]],
            "users": cells.data[shared].astype(int),
        }
    )
    return table.sort_values(["users", "label"], ascending=[False, True], kind="stable")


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
