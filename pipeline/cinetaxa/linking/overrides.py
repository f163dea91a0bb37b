"""The user's own decisions, in a table that outlives every refresh."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd
from filelock import FileLock

from cinetaxa.datasets import CATALOGUE_COLUMNS, read_table
from cinetaxa.errors import InputError
from cinetaxa.files import write_text
from cinetaxa.linking.entries import Entry, entry_of, is_titled
from cinetaxa.linking.iris import SOURCES, canonical_iri, host_of, is_iri
from cinetaxa.linking.mappings import IRI_HEADINGS, tidied
from cinetaxa.linking.pages import Page
from cinetaxa.tsv import to_tsv

if TYPE_CHECKING:
    from cinetaxa.linking.reader import FilmReader

log = logging.getLogger(__name__)

NEVER_LINK = "override: never link"
_COLUMNS = {
    "item": CATALOGUE_COLUMNS["item"],
    "action": ("action", "decision"),
    "iri": IRI_HEADINGS,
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
        return self.reason == NEVER_LINK


def read_overrides(path: Path) -> dict[int, Override]:
    """The overrides by line number. A file that does not exist holds none."""
    if not path.exists() or not path.stat().st_size:
        return {}
    rows = read_table(path, _COLUMNS, required=["item"])
    if "iri" not in rows and "action" not in rows:
        raise InputError(f"{path} needs a column `iri` or `action` beside `item`.")
    rows = tidied(rows.reindex(columns=Override._fields, fill_value=""), path)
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


def _scope(override: Override) -> str:
    """The source that an override is for; empty if it is for all."""
    host = host_of(override.iri)
    return override.source or SOURCES.get(host, host)


def set_override(path: Path, override: Override) -> None:
    """Add an override to the file, in place of those that it contradicts.

    The action `unset` only removes: the item's overrides in the given source, or in all.
    """
    unset = override.action == "unset"
    new = override._replace(source=override.source.lower()) if unset else checked(override)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        old = list(read_overrides(path).values())
        if old and path.read_text("utf-8-sig").partition("\n")[0] != "\t".join(Override._fields):
            raise InputError(f"{path} has a layout of its own, which rewriting would lose. Edit it by hand.")
        kept = [other for other in old if not _replaces(new, other)]
        if unset and len(kept) == len(old):
            raise InputError(f"{path} has no such override for item {new.item!r}.")
        rows = pd.DataFrame(kept if unset else [*kept, new], columns=Override._fields, dtype="str")
        write_text(path, to_tsv(rows))


def _replaces(new: Override, old: Override) -> bool:
    if new.item != old.item or _scope(new) not in ("", _scope(old)):
        return False
    if new.title and old.title and not is_titled(entry_of(new.item, new.title), old.title):
        return False  # the same id in another edition
    bars_a_page = [override.action == "never" and bool(override.iri) for override in (new, old)]
    return new.iri == old.iri or not new.iri or not any(bars_a_page)


def rulings(path: Path | None, entries: Sequence[Entry], reader: "FilmReader") -> dict[str, Ruling]:
    """The overrides that bear on this source, checked against it and against the catalogue, by item."""
    by_item = {entry.item: entry for entry in entries}
    lines: dict[str, dict[int, Override]] = defaultdict(dict)
    for line, override in (read_overrides(path) if path else {}).items():
        if override.source:
            ours = override.source == reader.name.lower()
        else:
            ours = not override.iri or reader.owns(override.iri)
        if not ours:
            if _scope(override) not in SOURCES.values():
                log.warning(
                    f"{path}, line {line}: not applied, as it is for {_scope(override)}, not {reader.name}."
                )
        elif override.item not in by_item:
            log.warning(f"{path}, line {line}: not applied, as the catalogue has no item {override.item!r}.")
        else:
            lines[override.item][line] = override._replace(iri=override.iri and reader.spelled(override.iri))
    pages = reader.fetch({override.iri for group in lines.values() for override in group.values()} - {""})
    ruled = {item: _rule_for_film(by_item[item], group, pages, str(path)) for item, group in lines.items()}
    for ruling in ruled.values():
        if ruling.warning:
            log.warning(f"{path}: {ruling.warning}.")
    return ruled


def _rule_for_film(entry: Entry, lines: dict[int, Override], pages: dict[str, Page], path: str) -> Ruling:
    """Ids differ between editions, so lines that name another film are set aside, and the rest applied."""
    ours = {line: o for line, o in lines.items() if not o.title or is_titled(entry, o.title)}
    ruling = _rule(entry, ours, pages, path)
    aside = [
        f"the override on line {line} is for {lines[line].title!r}, so it was not applied"
        for line in sorted(lines.keys() - ours.keys())
    ]
    return replace(ruling, warning="; ".join(filter(None, [ruling.warning, *aside])))


def _rule(entry: Entry, lines: dict[int, Override], pages: dict[str, Page], path: str) -> Ruling:
    wanted = {override.iri: line for line, override in lines.items() if override.action == "link"}
    # A link in one source is an exception to a "never" for all of them.
    barred = {o.iri for o in lines.values() if o.action == "never" and (_scope(o) or not wanted)}
    if len(wanted) > 1 or (wanted and barred & {"", *wanted}):
        raise InputError(
            f"{path}, lines {', '.join(map(str, lines))}: the overrides of item {entry.item!r} "
            "contradict each other. Keep one."
        )
    if "" in barred:
        return Ruling(reason=NEVER_LINK)
    for iri, line in wanted.items():
        if (page := pages.get(iri)) is None:
            warning = f"the override on line {line} names {iri}, which is gone or is a disambiguation page"
            return Ruling(reason="the override's target is missing", warning=warning)
        moved = f"the override on line {line} names {iri}, which now redirects to {page.iri}"
        return Ruling(page, warning="" if canonical_iri(page.iri) == canonical_iri(iri) else moved)
    return Ruling(barred=frozenset(pages[iri] for iri in barred if iri in pages))
