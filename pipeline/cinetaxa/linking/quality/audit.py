"""Check someone else's mapping against a source, and propose fixes."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.files import json_rows
from cinetaxa.linking.candidates.finder import CandidateFinder
from cinetaxa.linking.deciding.assignment import MIN_CONFIDENCE, are_duplicates, same_film
from cinetaxa.linking.deciding.search import search
from cinetaxa.linking.output.result import typed_table
from cinetaxa.linking.reading.candidate_film import CandidateFilm
from cinetaxa.linking.reading.catalogue import CatalogueFilm, film_from_title, has_title, read_catalogue
from cinetaxa.linking.reading.iri_rules import IriRules
from cinetaxa.linking.reading.mapping_file import MappingRow, read_mapping
from cinetaxa.linking.scoring.pairs import score_pair
from cinetaxa.linking.stage_key import intermediate_recipe
from cinetaxa.rdf import name_of
from cinetaxa.sparql import Source
from cinetaxa.taxonomy import Recipe
from cinetaxa.text import counted

log = logging.getLogger(__name__)

_FINDINGS = {"line": "Int64"} | dict.fromkeys(["item", "title", "iri", "problem", "detail", "fix"], "str")
_REPAIRED = dict.fromkeys(["item", "title", "iri"], "str")
_WRONG_ID = "wrong id"
_SAME_FILM = ", which is the same film"


@dataclass(frozen=True, eq=False)
class Audit:
    """The problems found in a mapping, and the mapping with them repaired.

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
        """The number of rows with a problem, apart from a page that one film's two rows share."""
        return int(self.findings["line"][~self.findings["detail"].str.endswith(_SAME_FILM)].nunique())

    @property
    def other_edition(self) -> bool:
        """Whether so many ids are wrong that they must be another catalogue's."""
        return self.counts.get(_WRONG_ID, 0) > max(2, self.rows / 50)

    def to_dict(self) -> dict[str, Any]:
        """The totals and the findings as JSON values."""
        totals = {"rows": self.rows, "faulty": self.faulty, "other_edition": self.other_edition}
        return totals | {"counts": self.counts, "findings": json_rows(self.findings)}


class _AuditedRow(NamedTuple):
    """A mapping's row, the film that it means, the candidate at its IRI, and the linker's `best` one."""

    row: MappingRow
    film: CatalogueFilm
    candidate: CandidateFilm | None
    best: CandidateFilm | None


def audit(path: Path, recipe: Recipe, source: Source, items: pd.DataFrame | None = None) -> Audit:
    """Check each row of a mapping. With the catalogue `items`, also its ids and the films that it lacks."""
    mapping = read_mapping(path, IriRules(recipe))
    catalogue = {film.item: film for film in read_catalogue(items, {})} if items is not None else {}
    if not catalogue and (bare := next((row for row in mapping if not row.title), None)):
        raise InputError.at(path, bare.line, "there is no title, so name the catalogue with --data.")
    finder = CandidateFinder(recipe, source)
    finder.list_if_small()
    if not any(finder.owns(row.iri) for row in mapping):
        raise InputError(f"{path} links to {mapping[0].iri} and the like, not to {recipe.name}. Use --to.")
    ours = [row for row in mapping if finder.owns(row.iri) or not finder.rules.is_known(row.iri)]
    if others := len(mapping) - len(ours):
        log.warning(f"{path}: passed over {counted(others, 'link')} to other sources. --to picks the source.")
    mapping, iris = ours, [finder.source_spelling(row.iri) for row in ours]
    candidates = finder.fetch(set(iris))
    if not intermediate_recipe(recipe):
        finder.require_films()
    targets = [candidates.get(iri) for iri in iris]
    chosen = _best_candidates(list(catalogue.values()), finder)
    owners = {candidate: film for film, candidate in reversed(chosen.items())}
    # Where a page is also mapped under its own film's id, a second row for it has the wrong page, not id.
    mapped = {(row.item, target) for row, target in zip(mapping, targets, strict=True)}
    unmapped_owners = {target: film for target, film in owners.items() if (film.item, target) not in mapped}
    films = [
        _intended_film(row, target, catalogue, unmapped_owners, finder)
        for row, target in zip(mapping, targets, strict=True)
    ]
    chosen |= _best_candidates([film for film in films if catalogue.get(film.item) is not film], finder)
    audited_rows = [
        _AuditedRow(row, film, target, chosen.get(film))
        for row, film, target in zip(mapping, films, targets, strict=True)
    ]
    finder.read_abstracts(target for _, _, target, best in audited_rows if target and target is not best)
    return _report(audited_rows, catalogue, chosen, owners, finder)


