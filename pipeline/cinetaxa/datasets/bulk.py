"""The quick way to read a long, regular table. Whatever it declines goes to `tables.read_rows`."""

from collections.abc import Collection

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from cinetaxa.datasets.headers import Layout
from cinetaxa.datasets.locate import File
from cinetaxa.datasets.tables import read_rows
from cinetaxa.datasets.text import open_bytes, text_lines

_CODED = pa.dictionary(pa.int32(), pa.string())


def _parse(file: File, layout: Layout, whole: Collection[str]) -> pa.Table:
    # Arrow's separator is one character, so `::` is read as two with a cell between that must be empty.
    step = len(layout.separator)
    names = [str(at) for at in range((layout.width - 1) * step + 1)]
    types = {name: pa.null() if int(name) % step else _CODED for name in names}
    for at, heading in enumerate(layout.header):
        if not heading and at > max(layout.positions.values()):
            types[names[at * step]] = pa.null()
    types.update({names[at * step]: pa.int64() for column, at in layout.positions.items() if column in whole})
    with open_bytes(file) as stream:
        table = csv.read_csv(
            stream,
            csv.ReadOptions(column_names=names, skip_rows=layout.start, block_size=4 << 20),
            csv.ParseOptions(delimiter=layout.separator[0], quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=types, null_values=[""]),
        )
    return pa.table({column: table[at * step] for column, at in layout.positions.items()})


def _is_plain(values: pa.Array, heading: str | None) -> bool:
    """Whether the careful reader would leave every one of these values as it is."""
    odd = pc.match_substring_regex(values, r'^$|^[\s\pZ]|[\s\pZ]$|["\x00-\x1f\x85]')
    return not pc.any(odd).as_py() and pc.index(values, heading or "").as_py() < 0


def read_long(file: File, layout: Layout, whole: Collection[str] = ()) -> pd.DataFrame:
    """Like `read_rows`, but columns may come as categoricals, and those in `whole` as integers."""
    for integers in dict.fromkeys((tuple(whole), ())):
        try:
            table = _parse(file, layout, integers).unify_dictionaries()
        except pa.ArrowInvalid:
            continue
        if table.num_rows and all(
            table[column].null_count == 0
            if column in integers
            else _is_plain(table[column].chunk(0).dictionary, layout.header[at] if layout.header else None)
            for column, at in layout.positions.items()
        ):
            frame = table.to_pandas(split_blocks=True, self_destruct=True)
            frame.index = pd.RangeIndex(layout.start + 1, layout.start + 1 + len(frame), name="line")
            return frame
        break
    return read_rows(text_lines(file), layout, str(file))
