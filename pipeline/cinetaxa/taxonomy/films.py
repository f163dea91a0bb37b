"""The part of a taxonomy that a catalogue's films use."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from cinetaxa.taxonomy.climb import Climb
from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.hops import Hops
from cinetaxa.taxonomy.recipe import Recipe
from cinetaxa.taxonomy.repair import candidates, repaired
from cinetaxa.taxonomy.walk import walk_down

if TYPE_CHECKING:
    from cinetaxa.sparql import Source


def film_taxonomy(
    recipe: Recipe, source: "Source", films: Iterable[str]
) -> tuple[Taxonomy, dict[str, tuple[str, ...]]]:
    """The films' direct attributes and their ancestors, and each film's attributes by its IRI.

    A recipe with roots and a `parents` query is walked up from the attributes; any other is walked
    down and pruned. Both ways give the same concepts, edges and cut edges. An attribute that reaches
    no root is kept as an orphan; only the recipe's maintenance patterns remove one.
    """
    hops = Hops(recipe, source)
    climb = Climb(hops) if recipe.roots and recipe.queries.parents else None
    carried: dict[str, set[str]] = {film: set() for film in sorted(films)}
    for concept, film in hops.attributes(carried):
        carried[film].add(concept)
    everything = set().union(*carried.values())
    maintenance = set(filter(hops.is_maintenance, everything))
    direct = everything - maintenance

    taxonomy = climb.above(direct) if climb else walk_down(hops)
    excluded = set(filter(hops.is_excluded, direct))
    orphans = direct - excluded - taxonomy.parents.keys()
    if recipe.repair.enabled and recipe.repair.rules and orphans:
        if climb:
            names = (name for orphan in orphans for name in candidates(orphan, recipe.repair.rules))
            taxonomy = climb.above(direct.union(names))
        among: dict[str, set[str]] = {orphan: set() for orphan in orphans}
        for child, parent in hops.parents(orphans) if climb else hops.children(orphans):
            if child in among and parent in among:
                among[child].add(parent)
        taxonomy = repaired(taxonomy, among, recipe.repair.rules, recipe.max_depth)
        hops.fetch_labels({parent for _, parent in taxonomy.inferred} - direct)

    taxonomy = replace(
        taxonomy, labels=dict(sorted(hops.labels.items())), excluded=tuple(sorted(maintenance | excluded))
    )
    return taxonomy.pruned(direct), {film: tuple(sorted(own - maintenance)) for film, own in carried.items()}
