"""Where results go: stdout, or the file that `--output` names."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from cinetaxa.files import json_rows, to_json, write_text

if TYPE_CHECKING:
    import pandas as pd


def emit(text: str, output: Path | None = None) -> None:
    """Write text that ends in a newline, or is empty."""
    if text and not text.endswith("\n"):
        text += "\n"
    if output is None:
        sys.stdout.write(text)
    else:
        write_text(output, text)


def emit_json(value: object, output: Path | None = None) -> None:
    """Write a report as JSON."""
    emit(to_json(value), output)


def emit_table(table: "pd.DataFrame", output: Path | None = None, *, as_json: bool = False) -> None:
    """Write a table as TSV with a header, or as a JSON list of rows."""
    from cinetaxa.tsv import to_tsv

    if as_json:
        emit_json(json_rows(table), output)
    else:
        emit(to_tsv(table), output)
