"""Applying link overrides: which ones bear on a source, and how they constrain each film's link."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.linking.candidates.finder import CandidateFinder
from cinetaxa.linking.overrides.file import Override, read_overrides, scope
from cinetaxa.linking.reading.candidate_film import CandidateFilm
from cinetaxa.linking.reading.catalogue import CatalogueFilm, has_title
from cinetaxa.linking.reading.iri_rules import IriRules
from cinetaxa.linking.reading.queries import declared_hosts
from cinetaxa.rdf import host_of
from cinetaxa.sparql import Source
from cinetaxa.storage import digest
from cinetaxa.taxonomy import Recipe

log = logging.getLogger(__name__)

NEVER_LINK = "override: never link"


@dataclass(frozen=True)
class LinkConstraint:
    """The effect of the overrides on one film's link to one source.

    Attributes:
        candidate: The candidate to link to.
        barred: Candidates never to link to.
        reason: Why the film must stay unlinked, if it must.
    """

    candidate: CandidateFilm | None = None
    barred: frozenset[CandidateFilm] = frozenset()
    reason: str = ""
    warning: str = ""

    @property
    def never_link(self) -> bool:
        """Whether the user wants the film unlinked."""
        return self.reason == NEVER_LINK


def overrides_by_item(
    path: Path | None, films: Iterable[tuple[str, str]], *recipes: Recipe
) -> dict[int, Override]:
    """The overrides by line, with the ids of `films`, which are pairs of an id and a title.

    An `item` that is no film's id may be one film's title, or its id without the leading zeros, which
    spreadsheets drop.
    """
    if not (overrides := read_overrides(path, *recipes) if path else {}):
        return {}
    titles = dict(films)
    names = [(name, item) for item, title in titles.items() for name in {title, item.lstrip("0")}]
    uses = Counter(name for name, _ in names)
    items = {name: item for name, item in names if uses[name] == 1 and name not in titles}
    return {line: each._replace(item=items.get(each.item, each.item)) for line, each in overrides.items()}


def overridden_items(path: Path | None, recipe: Recipe, items: pd.DataFrame) -> dict[str, str]:
    """The ids of the films whose overrides bear on a recipe, each with a hash of those overrides.

    The source is not asked, so an IRI counts unless it is known to be another source's. Notes and the order
    of the lines do not change a hash.
    """
    foreign = IriRules().sources.keys() - declared_hosts(recipe) if recipe.link.namespace else set()
    decisions = defaultdict(list)
    for override in overrides_by_item(path, zip(items["item"], items["title"], strict=True), recipe).values():
        source = override.source
        if source == recipe.name.lower() or (not source and host_of(override.iri) not in foreign):
            decisions[override.item].append(override._replace(note=""))
    return {item: digest(sorted(decisions[item])) for item in items["item"] if item in decisions}


def missing_pages(iris: Iterable[str], recipe: Recipe, source: Source) -> dict[str, str]:
    """Those of the IRIs that no film can be linked to in this source, each with a sentence that says why."""
    finder = CandidateFinder(recipe, source)
    finder.list_if_small()
    spellings = {iri: finder.source_spelling(iri) for iri in iris}
    found = finder.fetch(set(spellings.values()))
    return {
        iri: f"{iri} is a disambiguation page, not a film."
        if finder.is_disambiguation(finder.follow(spelled))
        else f"{', '.join(source.locations)} has no page {iri}."
        for iri, spelled in spellings.items()
        if spelled not in found
    }


def read_constraints(
    path: Path | None, films: Sequence[CatalogueFilm], finder: CandidateFinder, *, partial: bool = False
) -> dict[str, LinkConstraint]:
    """Each overridden film's constraint in this source, by item. Lines that do not apply are reported.

    If `films` is a `partial` catalogue, lines for other items are expected, and are skipped in silence.
    """
    name, rules = finder.recipe.name, finder.rules
    by_item = {film.item: film for film in films}
    lines: dict[str, dict[int, Override]] = defaultdict(dict)
    titles = ((film.item, film.title) for film in films)
    for line, override in overrides_by_item(path, titles, finder.recipe).items():
        if override.source:
            ours = override.source == name.lower()
        else:
            ours = not override.iri or finder.owns(override.iri)
        if not ours:
            if (other := scope(override, rules)) not in rules.sources.values():
                log.warning(f"{path}, line {line}: not applied, as it is for {other}, not {name}.")
        elif override.item in by_item:
            iri = override.iri and finder.source_spelling(override.iri)
            lines[override.item][line] = override._replace(iri=iri)
        elif not partial:
            log.warning(f"{path}, line {line}: not applied, as the catalogue has no item {override.item!r}.")
    candidates = finder.fetch(
        {override.iri for group in lines.values() for override in group.values()} - {""}
    )
    constraints = {
        item: _constraint_for_edition(by_item[item], group, candidates, rules, str(path))
        for item, group in lines.items()
    }
    for constraint in constraints.values():
        if constraint.warning:
            log.warning(f"{path}: {constraint.warning}.")
    return constraints


def _constraint_for_edition(
    film: CatalogueFilm,
    lines: dict[int, Override],
    candidates: dict[str, CandidateFilm],
    rules: IriRules,
    path: str,
) -> LinkConstraint:
    """A film's constraint, with a warning for each line whose title shows that it means another film."""
    ours = {line: o for line, o in lines.items() if not o.title or has_title(film, o.title)}
    constraint = _constraint(film, ours, candidates, rules, path)
    aside = [
        f"the override on line {line} is for {lines[line].title!r}, so it was not applied"
        for line in sorted(lines.keys() - ours.keys())
    ]
    return replace(constraint, warning="; ".join(filter(None, [constraint.warning, *aside])))


def _constraint(
    film: CatalogueFilm,
    lines: dict[int, Override],
    candidates: dict[str, CandidateFilm],
    rules: IriRules,
    path: str,
) -> LinkConstraint:
    """The constraint that one film's overrides add up to. Contradictory ones raise `InputError`."""
    wanted = {override.iri: line for line, override in lines.items() if override.action == "link"}
    # A link in one source is an exception to a "never" for all of them.
    barred = {o.iri for o in lines.values() if o.action == "never" and (scope(o, rules) or not wanted)}
    if len(wanted) > 1 or (wanted and barred & {"", *wanted}):
        raise InputError(
            f"{path}, lines {', '.join(map(str, lines))}: the overrides of item {film.item!r} "
            "contradict each other. Keep one."
        )
    if "" in barred:
        return LinkConstraint(reason=NEVER_LINK)
    if wanted:
        [(iri, line)] = wanted.items()
        if (candidate := candidates.get(iri)) is None:
            warning = f"the override on line {line} names {iri}, which is gone or is a disambiguation page"
            return LinkConstraint(reason="the override's target is missing", warning=warning)
        moved = f"the override on line {line} names {iri}, which now redirects to {candidate.iri}"
        return LinkConstraint(
            candidate, warning="" if rules.canonical(candidate.iri) == rules.canonical(iri) else moved
        )
    return LinkConstraint(barred=frozenset(candidates[iri] for iri in barred if iri in candidates))
