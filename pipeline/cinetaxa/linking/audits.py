"""Check someone else's mapping against a source, and propose fixes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.linking.decision import LEAST_CONFIDENCE, Choice, same_film, twins
from cinetaxa.linking.entries import Entry, entry_of, is_titled, read_entries
from cinetaxa.linking.evidence import compare
from cinetaxa.linking.iris import canonical_iri, name_of
from cinetaxa.linking.mappings import Claim, read_mapping
from cinetaxa.linking.matching import find_pages
from cinetaxa.linking.pages import Page
from cinetaxa.linking.reader import FilmReader
from cinetaxa.linking.result import table

if TYPE_CHECKING:
    from cinetaxa.sparql import Source
    from cinetaxa.taxonomy import Recipe

_FINDINGS = {"line": "Int64"} | dict.fromkeys(["item", "title", "iri", "problem", "detail", "fix"], "str")
_REPAIRED = dict.fromkeys(["item", "title", "iri"], "str")
UNMAPPED = "unmapped"
WRONG_ID = "wrong id"


@dataclass(frozen=True, eq=False)
class Audit:
    """What is wrong with a mapping.

    Attributes:
        rows: How many links it has.
        findings: `line`, `item`, `title`, `iri`, `problem`, `detail` and `fix`, one row a problem. The fix
            is the right id for `wrong id` and the right page otherwise; it is empty if none is known.
        repaired: `item`, `title`, `iri`: the mapping with the fixes made and the unfixable links left out.
    """

    rows: int
    findings: pd.DataFrame
    repaired: pd.DataFrame

    @property
    def counts(self) -> dict[str, int]:
        """The number of findings of each kind."""
        return {str(kind): int(n) for kind, n in self.findings["problem"].value_counts().sort_index().items()}

    @property
    def faulty(self) -> int:
        """The number of rows with a problem. A film that the mapping leaves out has no row."""
        return int(self.findings["line"].nunique())

    @property
    def other_edition(self) -> bool:
        """Whether so many ids are wrong that they must be another catalogue's."""
        return self.counts.get(WRONG_ID, 0) > max(2, self.rows / 50)


class _Case(NamedTuple):
    """A claim, the film that it is about, the page that it leads to, and the linker's own choice."""

    claim: Claim
    entry: Entry
    page: Page | None
    best: Page | None


def audit(path: Path, recipe: "Recipe", source: "Source", items: pd.DataFrame | None = None) -> Audit:
    """Check each row of a mapping. With the catalogue `items`, also its ids and the films that it lacks."""
    claims = read_mapping(path)
    catalogue = {entry.item: entry for entry in read_entries(items, {})} if items is not None else {}
    if not catalogue and (bare := next((claim for claim in claims if not claim.title), None)):
        raise InputError.at(path, bare.line, "there is no title, so name the catalogue with --data.")
    reader = FilmReader(recipe, source)
    if not any(reader.owns(claim.iri) for claim in claims):
        raise InputError(f"{path} links to {claims[0].iri} and the like, not to {recipe.name}. Use --to.")
    pages = reader.fetch({reader.spelled(claim.iri) for claim in claims})
    chosen = _choose(list(catalogue.values()), reader)
    owners = {page: entry for entry, page in reversed(chosen.items())}
    targets = [pages.get(reader.spelled(claim.iri)) for claim in claims]
    # Where a page is also mapped under its own film's id, a second row for it has the wrong page, not id.
    mapped = {(claim.item, page) for claim, page in zip(claims, targets, strict=True)}
    strays = {page: entry for page, entry in owners.items() if (entry.item, page) not in mapped}
    entries = [_subject(c, page, catalogue, strays, reader) for c, page in zip(claims, targets, strict=True)]
    chosen |= _choose([entry for entry in entries if catalogue.get(entry.item) is not entry], reader)
    cases = [_Case(c, e, page, chosen.get(e)) for c, e, page in zip(claims, entries, targets, strict=True)]
    reader.read_abstracts(case.page for case in cases if case.page and case.page is not case.best)

    by_name = defaultdict(list)
    for entry in catalogue.values():
        for name in entry.names:
            by_name[name.solid].append(entry)
    findings: list[tuple] = []
    repaired = {}
    for case, repeats in zip(cases, _repeats(cases), strict=True):
        claim, entry, page, best = case
        item = entry.item
        if catalogue and catalogue.get(claim.item) is not entry:
            namesakes = [other for name in entry.names for other in by_name.get(name.solid, ())]
            item = _right_id(entry, owners.get(best) if best else None, namesakes)
            if claim.item not in ("", item):
                listed = catalogue.get(claim.item)
                detail = f"the catalogue has {repr(listed.title) if listed else 'no film'} under this id"
                findings.append((claim.line, claim.item, entry.title, claim.iri, WRONG_ID, detail, item))
        problems = list(_problems(case, reader))
        kinds = {kind for kind, _ in problems} - {"redirect"}
        right = (best or page) if kinds == {"doubtful"} else best if kinds else page
        for kind, detail in [*problems, *repeats]:
            findings.append(
                (claim.line, claim.item, entry.title, claim.iri, kind, detail, right.iri if right else "")
            )
        if right and (item or not catalogue):
            repaired[item or entry.title] = (item, entry.title, right.iri)
    for item, entry in catalogue.items():
        if item not in repaired and (page := chosen.get(entry)):
            findings.append((None, item, entry.title, "", UNMAPPED, "the source has a page for it", page.iri))
            repaired[item] = (item, entry.title, page.iri)
    return Audit(len(claims), table(findings, _FINDINGS), table(list(repaired.values()), _REPAIRED))


