"""The file of edits to `curated`: one edit a line, written as its command is."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.files import write_text
from cinetaxa.text import decode, one_line

FILM_ACTIONS = ("include", "exclude")

_ARGUMENTS = {
    "rename": "CONCEPT LABEL",
    "hide": "CONCEPT",
    "merge": "CONCEPT INTO",
    "move": "CONCEPT PARENT",
    "add": "LABEL PARENT",
    "include": "FILM CONCEPT",
    "exclude": "FILM CONCEPT",
}
_HEADER = "# Edits to the taxonomy `curated`, applied in order. Delete a line to undo it.\n"
_LINE_END = re.compile(r"\r\n?|\n")
_COMMAND = re.compile(r"(?:cinetaxa\s+)?(?:taxonomy\s+)?(?:edit\s+)?")
_UNDECODED = re.compile("[\ud800-\udfff]")
_MAX_FIELDS = 5
"""One more than any edit has."""


def _field_pattern(bare: str) -> re.Pattern[str]:
    """A field in double, curled or single quotes, or else a `bare` one."""
    quoted = r""""(?P<double>(?:[^"]|"")*)"|[“„](?P<curled>.*?)[”“"]|['‘](?P<single>.*?)['’]"""
    return re.compile(rf'\s*(?:{quoted}|(?!["“„])(?P<bare>{bare}))(?=\s|$)')


_WORD, _CELL = _field_pattern(r"\S+"), _field_pattern(r"\S[^\t]*")
_COMMENT = re.compile(r"\s*(?:#\s|#?$)")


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
            raise InputError(f"{self.action[:40]!r} is not an edit. Choose from: {', '.join(_ARGUMENTS)}.")
        if not subject or bool(object_) != (" " in _ARGUMENTS[action]):
            raise _usage(action)
        if _UNDECODED.search(subject + object_):
            raise InputError(f"{subject + ' ' + object_!a} is not valid text. Set your terminal to UTF-8.")
        return Edit(action, subject, object_, self.item if action in FILM_ACTIONS else "", self.line)


def read_edits(path: str | Path) -> list[Edit]:
    """The edits in a file, in their order. A file that does not exist holds none."""
    edits = []
    for number, line in enumerate(map(str.strip, _LINE_END.split(_read_text(Path(path)))), 1):
        try:
            if line and not line.startswith("#"):
                edits.append(_parse(line)._replace(line=number))
        except InputError as error:
            raise InputError.at(path, number, str(error)) from None
    return edits


def append_edit(path: Path, edit: Edit) -> Edit:
    """Add an edit at the end of a file, which keeps its line ends. Returns it with its line's number."""
    text = _read_text(path) if path.exists() else _HEADER
    end = found[0] if (found := _LINE_END.search(text)) else "\n"
    text += end if text and not text.endswith(("\r", "\n")) else ""
    write_text(path, text + edit.to_line() + end)
    return edit._replace(line=len(_LINE_END.split(text)))


def edit_table(edits: Iterable[Edit], problems: Mapping[Edit, str]) -> pd.DataFrame:
    """Each edit's `line` and text, whether it `applies`, and if not its `problem`."""
    rows = [(edit.line, edit.to_line(), edit not in problems, problems.get(edit, "")) for edit in edits]
    return pd.DataFrame(rows, columns=["line", "edit", "applies", "problem"])


def _read_text(path: Path) -> str:
    content = path.read_bytes() if path.exists() else b""
    return decode(content, path) if content else ""


def _parse(line: str) -> Edit:
    """The edit on a line. Rows from a spreadsheet have tabs between their fields, and need no quotes."""
    line = _COMMAND.sub("", line, count=1)
    try:
        return _edit(*islice(_fields(line, _WORD), _MAX_FIELDS))
    except InputError:
        if "\t" not in line:
            raise
        return _edit(*islice(_fields(line, _CELL), _MAX_FIELDS))


def _fields(line: str, pattern: re.Pattern[str]) -> Iterator[str]:
    """A line's fields, up to a comment."""
    start = 0
    while not _COMMENT.match(line, start):
        if not (found := pattern.match(line, start)):
            raise InputError("a quote is not closed, or no space follows it.")
        text, start = found[found.lastgroup or 0], found.end()
        yield text.replace('""', '"') if found.lastgroup == "double" else text


def _edit(action: str = "", subject: str = "", object_: str = "", *rest: str) -> Edit:
    edit = Edit(action, subject, object_).checked()
    if len(rest) == 1 and rest[0].startswith("id:") and edit.action in FILM_ACTIONS:
        return edit._replace(item=rest[0].removeprefix("id:"))
    if rest:
        raise _usage(edit.action)
    return edit


def _usage(action: str) -> InputError:
    return InputError(
        f"write `{action} {_ARGUMENTS[action]}`, with double quotes around names that have spaces."
    )


def _quoted(field: str) -> str:
    return '"' + field.replace('"', '""') + '"' if re.search(r"""[\s"]|^[#'‘“„]""", field) else field
