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


Attributes = dict[str, tuple[str, ...]]
"""Each film's direct attributes, by the film's IRI."""


def film_taxonomy(recipe: Recipe, source: "Source", films: Iterable[str]) -> tuple[Taxonomy, Attributes]:
    """The taxonomy of these films' attributes, and each film's direct attributes by its IRI.

    A recipe with roots and a `parents` query is walked up from the attributes; any other is walked
    down and pruned. Both ways give the same concepts, edges and cut edges. An attribute that reaches
    no root is kept as an orphan; only the recipe's maintenance patterns remove one.
    """
    reader = HierarchyReader(recipe, source)
    upward = UpwardWalk(reader) if _walks_up(recipe) else None
    attributes, maintenance = _read_attributes(reader, films)
    taxonomy = _taxonomy_of(reader, upward, set().union(*attributes.values()), maintenance)
    return replace(taxonomy, licence=recipe.licence_of(source)), attributes


def extend_taxonomy(
    taxonomy: Taxonomy, recipe: Recipe, source: "Source", films: Iterable[str]
) -> tuple[Taxonomy, Attributes]:
    """A taxonomy with the concepts that more films need, and those films' direct attributes.

    Each concept that it has keeps its parents and its label, whatever the source says now.
    """
    reader = HierarchyReader(recipe, source)
    attributes, maintenance = _read_attributes(reader, films)
    new = set().union(*attributes.values()) - taxonomy.parents.keys()
    if not new:
        return taxonomy, attributes
    reader.labels.update(taxonomy.labels)
    part = _taxonomy_of(reader, UpwardWalk(reader, taxonomy) if _walks_up(recipe) else None, new, maintenance)
    added = part.parents.keys() - taxonomy.parents.keys()
    labels = {concept: part.labels[concept] for concept in added & part.labels.keys()}
    extended = replace(
        taxonomy,
        parents=dict(sorted({**part.parents, **taxonomy.parents}.items())),
        labels=dict(sorted({**labels, **taxonomy.labels}.items())),
        cut=tuple(sorted([*taxonomy.cut, *(edge for edge in part.cut if edge[0] in added)])),
        inferred=taxonomy.inferred.union(edge for edge in part.inferred if edge[0] in added),
        excluded=tuple(sorted({*taxonomy.excluded, *part.excluded})),
        equivalents=dict(sorted({**part.equivalents, **taxonomy.equivalents}.items())),
        label_languages={
            **{iri: tag for iri, tag in part.label_languages.items() if iri in added},
            **taxonomy.label_languages,
        },
    )
    return extended.pruned([*taxonomy.parents, *new]), attributes


def _walks_up(recipe: Recipe) -> bool:
    return bool(recipe.roots and recipe.queries.parents)


def _read_attributes(reader: HierarchyReader, films: Iterable[str]) -> tuple[Attributes, set[str]]:
    """The films' direct attributes, and the maintenance categories that were left out of them."""
    stated: dict[str, set[str]] = {film: set() for film in sorted(films)}
    for concept, film in reader.attributes(stated):
        stated[film].add(concept)
    maintenance = set(filter(reader.is_maintenance, set().union(*stated.values())))
    return {film: tuple(sorted(own - maintenance)) for film, own in stated.items()}, maintenance


def _taxonomy_of(
    reader: HierarchyReader, upward: UpwardWalk | None, direct: set[str], maintenance: set[str]
) -> Taxonomy:
    """The `direct` attributes with their ancestors, after orphan repair."""
    recipe = reader.recipe
    taxonomy = upward.taxonomy_above(direct) if upward else walk_down(reader)
    excluded = set(filter(reader.is_excluded, direct))
    orphans = direct - excluded - taxonomy.parents.keys()
    if recipe.repair.enabled and recipe.repair.rules and orphans:
        if upward:
            names = (name for orphan in orphans for name in candidate_parents(orphan, recipe.repair.rules))
            taxonomy = upward.taxonomy_above(direct.union(names))
        orphan_parents: dict[str, set[str]] = {orphan: set() for orphan in orphans}
        for child, parent in upward.edges_from(orphans) if upward else reader.children(orphans):
            if child in orphan_parents and parent in orphan_parents:
                orphan_parents[child].add(parent)
        taxonomy = attach_orphans(taxonomy, orphan_parents, recipe.repair.rules, recipe.max_depth)
        reader.fetch_labels({parent for _, parent in taxonomy.inferred} - direct)
    return replace(
        taxonomy,
        labels=dict(sorted(reader.labels.items())),
        excluded=tuple(sorted(maintenance | excluded)),
        equivalents=reader.equivalents(direct.union(taxonomy.parents)),
    ).pruned(direct)
