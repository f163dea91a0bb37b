"""Tab-separated output that is safe to open in a spreadsheet."""

import pandas as pd

from cinetaxa.text import CONTROLS

# After @, only a call or a link is run, so a title such as "@elevenish" stays as it is.
_FORMULA = r"(?:[=+\-]|@.*[(|!])"
_NUMBER = r"[+-]?\d+(\.\d+)?"


def _as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(column.cat.categories.dtype)
    if not pd.api.types.is_string_dtype(column.dtype):
        return column
    text = column.astype("str").str.replace(CONTROLS, " ", regex=True)
    formula = text.str.match(_FORMULA) & ~text.str.fullmatch(_NUMBER)
    return text.mask(formula, "'" + text) if formula.any() else text


def to_tsv(table: pd.DataFrame) -> str:
    """A header and one line a row. Text that a spreadsheet would run gets a leading apostrophe."""
    safe = pd.DataFrame({name: _as_text(table[name]) for name in table.columns})
    return str(safe.to_csv(sep="\t", index=False, float_format="%.6g", lineterminator="\n"))


def unmark(cells: pd.Series) -> pd.Series:
    """Remove the apostrophes that `to_tsv` added, for files that users edit and hand back."""
    return cells.str.replace(f"^'({_FORMULA})", r"\1", regex=True)
