"""The `decision` column of a review, as a colleague fills it in and a spreadsheet saves it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd

from cinetaxa.datasets import read_table
from cinetaxa.errors import InputError
from cinetaxa.linking.reading.iri_rules import IriRules, is_full_iri

COLUMNS = ("decision", "rivals", "status", "reason")
"""The columns by which a review is known and read, beside those of an override."""
HELP = "yes, no (not this page), never (no page), a rival's number, or a page's address"

_YES = ("yes", "y", "ok", "link", "accept", "keep", "confirm", "correct", "right", "true", "1")
_NO = ("no", "n", "wrong", "reject", "false", "0")
_NEVER = ("never", "never link", "none", "no page", "unlink")
_UNDECIDED = ("", "?", "-", "skip", "unsure")
_RIVAL = re.compile(r"(?:^|\| )(\d+): (.*?) <([^\s<>]+)>")


def list_rivals(pages: Mapping[str, str]) -> str:
    """Labels by IRI as one cell. The numbers start at 2, since 1 is the row's own page."""
    return " | ".join(f"{number}: {label} <{iri}>" for number, (iri, label) in enumerate(pages.items(), 2))


def decided_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """A review's rows that have a decision."""
    return rows[~rows["decision"].str.lower().isin(_UNDECIDED)].map(_as_written).astype("str")


def _as_written(cell: str) -> str:
    """The text as it was before Excel read its UTF-8 as Windows-1252: `Amélie` for `AmÃ©lie`."""
    with suppress(UnicodeError):
        return b"".join(letter.encode("latin-1" if letter < "\xa0" else "cp1252") for letter in cell).decode()
    return cell


def has_decisions(path: Path) -> bool:
    """Whether a file is a review in which someone has decided something."""
    try:
        return not decided_rows(read_table(path, {"item": (), "decision": ()}, required=["decision"])).empty
    except InputError:
        return False


def read_decision(decision: str, iri: str, rivals: str, rules: IriRules) -> tuple[str, str]:
    """The action and the IRI of the override that a decision stands for, given its row's other cells."""
    word = re.sub(r"[.,]0*$", "", re.sub(r"[\s_-]+", " ", decision.lower()))
    if word in _YES and not iri:
        raise InputError(f"the row has no page to say {decision!r} to. Give a rival's number or an address.")
    if word in _YES + _NO + _NEVER:
        return "link" if word in _YES else "never", "" if word in _NEVER else iri
    listed = _RIVAL.findall(rivals)
    named = [page for number, label, page in listed if word == number or decision.lower() == label.lower()]
    pasted = re.findall(r"<([^\s<>]+)>", decision) or [decision]
    if len(pages := named or pasted) == 1 and is_full_iri(rules.canonical(pages[0])):
        return "link", pages[0]
    raise InputError(f"the decision is {decision!r}; write {HELP}.")
