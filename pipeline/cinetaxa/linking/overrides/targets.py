"""Checking the pages that overrides name against their source."""

from collections.abc import Iterable

from cinetaxa.linking.candidates.finder import CandidateFinder
from cinetaxa.sparql import Source
from cinetaxa.taxonomy import Recipe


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
