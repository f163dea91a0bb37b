"""Converting workbooks, Parquet and JSON records to tab-separated text, so that one reader serves all.

Each row becomes one line, so the line in a message is the row in the spreadsheet.
"""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from cinetaxa.datasets.reading.unpacking import MAX_BYTES
from cinetaxa.errors import InputError
from cinetaxa.text import decode

JSON_RECORDS = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_LINE_BREAKS = r"[\r\n]+"


def _cell_text(value: object) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else re.sub(_LINE_BREAKS, " ", str(value))


def _rows_text(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_cell_text, row) for row in rows)
    return text.getvalue().encode(errors="replace")


def _from_workbook(content: bytes) -> dict[str, bytes]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    if content.startswith(b"PK"):
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(member.file_size for member in members) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES >> 30} GiB")
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        return {name: _rows_text(book.get_sheet_by_name(name).to_python(False)) for name in shown}
    except CalamineError as error:
        raise ValueError(error) from None


def _column_text(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if pa.types.is_nested(column.type):
        return pa.array(map(_cell_text, column.to_pylist()), pa.string())
    if pa.types.is_floating(column.type):  # or else large ids and times would get an exponent
        with suppress(pa.ArrowInvalid):
            column = column.cast(pa.int64())
    return pc.replace_substring_regex(column.cast(pa.large_string()), _LINE_BREAKS, " ")


def _from_parquet(content: bytes) -> bytes:
    from pyarrow import parquet

    table, text = parquet.ParquetFile(pa.BufferReader(content)).read(), io.BytesIO()
    columns = {name: _column_text(table[name]) for name in table.column_names if "__index_level" not in name}
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"]:  # pandas stores ids that are in step as a range
            columns[str(index["name"])] = pa.array(
                range(index["start"], index["stop"], index["step"])[: len(table)]
            )
    arrow_csv.write_csv(pa.table(columns), text, arrow_csv.WriteOptions(delimiter="\t"))
    return text.getvalue()


def _from_json(text: str) -> bytes:
    listed = text.lstrip().startswith("[")
    records = json.loads(text if listed else "[" + re.sub(r"\}(?=\s*\n\s*\{)", "},", text) + "]")
    headings = list(dict.fromkeys(heading for record in records for heading in record))
    return _rows_text([headings, *(map(dict(record).get, headings) for record in records)])


def as_delimited(content: bytes, name: object) -> dict[str, bytes]:
    """A file's tables as delimited text, by the name of their sheet. Text is returned as it is."""
    try:
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return _from_workbook(content)
        if content.startswith(b"PAR1") and b"\0" in content:
            return {"": _from_parquet(content)}
        if JSON_RECORDS.match(content):
            return {"": _from_json(decode(content, name))}
    except (pa.ArrowException, OSError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{name} is damaged, or is not a table: {error}.") from None
    return {"": content}