def _choose(entries: Sequence[Entry], reader: FilmReader) -> dict[Entry, Page]:
    ranked: list[list[Choice]] = find_pages(entries, reader, {}) if entries else []
    return {
        entry: choices[0].match.page
        for entry, choices in zip(entries, ranked, strict=True)
        if choices and choices[0].confidence >= LEAST_CONFIDENCE
    }


def _subject(
    claim: Claim,
    page: Page | None,
    catalogue: dict[str, Entry],
    owners: dict[Page, Entry],
    reader: FilmReader,
) -> Entry:
    """The film that a row means, which is not the one that its id names if the ids are another edition's."""
    listed = catalogue.get(claim.item)
    if claim.title:
        return listed if listed and is_titled(listed, claim.title) else entry_of(claim.item, claim.title)
    owner = owners.get(page) if page else None
    if listed and not (page and owner and compare(listed, page, reader.index).other_title):
        return listed
    return owner or entry_of(claim.item, name_of(claim.iri))


def _right_id(entry: Entry, owner: Entry | None, namesakes: list[Entry]) -> str:
    same = {other.item for other in namesakes if other.year == entry.year}
    return owner.item if owner else same.pop() if len(same) == 1 else ""


def _problems(case: _Case, reader: FilmReader) -> Iterator[tuple[str, str]]:
    claim, entry, page, best = case
    if page is None:
        if reader.is_disambiguation(reader.follow(reader.spelled(claim.iri))):
            yield "disambiguation page", "it lists namesakes and is no film"
        else:
            yield "missing page", "the source has no such page"
        return
    if canonical_iri(page.iri) != claim.iri:
        yield "redirect", f"it redirects to {page.iri}"
    if page is best or (best and twins(page, best)):
        return
    match = compare(entry, page, reader.index)
    # Release years differ between countries, so a small gap counts only beside a better page.
    dated = match.gap and (match.gap > 2 or (match.same_title and best and entry.year in best.years))
    bettered = best and compare(entry, best, reader.index).score > match.score + 4
    if dated and not (bettered and match.other_title):
        yield "wrong year", f"the film is of {entry.year}, the page of {min(page.years)}"
    elif bettered:
        yield "doubtful" if match.same_title else "wrong film", f"another page fits better ({match.evidence})"
    elif match.other_title and not match.by_id:
        yield "doubtful", f"nothing but the mapping speaks for it ({match.evidence})"


def _repeats(cases: Sequence[_Case]) -> list[list[tuple[str, str]]]:
    """For each row, whether another row has its page or its id."""
    by_page, by_item = defaultdict(list), defaultdict(list)
    for case in cases:
        by_page[case.page or case.claim.iri].append(case)
        by_item[case.claim.item or case.claim.title].append(case)
    found: list[list[tuple[str, str]]] = []
    for case in cases:
        found.append([])
        film = case.claim.item or case.claim.title
        sharing = by_page[case.page or case.claim.iri][:9]
        if other := next((c for c in sharing if (c.claim.item or c.claim.title) != film), None):
            same = case.page and same_film(case.entry, other.entry, case.page)
            detail = f"also the page of {other.entry.title!r} on line {other.claim.line}"
            found[-1].append(("duplicate target", detail + (", which is the same film" if same else "")))
        if (first := by_item[film][0]) is not case:
            found[-1].append(("duplicate item", f"also mapped on line {first.claim.line}"))
    return found
