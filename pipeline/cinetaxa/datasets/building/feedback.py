"""Turning raw tables of ratings or viewings into one form: `user`, `item`, and `rating` or `progress`."""

import logging
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from cinetaxa.datasets.building.film_fields import SELF_EVIDENT_IDS, standard_ids
from cinetaxa.datasets.building.values import as_text, factorize_text, optional_text, read_numbers
from cinetaxa.datasets.reading.headers import heading_key
from cinetaxa.datasets.reading.raw_tables import RawTable
from cinetaxa.datasets.reading.row_locator import RowLocator, quote_cell
from cinetaxa.errors import InputError

log = logging.getLogger(__name__)

OWNER = "me"
"""The user id of the person whose ratings a list of films holds."""

# Headings and events that hold no opinion, so that each row can count as a like.
_CIRCUMSTANCES = re.compile(
    "device|platform|session|country|region|client|player|source|channel|language|title|name|genre"
    "|duration|runtime|plays|views|count$|id$"
)
_VIEWING = r"(?i)(?:re)?(?:play|view|watch|start|resum|paus|stop|finish|complet|end|stream|seen|like|$)"
_SECONDS = {"ms": 0.001, "min": 60, "hour": 3600}


def listed_ratings(raw: RawTable, films: pd.DataFrame) -> RawTable:
    """The ratings in a list of films, whose `film_rows` are `films`. A film with none is only listed."""
    value = "rating" if "rating" in raw.table else "progress"
    table = raw.table.loc[films.index].rename(columns={"rated_at": "timestamp"})
    table = table.assign(item=films["item"], user=table.get("user", OWNER))
    rated = table[optional_text(table, value) != ""].filter(["user", "item", value, "timestamp"])
    return replace(raw, table=rated)


def checked_feedback(raw: RawTable) -> RawTable:
    """A table of ratings or viewings with only the columns that give its feedback.

    With no ratings and no progress every row is a like, so a column that may hold opinions is an error.
    """
    viewing = ("progress", "watched", "duration")
    if "rating" in raw.table:
        return raw.without(*viewing, "event")
    if "progress" in raw.table:
        return raw.without("watched", "duration", "event")
    if "watched" in raw.table and "duration" in raw.table:
        return raw.without("event")
    raw = raw.without(*viewing)
    doubtful = [heading for heading in raw.ignored if not _CIRCUMSTANCES.search(heading_key(heading))]
    if "event" in raw.table and not as_text(raw.table["event"]).str.match(_VIEWING).all():
        doubtful.append(raw.headings.get("event", "event"))
    if doubtful and "rating" not in raw.named:
        raise InputError(
            f"{raw.origin.name} has no rating column, but has {', '.join(map(quote_cell, doubtful))}. "
            'Head the ratings "rating", a share watched "progress", or a time "watched" with a "duration" '
            'beside it; or name the column in a dataset.toml, as in ratings.rating = "Your heading". '
            'With ratings.rating = "" every row is a like.'
        )
    return raw.without("event")


def with_catalogue_ids(raw: RawTable, items: pd.DataFrame) -> RawTable:
    """A table of ratings or taggings whose films, if given by IMDb id, TMDb id or title, have their ids."""
    heading = heading_key(raw.headings.get("item", ""))
    site = "imdb" if re.search("imdb|const", heading) else "tmdb" if "tmdb" in heading else None
    if raw.table.empty or (pd.api.types.is_numeric_dtype(raw.table["item"].dtype) and not site):
        return raw.without("year")
    cells = raw.table["item"]
    if "year" in raw.table and re.fullmatch("(movie|film)?(title)?", heading):
        names, years = as_text(cells), optional_text(raw.table, "year")
        dated = names + " (" + years + ")"
        cells = names.mask(pd.Index(items["title"].unique()).get_indexer(dated) >= 0, dated)
    else:
        raw = raw.without("year")
    codes, texts = factorize_text(cells)
    known = pd.Series(pd.Index(items["item"]).get_indexer(texts) >= 0)
    if known.all() and not site and "year" not in raw.table:
        return raw

    def ids_by(keys: pd.Series) -> pd.Series:
        return items["item"].set_axis(keys)[((keys != "") & ~keys.duplicated(keep=False)).to_numpy()]

    ids = pd.Series(index=texts.index, dtype="str")
    for name, evident in SELF_EVIDENT_IDS.items():
        outside = standard_ids(texts if name == site else texts.where(texts.str.match(evident), ""), name)
        ids = ids.fillna(outside.map(ids_by(items[name])).astype("str"))
    # A bare number is an id that the catalogue lacks, and not the film 300 or 1917.
    titles = texts.where(~known & (("title" in heading) | ~texts.str.isdecimal()), "").str.normalize("NFC")
    for keys in (items["title"], items["title"].str.replace(r" \([0-9]{4}\)$", "", regex=True)):
        ids = ids.fillna(titles.map(ids_by(keys)).astype("str"))
    return replace(raw, table=raw.table.assign(item=ids.fillna(texts).array.take(codes)))


def _lengths(
    cells: pd.Series, what: str, heading: str, origin: RowLocator
) -> tuple[np.ndarray, float | None]:
    """Lengths of time, as numbers or as `1:45:00`, and their unit in seconds if cells or heading give it."""
    text = as_text(cells)
    if text.str.fullmatch("[0-9]+:[0-5][0-9]:[0-5][0-9]").all():
        return pd.to_timedelta(text).dt.total_seconds().to_numpy(), 1
    unit = re.search("(?i)(ms\\b|min|hour)|sec|[ _(]s\\b", heading)
    return read_numbers(cells, what, origin), _SECONDS.get((unit[1] or "").lower(), 1) if unit else None


def shares_watched(table: pd.DataFrame, raw: RawTable) -> np.ndarray:
    """How much of the film each row of `table`, a part of `raw`, saw: from 0 to 1."""
    origin = raw.origin
    if "progress" in table:
        cells = table["progress"]
        text = as_text(cells)
        shares: np.ndarray = read_numbers(text.str.rstrip("% "), "progress", origin)
        # Players report a little over 1 at times, so only more than that shows percentages.
        if text.str.endswith("%").any() or 10 * (shares > 1.5).sum() > len(shares):
            shares = shares / 100
        origin.refuse(cells, (shares < 0) | (shares > 1.5), "the progress {} is not from 0 to 1, or to 100%.")
    else:
        (watched, unit), (whole, whole_unit) = (
            _lengths(table[column], f"{column} time", raw.headings.get(column, ""), origin)
            for column in ("watched", "duration")
        )
        origin.refuse(table["duration"], whole <= 0, "the duration {} is not above 0.")
        origin.refuse(table["watched"], watched < 0, "the time watched {} is negative.")
        shares = watched / whole * (unit / whole_unit if unit and whole_unit else 1)
        if len(shares) and not 1 / 30 < np.quantile(shares, 0.9) < 5:
            raise InputError(
                f"{origin.name}: the times watched do not fit the durations. "
                "Give both in one unit, or put the units in their headings, as in minutes_watched."
            )
    log.info("%s: read as viewings; a film counts as liked once more than half was watched.", origin.name)
    return np.minimum(shares, 1).astype(np.float32)
