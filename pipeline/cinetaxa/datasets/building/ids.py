"""Checking user and film ids, and coding them as categoricals in natural order."""

import numpy as np
import pandas as pd

from cinetaxa.datasets.building.values import factorize_text
from cinetaxa.datasets.reading.row_locator import RowLocator


def natural_order(ids: pd.Series | pd.Index) -> pd.Index:
    """The distinct ids in natural order: whole numbers by value, then the others by code point."""
    unique = pd.Series(ids.unique(), dtype="str")
    if unique.str.fullmatch("0|[1-9][0-9]{0,17}").all():
        return pd.Index(unique.array.take(np.argsort(unique.astype("int64[pyarrow]").to_numpy())))
    digits = unique.str.lstrip("0").where(unique.str.fullmatch("[0-9]+"))
    keys = pd.DataFrame({"length": digits.str.len(), "digits": digits, "id": unique})
    return pd.Index(keys.sort_values(["length", "digits", "id"])["id"].array)


def _checked_ids(
    cells: pd.Series, codes: np.ndarray, texts: pd.Series, what: str, origin: RowLocator
) -> pd.Series:
    """The distinct id `texts`, after refusing those that are empty, rounded or run over lines."""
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
    texts = texts.str.normalize("NFC")  # macOS stores accents as separate characters
    alike = texts.str.normalize("NFKC").str.lower().str.rstrip(".").duplicated() & ~texts.duplicated()
    origin.warn(cells, alike.to_numpy()[codes], f"the {what} id {{}} looks like another; they count as two.")
    return texts


def coded_ids(cells: pd.Series, what: str, origin: RowLocator) -> pd.Series:
    """A column of ids as a categorical of those that occur, in natural order."""
    codes, texts = factorize_text(cells)
    if not texts.str.isdecimal().all():
        texts = _checked_ids(cells, codes, texts, what, origin)
    distinct = pd.Categorical(texts, natural_order(texts))
    coded = pd.Categorical.from_codes(distinct.codes.take(codes), dtype=distinct.dtype, validate=False)
    return pd.Series(coded, cells.index, copy=False)
