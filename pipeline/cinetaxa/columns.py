"""A quick membership test for pandas' columns of text."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


def is_in(column: "pd.Series | pd.Index", values: Iterable[str]) -> "np.ndarray":
    """Which cells of a text column are among `values`, for as many values as there are films or users.

    It equals `column.isin(values)`, which converts each value in Python and so takes twenty times as long.
    """
    import pyarrow as pa  # slow to import, and commands with nothing to do never come here
    from pyarrow.compute import is_in

    cells, wanted = (pa.array(each).cast(pa.large_string()) for each in (column, values))
    return is_in(cells, wanted).to_numpy(zero_copy_only=False)
