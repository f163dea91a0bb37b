"""Converting dates and times in any usual notation to Unix seconds."""

import re
import time

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cinetaxa.datasets.building.values import MISSING_VALUES, as_text, factorize_text, optional_text
from cinetaxa.datasets.config import DateOrder
from cinetaxa.datasets.reading.row_locator import RowLocator

_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")
_EARLIEST, _LATEST = -2_300_000_000, 10**11  # the year 1897; in milliseconds the upper one is 1973
_SLACK = 2 * 86400  # for time zones and clocks that run ahead
_DAY_AND_MONTH = r"^([0-9]{1,2}[./-] ?[0-9]{1,2}[./-] ?(?:[0-9]{4}|[0-9]{2}))\b(.*)$"
_PARTS = [f"date_{part}" for part in ("year", "month", "day", "hour", "minute", "second")]
_ORDERS = {"day-first": "%d-%m-%Y", "month-first": "%m-%d-%Y", "year-first": "%Y-%m-%d"}
# By custom the year comes last after slashes and dots, and nobody writes month.day.year.
_RARE_ORDERS = {"/": ["year-first"], ".": ["year-first", "month-first"]}
_GROUPED = r"[0-9]{1,3}(?:(?:,[0-9]{3}){2,}|(?:\.[0-9]{3}){2,}|(?:[ '’\x{a0}\x{202f}][0-9]{3}){2,})"


def _seconds(dates: pd.Series) -> np.ndarray:
    return np.floor((dates - _EPOCH).dt.total_seconds().to_numpy("float64", na_value=np.nan))


def _from_epoch(numbers: np.ndarray) -> np.ndarray:
    """Seconds from seconds, or from milli-, micro- or nanoseconds, which only their size tells apart."""
    for _ in range(3):
        if (finer := (numbers >= _LATEST) & np.isfinite(numbers)).any():
            numbers = np.floor_divide(numbers, 1000, out=numbers.copy(), where=finer)
    return numbers


def _from_numbers(numbers: np.ndarray) -> np.ndarray:
    """Unix seconds from numbers: compact dates, a spreadsheet's day numbers, or Unix times."""
    known = numbers[~np.isnan(numbers)] if numbers.dtype.kind == "f" else numbers
    for layout, unit in ("%Y", 1), ("%Y%m%d", 10**4), ("%Y%m%d%H%M%S", 10**10):  # 20240131 is not in 1970
        if len(known) and known.min() >= 1900 * unit and known.max() < 2100 * unit:
            dates = pd.to_datetime(as_text(pd.Series(numbers)), format=layout, utc=True, errors="coerce")
            if dates.count() == len(known):
                return _seconds(dates)
    if len(known) and known.min() >= 25569 and known.max() < 73051:  # a spreadsheet's days, 1970 to 2099
        return np.round((numbers - 25569) * 86400)
    return _from_epoch(numbers)


def _in_order(dates: pd.Series, order: str) -> pd.Series:
    """Dates of three numbers, read in one order; NaT where that is impossible."""
    dashed, layout = dates.str.replace("[./-] ?", "-", regex=True), _ORDERS[order]
    long, short = (
        pd.to_datetime(dashed, format=layout.replace("%Y", year), utc=True, errors="coerce")
        for year in ("%Y", "%y")
    )
    return short.fillna(long)


def _likeliest_reading(dates: pd.Series) -> pd.Series | None:
    """The dates in the order that makes the most of them possible; None if several orders do and differ."""
    readings = {order: _in_order(dates, order) for order in _ORDERS}
    latest = np.where(dates.str.contains("[0-9]{4}"), np.inf, time.time() + _SLACK)
    possible = {order: ((_seconds(read) <= latest).sum(), read.count()) for order, read in readings.items()}
    best = [order for order in readings if possible[order] == max(possible.values())]
    for rare in _RARE_ORDERS.get(dates.iloc[0].lstrip("0123456789")[0], []):
        best = [order for order in best if order != rare] or best
    first = readings[best[0]]
    # Where no order fits all dates, the error for an impossible one says the most.
    return first if first.hasnans or all(readings[order].equals(first) for order in best) else None


def _year_first(texts: pd.Series, order: DateOrder | None) -> pd.Series | None:
    """Dates such as 31/01/2024 as 2024-01-31, or None if nothing shows the order of their parts."""
    parts = texts.str.extract(_DAY_AND_MONTH, flags=re.DOTALL).dropna()
    if parts.empty:
        return texts
    codes, distinct = factorize_text(parts[0])
    dates = _in_order(distinct, order) if order else _likeliest_reading(distinct)
    if dates is None:
        return None
    written = dates.dt.strftime("%Y-%m-%d").astype("str").take(codes).set_axis(parts.index)
    return (written + parts[1]).fillna("").reindex(texts.index).fillna(texts)


