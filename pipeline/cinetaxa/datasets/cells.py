"""Ids and numbers, from a file's text or from a DataFrame's values."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from cinetaxa.datasets.origin import RowLocator

NOTHING = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "-", "–", "—", "?", "unknown")
"""What people and programs write for an absent number, date or outside id. Never applied to our ids."""


def as_text(cells: pd.Series) -> pd.Series:
    """Trimmed strings. Absent values are empty, and a float that is whole loses its `.0`."""
    text = cells.astype("str").fillna("").str.strip()
    return text.str.removesuffix(".0") if pd.api.types.is_float_dtype(cells.dtype) else text


def plain_text(cells: pd.Series, what: str, origin: RowLocator) -> pd.Series:
    """A title or a tag, without line breaks, no-break spaces and a terminal's colour codes."""
    text = as_text(cells)
    origin.refuse(
        text,
        text.str.contains(r"\n[^\n]*[,;\t]"),
        f"the {what} {{}} runs into the rows below it; close its quote.",
    )
    text = text.str.replace(r"\x1b\[[0-9;]*m", "", regex=True)
    text = text.str.replace(r"[\n\r\t\xa0]+", " ", regex=True)
    composable = ~text.str.isascii()
    return text.mask(composable, text[composable].str.normalize("NFC"))


def without_unused(cells: pd.Series) -> pd.Series:
    """`cat.remove_unused_categories`, without its sort."""
    categories = cells.cat.categories
    used = np.zeros(len(categories), bool)
    used[cells.array.codes] = True
    return cells if used.all() else cells.cat.set_categories(categories[used])


def distinct(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Codes and texts such that `texts[codes]` is `as_text(cells)`. Long columns repeat few values."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and not cells.hasnans:
        cells = without_unused(cells)
        return cells.array.codes, as_text(pd.Series(cells.cat.categories))
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    return codes, as_text(
        pd.Series(np.asarray(values) if isinstance(values, pd.CategoricalIndex) else values)
    )


def natural_order(ids: pd.Series | pd.Index) -> pd.Index:
    """The distinct ids: whole numbers by value, then the others by code point."""
    unique = pd.Series(ids.unique(), dtype="str")
    if unique.str.fullmatch("0|[1-9][0-9]{0,17}").all():
        return pd.Index(unique.array.take(np.argsort(unique.astype("int64[pyarrow]").to_numpy())))
    digits = unique.str.lstrip("0").where(unique.str.fullmatch("[0-9]+"))
    keys = pd.DataFrame({"length": digits.str.len(), "digits": digits, "id": unique})
    return pd.Index(keys.sort_values(["length", "digits", "id"])["id"].array)


def _checked_ids(
    cells: pd.Series, codes: np.ndarray, texts: pd.Series, what: str, origin: RowLocator
) -> pd.Series:
    """Ids that are not all plain numbers can have been damaged in several ways."""
    for fault, cause in (
        (texts == "", f"the {what} id is empty."),
        # A spreadsheet shows a long number as 1.23457E+11 and saves it so, which merges different ids.
        (texts.str.fullmatch(r"\d[.,]\d+E\+\d\d"), f"the {what} id {{}} was rounded by a spreadsheet."),
        (texts.str.contains("[\n\r]"), f"the {what} id {{}} runs over several lines; close its quote."),
    ):
        if fault.any():
            origin.refuse(cells, fault.to_numpy()[codes], cause)
    if texts.str.fullmatch(r"[0-9]+[.,]0+").all():  # whole numbers that passed through a column of floats
        return texts.str.replace(r"[.,]0+$", "", regex=True)
    alike = texts.str.normalize("NFKC").str.lower().str.rstrip(".").duplicated() & ~texts.duplicated()
    origin.warn(cells, alike.to_numpy()[codes], f"the {what} id {{}} looks like another; they count as two.")
    return texts


def _numbered(cells: pd.Series) -> tuple[np.ndarray, np.ndarray, pd.Index] | None:
    """For ids that are small whole numbers, a table indexed by id does the work of hashing and sorting."""
    if cells.dtype not in (np.int32, np.int64) or cells.empty:
        return None
    numbers = cells.to_numpy(np.intp)
    if numbers.min() < 0 or (highest := numbers.max()) >= len(numbers):
        return None
    used = np.zeros(highest + 1, bool)
    used[numbers] = True
    return numbers, np.cumsum(used) - 1, pd.Index(pc.cast(np.flatnonzero(used), "string"), dtype="str")


def coded_ids(cells: pd.Series, what: str, origin: RowLocator) -> pd.Series:
    """A column of ids as a categorical of those that occur, in natural order."""
    if numbered := _numbered(cells):
        codes, places, ids = numbered
    else:
        codes, texts = distinct(cells)
        if not texts.str.isdecimal().all():
            texts = _checked_ids(cells, codes, texts, what, origin)
        ids = natural_order(texts)
        places = ids.get_indexer(texts)
    narrow = pd.Categorical.from_codes(places, ids, validate=False)
    coded = pd.Categorical.from_codes(narrow.codes.take(codes), dtype=narrow.dtype, validate=False)
    return pd.Series(coded, cells.index, copy=False)


def read_numbers(cells: pd.Series, what: str, origin: RowLocator) -> NDArray[np.float32]:
    """Finite numbers, with a decimal point or a decimal comma. An error names the cell that is neither."""
    if cells.dtype == np.float32 and np.isfinite(cells.to_numpy()).all():
        return cells.to_numpy()
    if pd.api.types.is_bool_dtype(cells.dtype):
        cells = cells.astype("Int8")
    codes, texts = distinct(cells)
    plain = texts.str.normalize("NFKC").str.replace(",", ".").str.replace("−", "-")
    plain = plain.where(plain.str.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"))
    values = plain.astype("float64").to_numpy()
    bad = ~(np.abs(values) < 1e30)
    if bad.any():
        origin.refuse(cells, (texts == "").to_numpy()[codes], f"the {what} is empty.")
        origin.refuse(cells, bad[codes], f"the {what} {{}} is not a number.")
    return values.astype(np.float32).take(codes)
