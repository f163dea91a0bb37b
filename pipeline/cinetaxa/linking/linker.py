"""Link a catalogue to a source."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.linking.decision import LEAST_CONFIDENCE, Choice
from cinetaxa.linking.entries import Entry, read_entries
from cinetaxa.linking.iris import canonical_iri
from cinetaxa.linking.matching import find_pages
from cinetaxa.linking.overrides import Ruling, rulings
from cinetaxa.linking.reader import FilmReader, LinkQueries
from cinetaxa.linking.result import LINKS, UNLINKED, Linking, table
from cinetaxa.taxonomy import Recipe, load_recipe

if TYPE_CHECKING:
    from cinetaxa.sparql import Source

log = logging.getLogger(__name__)

_MOST_CONFIDENCE = 0.999
"""Only an override is certain."""


def link(
    items: pd.DataFrame,
    recipe: Recipe,
    source: "Source",
    *,
    overrides: Path | None = None,
    known: Mapping[str, Collection[str]] | None = None,
) -> Linking:
    """Find each film's page, or say why there is none.

    Args:
        items: `item` and `title`; also `year`, `genres`, `imdb` and `tmdb`, where known.
        overrides: The user's decisions. A file that does not exist holds none.
        known: Each item's IRIs according to other sources, such as an earlier linking's `same_as`.
    """
    reader = FilmReader(recipe, source)
    if not known and "films" not in reader.queries.by_role:
        known = _through_dbpedia(items, source, overrides)
    entries = read_entries(items, known or {})
    ruled = rulings(overrides, entries, reader)
    ranked = find_pages(entries, reader, ruled)
    if entries and "films" not in reader.queries.by_role and not reader.pages:
        raise InputError(_nothing_found(entries, reader))
    rows = [
        _settle(entry, choices, ruled.get(entry.item, Ruling()))
        for entry, choices in zip(entries, ranked, strict=True)
    ]
    links = table([row for row in rows if "iri" in row], LINKS)
    unlinked = table([row for row in rows if "iri" not in row], UNLINKED)
    if flagged := [row for row in rows if row["warning"]]:
        log.warning(
            f"{recipe.name}: the ids or overrides of {len(flagged):,} of the films need a look, such as "
            f"{flagged[0]['title']!r}: {flagged[0]['warning']}. `cinetaxa links review` lists them."
        )
    return Linking(links, unlinked, _same_as(links, reader))


def _through_dbpedia(
    items: pd.DataFrame, source: "Source", overrides: Path | None
) -> Mapping[str, Collection[str]]:
    """Films that cannot be listed by title can still be reached if the source also holds DBpedia's."""
    dbpedia = load_recipe("dbpedia")
    if not LinkQueries(dbpedia, source).pairs("films"):
        return {}
    return link(items, dbpedia, source, overrides=overrides).same_as


def _nothing_found(entries: Sequence[Entry], reader: FilmReader) -> str:
    where = ", ".join(reader.queries.source.locations)
    return (
        f"{where} holds no films of this catalogue that the recipe {reader.name} can find. "
        "It finds them by IMDb or TMDb id, which the catalogue and the source must both have, "
        "or through DBpedia's owl:sameAs: give a DBpedia source as well."
    )


def _settle(entry: Entry, choices: list[Choice], ruling: Ruling) -> dict[str, object]:
    """The entry's row in the table of links, or in that of the unlinked."""
    row: dict[str, object] = {"item": entry.item, "title": entry.title, "warning": ruling.warning}
    if ruling.page:
        others = [choice for choice in choices if choice.match.page is not ruling.page]
        return row | {"iri": ruling.page.iri, "confidence": 1.0, "evidence": "override"} | _runner_up(others)
    best = choices[0] if choices else None
    row["confidence"] = _rounded(best.confidence) if best else 0.0
    row["evidence"] = best.match.evidence if best else ""
    linked = best if best and best.confidence >= LEAST_CONFIDENCE and not ruling.reason else None
    if not ruling.reason:
        row["warning"] = "; ".join(filter(None, [ruling.warning, _id_warning(choices, linked)]))
    if linked:
        return row | {"iri": linked.match.page.iri} | _runner_up(choices[1:])
    return row | {
        "reason": ruling.reason or _reason(choices),
        "candidate": best.match.page.iri if best else "",
    }


def _rounded(confidence: float) -> float:
    return min(round(confidence, 3), _MOST_CONFIDENCE)


def _runner_up(others: Sequence[Choice]) -> dict[str, object]:
    iri, confidence = (others[0].match.page.iri, _rounded(others[0].confidence)) if others else ("", 0.0)
    return {"runner_up": iri, "runner_up_confidence": confidence}


def _id_warning(choices: Sequence[Choice], linked: Choice | None) -> str:
    """Whichever side wins, a conflict between an id and the rest is said aloud."""
    if linked and linked.match.by_id and not linked.match.objection:
        return ""
    for choice in choices:
        match = choice.match
        if match.by_id:
            fault = f", which {match.objection}" if match.objection else ""
            return f"its {match.by_id} leads to {match.page.iri}{fault}"
    return "the page has another id" if linked and linked.match.evidence.startswith("another") else ""


def _reason(choices: Sequence[Choice]) -> str:
    if not choices:
        return "no page has this title"
    best = choices[0]
    if best.rival and best.match.score > 0:
        return f"the page fits item {best.rival.item} too"
    if len(choices) > 1 and choices[1].confidence > 0.15:
        return "several pages fit"
    if best.match.page.has_contemporary and best.match.same_title and best.match.gap == 0:
        return "the page has a namesake of its year"
    if best.match.gap and best.match.gap > 1 and best.match.same_title:
        return "only a namesake of another year"
    return "too little evidence" if best.confidence > 0.1 else "no page has this title"


def _same_as(links: pd.DataFrame, reader: FilmReader) -> dict[str, dict[str, float]]:
    others = defaultdict(list)
    for iri, other in reader.queries.pairs("same_as", links["iri"]):
        others[iri].append(canonical_iri(other))
    rows = links[["item", "iri", "confidence"]].to_numpy().tolist()
    return {item: dict.fromkeys(others[iri], confidence) for item, iri, confidence in rows if iri in others}
