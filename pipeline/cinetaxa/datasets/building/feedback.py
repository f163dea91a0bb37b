"""Turning raw tables of ratings or viewings into one form: `user`, `item`, and `rating` or `progress`."""

import logging
import re
from dataclasses import replace

import numpy as np
import pandas as pd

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
    "|runtime|plays|views|count$|id$"
)
_VIEWING = r"(?i)(?:re)?(?:play|view|watch|start|resum|paus|stop|finish|complet|end|stream|seen|like|$)"
_UNITS = {r"ms\b|milli": 0.001, r"min": 60, r"hour": 3600, r"sec|[ _(]s\b": 1}
"""How a heading names a unit of time, and its length in seconds."""


def feedback_column(raw: RawTable) -> str | None:
    """The column that tells what a user thought of a film, if there is one."""
    return next((column for column in ("rating", "progress", "watched") if column in raw), None)


def needs_runtimes(raw: RawTable) -> bool:
    """Whether the films' runtimes are needed to turn a table's viewing times into shares watched."""
    return feedback_column(raw) in ("watched", None) and ("watched" in raw) != ("duration" in raw)


def listed_ratings(raw: RawTable, films: pd.DataFrame) -> RawTable:
    """The ratings in a list of films, whose `film_rows` are `films`. A film with none is only listed."""
    table = raw.table.loc[films.index].rename(columns={"rated_at": "timestamp"})
    table = table.assign(item=films["item"], user=table.get("user", OWNER))
    return replace(raw, table=table[optional_text(table, feedback_column(raw) or "rating") != ""])


def checked_feedback(raw: RawTable, items: pd.DataFrame) -> RawTable:
    """A table of ratings or viewings with only the columns that give its feedback.

    With no ratings and no progress every row is a like, so a column that may hold opinions is an error.
    """
    if {"rating", "progress"} <= set(raw.table) and "rating" not in raw.named:
        # A log of viewings has a rating on a few rows only.
        raw = raw.without("rating" if (optional_text(raw.table, "rating") == "").any() else "progress")
    if needs_runtimes(raw) and "runtime" in items:
        raw = raw if "watched" in raw else raw.renamed("duration", "watched")
        runtimes = as_text(raw.table["item"]).map(items.set_index("item")["runtime"])
        raw = replace(raw.assign(duration=runtimes), headings={**raw.headings, "duration": ""})
    if "rating" in raw:
        return raw.without("progress", "watched", "duration", "event")
    if "progress" in raw:
        return raw.without("watched", "duration", "event")
    if "watched" in raw and "duration" in raw:
        return raw.without("event")
    raw = raw.without("watched", "duration")
    doubtful = [heading for heading in raw.unread if not _CIRCUMSTANCES.search(heading_key(heading))]
    if "event" in raw and not as_text(raw.table["event"]).str.match(_VIEWING).all():
        doubtful.append(raw.headings.get("event", "event"))
    if doubtful and "rating" not in raw.named:
        raise InputError(
            f"{raw.origin.name} has no rating column, but has {', '.join(map(quote_cell, doubtful))}. "
            'Head the ratings "rating", a share watched "progress", or a time "watched", and give the films '
            'a "runtime"; or name the column in a dataset.toml, as in ratings.rating = "Your heading". '
            'With ratings.rating = "" every row is a like.'
        )
    return raw.without("event")


def _lengths(
    cells: pd.Series, what: str, heading: str, origin: RowLocator
) -> tuple[np.ndarray, float | None]:
    """Lengths of time, such as `105`, `1:45:00` or `1h 45min`, and their unit in seconds if it is stated."""
    codes, texts = factorize_text(cells)
    if texts.str.contains("[0-9] ?[:hms]").any():
        written = texts.where(texts.str.contains("[:hms]")).str.replace("mins", "min")
        seconds = pd.to_timedelta(written, errors="coerce").dt.total_seconds().to_numpy()[codes]
        origin.refuse(cells, np.isnan(seconds), f"the {what} {{}} is not a length such as 1:45:00.")
        return seconds, 1
    unit = next((seconds for words, seconds in _UNITS.items() if re.search(words, heading.lower())), None)
    return read_numbers(cells, what, origin), unit


def shares_watched(table: pd.DataFrame, raw: RawTable) -> np.ndarray:
    """How much of the film each row of `table`, a part of `raw`, saw: from 0 to 1."""
    origin = raw.origin
    if "progress" in table:
        cells = table["progress"]
        shares: np.ndarray = read_numbers(cells, "progress", origin)
        percent = as_text(cells).str.endswith("%").to_numpy()
        # Players report a little over 1 at times, so only more makes percentages of bare numbers.
        bare = shares[~percent]
        shares = np.where(percent | (10 * (bare > 1.5).sum() > len(bare)), shares / 100, shares)
        origin.refuse(cells, (shares < 0) | (shares > 1.5), "the progress {} is not from 0 to 1, or to 100%.")
    else:
        watched, unit = _lengths(table["watched"], "time watched", raw.headings.get("watched", ""), origin)
        whole, whole_unit = _lengths(table["duration"], "runtime", raw.headings.get("duration", ""), origin)
        origin.refuse(table["duration"], whole <= 0, "the runtime {} is not above 0.")
        if unit and not whole_unit and len(whole):  # a film lasts about 100 minutes, which shows the unit
            whole_unit = min(_UNITS.values(), key=lambda unit: abs(np.log(np.median(whole) * unit / 6000)))
        origin.refuse(table["watched"], watched < 0, "the time watched {} is negative.")
        shares = watched / whole * (unit / whole_unit if unit and whole_unit else 1)
        if len(shares) and (np.quantile(shares, 0.9) >= 5 or (shares.max() <= 0.5 and not unit)):
            raise InputError(
                f"{origin.name}: the times watched do not fit the runtimes. "
                "Give both in one unit, or put the units in their headings, as in minutes_watched."
            )
    log.info("%s: read as viewings; a film counts as liked once more than half was watched.", origin.name)
    return np.minimum(shares, 1).astype(np.float32)
