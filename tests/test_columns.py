import pandas as pd
import pytest

from cinetaxa.columns import is_in

CELLS = pd.Series(["1", "Amélie", None, "", "1", "10"], dtype="str")
COLUMNS = [CELLS, CELLS.iloc[:0], pd.concat([CELLS, CELLS]), pd.Index(CELLS), CELLS.astype("category")]
KINDS = [list, set, pd.Index, lambda values: dict.fromkeys(values).keys(), pd.Categorical, pd.Series]


@pytest.mark.parametrize("values", [[], ["1", "", "2"], ["Amélie", "Amélie"]])
@pytest.mark.parametrize("kind", KINDS)
def test_is_in_agrees_with_pandas(kind, values):
    for column in COLUMNS:
        assert is_in(column, kind(values)).tolist() == list(column.isin(values))
