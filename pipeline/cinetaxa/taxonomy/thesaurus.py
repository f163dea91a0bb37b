"""Extracting a thesaurus, whose roots are found and whose schemes and collections are not concepts."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from cinetaxa import progress
from cinetaxa.errors import InputError
from cinetaxa.taxonomy.assembly import build_taxonomy, top_concepts
from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.reader import HierarchyReader
from cinetaxa.taxonomy.thesaurus_labels import with_labels
from cinetaxa.taxonomy.traversal import Edge, distances, inverted, topological_order

EdgesByKind = defaultdict[str, set[Edge]]
"""Edges by the `?kind` that `skos/children.rq` gives them."""


def walk_thesaurus(reader: HierarchyReader) -> Taxonomy:
    """The whole thesaurus, or what lies below the given roots: concepts, schemes or collections."""
    starts, declared_tops = (set(reader.roots), set(reader.roots)) if reader.roots else _seeds(reader)
    edges = _edges_below(reader, starts)
    parents = _hierarchy(starts, edges)
    if not parents:
        raise InputError(f"{', '.join(sorted(starts))} holds no concept in this source.")
    roots = {*top_concepts(parents, declared_tops), *parents.keys() & set(reader.roots)}
    excluded = set(filter(reader.is_excluded, parents))
    children = inverted({child: own for child, own in parents.items() if child not in excluded})
    depths = distances(children, roots - excluded, reader.recipe.max_depth)
    stopped = any(child not in depths for parent in depths for child in children.get(parent, ()))
    taxonomy = build_taxonomy(reader, parents, depths, stopped=stopped)
    return with_labels(replace(taxonomy, excluded=tuple(sorted(excluded))), reader)


def _seeds(reader: HierarchyReader) -> tuple[set[str], set[str]]:
    """The concepts to start from, and the declared top concepts among them."""
    kinds = defaultdict(set)
    for concept, kind in reader.rows("seeds", None, "concept", "kind"):
        kinds[kind].add(concept)
    # A thesaurus often declares a few classes of its own, which are no part of its hierarchy.
    if not (starts := kinds["concept"] | kinds["top"] or kinds["class"]):
        raise InputError(f"This source holds no SKOS concept and no class.{reader.graph_advice}")
    return starts, kinds["top"]


def _edges_below(reader: HierarchyReader, starts: set[str]) -> EdgesByKind:
    """The edges down from the starts, as far as the depth limit needs."""
    edges: EdgesByKind = defaultdict(set)
    seen, level, depth = set(starts), starts, 0
    limit = reader.recipe.max_depth
    with progress.task(f"Walking {reader.recipe.name}") as advance:
        while level and (limit is None or depth <= limit):
            reader.require_within_budget(len(seen))
            rows = reader.rows("children", level, "child", "parent", "kind")
            if level is starts:
                reader.require_children([row[:2] for row in rows])
            advance(len(level))
            for child, parent, kind in rows:
                edges[kind].add((child, parent))
            level = {child for child, _, _ in rows} - seen
            seen |= level
            depth += all(kind != "member" for _, _, kind in rows)  # a collection is no level
    return edges


def _hierarchy(starts: Collection[str], edges: EdgesByKind) -> dict[str, set[str]]:
    """Each concept's parents. What is in a scheme or a collection takes its place."""
    direct = edges["direct"] if edges["direct"] or edges["transitive"] else edges["class"]
    parents: dict[str, set[str]] = {start: set() for start in starts}
    for child, parent in direct | edges["transitive"] | edges["array"] | edges["member"]:
        parents.setdefault(parent, set())
        parents.setdefault(child, set()).add(parent)
    groups = {group for _, group in edges["member"]} | {array for array, _ in edges["array"]}
    groups -= {parent for _, parent in direct | edges["transitive"]}
    above_groups = {group: parents.pop(group) for group in groups}
    for own in parents.values():
        if not groups.isdisjoint(own):
            own.update(distances(above_groups, own))
            own.difference_update(groups & own)
    if edges["transitive"] or edges["member"]:
        _drop_implied(parents, direct)
    return parents


def _drop_implied(parents: dict[str, set[str]], direct: set[Edge]) -> None:
    """Drop each edge that is not `direct` if another way leads to its parent. No ancestor is lost."""
    order = topological_order(parents)
    # Cycles, and what lies above them, have no order. There, more parents suggest a lower place.
    order += sorted(parents.keys() - set(order), key=lambda concept: (-len(parents[concept]), concept))
    height = {concept: place for place, concept in enumerate(order)}
    for child in reversed(order):  # from the top, so that the searches run on what is already thinned
        kept = {parent for parent in parents[child] if (child, parent) in direct}
        if doubtful := parents[child] - kept:
            parents[child] = set()
            reached = {child, *distances(parents, kept)}
            for parent in sorted(doubtful, key=height.__getitem__):
                if parent not in reached:
                    kept.add(parent)
                    if len(doubtful) > 1:
                        reached.update(distances(parents, [parent]))
            parents[child] = kept
