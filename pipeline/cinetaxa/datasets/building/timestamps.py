"""Converting dates and times in any usual notation to Unix seconds."""

import re
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cinetaxa.datasets.building.values import MISSING_VALUES, as_text, factorize_text
from cinetaxa.datasets.reading.row_locator import RowLocator

DateOrder = Literal["day-first", "month-first"]

_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")
_EARLIEST, _LATEST = -2_300_000_000, 10**11  # the year 1897; in milliseconds the upper one is 1973
_DAY_AND_MONTH = r"^([0-9]{1,2})[./-] ?([0-9]{1,2})[./-] ?([0-9]{4}|[0-9]{2})\b(.*)$"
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
    for layout, unit in (("%Y%m%d", 1), ("%Y%m%d%H%M%S", 10**6)):  # 20240131 is not in August 1970
        if len(known) and known.min() >= 19000101 * unit and known.max() < 21000000 * unit:
            dates = pd.to_datetime(as_text(pd.Series(numbers)), format=layout, utc=True, errors="coerce")
            if dates.count() == len(known):
                return _seconds(dates)
    if len(known) and known.min() >= 25569 and known.max() < 73051:  # a spreadsheet's days, 1970 to 2099
        return np.round((numbers - 25569) * 86400)
    return _from_epoch(numbers)


def _year_first(texts: pd.Series, order: DateOrder | None) -> pd.Series | None:
    """Dates such as 31/01/2024 as 2024-01-31, or None if nothing tells the day from the month."""
    parts = texts.str.extract(_DAY_AND_MONTH, flags=re.DOTALL).dropna()
    if parts.empty:
        return texts
    first, second, year = (parts[at].astype("int64") for at in range(3))
    if order is None:
        dotted = texts[parts.index].str.match(r"[0-9]+\.").all()  # nobody writes month.day.year
        if (first > 12).any() or (first == second).all() or (dotted and (second <= 12).all()):
            order = "day-first"
        elif (second <= 12).all():
            return None
    day, month = (0, 1) if order == "day-first" else (1, 0)
    year = year.where(year > 99, year + np.where(year < 69, 2000, 1900))
    rewritten = year.astype("str") + "-" + parts[month].str.zfill(2) + "-" + parts[day].str.zfill(2)
    return (rewritten + parts[3]).reindex(texts.index).fillna(texts)


def _from_dates(texts: pd.Series) -> np.ndarray:
    """Unix seconds from dates written year first or with a month's name; NaN for other text."""
    # The general parser would read GMT+1 as POSIX does, as an hour behind.
    texts = texts.str.replace(r"(?:GMT|UTC)([+-][0-9])", r"\1", regex=True)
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
            "in {} the day cannot be told from the month. Write dates as 2024-01-31, "
            'or put dates = "day-first" or "month-first" in dataset.toml.',
        )
    else:
        seconds[dated] = _from_dates(dates)
    origin.refuse(
        cells, (np.isnan(seconds) & ~absent)[codes], "{} is not a time. Write Unix seconds or 2024-01-31."
    )
    return seconds[codes]


def read_times(table: pd.DataFrame, origin: RowLocator, order: DateOrder | None = None) -> NDArray[np.int64]:
    """The `timestamp` column as Unix seconds; 0 where it is absent. A time with no zone is in UTC."""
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
