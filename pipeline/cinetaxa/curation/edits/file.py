"""The file of edits to `curated`: one edit a line, written as its command is."""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from cinetaxa.datasets import text_lines
from cinetaxa.errors import InputError
from cinetaxa.text import one_line

EDITS_FILE = "taxonomy-edits.txt"

_ARGUMENTS = {
    "rename": "CONCEPT LABEL",
    "hide": "CONCEPT",
    "merge": "CONCEPT INTO",
    "move": "CONCEPT PARENT",
    "add": "LABEL PARENT",
    "include": "FILM CONCEPT",
    "exclude": "FILM CONCEPT",
}
_AS_TYPED = str.maketrans({"\t": " ", "\xa0": " "})


class Edit(NamedTuple):
    """One edit: an action and the arguments of its command.

    Attributes:
        item: For `include` and `exclude`, the id that the film had, which finds it if its title is corrected.
        line: Where the edit stands in its file; 0 if in none.
    """

    action: str
    subject: str
    object: str = ""
    item: str = ""
    line: int = 0

    def __str__(self) -> str:
        return f"line {self.line} ({self.to_line()})" if self.line else self.to_line()

    def to_line(self) -> str:
        """The edit as a line of the file."""
        fields = [self.action, self.subject, self.object, self.item and f"id:{self.item}"]
        return " ".join(_quoted(one_line(field)) for field in fields if field)

    def checked(self) -> "Edit":
        """The edit with its spaces tidied. An unknown action or a missing argument raises `InputError`."""
        action = self.action.lower()
        subject, object_ = (" ".join(one_line(text).split()) for text in (self.subject, self.object))
        if action not in _ARGUMENTS:
            raise InputError(f"{self.action!r} is not an edit. Choose from: {', '.join(_ARGUMENTS)}.")
        if not subject or bool(object_) != (" " in _ARGUMENTS[action]):
            raise _usage(action)
        return self._replace(action=action, subject=subject, object=object_)


def read_edits(path: str | Path) -> list[Edit]:
    """The edits in a file, in their order. A file that does not exist holds none."""
    path = Path(path)
    edits = []
    for number, line in enumerate(text_lines(path) if path.exists() else (), 1):
        try:
            if fields := _fields(line):
                edits.append(_edit(*fields)._replace(line=number))
        except InputError as error:
            raise InputError.at(path, number, str(error)) from None
    return edits


def edit_table(edits: Iterable[Edit], problems: Mapping[Edit, str]) -> pd.DataFrame:
    """Each edit's `line` and text, whether it `applies`, and if not its `problem`."""
    rows = [(edit.line, edit.to_line(), edit not in problems, problems.get(edit, "")) for edit in edits]
    return pd.DataFrame(rows, columns=["line", "edit", "applies", "problem"])


def _fields(line: str) -> list[str]:
    """A line's words and quoted names, up to a comment."""
    line = line.translate(_AS_TYPED).strip()
    if line.startswith("#"):
        return []
    if '"' not in line:  # word processors curl the quotes
        line = line.replace("“", '"').replace("”", '"')
    comment = next(
        (at for at in range(len(line)) if line.startswith(" # ", at) and line.count('"', 0, at) % 2 == 0),
        None,
    )
    try:
        return [*filter(None, next(csv.reader([line[:comment]], delimiter=" ", strict=True), []))]
    except csv.Error:
        raise InputError("a quote is not closed, or no space follows it.") from None


def _edit(action: str, subject: str = "", object_: str = "", *rest: str) -> Edit:
    edit = Edit(action, subject, object_).checked()
    if len(rest) == 1 and rest[0].startswith("id:") and edit.action in ("include", "exclude"):
        return edit._replace(item=rest[0].removeprefix("id:"))
    if rest:
        raise _usage(edit.action)
    return edit


def _usage(action: str) -> InputError:
    return InputError(
        f"write `{action} {_ARGUMENTS[action]}`, with double quotes around names that have spaces."
    )


def _quoted(field: str) -> str:
    return '"' + field.replace('"', '""') + '"' if any(mark in field for mark in ' "#“”') else field
