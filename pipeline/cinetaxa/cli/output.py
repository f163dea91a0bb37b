"""Where results go: stdout, or the file that `--output` names."""

import re
import sys
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING

from cinetaxa.files import naming, to_json, write_text
from cinetaxa.tables import TABLE_FORMATS, file_format, table_text, write_table

if TYPE_CHECKING:
    import pandas as pd

printed: ContextVar[bool] = ContextVar("printed", default=False)
"""Whether the command has written to stdout."""

_OBEYED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """The text with the control characters that a terminal would obey spelled out, as JSON spells them."""
    return _OBEYED.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def emit(text: str, output: Path | None = None, form: str = "txt") -> None:
    """Write text that ends in a newline, or is empty. `form` is its format, which `output` must not belie."""
    file_format(output, [form])
    text = printable(text if not text or text.endswith("\n") else text + "\n")
    if output is not None:
        return write_text(output, text)
    printed.set(True)
    with naming("stdout"):
        sys.stdout.write(text)
        sys.stdout.flush()
    return None


def emit_json(value: object, output: Path | None = None) -> None:
    """Write a report as JSON."""
    emit(to_json(value), output, "json")


def emit_table(table: "pd.DataFrame", output: Path | None = None, *, as_json: bool = False) -> None:
    """Write a table in the format that the file's extension names. On stdout it is TSV, or JSON rows."""
    formats = ("json", "jsonl") if as_json else TABLE_FORMATS
    write_table(table, output, formats) if output else emit(table_text(table, formats[0]))
