"""A film's outcome: its link or the reason for having none, with any warning and what a reviewer needs."""

from collections import Counter
from collections.abc import Iterator, Sequence

from cinetaxa.linking.deciding.assignment import MIN_CONFIDENCE, RankedPair, is_translation
from cinetaxa.linking.output.result import Choice
from cinetaxa.linking.overrides.constraints import LinkConstraint
from cinetaxa.linking.reading.candidate_film import CandidateFilm
from cinetaxa.linking.reading.catalogue import CatalogueFilm
from cinetaxa.rdf import name_of

NOT_A_FILM = {
    "series": "a series, not a film",
    "episode": "an episode, not a film",
    "other": "not a film",
}
"""The reason for leaving each other kind of title unlinked."""
_MAX_CONFIDENCE = 0.999
"""Only an override is certain."""
_WORTH_A_LOOK = 0.02
_TITLE_DOUBTS = {
    "title but for its spelling": "the titles are spelled differently",
    "title but for a subtitle": "only one of the titles has a subtitle",
    "title but for its first part": "the titles start differently",
    "title but for some words": "some words of the titles differ",
    "part of the title": "the titles share only a part",
    "another title": "the page has another title",
    "other title": "only the film's other title fits",
    "redirect or alias": "only a redirect or an alias has this title",
    "title in the abstract": "only the page's abstract has this title",
}


def result_row(
    film: CatalogueFilm, ranking: list[RankedPair], constraint: LinkConstraint
) -> dict[str, object]:
    """The film's row in the table of links, or in that of the unlinked."""
    ranking = _worth_showing(ranking)
    row: dict[str, object] = {"item": film.item, "title": film.title, "warning": constraint.warning}
    if constraint.candidate:
        others = [ranked for ranked in ranking if ranked.pair.candidate is not constraint.candidate]
        row |= {"iri": constraint.candidate.iri, "confidence": 1.0, "evidence": "override"}
        return row | _runner_up(others)
    best = ranking[0] if ranking else None
    row["confidence"] = _rounded(best.confidence) if best else 0.0
    proposed = best.pair if best and best.confidence >= _WORTH_A_LOOK else None
    row["evidence"] = proposed.evidence if proposed else ""
    linked = best if best and best.confidence >= MIN_CONFIDENCE and not constraint.reason else None
    if not constraint.reason:
        row["warning"] = "; ".join(filter(None, [constraint.warning, _id_warning(ranking, linked)]))
    if linked:
        return row | {"iri": linked.pair.candidate.iri} | _runner_up(ranking[1:])
    return row | {
        "reason": constraint.reason or NOT_A_FILM.get(film.kind) or _unlinked_reason(film, ranking),
        "candidate": proposed.candidate.iri if proposed else "",
    }


def choice(film: CatalogueFilm, ranking: list[RankedPair]) -> Choice:
    """The doubts about a film's best page, and the labels of all the pages that it could be."""
    ranking = _worth_showing(ranking)
    pages = [ranked.pair.candidate for ranked in ranking]
    labels = list(map(_label, pages))
    if len(set(labels)) < len(labels):
        uses = Counter(labels)
        labels = [_label(page, in_full=uses[label] > 1) for page, label in zip(pages, labels, strict=True)]
    doubt = ""
    if ranking and MIN_CONFIDENCE <= ranking[0].confidence < _MAX_CONFIDENCE:
        doubt = "; ".join(_doubts(film, ranking)) or "the title is a common one"
    return Choice(doubt, {page.iri: label for page, label in zip(pages, labels, strict=True)})


def _worth_showing(ranking: list[RankedPair]) -> list[RankedPair]:
    """The pages that have the film's title or id, have some chance, or would have it but for a rival."""
    return [
        ranked
        for ranked in ranking
        if ranked.pair.same_title
        or ranked.pair.by_id
        or ranked.pair.score > 0
        or ranked.confidence >= _WORTH_A_LOOK
    ]


def _label(page: CandidateFilm, *, in_full: bool = False) -> str:
    """A page's title and year and, `in_full`, whatever else may tell it from a namesake."""
    label = (page.labels[0] if page.labels else name_of(page.iri)).removesuffix(" (film)")
    facts = [str(min(years))] if not page.qualifier[:4].isdigit() and (years := page.years) else []
    if in_full:
        facts += [*sorted(page.genres)[:3], *(f"tt{each:0>7}" for each in sorted(page.ids.get("imdb", ())))]
    return f"{label} ({', '.join(facts)})" if facts else label


def _doubts(film: CatalogueFilm, ranking: Sequence[RankedPair]) -> Iterator[str]:
    """Each thing that speaks against a film's best page."""
    pair, page = ranking[0].pair, ranking[0].pair.candidate
    if len(ranking) > 1 and ranking[1].confidence >= _WORTH_A_LOOK:
        yield "another page fits too"
    elif page.has_same_year_namesake and not pair.by_id:
        yield "the page has a namesake of its year"
    if ranking[0].rival:
        yield f"the page fits item {ranking[0].rival.item} too"
    if pair.title.text in _TITLE_DOUBTS:
        yield _TITLE_DOUBTS[pair.title.text]
    if pair.year_gap:
        yield f"the film is of {film.likely_year}, the page of {' or '.join(map(str, sorted(page.years)))}"
    elif pair.year_gap is None:
        yield "the page has no year" if film.year else "the catalogue gives no year"
    if page.qualifier and f"a {page.qualifier}" in pair.evidence:
        yield f"the page is about a {page.qualifier}"
    if "other genres" in pair.evidence:
        yield "the genres differ"
    if pair.by_id == "owl:sameAs" and film.same_as[page.iri] < 1 - _WORTH_A_LOOK:
        yield "it follows a doubtful link to another source"


def _rounded(confidence: float) -> float:
    return min(round(confidence, 3), _MAX_CONFIDENCE)


def _runner_up(others: Sequence[RankedPair]) -> dict[str, object]:
    iri, confidence = (others[0].pair.candidate.iri, _rounded(others[0].confidence)) if others else ("", 0.0)
    return {"runner_up": iri, "runner_up_confidence": confidence}


def _id_warning(ranking: Sequence[RankedPair], linked: RankedPair | None) -> str:
    """A warning if the film's id and the other evidence disagree, whichever won; else empty."""
    if linked and linked.pair.by_id:
        pairs = [ranked.pair for ranked in ranking]
        if not linked.pair.conflict or is_translation(linked.pair, pairs):
            return ""
    for ranked in ranking:
        pair = ranked.pair
        if pair.by_id:
            fault = f", which {pair.conflict}" if pair.conflict else ""
            return f"its {pair.by_id} leads to {pair.candidate.iri}{fault}"
    return "the page has another id" if linked and linked.pair.evidence.startswith("another") else ""


def _unlinked_reason(film: CatalogueFilm, ranking: Sequence[RankedPair]) -> str:
    if not ranking:
        return "no page has this title" if film.titles else "no page has this id" if film.ids else "no title"
    best = ranking[0]
    if best.rival and best.pair.score > 0:
        return f"the page fits item {best.rival.item} too"
    if len(ranking) > 1 and ranking[1].confidence > min(0.15, max(best.confidence / 2, _WORTH_A_LOOK / 2)):
        return "several pages fit"
    if best.pair.candidate.has_same_year_namesake and best.pair.same_title and best.pair.year_gap == 0:
        return "the page has a namesake of its year"
    if best.pair.year_gap and best.pair.year_gap > 1 and best.pair.same_title:
        return "only a namesake of another year"
    return f"too little evidence: {'; '.join(_doubts(film, ranking)) or best.pair.evidence}"
