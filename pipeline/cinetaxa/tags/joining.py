"""Bringing another edition's taggings to our films."""

import logging
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import pandas as pd
from rapidfuzz.fuzz import token_set_ratio

from cinetaxa.datasets import Dataset
from cinetaxa.datasets.titles import parse_title, title_key
from cinetaxa.errors import InputError

log = logging.getLogger(__name__)

# Editions correct their titles, so under one id and one year a close title is enough.
_CLOSE_TITLE = 80


class _Film(NamedTuple):
    item: str
    keys: tuple[str, ...]
    year: int | None
    imdb: str


def _films(items: pd.DataFrame) -> list[_Film]:
    films = []
    for item, text, year, imdb in items[["item", "title", "year", "imdb"]].itertuples(index=False):
        title = parse_title(text)
        keys = tuple(filter(None, map(title_key, (title.main, *title.alternatives))))
        films.append(_Film(item, keys, title.year if pd.isna(year) else int(year), imdb))
    return films


def _years_apart(one: _Film, other: _Film) -> int:
    return abs(one.year - other.year) if one.year and other.year else 0


def _numbers(key: str) -> set[str]:
    """What tells a sequel from its first part."""
    return set(filter(str.isdigit, key.split())) - {"1"}


def _confirms_id(ours: _Film, theirs: _Film) -> bool:
    if ours.imdb and theirs.imdb:
        return ours.imdb == theirs.imdb
    if set(ours.keys) & set(theirs.keys):
        return _years_apart(ours, theirs) <= 2
    return _years_apart(ours, theirs) == 0 and any(
        token_set_ratio(one, other) >= _CLOSE_TITLE and _numbers(one) == _numbers(other)
        for one in ours.keys
        for other in theirs.keys
    )


def match_films(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """For each film of `theirs`: its id as `other`, our `item` for it (empty if none), and `how`.

    An id alone proves nothing, as editions reuse ids. `how` is `id` when the title or the IMDb id
    confirms it, `imdb` or `title` for a film that we hold under another id, and otherwise
    `ambiguous`, `other film` (our film of that id is a different one) or `absent`.
    """
    by_id = {film.item: film for film in _films(ours)}
    by_imdb = {film.imdb: film for film in by_id.values() if film.imdb}
    by_title = defaultdict(set)
    for film in by_id.values():
        for key in film.keys:
            by_title[key].add(film)
    films = _films(theirs)
    confirmed = {film.item for film in films if film.item in by_id and _confirms_id(by_id[film.item], film)}

    def match(film: _Film) -> tuple[str, str]:
        if film.item in confirmed:
            return film.item, "id"
        if film.imdb in by_imdb:
            return by_imdb[film.imdb].item, "imdb"
        namesakes = {
            namesake
            for key in film.keys
            for namesake in by_title.get(key, ())
            if namesake.item not in confirmed and not (namesake.imdb and film.imdb)
        }
        for apart in 0, 1:
            if fits := [namesake for namesake in namesakes if _years_apart(namesake, film) == apart]:
                return (fits[0].item, "title") if len(fits) == 1 else ("", "ambiguous")
        return "", "other film" if film.item in by_id else "absent"

    return pd.DataFrame([(film.item, *match(film)) for film in films], columns=["other", "item", "how"])


def _report(dataset: Dataset, other: Dataset, matches: pd.DataFrame, joined: int) -> None:
    how = matches.loc[matches["other"].isin(other.taggings["item"].unique()), ["other", "how"]]
    films = how["how"].value_counts()
    log.info(
        f"Joined {joined:,} of the {len(other.taggings):,} taggings of {other.edition}: "
        f"{films.get('id', 0):,} films by id and title, {films.get('title', 0) + films.get('imdb', 0):,} "
        f"under another id. Left out: {films.get('absent', 0):,} tagged films that this catalogue lacks."
    )
    ours, theirs = (edition.items.set_index("item")["title"] for edition in (dataset, other))
    if clashes := how.loc[how["how"] == "other film", "other"].tolist():
        examples = "; ".join(f"{item} is {theirs[item]!r}, not {ours[item]!r}" for item in clashes[:3])
        log.info(f"Also left out: {len(clashes):,} whose id names another film here ({examples}).")
    if unclear := how.loc[how["how"] == "ambiguous", "other"].tolist():
        examples = "; ".join(repr(theirs[item]) for item in unclear[:3])
        log.info(f"Also left out: {len(unclear):,} whose title fits several films here ({examples}).")


def join_tags(dataset: Dataset, other: Dataset) -> Dataset:
    """The dataset with the taggings of `other` added to its own, film by film.

    The other edition's user 15 becomes `ml-10m:15`, and so is never taken for our user 15.
    """
    if other.taggings.empty:
        raise InputError("The data given for its tags has none: it needs a tags.csv or a tags.dat.")
    if other.taggings.equals(dataset.taggings):
        log.info("The tags to join are the dataset's own, so nothing was added.")
        return dataset
    matches = match_films(dataset.items, other.items)
    ours = matches[matches["item"] != ""].set_index("other")["item"]
    joined = other.taggings[other.taggings["item"].isin(ours.index)]
    if joined.empty:
        raise InputError("No tagged film of the data given for its tags is in this catalogue, by title.")
    _report(dataset, other, matches, len(joined))

    users = pd.Index(dataset.taggings["user"].unique()).append(dataset.ratings["user"].cat.categories)
    prefix = f"{other.edition}:"
    while users.astype("str").str.startswith(prefix).any():
        prefix += ":"
    joined = joined.assign(user=prefix + joined["user"], item=joined["item"].map(ours).astype("str"))
    return replace(
        dataset,
        taggings=pd.concat([dataset.taggings, joined], ignore_index=True),
        checksums={**dataset.checksums, **{prefix + name: sha for name, sha in other.checksums.items()}},
    )
