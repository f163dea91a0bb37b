"""Parents inferred from names, for categories whose real parents the source lacks."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.names import split_iri
from cinetaxa.taxonomy.recipe import Rule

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
    taxonomy: Taxonomy, orphans: Collection[str], rules: Sequence[Rule], max_depth: int | None
) -> Taxonomy:
    """The taxonomy with those orphans added whose names give them a parent that reaches a root.

    An orphan hangs only under what was attached before it, so no cycle can arise.
    """
    depths = dict(taxonomy.depths)
    parents = dict(taxonomy.parents)
    inferred = set(taxonomy.inferred)

    def has_room(concept: str) -> bool:
        return concept in depths and (max_depth is None or depths[concept] < max_depth)

    # A broader name has fewer names above it, so it is attached first and can be a parent in turn.
    for orphan in sorted(orphans, key=lambda orphan: (len(candidates(orphan, rules)), orphan)):
        if found := infer_parents(orphan, rules, has_room):
            parents[orphan] = tuple(sorted(found))
            depths[orphan] = 1 + min(depths[parent] for parent in found)
            inferred.update((orphan, parent) for parent in found)
    return replace(taxonomy, parents=dict(sorted(parents.items())), inferred=frozenset(inferred))
