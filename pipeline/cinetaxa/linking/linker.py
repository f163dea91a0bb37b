"""The linker: it runs the steps that link a catalogue to a source."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path

import pandas as pd

from cinetaxa.columns import is_in
from cinetaxa.errors import InputError
from cinetaxa.linking.candidates.finder import CandidateFinder
from cinetaxa.linking.deciding.assignment import Holders
from cinetaxa.linking.deciding.outcome import choice, result_row
from cinetaxa.linking.deciding.search import search
from cinetaxa.linking.output.result import LINKS, UNLINKED, Linking, typed_table
from cinetaxa.linking.overrides.constraints import LinkConstraint, read_constraints
from cinetaxa.linking.reading.catalogue import CatalogueFilm, read_catalogue
from cinetaxa.linking.reading.iri_rules import IriRules
from cinetaxa.linking.reading.queries import LinkQueries
from cinetaxa.linking.stage_key import intermediate_recipe
from cinetaxa.sparql import Source
from cinetaxa.taxonomy import Recipe, default_recipe, load_recipe

log = logging.getLogger(__name__)


def link(
    items: pd.DataFrame,
    recipe: Recipe,
    source: Source,
    *,
    overrides: Path | None = None,
    known: Mapping[str, Collection[str]] | None = None,
    taken: pd.DataFrame | None = None,
) -> Linking:
    """Link each film to its IRI in a source, or say why it has none.

    Args:
        items: `item` and `title`; also `year`, `genres`, `imdb`, `tmdb`, `kind` and
            `original_title`, where known.
        overrides: The user's decisions. A file that does not exist holds none.
        known: Each item's IRIs according to other sources, such as an earlier linking's `same_as`.
        taken: When `items` is only a part of the catalogue: the rows that are linked already, with their
            `iri`. No film of `items` gets such an IRI unless it is the same film listed twice, or an
            override says so. The source is not asked about these rows.
    """
    films = read_catalogue(items, known or {})  # first, as the source's files may still be loading
    finder = CandidateFinder(recipe, source)
    if taken is None:  # a part of the catalogue may be settled without this request
        finder.list_if_small()
    intermediate = declared = intermediate_recipe(recipe)
    if not declared and finder.is_empty and recipe.name != default_recipe() and taken is None:
        intermediate = load_recipe(default_recipe())  # the source may hold that recipe's owl:sameAs instead
    if intermediate and not known and LinkQueries(intermediate, source).count("films", 1):
        # The taken IRIs are this source's, so the intermediate one is told only that `items` is a part.
        none_taken = None if taken is None else taken.iloc[:0]
        through = link(items, intermediate, source, overrides=overrides, taken=none_taken)
        films = read_catalogue(items, through.same_as)
    constraints = read_constraints(overrides, films, finder, partial=taken is not None)
    rankings = search(films, finder, constraints, _holders(taken, films))
    if not declared:
        finder.require_films()
    elif films and taken is None and finder.is_empty:
        raise InputError(
            f"{', '.join(source.locations)} holds no films of this catalogue that the recipe {recipe.name} "
            "can find. It finds them by title if it can, by an IMDb or TMDb id that both have, "
            f"or through the owl:sameAs of {declared.name}: give a {declared.name} source as well."
        )
    rows = [
        result_row(film, ranking, constraints.get(film.item, LinkConstraint()))
        for film, ranking in zip(films, rankings, strict=True)
    ]
    links = typed_table([row for row in rows if "iri" in row], LINKS)
    unlinked = typed_table([row for row in rows if "iri" not in row], UNLINKED)
    if flagged := [row for row in rows if row["warning"]]:
        log.warning(
            f"{recipe.name}: the ids or overrides of {len(flagged):,} of the films need a look, such as "
            f"{flagged[0]['title']!r}: {flagged[0]['warning']}. `cinetaxa links review` lists them."
        )
    own_namespaces = dict(finder.rules.namespaces.items() - IriRules().namespaces.items())
    choices = {film.item: choice(film, ranking) for film, ranking in zip(films, rankings, strict=True)}
    choices = {item: each for item, each in choices.items() if each.pages}
    return Linking(links, unlinked, _same_as(links, finder), own_namespaces, choices)


def _holders(taken: pd.DataFrame | None, films: Sequence[CatalogueFilm]) -> Holders:
    """A lookup of the films that hold an IRI. Only the rows that it is asked for are parsed."""
    if taken is None or taken.empty:
        return lambda _: ()
    # A film that is linked anew gives up its old IRI.
    others = taken[~is_in(taken["item"], [film.item for film in films])]
    rows = others.groupby("iri").indices
    return cache(lambda iri: read_catalogue(others.iloc[rows[iri]], {}) if iri in rows else ())


def _same_as(links: pd.DataFrame, finder: CandidateFinder) -> dict[str, dict[str, float]]:
    """Each linked film's owl:sameAs targets, with its link's confidence. `?other` and `?item` hold them."""
    others = defaultdict(list)
    for row in finder.queries.rows("same_as", links["iri"]):
        for other in filter(None, (row.get("other"), row.get("item"))):
            others[row["film"]].append(finder.rules.canonical(other))
    rows = links[["item", "iri", "confidence"]].to_numpy().tolist()
    return {item: dict.fromkeys(others[iri], confidence) for item, iri, confidence in rows if iri in others}
