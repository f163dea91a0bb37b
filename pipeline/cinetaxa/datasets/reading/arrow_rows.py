"""Reading long, regular tables quickly with Arrow. Irregular ones fall back to `read_rows`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from cinetaxa.datasets.reading.headers import TableLayout
from cinetaxa.datasets.reading.row_locator import RowLocator
from cinetaxa.datasets.reading.rows import read_rows
from cinetaxa.datasets.reading.sheets import Sheet

_DICTIONARY = pa.dictionary(pa.int32(), pa.string())
# A cell of several lines would put the line numbers out, and Arrow sees no quote after a space.
_IRREGULAR = r'[\x00\n\r]|^ +"|^[\s\pZ]+$'


def _parse(sheet: Sheet, layout: TableLayout, numeric: Mapping[str, str]) -> pa.Table:
    """Parse the sheet with Arrow. Text is dictionary-encoded, so that each value is examined once."""
    # Arrow's separator is one character, so `::` is read as two with a cell between that must be empty.
    step = len(layout.separator)
    names = [str(at) for at in range((layout.width - 1) * step + 1)]
    cells = names[::step][: layout.named_width]
    types = dict.fromkeys(names, pa.null()) | dict.fromkeys(cells, _DICTIONARY)
    types |= {
        cells[at]: pa.type_for_alias(numeric[column])
        for column, at in layout.positions.items()
        if column in numeric
    }
    with sheet.open() as stream:
        table = csv.read_csv(
            stream,
            csv.ReadOptions(column_names=names, skip_rows=layout.start, block_size=2 << 20),
            csv.ParseOptions(
                delimiter=layout.separator[0], quote_char=layout.quoted and '"', ignore_empty_lines=False
            ),
            csv.ConvertOptions(column_types=types, null_values=[""]),
        )
    return table.select(cells).unify_dictionaries()


def _is_regular(table: pa.Table, layout: TableLayout) -> bool:
    """Whether Arrow's reading of the table is the one that `read_rows` would give."""
    for at, column in enumerate(table.columns):
        if column.type == _DICTIONARY:
            values = column.chunk(0).dictionary
            if pc.any(pc.match_substring_regex(values, _IRREGULAR)).as_py():
                return False
            heading = layout.header[at] if layout.header else ""
            if heading and pc.index(pc.utf8_trim_whitespace(values), heading).as_py() >= 0:
                return False  # the header is repeated, as in files that were joined
    return True


def _blank_rows(table: pa.Table) -> np.ndarray | None:
    """A mask of the rows whose cells are all empty; None if some column has no empty cell."""
    blank = np.ones(table.num_rows, bool)
    for column in table.columns:
        if column.type != _DICTIONARY:
            if not column.null_count:
                return None
            blank &= column.is_null().to_numpy()
        elif (code := pc.index(column.chunk(0).dictionary, "").as_py()) >= 0:
            blank &= np.concatenate([chunk.indices.to_numpy() == code for chunk in column.chunks])
        else:
            return None
    return blank


def _to_frame(table: pa.Table, layout: TableLayout) -> pd.DataFrame:
    lines = pd.RangeIndex(layout.start + 1, layout.start + 1 + table.num_rows, name="line")
    if (blank := _blank_rows(table)) is not None:
        table, lines = table.filter(~blank), lines[~blank]
    table = table.select(list(layout.positions.values())).rename_columns(list(layout.positions))
    return table.to_pandas(split_blocks=True).set_axis(lines)


def read_rows_fast(
    sheet: Sheet, layout: TableLayout, origin: RowLocator, numeric: Mapping[str, str]
) -> pd.DataFrame:
    """Read a sheet into a DataFrame indexed by line number, as `read_rows` does.

    Text columns may come as untrimmed categoricals. `numeric` names an Arrow type for some columns, which
    is used if all their cells fit it.
    """
    for types in [numeric, {}] if numeric.keys() & layout.positions else [{}]:
        try:
            table = _parse(sheet, layout, types)
        except pa.ArrowInvalid:
            continue
        if not (table.num_rows and _is_regular(table, layout)):
            break
        frame = _to_frame(table, layout)
        del table
        pa.default_memory_pool().release_unused()
        return frame
    return read_rows(sheet.lines(), layout, origin)
