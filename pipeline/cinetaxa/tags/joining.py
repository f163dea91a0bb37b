"""Joining the taggings of another MovieLens edition to a dataset, by matching their films."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import pandas as pd
from rapidfuzz.fuzz import ratio, token_set_ratio

from cinetaxa.columns import is_in
from cinetaxa.datasets import Dataset, parse_title, title_key
from cinetaxa.errors import InputError

log = logging.getLogger(__name__)

# Editions correct titles and years, so under one id either may differ a little.
_CLOSE_TITLE = 80
_CLOSE_YEARS = 4
_SUBTITLE = re.compile(r": | - ")


class _FilmKeys(NamedTuple):
    """The keys by which a film is matched: `names` for its titles, `parts` for its series and subtitle."""

    item: str
    names: frozenset[str]
    parts: frozenset[str]
    year: int | None
    imdb: str


def _films(items: pd.DataFrame) -> list[_FilmKeys]:
    films = []
    for item, text, year, imdb in items[["item", "title", "year", "imdb"]].itertuples(index=False):
        title = parse_title(text)
        names = frozenset(filter(None, map(title_key, (title.main, *title.alternatives))))
        parts = frozenset(key for part in _SUBTITLE.split(title.main) if " " in (key := title_key(part)))
        films.append(_FilmKeys(item, names, parts - names, title.year if pd.isna(year) else int(year), imdb))
    return films


def _years_apart(one: _FilmKeys, other: _FilmKeys) -> int:
    return abs(one.year - other.year) if one.year and other.year else 0


def _sequel_number(key: str) -> str:
    last = key.rpartition(" ")[2]
    return last if last.isdigit() else "1"


def _confirms_id(ours: _FilmKeys, theirs: _FilmKeys) -> bool:
    if ours.imdb and theirs.imdb:
        return ours.imdb == theirs.imdb
    if ours.names & theirs.names:
        return _years_apart(ours, theirs) <= _CLOSE_YEARS
    return _years_apart(ours, theirs) == 0 and any(
        max(ratio(one, other), token_set_ratio(one, other)) >= _CLOSE_TITLE
        and _sequel_number(one) == _sequel_number(other)
        for one in ours.names
        for other in theirs.names
    )


def _matching_rules(ours: list[_FilmKeys]) -> list[tuple[str, Callable[[_FilmKeys], list[_FilmKeys]]]]:
    """The rules that find our candidates for one of their films, each with its name, the surest first."""
    index: dict[tuple[str, str], list[_FilmKeys]] = defaultdict(list)
    for film in ours:
        for kind, keys in (
            ("id", [film.item]),
            ("imdb", [film.imdb]),
            ("name", film.names),
            ("part", film.parts),
        ):
            for key in filter(None, keys):
                index[kind, key].append(film)

    def having(kind: str, keys: Iterable[str]) -> list[_FilmKeys]:
        return [film for key in keys for film in index.get((kind, key), ())]

    def dated(film: _FilmKeys, namesakes: list[_FilmKeys], apart: int) -> list[_FilmKeys]:
        return [one for one in namesakes if _years_apart(one, film) == apart and not (one.imdb and film.imdb)]

    def by_part(film: _FilmKeys) -> list[_FilmKeys]:
        namesakes = having("name", film.parts) + having("part", film.names)
        return [one for one in dated(film, namesakes, 0) if one.year and film.year]

    return [
        ("id", lambda film: [one for one in having("id", [film.item]) if _confirms_id(one, film)]),
        ("imdb", lambda film: having("imdb", [film.imdb])),
        ("title", lambda film: dated(film, having("name", film.names), 0)),
        ("title", lambda film: dated(film, having("name", film.names), 1)),
        ("title", by_part),
    ]


def match_films(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Match two catalogues: a row for each film of `theirs`, with `other` (its id), our `item` and `how`.

    `item` is empty if there is no match.

    An id alone proves nothing, as editions reuse ids. `how` is `id` when the title or the IMDb id
    confirms it, `imdb` or `title` for a film that we hold under another id, and otherwise
    `ambiguous`, `other film` (our film of that id is a different one) or `absent`.
    """
    films = _films(theirs)
    found: dict[str, tuple[str, str]] = {}
    for how, rule in _matching_rules(_films(ours)):
        taken = {item for item, _ in found.values()}
        for film in films:
            if film.item not in found and (fits := {one.item for one in rule(film)} - taken):
                found[film.item] = (fits.pop(), how) if len(fits) == 1 else ("", "ambiguous")
    ids = set(ours["item"])
    rows = [
        (film.item, *found.get(film.item, ("", "other film" if film.item in ids else "absent")))
        for film in films
    ]
    return pd.DataFrame(rows, columns=["other", "item", "how"], dtype="str")


def _report(dataset: Dataset, other: Dataset, matches: pd.DataFrame, joined: int) -> None:
    how = matches.loc[is_in(matches["other"], other.taggings["item"]), ["other", "how"]]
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
    joined = other.taggings[is_in(other.taggings["item"], ours.index)]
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
