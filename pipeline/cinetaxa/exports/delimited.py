"""Writers of large numeric tables as delimited text, a block at a time."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv


def to_arrow(frame: pd.DataFrame) -> pa.Table:
    """A DataFrame as an Arrow table, without the pandas metadata that would name pandas' version."""
    return pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()


def write_rows(
    path: Path, blocks: Iterable[pa.Table], separator: str = "\t", header: Iterable[str] = ()
) -> None:
    """Write tables as delimited text, one unquoted line for each row."""
    options = csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="none", batch_size=65_536
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as stream:
        if first := separator.join(header):
            stream.write(f"{first}\n".encode())
        for block in blocks:
            csv.write_csv(pa.table(list(map(_formatted, block.columns)), block.column_names), stream, options)


def _formatted(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column of floats as text. Ratings have few values, and each is slow to format."""
    if not pa.types.is_floating(column.type):
        return column
    values = column.unique()
    return values.cast(pa.string()).take(pc.index_in(column, values))


def write_lists(path: Path, blocks: Iterable[pa.Table], separator: str) -> None:
    """Write adjacency lists: a line for each key, followed by its values.

    The keys are the first column, which must be sorted, and the values are the second.
    """

    def joined(block: pa.Table) -> pa.Table:
        keys, values = block[0].to_numpy(), block[1].to_numpy()
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        cells = pa.array(np.insert(values, starts, keys[starts])).cast(pa.string())
        offsets = np.append(starts + np.arange(len(starts)), len(cells))
        return pa.table({"line": pc.binary_join(pa.ListArray.from_arrays(offsets, cells), separator)})

    write_rows(path, map(joined, blocks), ",")
