"""Edges that a longer path implies."""

from collections import Counter

from cinetaxa.taxonomy.graph import Edge, Taxonomy
from cinetaxa.taxonomy.traversal import topological

# No linear method is known, so the searches share a budget: a constant and so much for each edge.
_STEPS = 10_000_000
_STEPS_PER_EDGE = 10


def redundant_edges(taxonomy: Taxonomy) -> tuple[list[Edge], int]:
    """The implied edges of an acyclic taxonomy, sorted, and the number of concepts left unexamined."""
    parents = taxonomy.parents
    order = topological(parents)[::-1]
    # `longest` is the longest way to the top. Those ways form a forest, numbered here so that what
    # lies under a concept is a range: it answers at once for long chains, where a search is slowest.
    longest: dict[str, int] = {}
    deepest: dict[str, str] = {}
    for concept in order:
        if parents[concept]:
            deepest[concept] = max(parents[concept], key=longest.__getitem__)
        longest[concept] = longest[deepest[concept]] + 1 if concept in deepest else 0
    size = Counter(order)
    for concept, parent in reversed(deepest.items()):
        size[parent] += size[concept]
    first: dict[str, int] = {}
    free: dict[str | None, int] = {None: 0}
    for concept in order:
        first[concept] = free[deepest.get(concept)]
        free[deepest.get(concept)] += size[concept]
        free[concept] = first[concept] + 1

    found: list[Edge] = []
    unexamined = 0
    steps = _STEPS + _STEPS_PER_EDGE * taxonomy.edge_count
    for concept, own in parents.items():
        if len(own) < 2:
            continue
        lowest = deepest[concept]
        higher = {parent for parent in own if longest[parent] < longest[lowest]}
        implied = {
            parent for parent in higher if first[parent] < first[lowest] < first[parent] + size[parent]
        }
        doubtful = higher - implied
        if doubtful and steps <= 0:
            unexamined += 1
        elif doubtful:
            ceiling = min(map(longest.__getitem__, doubtful))
            level, seen = set(own), set[str]()
            while level and not doubtful <= seen:
                above = [parent for lower in level if longest[lower] > ceiling for parent in parents[lower]]
                steps -= len(above) + 1
                level = set(above) - seen
                seen |= level
            implied |= doubtful & seen
        found += ((concept, parent) for parent in implied)
    return sorted(found), unexamined
