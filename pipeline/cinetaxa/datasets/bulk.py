"""The quick way to read a long, regular table. Whatever it declines goes to `tables.read_rows`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from cinetaxa.datasets.headers import TableLayout
from cinetaxa.datasets.locate import File
from cinetaxa.datasets.tables import read_rows
from cinetaxa.datasets.text import open_bytes, text_lines

_CODED = pa.dictionary(pa.int32(), pa.string())
# A cell of several lines would put the line numbers out, and Arrow sees no quote after a space.
_IRREGULAR = r'[\x00\n\r]|^ +"|^[\s\pZ]+$'


def _parse(file: File, layout: TableLayout, numeric: Mapping[str, str]) -> pa.Table:
    """The named cells of each row. Text is dictionary-coded, so that each value is examined once."""
    # Arrow's separator is one character, so `::` is read as two with a cell between that must be empty.
    step = len(layout.separator)
    names = [str(at) for at in range((layout.width - 1) * step + 1)]
    cells = names[::step][: layout.named]
    types = dict.fromkeys(names, pa.null()) | dict.fromkeys(cells, _CODED)
    types |= {
        cells[at]: pa.type_for_alias(numeric[column])
        for column, at in layout.positions.items()
        if column in numeric
    }
    with open_bytes(file) as stream:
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
    for at, column in enumerate(table.columns):
        if column.type == _CODED:
            values = column.chunk(0).dictionary
            if pc.any(pc.match_substring_regex(values, _IRREGULAR)).as_py():
                return False
            heading = layout.header[at] if layout.header else ""
            if heading and pc.index(pc.utf8_trim_whitespace(values), heading).as_py() >= 0:
                return False  # the header is repeated, as in files that were joined
    return True


def _blank_rows(table: pa.Table) -> np.ndarray | None:
    blank = np.ones(table.num_rows, bool)
    for column in table.columns:
        if column.type != _CODED:
            if not column.null_count:
                return None
            blank &= column.is_null().to_numpy()
        elif (code := pc.index(column.chunk(0).dictionary, "").as_py()) >= 0:
            blank &= np.concatenate([chunk.indices.to_numpy() == code for chunk in column.chunks])
        else:
            return None
    return blank


def _frame(table: pa.Table, layout: TableLayout) -> pd.DataFrame:
    lines = pd.RangeIndex(layout.start + 1, layout.start + 1 + table.num_rows, name="line")
    if (blank := _blank_rows(table)) is not None:
        table, lines = table.filter(~blank), lines[~blank]
    table = table.select(list(layout.positions.values())).rename_columns(list(layout.positions))
    return table.to_pandas(split_blocks=True).set_axis(lines)


def read_long(file: File, layout: TableLayout, numeric: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Like `read_rows`, but columns may be untrimmed categoricals, or of the type that `numeric` gives."""
    for types in [numeric, {}] if numeric else [{}]:
        try:
            table = _parse(file, layout, types)
        except pa.ArrowInvalid:
            continue
        if not (table.num_rows and _is_regular(table, layout)):
            break
        frame = _frame(table, layout)
        del table
        pa.default_memory_pool().release_unused()
        return frame
    return read_rows(text_lines(file), layout, str(file))