def _from_dates(texts: pd.Series) -> np.ndarray:
    """Unix seconds from dates written year first or with a month's name; NaN for other text."""
    # The general parser would read GMT+1 as POSIX does, as an hour behind.
    texts = texts.str.replace(r"(?:GMT|UTC)([+-][0-9:]+)(?: \(.*\))?", r"\1", regex=True)
    seconds = _seconds(pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")).copy()
    # The general parser fills in what is missing from today's date, so it sees only whole dates.
    whole = texts.str.contains(r"(?i)^\d{4}\D+\d+\D+\d|[a-z]{3}\D*\d+\D+\d{2}|\d\D*[a-z]{3}\D*\d{2}")
    rest = np.isnan(seconds) & whole.to_numpy()
    seconds[rest] = _seconds(pd.to_datetime(texts[rest], format="mixed", utc=True, errors="coerce"))
    seconds[~texts.str.contains("[0-9]").to_numpy()] = np.nan  # "now" and "today"
    return seconds


def _from_text(cells: pd.Series, origin: RowLocator, order: DateOrder | None) -> np.ndarray:
    """Unix seconds from a column of text, which may mix numbers and dates; NaN where absent."""
    codes, texts = factorize_text(cells)
    absent = texts.str.lower().isin(MISSING_VALUES).to_numpy()
    origin.refuse(
        cells,
        texts.str.fullmatch(r"[0-9][.,][0-9]{1,5}[eE]\+?[0-9]+").to_numpy()[codes],
        "the time {} was rounded by a spreadsheet. Format the column as whole numbers and save it again.",
    )
    plain = texts.mask(texts.str.fullmatch(_GROUPED), texts.str.replace("[^0-9]", "", regex=True))
    numeric = plain.str.fullmatch(r"[+-]?[0-9]+([.,][0-9]*)?([eE]\+?[0-9]{1,2})?").to_numpy()
    seconds = np.full(len(texts), np.nan)
    seconds[numeric] = _from_numbers(plain[numeric].str.replace(",", ".").astype("float64").to_numpy())
    dated = ~numeric & ~absent
    dates = _year_first(texts[dated], order)
    if dates is None:
        origin.refuse(
            cells,
            texts.str.match(_DAY_AND_MONTH).to_numpy()[codes],
            "in {} the day cannot be told from the month or the year. Write dates as 2024-01-31, "
            'or put dates = "day-first", "month-first" or "year-first" in dataset.toml.',
        )
    else:
        seconds[dated] = _from_dates(dates)
        guessed = dated & ~texts.str.contains("[0-9]{4}").to_numpy() & (seconds > time.time() + _SLACK)
        origin.refuse(cells, guessed[codes], "the time {} would lie in the future. Write its year in full.")
    origin.refuse(
        cells, (np.isnan(seconds) & ~absent)[codes], "{} is not a time. Write Unix seconds or 2024-01-31."
    )
    return seconds[codes]


def read_times(table: pd.DataFrame, origin: RowLocator, order: DateOrder | None = None) -> NDArray[np.int64]:
    """The `timestamp` column as Unix seconds; 0 where it is absent. A time with no zone is in UTC."""
    if "timestamp" not in table and set(_PARTS[:3]) <= set(table):
        year, month, day, hour, *rest = (optional_text(table, part).str.zfill(2) for part in _PARTS)
        table = table.assign(timestamp=year.str.cat([month, day], "-") + " " + hour.str.cat(rest, ":"))
    if "timestamp" not in table:
        return np.zeros(len(table), np.int64)
    cells = table["timestamp"]
    if pd.api.types.is_datetime64_any_dtype(cells.dtype):
        seconds = _seconds(pd.to_datetime(cells, utc=True))
    elif cells.dtype == np.int64:
        seconds = _from_numbers(cells.to_numpy())
    elif pd.api.types.is_numeric_dtype(cells.dtype):
        seconds = _from_numbers(cells.to_numpy("float64", na_value=np.nan))
    else:
        seconds = _from_text(cells, origin, order)
    origin.refuse(cells, (seconds < _EARLIEST) | (seconds >= _LATEST), "the time {} is out of range.")
    if origin.unit == "line" and len(seconds) > 2 and str(cells.iloc[-1]).isdecimal():
        # A copy that broke off usually ends inside the last column, leaving a time with too few digits.
        cut = 0 < 5 * seconds[-1] < seconds[:-1].min() > 5e8
        origin.refuse(cells.iloc[-1:], [cut], "the time {} is cut short. Is the end of the file missing?")
    if seconds.dtype.kind == "f":
        absent = np.isnan(seconds)
        origin.warn(cells, absent & ~absent.all(), "no time is given; counted as older than the rest.")
        seconds = np.where(absent, 0, seconds)
    return seconds.astype(np.int64, copy=False)
