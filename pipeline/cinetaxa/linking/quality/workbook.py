"""A review as an Excel workbook, in which no id or title is turned into a number, a date or a formula."""

import re
from pathlib import Path

import pandas as pd

from cinetaxa.files import atomic_file
from cinetaxa.linking.overrides.decisions import HELP
from cinetaxa.text import CONTROLS

_WIDTHS = {"title": 36, "iri": 30, "reason": 44, "evidence": 24, "label": 32, "rivals": 70, "note": 30}


def write_workbook(review: pd.DataFrame, path: Path) -> None:
    """Write a review with its pages as links, and with the choices for `decision` as a list and a prompt."""
    from openpyxl import Workbook  # slow to import
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.worksheet.datavalidation import DataValidation

    book, wrapped = Workbook(), Alignment(wrap_text=True, vertical="top")
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "review", "C2"
    choices = DataValidation(
        "list", formula1='"yes,no,never"', prompt=HELP, showInputMessage=True, allowBlank=True
    )
    sheet.add_data_validation(choices)
    for column, name in enumerate(review.columns, 1):
        heading = sheet.cell(1, column, name)
        heading.font = Font(bold=True)
        sheet.column_dimensions[heading.column_letter].width = _WIDTHS.get(name, 12)
        for row, value in enumerate(review[name].tolist(), 2):
            cell = sheet.cell(row, column)
            cell.alignment = wrapped
            if isinstance(value, str) and value:
                cell.value, cell.data_type = re.sub(CONTROLS, " ", value), "s"
            elif value != "":
                cell.value = value
            if name == "iri" and value.startswith(("http://", "https://")):
                cell.hyperlink, cell.font = value, Font(color="0563C1", underline="single")
            elif name == "decision":
                cell.fill = PatternFill("solid", fgColor="FFF2CC")
        if name == "decision":
            choices.add(f"{heading.column_letter}2:{heading.column_letter}{len(review) + 2}")
    sheet.auto_filter.ref = sheet.dimensions
    with atomic_file(path) as partial:
        book.save(partial)
