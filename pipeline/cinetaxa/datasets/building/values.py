"""Converting a column of cells, from a file or a DataFrame, to clean text or to numbers."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cinetaxa.datasets.reading.row_locator import RowLocator

MISSING_VALUES = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "-", "–", "—", "?", "unknown")
"""What people write for an absent number, date or IMDb id. As a user or film id, each is valid."""

_VERDICTS = dict.fromkeys(["true", "yes", "like", "liked", "up", "thumbs up", "👍"], 1.0)
_VERDICTS |= dict.fromkeys(["false", "no", "dislike", "disliked", "down", "thumbs down", "👎"], 0.0)


def as_text(cells: pd.Series) -> pd.Series:
    """A column as trimmed strings. Absent values are empty, and a whole float loses its `.0`."""
    text = cells.astype("str").fillna("").str.strip()
    return text.str.removesuffix(".0") if pd.api.types.is_float_dtype(cells.dtype) else text


def optional_text(table: pd.DataFrame, column: str) -> pd.Series:
    """A column as text, empty where a value or the whole column is missing."""
    if column not in table:
        return pd.Series("", table.index, dtype="str")
    text = as_text(table[column])
    return text.mask(text.str.lower().isin(MISSING_VALUES), "")


def plain_text(cells: pd.Series, what: str, origin: RowLocator) -> pd.Series:
    """A column of titles or tags, without line breaks, no-break spaces and terminal colour codes."""
    text = as_text(cells)
    unusual = text.str.contains("[^ -~]")
    if (odd := text[unusual]).empty:
        return text
    cause = f"the {what} {{}} runs into the rows below it; close its quote."
    origin.refuse(odd, odd.str.contains(r"\n[^\n]*[,;\t]"), cause)
    odd = odd.str.replace(r"\x1b\[[0-9;]*m", "", regex=True).str.replace(r"[\n\r\t\xa0]+", " ", regex=True)
    return text.mask(unusual, odd.str.normalize("NFC"))


def without_unused_categories(cells: pd.Series) -> pd.Series:
    """A categorical without its unused categories. pandas's own method sorts, and is slower."""
    categories = cells.cat.categories
    used = np.zeros(len(categories), bool)
    used[cells.array.codes] = True
    return cells if used.all() else cells.cat.set_categories(categories[used])


def factorize_text(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """A column's codes and distinct texts, such that `texts[codes]` is `as_text(cells)`."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and not cells.hasnans:
        cells = without_unused_categories(cells)
        return cells.array.codes, as_text(pd.Series(cells.cat.categories))
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    distinct = np.asarray(values) if isinstance(values, pd.CategoricalIndex) else values
    return codes, as_text(pd.Series(distinct))


def _numbers(texts: pd.Series) -> pd.Series:
    plain = texts.str.normalize("NFKC").str.replace(",", ".").str.replace("−", "-")
    is_number = plain.str.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
    return plain.where(is_number).astype("float64")


def rating_values(texts: pd.Series) -> pd.Series:
    """Ratings as numbers, from numbers, `4/5`, `80%`, `★★★½`, or yes and no; NaN for any other text."""
    values = _numbers(texts.str.replace(r"(?i) ?(?:/ ?(?:5|10|100)|stars?|%)$", "", regex=True))
    if values.hasnans:
        stars = texts.str.count("[★⭐]") + texts.str.count("½") / 2
        values = values.fillna(stars.where(texts.str.fullmatch("[★⭐☆½\ufe0f]+")))
        values = values.fillna(texts.str.lower().map(_VERDICTS))
    return values


def read_numbers(cells: pd.Series, what: str, origin: RowLocator) -> NDArray[np.float32]:
    """A column as finite numbers, read with a decimal point or comma. Any other cell is refused."""
    if cells.dtype == np.float32 and np.isfinite(cells.to_numpy()).all():
        return cells.to_numpy()
    if pd.api.types.is_bool_dtype(cells.dtype):
        cells = cells.astype("Int8")
    codes, texts = factorize_text(cells)
    values = (rating_values if what in ("rating", "progress") else _numbers)(texts).to_numpy()
    bad = ~(np.abs(values) < 1e30)
    if bad.any():
        origin.refuse(cells, (texts == "").to_numpy()[codes], f"the {what} is empty.")
        origin.refuse(cells, bad[codes], f"the {what} {{}} is not a number.")
    if what == "rating":
        totals = texts.str.replace("%", "/100").str.extract("/ ?([0-9]+)$")[0]
        if totals.nunique() > 1:
            other = (totals.notna() & (totals != totals.dropna().iloc[0])).to_numpy()
            origin.refuse(cells, other[codes], "the rating {} is on another scale than those above it.")
    return values.astype(np.float32).take(codes)
