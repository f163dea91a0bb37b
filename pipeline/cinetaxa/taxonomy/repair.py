"""Repairing orphans: inferring parents from a category's name where the source has none."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from cinetaxa.rdf import split_iri
from cinetaxa.taxonomy.cycles import edges_to_cut
from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.recipe_tables import Rule
from cinetaxa.taxonomy.traversal import Adjacency, inverted

_MAX_REWRITES = 4
"""How many rules may be applied in a row to pass over names that the source does not have."""


def infer_parents(concept: str, rules: Sequence[Rule], exists: Callable[[str], bool]) -> set[str]:
    """The nearest existing concepts that the rules derive from a concept's name. None is made up."""
    found, seen, level = set(), {concept}, {concept}
    for _ in range(_MAX_REWRITES):
        level = {parent for child in level for parent in _apply_rules(child, rules)} - seen
        seen |= level
        found |= set(filter(exists, level))
        level -= found
    return found


def candidate_parents(concept: str, rules: Sequence[Rule]) -> set[str]:
    """Every IRI that `infer_parents` might ask about for a concept."""
    found = level = {concept}
    for _ in range(_MAX_REWRITES):
        level = {parent for child in level for parent in _apply_rules(child, rules)} - found
        found = found | level
    return found - {concept}


def _apply_rules(concept: str, rules: Sequence[Rule]) -> set[str]:
    """The IRIs that one application of each rule derives from a concept's name."""
    namespace, local = split_iri(concept)
    name = local.replace("_", " ")
    matches = ((rule, re.fullmatch(rule.pattern, name)) for rule in rules)
    names = (match.expand(parent) for rule, match in matches if match for parent in rule.parents)
    return {namespace + name[0].upper() + name[1:].replace(" ", "_") for name in names if name}


def attach_orphans(
    taxonomy: Taxonomy, orphans: Adjacency, rules: Sequence[Rule], max_depth: int | None
) -> Taxonomy:
    """A copy of the taxonomy with each orphan added whose name gives it a parent under a root.

    `orphans` holds each orphan's parents in the source that are orphans too. Such an edge counts again
    once its parent is attached, and its child then needs no inference.
    """
    depths = dict(taxonomy.depths)
    children = inverted(orphans)
    inferred: dict[str, set[str]] = {}

    def can_take_children(concept: str) -> bool:
        return concept in depths and (max_depth is None or depths[concept] < max_depth)

    # A broader name has fewer names above it, so it is attached first and can be a parent in turn.
    for orphan in sorted(orphans, key=lambda orphan: (len(candidate_parents(orphan, rules)), orphan)):
        if orphan in depths or not (found := infer_parents(orphan, rules, can_take_children)):
            continue
        inferred[orphan] = found
        depths[orphan] = 1 + min(depths[parent] for parent in found)
        queue = [orphan]
        for parent in filter(can_take_children, queue):
            waiting = [child for child in children.get(parent, ()) if child not in depths]
            depths.update(dict.fromkeys(waiting, depths[parent] + 1))
            queue += waiting

    attached = {orphan for orphan in orphans if orphan in depths}
    parents = {o: attached.intersection(orphans[o]) | inferred.get(o, set()) for o in sorted(attached)}
    # Nothing of the taxonomy lies under an orphan, so any cycle is among the orphans alone.
    cut = edges_to_cut({orphan: own & attached for orphan, own in parents.items()}, depths)
    for child, parent in cut:
        parents[child].remove(parent)
    merged = {**taxonomy.parents, **{orphan: tuple(sorted(own)) for orphan, own in parents.items()}}
    return replace(
        taxonomy,
        parents=dict(sorted(merged.items())),
        cut=tuple(sorted([*taxonomy.cut, *(edge for edge in cut if edge[1] in orphans[edge[0]])])),
        inferred=taxonomy.inferred.union(
            (orphan, parent) for orphan, own in parents.items() for parent in own.difference(orphans[orphan])
        ),
    )
