"""Someone else's mapping file: a table with or without a header, or SSSOM."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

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
from cinetaxa.linking.iris import canonical_iri, is_iri
from cinetaxa.tsv import unmark

IRI_HEADINGS = ("uri", "url", "dbpedia uri", "dbpedia iri", "dbpedia url", "dbpedia", "page", "target")
_COLUMNS = {
    "item": (*CATALOGUE_COLUMNS["item"], "subject id"),
    "title": (*CATALOGUE_COLUMNS["title"], "subject label"),
    "year": CATALOGUE_COLUMNS["year"],
    "iri": (*IRI_HEADINGS, "object id", "resource", "entity", "link", "wikidata", "freebase", "mid"),
    "predicate modifier": (),
}
_PREFIX = re.compile(r"""#\s+([\w.-]+):\s+["']?([^\s"]+?)["']?\s*$""")
_BARE_ROW = re.compile(
    r'(?P<before>.*?)(?P<separator>::|[\t,;|]) ?(?P<quote>"?)'
    r"(?P<iri>(?:<?http|dbr:|/?m[./]|Q\d)\S*?)(?P=quote)"
)
_NO_TARGET = ("", "-", "na", "n/a", "nan", "none", "null", "sssom:notermfound")


class Claim(NamedTuple):
    """One row of a mapping. Either `item` or `title` may be empty."""

    line: int
    item: str
    title: str
    iri: str


def read_mapping(path: Path) -> list[Claim]:
    """The rows that claim a link. Without a header the columns are id, title and IRI, or id and IRI."""
    lines = list(text_lines(path))
    layout = _layout(lines[:HEADER_SEARCH_LINES], str(path))
    rows = read_rows(lines, layout, str(path)).reindex(columns=list(_COLUMNS), fill_value="")
    sssom = "subject_id" in layout.header
    prefixes = {found[1]: found[2] for line in lines[: layout.start] if (found := _PREFIX.match(line))}
    claims = []
    for line, item, title, year, iri, modifier in tidied(rows, path).itertuples():
        if iri.lower() in _NO_TARGET or modifier == "Not":
            continue
        if sssom:
            prefix, _, name = iri.partition(":")
            item, iri = unquote(item.rpartition(":")[2]), prefixes.get(prefix, f"{prefix}:") + name
        if not is_iri(canonical_iri(iri)):
            raise InputError.at(path, line, f"{iri!r} is not an IRI.")
        if not item and not title:
            raise InputError.at(path, line, "the row has neither an id nor a title.")
        claims.append(
            Claim(line, item, f"{title} ({year[:4]})" if title and year else title, canonical_iri(iri))
        )
    if not claims:
        raise InputError(f"{path} holds no links.")
    return claims


def _layout(head: list[str], name: str) -> TableLayout:
    try:
        layout = find_header(head, _COLUMNS, ["iri"], name)
    except InputError:
        for start, line in enumerate(head):
            if (row := _BARE_ROW.fullmatch(line[:2000].strip())) and is_iri(canonical_iri(row["iri"])):
                columns = ["item", "title", "iri"] if row["separator"] in row["before"] else ["item", "iri"]
                quoted = bool(row["quote"]) or row["separator"] in ",;"
                positions = {column: at for at, column in enumerate(columns)}
                return TableLayout(row["separator"], start, (), len(columns), positions, quoted)
        raise
    if layout.positions.keys().isdisjoint(["item", "title"]):
        raise InputError.at(name, layout.start, "the header has neither an item column nor a title column.")
    return layout


def tidied(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Ids and titles read as a catalogue's are, so that they can be looked up in it."""
    rows, origin = rows.apply(unmark), RowLocator(str(path))
    ids = rows.loc[rows["item"] != "", "item"]
    rows.loc[ids.index, "item"] = coded_ids(ids, "item", origin).astype("str")
    return rows.assign(title=plain_text(rows["title"], "title", origin))
