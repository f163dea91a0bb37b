"""Output files in the format that their extension names, and the table writer for each format."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cinetaxa.errors import InputError
from cinetaxa.files import atomic_file, json_rows, to_json, write_text
from cinetaxa.text import markdown, one_line

if TYPE_CHECKING:
    import pandas as pd

TABLE_FORMATS = ("tsv", "csv", "json", "jsonl", "md", "tex", "parquet")

_SYNONYMS = {"tab": "tsv", "ndjson": "jsonl", "markdown": "md", "htm": "html"}
_PROMISES_NOTHING = re.compile(r"txt|text|out|log|dat|tmp|new|[^a-z]*")
_LATEX = str.maketrans(
    {
        **{letter: f"\\{letter}" for letter in "&%$#_{}"},
        # At the start of a row, these would be read as options of the line break before them.
        **{letter: f"{{{letter}}}" for letter in "[*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def file_format(path: Path | None, formats: Sequence[str]) -> str:
    """The one of `formats` that a file's extension names. Call it before the work, to refuse early.

    A format is named by its extension, such as `json`; `txt` is text for reading. Standard output (None)
    and extensions that promise nothing, such as `.txt` and `.out`, get the first format.

    Raises:
        InputError: The extension promises another format.
    """
    extension = path.suffix.lower().removeprefix(".") if path else ""
    if (named := _SYNONYMS.get(extension, extension)) in formats:
        return named
    if _PROMISES_NOTHING.fullmatch(extension):
        return formats[0]
    choices = " or ".join(", ".join(f".{name}" for name in formats).rsplit(", ", 1))
    raise InputError(
        f"{path}: this result cannot be written as .{extension}; name a file that ends in {choices}."
    )


def write_table(table: "pd.DataFrame", path: Path, formats: Sequence[str] = TABLE_FORMATS) -> None:
    """Write a table atomically, in the one of `formats` that the file's extension names."""
    chosen = file_format(path, formats)
    if chosen == "parquet":
        with atomic_file(path) as partial:
            table.to_parquet(partial, index=False)
    else:
        write_text(path, table_text(table, chosen))


def table_text(table: "pd.DataFrame", form: str = "tsv") -> str:
    """A table in one of the `TABLE_FORMATS` that are text. No cell can act as a formula or as markup."""
    from cinetaxa.tsv import to_tsv  # imports pandas, which is slow

    if form == "json":
        return to_json(json_rows(table))
    if form == "jsonl":
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in json_rows(table))
    if form == "tsv":
        return to_tsv(table)
    if form == "csv":
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(csv.reader(io.StringIO(to_tsv(table)), "excel-tab"))
        return text.getvalue()
    rows = ([_cell(value, form) for value in row.values()] for row in json_rows(table))
    numeric = [dtype.kind in "iuf" for dtype in table.dtypes]
    return typeset([escape(str(name), form) for name in table.columns], rows, numeric, form, long=True)


def escape(text: str, form: str) -> str:
    r"""One line that Markdown (`md`) or LaTeX (`tex`) shows as it is.

    >>> print(escape("100% R&B_1", "tex"))
    100\% R\&B\_1
    """
    return markdown(text) if form == "md" else one_line(text).translate(_LATEX)


def typeset(
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    numeric: Sequence[bool],
    form: str,
    *,
    long: bool = False,
) -> str:
    """A Markdown or LaTeX table, from cells that are already escaped.

    LaTeX gets a `tabular`, or with `long` a `longtable`, which breaks across pages and repeats its header.
    """
    if form == "md":
        rule = ["---:" if right else "---" for right in numeric]
        return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, rule, *rows))
    head, *body = (" & ".join(cells) + r" \\" for cells in (header, *rows))
    lines = [r"\toprule", head, r"\midrule", *([r"\endhead"] if long else []), *body, r"\bottomrule"]
    kind, columns = "longtable" if long else "tabular", "".join("r" if right else "l" for right in numeric)
    text = "\n".join([rf"\begin{{{kind}}}{{{columns}}}", *lines, rf"\end{{{kind}}}", ""])
    return f"% Needs \\usepackage{{booktabs,longtable}}.\n{text}" if long else text


def _cell(value: object, form: str) -> str:
    if isinstance(value, int | float):
        return f"{value:.6g}" if isinstance(value, float) else str(value)
    return "" if value is None else escape(str(value), form)
