"""A film's outcome: its link or the reason for having none, with any warning."""

from collections.abc import Sequence

from cinetaxa.linking.deciding.assignment import MIN_CONFIDENCE, RankedPair
from cinetaxa.linking.overrides.constraints import LinkConstraint
from cinetaxa.linking.reading.catalogue import CatalogueFilm

_MAX_CONFIDENCE = 0.999
"""Only an override is certain."""


def result_row(
    film: CatalogueFilm, ranking: list[RankedPair], constraint: LinkConstraint
) -> dict[str, object]:
    """The film's row in the table of links, or in that of the unlinked."""
    row: dict[str, object] = {"item": film.item, "title": film.title, "warning": constraint.warning}
    if constraint.candidate:
        others = [ranked for ranked in ranking if ranked.pair.candidate is not constraint.candidate]
        return (
            row
            | {"iri": constraint.candidate.iri, "confidence": 1.0, "evidence": "override"}
            | _runner_up(others)
        )
    best = ranking[0] if ranking else None
    row["confidence"] = _rounded(best.confidence) if best else 0.0
    row["evidence"] = best.pair.evidence if best else ""
    linked = best if best and best.confidence >= MIN_CONFIDENCE and not constraint.reason else None
    if not constraint.reason:
        row["warning"] = "; ".join(filter(None, [constraint.warning, _id_warning(ranking, linked)]))
    if linked:
        return row | {"iri": linked.pair.candidate.iri} | _runner_up(ranking[1:])
    return row | {
        "reason": constraint.reason or _unlinked_reason(ranking),
        "candidate": best.pair.candidate.iri if best else "",
    }


def _rounded(confidence: float) -> float:
    return min(round(confidence, 3), _MAX_CONFIDENCE)


def _runner_up(others: Sequence[RankedPair]) -> dict[str, object]:
    iri, confidence = (others[0].pair.candidate.iri, _rounded(others[0].confidence)) if others else ("", 0.0)
    return {"runner_up": iri, "runner_up_confidence": confidence}


def _id_warning(ranking: Sequence[RankedPair], linked: RankedPair | None) -> str:
    """A warning if the film's id and the other evidence disagree, whichever won; else empty."""
    if linked and linked.pair.by_id and not linked.pair.conflict:
        return ""
    for ranked in ranking:
        pair = ranked.pair
        if pair.by_id:
            fault = f", which {pair.conflict}" if pair.conflict else ""
            return f"its {pair.by_id} leads to {pair.candidate.iri}{fault}"
    return "the page has another id" if linked and linked.pair.evidence.startswith("another") else ""


def _unlinked_reason(ranking: Sequence[RankedPair]) -> str:
    if not ranking:
        return "no page has this title"
    best = ranking[0]
    if best.rival and best.pair.score > 0:
        return f"the page fits item {best.rival.item} too"
    if len(ranking) > 1 and ranking[1].confidence > 0.15:
        return "several pages fit"
    if best.pair.candidate.has_same_year_namesake and best.pair.same_title and best.pair.year_gap == 0:
        return "the page has a namesake of its year"
    if best.pair.year_gap and best.pair.year_gap > 1 and best.pair.same_title:
        return "only a namesake of another year"
    return "too little evidence" if best.confidence > 0.1 else "no page has this title"
