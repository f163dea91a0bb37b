"""From the scores of pairs to the chance that each is right, and to at most one page for each entry."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from cinetaxa.linking.entries import Entry
from cinetaxa.linking.evidence import Match
from cinetaxa.linking.iris import canonical_iri
from cinetaxa.linking.pages import Page

LEAST_CONFIDENCE = 0.75
"""Below this the linker abstains."""
CERTAIN = 30.0
"""The score of a pair that the user chose."""
_NEGLIGIBLE = -6.0
_ROUNDS = 6
_NATION = re.compile(r"(?:an|ish|ese|ch|ic|i|Greek|Swiss|Soviet|Kong|Tamil|Telugu|language) film")
_ENGLISH = re.compile("American|Australian|British|Canadian|English|Irish|New Zealand")


class Choice(NamedTuple):
    """A candidate and the chance that it is the entry's page. `rival` is an entry with a better claim."""

    match: Match
    confidence: float
    rival: Entry | None = None


def same_film(first: Entry, second: Entry, page: Page) -> bool:
    """Whether two entries that both fit a page are one film listed twice."""
    shared = first.ids.keys() & second.ids.keys()
    same_id = any(first.ids[scheme] == second.ids[scheme] for scheme in shared)
    ours, theirs = ({name.solid for name in entry.names} for entry in (first, second))
    gap = abs(first.year - second.year) if first.year and second.year else 0
    if ours & theirs:
        return gap <= 2 if same_id else gap == 0 and not shared
    if gap or (shared and not same_id):
        return False
    if not first.names or not second.names or first.names[0].numbers != second.names[0].numbers:
        return False
    named = {name.solid for name in page.titles + page.other_titles + page.abstract_names}
    return bool(ours & named and theirs & named) or (same_id and not named)


def twins(first: Page, second: Page) -> bool:
    """Whether two pages are one film under two spellings, of which the source failed to redirect one."""
    if not (first.titles and second.titles) or first.labels == second.labels:
        return False
    if any(ids.isdisjoint(second.ids.get(scheme, ids)) for scheme, ids in first.ids.items()):
        return False
    plain = all(page.qualifier.lower().lstrip("0123456789 ") in ("", "film") for page in (first, second))
    return plain and first.titles[0].solid == second.titles[0].solid and bool(first.years & second.years)


def _without_wrong_ids(matches: Sequence[Match]) -> Sequence[Match]:
    """An id is wrong if its page differs in title or time while another page has both right."""
    plain = [match for match in matches if match.same_title and match.gap == 0 and match.score > 0]
    if not plain or any(match.by_id for match in plain):
        return matches
    ceiling = max(match.score for match in plain) - 2.0
    return [
        match._replace(score=min(match.score, ceiling)) if match.by_id and _differs(match) else match
        for match in matches
    ]


def _differs(match: Match) -> bool:
    return bool(match.objection or (match.page.titles and not match.same_title)) and match.score < CERTAIN


def _contenders(entry: Entry, matches: Sequence[Match]) -> list[Match]:
    """Best first, with one page for each film, and with ties broken by genre."""
    kept: list[Match] = []
    matches = _without_wrong_ids(matches)
    for match in sorted(matches, key=lambda match: (-match.score, match.page.iri)):
        wanted = match.score > _NEGLIGIBLE or match.by_id or len(kept) < 1 + match.same_title
        if wanted and not any(twins(match.page, other.page) for other in kept[:5]):
            kept.append(match)
    tied = [match for match in kept if match.score > kept[0].score - 1.5]
    # A page without genres says nothing: it must not lose for being less well described.
    if len(tied) > 1 and entry.genres and all(match.page.genres for match in tied):
        fits = [len(entry.genres & m.page.genres) / len(entry.genres) for m in tied]
        # Nor may a page win by listing every genre: it must be the closer fit with its others counted too.
        close = [len(entry.genres & m.page.genres) / len(entry.genres | m.page.genres) for m in tied]
        best = max(zip(fits, close, strict=True))
        beaten = [fit < best[0] and closeness < best[1] for fit, closeness in zip(fits, close, strict=True)]
        for at, (match, fit) in enumerate(zip(tied, fits, strict=True)):
            if beaten[at]:
                kept[at] = match._replace(score=match.score - 1.0 - 2.0 * (best[0] - fit))
            elif fit == best[0] and any(beaten):
                kept[at] = match._replace(evidence=f"{match.evidence}; genres")
    return kept


def rank(entries: Sequence[Entry], matches: Sequence[Sequence[Match]]) -> list[list[Choice]]:
    """Each entry's candidates, likeliest first.

    An entry has one page or none, and a page is one film. The chances under both constraints come from
    belief propagation on the bipartite graph.
    """
    contenders = [_contenders(entry, found) for entry, found in zip(entries, matches, strict=True)]
    odds = [[math.exp(match.score) for match in found] for found in contenders]
    claims: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for row, found in enumerate(contenders):
        for column, match in enumerate(found):
            claims[match.page.iri].append((row, column))
    rivals: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for claimants in claims.values():
        if len(claimants) > 1:
            strongest = sorted(claimants, key=lambda claim: -odds[claim[0]][claim[1]])[:8]
            for row, column in claimants:
                page = contenders[row][column].page
                others = [
                    c for c in strongest if c[0] != row and not same_film(entries[row], entries[c[0]], page)
                ]
                rivals[row, column] = others
    left = [list(row) for row in odds]
    for _ in range(_ROUNDS):
        totals = [1 + sum(row) for row in left]
        pull = {(r, c): odds[r][c] / max(1.0, totals[r] - left[r][c]) for r, c in rivals}
        for (row, column), others in rivals.items():
            left[row][column] = odds[row][column] / (1 + sum(pull[other] for other in others))
    ranked = []
    for row, (entry, found) in enumerate(zip(entries, contenders, strict=True)):
        total, choices = 1 + sum(left[row]), []
        for column, match in enumerate(found):
            rival = max(rivals.get((row, column), ()), key=pull.__getitem__, default=None)
            lost = entries[rival[0]] if rival and pull[rival] > 1 else None
            choices.append(Choice(match, left[row][column] / total * _trust(entry, match, found), lost))
        ranked.append(sorted(choices, key=lambda choice: (-choice.confidence, choice.match.page.iri)))
    return ranked


def _trust(entry: Entry, match: Match, contenders: Sequence[Match]) -> float:
    """The chance that the doubts which no candidate stands for are unfounded."""
    if match.by_id == "owl:sameAs":  # no surer than the link that it came through, unless all else agrees
        return 1.0 if match.same_title and match.gap == 0 else entry.known[canonical_iri(match.page.iri)]
    if match.by_id or not match.page.has_contemporary:
        return 1.0
    if sum(other.same_title and other.gap == match.gap for other in contenders) < 2:
        # The namesake is not in the source. A title without a translation speaks for a film in English.
        foreign = _NATION.search(match.page.qualifier) and not _ENGLISH.search(match.page.qualifier)
        return 0.5 if foreign and len(entry.names) == 1 else 0.9
    return 1.0
