"""Reading a mapping from films to IRIs: a table with or without a header, or SSSOM."""

import logging
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from cinetaxa.datasets import (
    CATALOGUE_COLUMNS,
    HEADER_SEARCH_LINES,
    RowLocator,
    TableLayout,
    coded_ids,
    find_header,
    plain_text,
    read_rows,
    text_lines,
)
from cinetaxa.errors import InputError
from cinetaxa.linking.reading import sssom
from cinetaxa.linking.reading.iri_rules import IriRules, is_full_iri
from cinetaxa.text import counted
from cinetaxa.tsv import unmark

log = logging.getLogger(__name__)

_SEPARATOR = re.compile(r"::|[\t,;|]")
_NO_TARGET = ("", "-", "na", "n/a", "nan", "none", "null", "sssom:notermfound")


class MappingRow(NamedTuple):
    """One row of a mapping. Either `item` or `title` may be empty."""

    line: int
    item: str
    title: str
    iri: str


def iri_headings(rules: IriRules) -> tuple[str, ...]:
    """The headings under which a table may hold IRIs, such as `uri` or the name of a source."""
    sources = rules.sources.values()
    qualified = [f"{source} {kind}" for source in sources for kind in ("uri", "iri", "url")]
    return ("uri", "url", *qualified, *sources, "page", "target")


def _columns(rules: IriRules) -> dict[str, tuple[str, ...]]:
    return {
        "item": (*CATALOGUE_COLUMNS["item"], "subject id"),
        "title": (*CATALOGUE_COLUMNS["title"], "subject label"),
        "year": CATALOGUE_COLUMNS["year"],
        "iri": (*iri_headings(rules), "object id", "resource", "entity", "link", "mid"),
        "predicate": ("predicate id",),
        "predicate modifier": (),
        "object label": (),
    }


def read_mapping(path: Path, rules: IriRules) -> list[MappingRow]:
    """The rows that state a link. Without a header the columns are id, title and IRI, or id and IRI."""
    lines = list(text_lines(path))
    layout = _layout(lines, str(path), rules)
    rows = read_rows(lines, layout, str(path)).reindex(columns=list(_columns(rules)), fill_value="")
    is_sssom = "subject_id" in layout.header
    prefixes = sssom.read_prefixes(path, lines[: sssom.metadata_length(lines)]) if is_sssom else {}
    mapping, others = [], Counter[str]()
    for line, item, title, year, iri, predicate, modifier, label in normalise_rows(rows, path).itertuples():
        if iri.lower() in _NO_TARGET or (is_sssom and item.lower() == "sssom:notermfound"):
            continue
        if not sssom.states_identity(predicate, modifier):
            others[f"{modifier} {predicate}".strip()] += 1
            continue
        if is_sssom:
            subject, target = (sssom.expand(side, prefixes) for side in (item, iri))
            if rules.is_known(subject) and not rules.is_known(target):  # from the source to the catalogue
                item, title, target = iri, label, subject
            item, iri = sssom.local_id(item), target
        if not is_full_iri(target := rules.canonical(iri)):
            hint = " Declare its prefix in the curie_map, here or in a .sssom.yml file of this name."
            raise InputError.at(path, line, f"{iri!r} is not an IRI.{hint * is_sssom}")
        if not item and not title:
            raise InputError.at(path, line, "the row has neither an id nor a title.")
        mapping.append(MappingRow(line, item, f"{title} ({year[:4]})" if title and year else title, target))
    if others:
        kinds = ", ".join(f"{kind} ({count:,})" for kind, count in others.most_common(5))
        log.warning(f"{path}: passed over {counted(others.total(), 'row')} that state no link: {kinds}.")
    if not mapping:
        raise InputError(f"{path} holds no links.")
    return mapping


def _layout(lines: list[str], name: str, rules: IriRules) -> TableLayout:
    # SSSOM's metadata may be of any length, and may hold words that pass for headings.
    skipped = sssom.metadata_length(lines)
    if skipped < len(lines) and "subject_id" in lines[skipped]:
        layout = find_header([lines[skipped]], _columns(rules), ["item", "iri"], name)
        return replace(layout, start=skipped + 1)
    head = lines[:HEADER_SEARCH_LINES]
    try:
        layout = find_header(head, _columns(rules), ["iri"], name)
    except InputError:
        for start, line in enumerate(head):
            if headerless := _headerless_layout(line[:2000].strip(), start, rules):
                return headerless
        raise
    if layout.positions.keys().isdisjoint(["item", "title"]):
        raise InputError.at(name, layout.start, "the header has neither an item column nor a title column.")
    return layout


def _headerless_layout(line: str, start: int, rules: IriRules) -> TableLayout | None:
    """The layout of a table that starts with this line, if the line ends in an IRI, which may hold commas."""
    for found in _SEPARATOR.finditer(line):
        separator, cell = found[0], line[found.end() :].removeprefix(" ")
        in_quotes = cell.startswith('"') and cell.endswith('"')
        if len(cell.split()) == 1 and is_full_iri(rules.canonical(cell[1:-1] if in_quotes else cell)):
            columns = ["item", "title", "iri"] if separator in line[: found.start()] else ["item", "iri"]
            positions = {column: at for at, column in enumerate(columns)}
            return TableLayout(separator, start, (), len(columns), positions, in_quotes or separator in ",;")
    return None


def normalise_rows(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The rows with their ids and titles normalised as a catalogue's are, so that they can be looked up."""
    rows, origin = rows.apply(unmark), RowLocator(str(path))
    ids = rows.loc[rows["item"] != "", "item"]
    rows.loc[ids.index, "item"] = coded_ids(ids, "item", origin).astype("str")
    return rows.assign(title=plain_text(rows["title"], "title", origin))
