"""Extracting the part of a source's hierarchy that describes a catalogue's films."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.reader import HierarchyReader
from cinetaxa.taxonomy.recipe import Recipe
from cinetaxa.taxonomy.repair import attach_orphans, candidate_parents
from cinetaxa.taxonomy.walk_down import walk_down
from cinetaxa.taxonomy.walk_up import UpwardWalk

if TYPE_CHECKING:
    from cinetaxa.sparql import Source


def film_taxonomy(
    recipe: Recipe, source: "Source", films: Iterable[str]
) -> tuple[Taxonomy, dict[str, tuple[str, ...]]]:
    """The taxonomy of these films' attributes, and each film's direct attributes by its IRI.

    A recipe with roots and a `parents` query is walked up from the attributes; any other is walked
    down and pruned. Both ways give the same concepts, edges and cut edges. An attribute that reaches
    no root is kept as an orphan; only the recipe's maintenance patterns remove one.
    """
    reader = HierarchyReader(recipe, source)
    upward = UpwardWalk(reader) if recipe.roots and recipe.queries.parents else None
    attributes_of: dict[str, set[str]] = {film: set() for film in sorted(films)}
    for concept, film in reader.attributes(attributes_of):
        attributes_of[film].add(concept)
    stated = set().union(*attributes_of.values())
    maintenance = set(filter(reader.is_maintenance, stated))
    direct = stated - maintenance

    taxonomy = upward.taxonomy_above(direct) if upward else walk_down(reader)
    excluded = set(filter(reader.is_excluded, direct))
    orphans = direct - excluded - taxonomy.parents.keys()
    if recipe.repair.enabled and recipe.repair.rules and orphans:
        if upward:
            names = (name for orphan in orphans for name in candidate_parents(orphan, recipe.repair.rules))
            taxonomy = upward.taxonomy_above(direct.union(names))
        orphan_parents: dict[str, set[str]] = {orphan: set() for orphan in orphans}
        for child, parent in reader.parents(orphans) if upward else reader.children(orphans):
            if child in orphan_parents and parent in orphan_parents:
                orphan_parents[child].add(parent)
        taxonomy = attach_orphans(taxonomy, orphan_parents, recipe.repair.rules, recipe.max_depth)
        reader.fetch_labels({parent for _, parent in taxonomy.inferred} - direct)

    taxonomy = replace(
        taxonomy, labels=dict(sorted(reader.labels.items())), excluded=tuple(sorted(maintenance | excluded))
    )
    return taxonomy.pruned(direct), {
        film: tuple(sorted(own - maintenance)) for film, own in attributes_of.items()
    }
