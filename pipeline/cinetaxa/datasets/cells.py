"""Ids and numbers, from a file's text or from a DataFrame's values."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cinetaxa.datasets.origin import Origin

NOTHING = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "-", "–", "—", "?", "unknown")
"""What people and programs write for an absent number, date or outside id. Never applied to our ids."""


def as_text(cells: pd.Series) -> pd.Series:
    """Trimmed strings. Absent values are empty, and a float that is whole loses its `.0`."""
    text = cells.astype("str").fillna("").str.strip()
    return text.str.removesuffix(".0") if pd.api.types.is_float_dtype(cells.dtype) else text


def distinct(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Codes and texts such that `texts[codes]` is `as_text(cells)`. Long columns repeat few values."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and not cells.hasnans:
        return cells.array.codes, as_text(pd.Series(cells.cat.categories))
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    return codes, as_text(
        pd.Series(np.asarray(values) if isinstance(values, pd.CategoricalIndex) else values)
    )


def natural(ids: pd.Series | pd.Index) -> pd.Index:
    """The distinct ids: whole numbers by value, then the others by code point."""
    unique = pd.Series(ids.unique(), dtype="str")
    digits = unique.str.lstrip("0").where(unique.str.fullmatch("[0-9]+"))
    keys = pd.DataFrame({"length": digits.str.len(), "digits": digits, "id": unique})
    return pd.Index(keys.sort_values(["length", "digits", "id"])["id"].array)


def coded_ids(cells: pd.Series, what: str, origin: Origin) -> pd.Series:
    """A column of ids as a categorical of those that occur, in natural order."""
    codes, texts = distinct(cells)
    used = np.zeros(len(texts), bool)
    used[codes] = True
    ids = natural(texts[used])
    places = ids.get_indexer(texts)
    # A spreadsheet shows a long number as 1.23457E+11 and saves it so, which merges different ids.
    for fault, cause in (
        (texts == "", f"the {what} id is empty."),
        (texts.str.fullmatch(r"\d[.,]\d+E\+\d\d"), f"the {what} id {{}} was rounded by a spreadsheet."),
        (texts.str.contains("[\n\r]"), f"the {what} id {{}} runs over several lines; close its quote."),
    ):
        if fault[used].any():
            origin.refuse(cells, fault.to_numpy()[codes], cause)
    narrow = pd.Categorical.from_codes(places, ids).codes
    return pd.Series(pd.Categorical.from_codes(narrow[codes], ids, validate=False), cells.index, copy=False)


def read_numbers(cells: pd.Series, what: str, origin: Origin) -> NDArray[np.float32]:
    """Finite numbers, with a decimal point or a decimal comma. An error names the cell that is neither."""
    if pd.api.types.is_bool_dtype(cells.dtype):
        cells = cells.astype("Int8")
    codes, texts = distinct(cells)
    plain = texts.str.replace(",", ".").str.replace("−", "-")
    plain = plain.where(plain.str.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"))
    values = plain.astype("float64").to_numpy()
    bad = ~(np.abs(values) < 1e30)
    if bad.any():
        origin.refuse(cells, (texts == "").to_numpy()[codes], f"the {what} is empty.")
        origin.refuse(cells, bad[codes], f"the {what} {{}} is not a number.")
    return np.where(bad, 0, values).astype(np.float32)[codes]
