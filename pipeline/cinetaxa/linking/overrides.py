"""The user's own decisions, in a table that outlives every refresh."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cinetaxa import datasets
from cinetaxa.errors import InputError
from cinetaxa.linking.entries import Entry, entry_of
from cinetaxa.linking.iris import canonical_iri, is_iri
from cinetaxa.linking.pages import Page
from cinetaxa.tsv import unmark

if TYPE_CHECKING:
    from cinetaxa.linking.reader import FilmReader

log = logging.getLogger(__name__)

ITEM_HEADERS = ("item", "movieId", "itemId", "id", "subject_id")
IRI_HEADERS = ("iri", "uri", "url", "page", "target", "link", "dbpedia", "object_id")
_COLUMNS = {
    "item": ITEM_HEADERS,
    "action": ("action", "decision"),
    "iri": IRI_HEADERS,
    "source": ("source", "to", "recipe"),
    "title": ("title",),
    "note": ("note", "comment"),
}
_NEVER = ("never", "never link", "never-link", "never_link")


class Override(NamedTuple):
    """One line of the file. `never` without an IRI keeps the film unlinked; an empty source means any."""

    item: str
    action: str
    iri: str = ""
    source: str = ""
    title: str = ""
    note: str = ""


@dataclass(frozen=True)
class Ruling:
    """What the overrides mean for one entry in one source.

    Attributes:
        page: The page to link to.
        barred: Pages never to link to.
        reason: Why the entry must stay unlinked, if it must.
    """

    page: Page | None = None
    barred: frozenset[Page] = frozenset()
    reason: str = ""
    warning: str = ""

    @property
    def closed(self) -> bool:
        """Whether the entry has no use for candidates."""
        return bool(self.reason) and not self.warning


def read_overrides(path: Path) -> dict[int, Override]:
    """The overrides by line number. A file that does not exist holds none."""
    if not path.exists() or not path.stat().st_size:
        return {}
    rows = datasets.read_table(path, _COLUMNS, required=["item"])
    if "iri" not in rows and "action" not in rows:
        raise InputError(f"{path} needs a column `iri` or `action` beside `item`.")
    rows = rows.reindex(columns=Override._fields, fill_value="").apply(unmark)
    overrides = {}
    for line, *cells in rows.itertuples():
        try:
            overrides[line] = checked(Override(*(cell.strip() for cell in cells)))
        except InputError as error:
            raise InputError.at(path, line, str(error)) from None
    return overrides


def checked(override: Override) -> Override:
    """The override in its plain form, or an error that says what is wrong with it."""
    action, iri = override.action.lower(), canonical_iri(override.iri)
    if not action and iri.lower() in _NEVER:
        action, iri = "never", ""
    action = "never" if action in _NEVER else action or "link"
    if not override.item:
        raise InputError("the item is missing.")
    if action not in ("link", "never"):
        raise InputError(f"the action is {override.action!r}; write link or never.")
    if action == "link" and not iri:
        raise InputError("give the IRI to link to, or the action never.")
    if iri and not is_iri(iri):
        raise InputError(f"{override.iri!r} is not an IRI, such as http://dbpedia.org/resource/Alien_(film).")
    return override._replace(action=action, iri=iri, source=override.source.lower())


def rulings(path: Path | None, entries: Sequence[Entry], reader: "FilmReader") -> dict[str, Ruling]:
    """The overrides that bear on this source, checked against it and against the catalogue, by item."""
    by_item = {entry.item: entry for entry in entries}
    lines: dict[str, dict[int, Override]] = defaultdict(dict)
    for line, override in (read_overrides(path) if path else {}).items():
        if override.source not in ("", reader.name.lower()):
            continue
        if not override.source and override.iri and not reader.owns(override.iri):
            continue
        if override.item not in by_item:
            log.warning(f"{path}, line {line}: not applied, as the catalogue has no item {override.item!r}.")
        else:
            lines[override.item][line] = override._replace(iri=override.iri and reader.spelled(override.iri))
    pages = reader.fetch({override.iri for group in lines.values() for override in group.values()} - {""})
    ruled = {item: _rule(by_item[item], group, pages, str(path)) for item, group in lines.items()}
    for ruling in ruled.values():
        if ruling.warning:
            log.warning(f"{path}: {ruling.warning}.")
    return ruled


def _rule(entry: Entry, lines: dict[int, Override], pages: dict[str, Page], path: str) -> Ruling:
    for line, override in lines.items():
        if override.title and not _is_about(override.title, entry):
            return Ruling(
                warning=f"the override on line {line} is for {override.title!r}, so it was not applied"
            )
    barred = {override.iri for override in lines.values() if override.action == "never"}
    wanted = {override.iri: line for line, override in lines.items() if override.action == "link"}
    if len(wanted) > 1 or (wanted and barred & {"", *wanted}):
        raise InputError(
            f"{path}, lines {', '.join(map(str, lines))}: the overrides of item {entry.item!r} "
            "contradict each other. Keep one."
        )
    if "" in barred:
        return Ruling(reason="override: never link")
    for iri, line in wanted.items():
        if (page := pages.get(iri)) is None:
            warning = f"the override on line {line} names {iri}, which is gone or is a disambiguation page"
            return Ruling(reason="the override's target is missing", warning=warning)
        moved = f"the override on line {line} names {iri}, which now redirects to {page.iri}"
        return Ruling(page, warning="" if canonical_iri(page.iri) == canonical_iri(iri) else moved)
    return Ruling(barred=frozenset(pages[iri] for iri in barred if iri in pages))


def _is_about(title: str, entry: Entry) -> bool:
    """Ids differ between editions, so an override that names its film holds for that film alone."""
    named = entry_of(entry.item, title)
    gap = abs(named.year - entry.year) if named.year and entry.year else 0
    return gap <= 2 and not {name.solid for name in named.names}.isdisjoint(n.solid for n in entry.names)
