"""The search for each entry's candidates, in two rounds so that few facts are fetched."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cinetaxa import progress
from cinetaxa.linking.decision import CERTAIN, Choice, rank
from cinetaxa.linking.entries import Entry
from cinetaxa.linking.evidence import Match, compare
from cinetaxa.linking.iris import canonical_iri
from cinetaxa.linking.overrides import Ruling
from cinetaxa.linking.pages import Page
from cinetaxa.linking.reader import FilmReader

_SETTLED = 0.98


def find_pages(
    entries: Sequence[Entry], reader: FilmReader, ruled: Mapping[str, Ruling]
) -> list[list[Choice]]:
    """Each entry's candidates, likeliest first.

    The first round looks at ids and equal titles. Only the entries that it leaves in doubt get the second,
    with similar titles and abstracts.
    """

    def weigh(entry: Entry, pages: set[Page]) -> list[Match]:
        ruling = ruled.get(entry.item, Ruling())
        if ruling.closed:
            return []
        matches = [compare(entry, page, reader.index) for page in pages - ruling.barred - {ruling.page}]
        # The user's choice claims its page like any other, so that no other film gets it.
        if ruling.page:
            matches.append(compare(entry, ruling.page, reader.index)._replace(score=CERTAIN))
        return matches

    with progress.task(f"Matching titles to {reader.name}", 2) as advance:
        by_id = reader.by_id(entries)
        known = [
            {reader.spelled(i): p for i, p in entry.known.items() if reader.owns(i)} for entry in entries
        ]
        shortlists = [
            reader.index.exact(entry).union(iris, *(by_id.get(pair, ()) for pair in entry.ids.items()))
            for entry, iris in zip(entries, known, strict=True)
        ]
        pages = reader.fetch(set().union(*shortlists))
        entries = [
            replace(entry, known={canonical_iri(pages[i].iri): p for i, p in iris.items() if i in pages})
            for entry, iris in zip(entries, known, strict=True)
        ]
        candidates = [{pages[iri] for iri in shortlist if iri in pages} for shortlist in shortlists]
        matches = list(map(weigh, entries, candidates))
        ranked = rank(entries, matches)
        advance(1)

        doubtful = [at for at, choices in enumerate(ranked) if not (choices and _is_settled(choices[0]))]
        shortlists = reader.index.near([entries[at] for at in doubtful])
        pages = reader.fetch(set().union(*shortlists))
        for at, shortlist in zip(doubtful, shortlists, strict=True):
            near = (pages[iri] for iri in shortlist if iri in pages)
            # A title that only resembles is not enough for a film of another time.
            candidates[at].update(page for page in near if (page.gap(entries[at].year) or 0) <= 3)
        reader.read_abstracts(
            page for at in doubtful for page in candidates[at] if _worth_reading(entries[at], page)
        )
        for at in doubtful:
            matches[at] = weigh(entries[at], candidates[at])
        advance(1)
        return rank(entries, matches)


def _is_settled(choice: Choice) -> bool:
    """An id settles nothing if the title differs, since a page with the right title may yet turn up."""
    match = choice.match
    return (
        choice.confidence >= _SETTLED and not match.objection and (match.same_title or not match.page.titles)
    )


def _worth_reading(entry: Entry, page: Page) -> bool:
    """An abstract may give another title to a film of the right time, or another year to a namesake."""
    if page.gap(entry.year) in (0, 1, 2):
        return True
    return any(name.solid == title.solid for name in entry.names for title in page.titles)