def _report(
    audited_rows: Sequence[_AuditedRow],
    catalogue: dict[str, CatalogueFilm],
    chosen: dict[CatalogueFilm, CandidateFilm],
    owners: dict[CandidateFilm, CatalogueFilm],
    finder: CandidateFinder,
) -> Audit:
    """The findings and the repaired mapping. `chosen` has the linker's links; `owners` is its inverse."""
    by_name = defaultdict(list)
    for film in catalogue.values():
        for name in film.titles:
            by_name[name.compact].append(film)
    findings: list[tuple] = []
    repaired = {}
    for audited, duplicates in zip(audited_rows, _duplicates(audited_rows), strict=True):
        row, film, candidate, best = audited
        item = film.item
        if catalogue and catalogue.get(row.item) is not film:
            namesakes = [other for name in film.titles for other in by_name.get(name.compact, ())]
            item = _right_id(film, owners.get(best) if best else None, namesakes)
            if row.item not in ("", item):
                listed = catalogue.get(row.item)
                detail = f"the catalogue has {repr(listed.title) if listed else 'no film'} under this id"
                findings.append((row.line, row.item, film.title, row.iri, _WRONG_ID, detail, item))
        problems = list(_problems(audited, finder))
        kinds = {kind for kind, _ in problems} - {"redirect"}
        right = (best or candidate) if kinds == {"doubtful"} else best if kinds else candidate
        fix = right.iri if right else ""
        for kind, detail in [*problems, *duplicates]:
            findings.append((row.line, row.item, film.title, row.iri, kind, detail, fix))
        if right and (item or not catalogue):
            repaired[item or film.title] = (item, film.title, right.iri)
    for item, film in catalogue.items():
        if item not in repaired and (candidate := chosen.get(film)):
            findings.append(
                (None, item, film.title, "", "unmapped", "the source has a page for it", candidate.iri)
            )
            repaired[item] = (item, film.title, candidate.iri)
    return Audit(
        len(audited_rows), typed_table(findings, _FINDINGS), typed_table(list(repaired.values()), _REPAIRED)
    )


def _best_candidates(
    films: Sequence[CatalogueFilm], finder: CandidateFinder
) -> dict[CatalogueFilm, CandidateFilm]:
    """The linker's own link for each film that it would link."""
    rankings = search(films, finder, {}) if films else []
    return {
        film: ranking[0].pair.candidate
        for film, ranking in zip(films, rankings, strict=True)
        if ranking and ranking[0].confidence >= MIN_CONFIDENCE
    }


def _intended_film(
    row: MappingRow,
    candidate: CandidateFilm | None,
    catalogue: dict[str, CatalogueFilm],
    owners: dict[CandidateFilm, CatalogueFilm],
    finder: CandidateFinder,
) -> CatalogueFilm:
    """The film that a row means, which is not the one that its id names if the ids are another edition's."""
    listed = catalogue.get(row.item)
    if row.title:
        return listed if listed and has_title(listed, row.title) else film_from_title(row.item, row.title)
    owner = owners.get(candidate) if candidate else None
    if listed and not (candidate and owner and score_pair(listed, candidate, finder.index).titles_differ):
        return listed
    return owner or film_from_title(row.item, name_of(row.iri))


def _right_id(film: CatalogueFilm, owner: CatalogueFilm | None, namesakes: list[CatalogueFilm]) -> str:
    """The film's id in the catalogue; empty if it cannot be told."""
    same = {other.item for other in namesakes if other.year == film.year}
    return owner.item if owner else same.pop() if len(same) == 1 else ""


def _problems(audited: _AuditedRow, finder: CandidateFinder) -> Iterator[tuple[str, str]]:
    """The kind and the detail of each problem with a row's IRI."""
    row, film, candidate, best = audited
    if candidate is None:
        if finder.is_disambiguation(finder.follow(finder.source_spelling(row.iri))):
            yield "disambiguation page", "it lists namesakes and is no film"
        else:
            yield "missing page", "the source has no such page"
        return
    if finder.rules.canonical(candidate.iri) != row.iri:
        yield "redirect", f"it redirects to {candidate.iri}"
    if candidate is best or (best and are_duplicates(candidate, best)):
        return
    pair = score_pair(film, candidate, finder.index)
    # Release years differ between countries, so a small gap counts only beside a better page.
    dated = pair.year_gap and (pair.year_gap > 2 or (pair.same_title and best and film.year in best.years))
    has_better = best and score_pair(film, best, finder.index).score > pair.score + 4
    if dated and not (has_better and pair.titles_differ):
        yield "wrong year", f"the film is of {film.year}, the page of {min(candidate.years)}"
    elif has_better:
        yield "doubtful" if pair.same_title else "wrong film", f"another page fits better ({pair.evidence})"
    elif pair.titles_differ and not pair.by_id:
        yield "doubtful", f"nothing but the mapping speaks for it ({pair.evidence})"


def _duplicates(audited_rows: Sequence[_AuditedRow]) -> list[list[tuple[str, str]]]:
    """For each row, the findings that another row has its IRI or its id."""
    by_page, by_item = defaultdict(list), defaultdict(list)
    for audited in audited_rows:
        by_page[audited.candidate or audited.row.iri].append(audited)
        by_item[audited.row.item or audited.row.title].append(audited)
    found: list[list[tuple[str, str]]] = []
    for audited in audited_rows:
        found.append([])
        key = audited.row.item or audited.row.title
        sharing = by_page[audited.candidate or audited.row.iri][:9]
        if other := next((each for each in sharing if (each.row.item or each.row.title) != key), None):
            same = audited.candidate and same_film(audited.film, other.film, audited.candidate)
            detail = f"also the page of {other.film.title!r} on line {other.row.line}"
            found[-1].append(("duplicate target", detail + (_SAME_FILM if same else "")))
        if (first := by_item[key][0]) is not audited:
            found[-1].append(("duplicate item", f"also mapped on line {first.row.line}"))
    return found
