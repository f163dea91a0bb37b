"""Parents inferred from names, for categories whose real parents the source lacks."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from cinetaxa.rdf import split_iri
from cinetaxa.taxonomy.cycles import edges_to_cut
from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.recipe import Rule
from cinetaxa.taxonomy.traversal import Adjacency, inverted

_MAX_STEPS = 4
"""How many rules may be applied in a row to pass over names that the source does not have."""


def infer_parents(concept: str, rules: Sequence[Rule], exists: Callable[[str], bool]) -> set[str]:
    """The nearest names that the rules give and that exist. No concept is ever made up."""
    found, seen, level = set(), {concept}, {concept}
    for _ in range(_MAX_STEPS):
        level = {parent for child in level for parent in _one_step(child, rules)} - seen
        seen |= level
        found |= set(filter(exists, level))
        level -= found
    return found


def candidates(concept: str, rules: Sequence[Rule]) -> set[str]:
    """Every name that `infer_parents` might ask about."""
    asked: set[str] = set()

    def note(iri: str) -> bool:
        asked.add(iri)
        return False

    infer_parents(concept, rules, note)
    return asked


def _one_step(concept: str, rules: Sequence[Rule]) -> set[str]:
    namespace, local = split_iri(concept)
    name = local.replace("_", " ")
    matches = ((rule, re.fullmatch(rule.pattern, name)) for rule in rules)
    names = (match.expand(parent) for rule, match in matches if match for parent in rule.parents)
    return {namespace + name[0].upper() + name[1:].replace(" ", "_") for name in names if name}


def repaired(
    taxonomy: Taxonomy, orphans: Adjacency, rules: Sequence[Rule], max_depth: int | None
) -> Taxonomy:
    """The taxonomy with those orphans added whose names give them a parent that reaches a root.

    `orphans` holds each orphan's parents in the source that are orphans too. Such an edge counts again
    once its parent is attached, and its child then needs no inference.
    """
    depths = dict(taxonomy.depths)
    children = inverted(orphans)
    guessed: dict[str, set[str]] = {}

    def has_room(concept: str) -> bool:
        return concept in depths and (max_depth is None or depths[concept] < max_depth)

    # A broader name has fewer names above it, so it is attached first and can be a parent in turn.
    for orphan in sorted(orphans, key=lambda orphan: (len(candidates(orphan, rules)), orphan)):
        if orphan in depths or not (found := infer_parents(orphan, rules, has_room)):
            continue
        guessed[orphan] = found
        depths[orphan] = 1 + min(depths[parent] for parent in found)
        queue = [orphan]
        for parent in filter(has_room, queue):
            waiting = [child for child in children.get(parent, ()) if child not in depths]
            depths.update(dict.fromkeys(waiting, depths[parent] + 1))
            queue += waiting

    attached = {orphan for orphan in orphans if orphan in depths}
    parents = {o: attached.intersection(orphans[o]) | guessed.get(o, set()) for o in sorted(attached)}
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
