"""Breadth-first search and topological order, over a whole hierarchy held as a plain mapping.

These two passes are hand-written because `extract` and the `taxonomy` commands run them over every concept.
Copying a large hierarchy into networkx takes several times as long as the pass itself, and importing
networkx would slow the quick commands by half. The benchmark `graphs` times both ways.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

Adjacency = Mapping[str, Collection[str]]
"""A directed graph, as the nodes that each node points to."""

Edge = tuple[str, str]
"""A child's IRI and its parent's."""


def distances(neighbours: Adjacency, starts: Iterable[str], limit: int | None = None) -> dict[str, int]:
    """The shortest distance from any of `starts` to each node within `limit` edges, nearest first."""
    found = dict.fromkeys(starts, 0)
    queue = list(found)
    for node in queue:
        distance = found[node]
        if distance == limit:
            break
        for neighbour in neighbours.get(node, ()):
            if neighbour not in found:
                found[neighbour] = distance + 1
                queue.append(neighbour)
    return found


def lowest(parents: Adjacency, concepts: Collection[str]) -> list[str]:
    """Those of some concepts that have none of the others below them, sorted."""
    if len(concepts) < 2:
        return list(concepts)
    above = distances(parents, (parent for concept in concepts for parent in parents[concept]))
    return sorted({concept for concept in concepts if concept not in above})


def inverted(neighbours: Adjacency) -> dict[str, list[str]]:
    """The mapping with every edge reversed. Nodes that nothing points to are left out."""
    inverse = defaultdict(list)
    for node, others in neighbours.items():
        for other in others:
            inverse[other].append(node)
    return dict(inverse)


def topological_order(neighbours: Adjacency) -> list[str]:
    """The nodes, each before those it points to. Nodes on or behind a cycle are left out."""
    in_degree = Counter(other for others in neighbours.values() for other in others)
    order = [node for node in neighbours if node not in in_degree]
    for node in order:
        for other in neighbours.get(node, ()):
            in_degree[other] -= 1
            if not in_degree[other]:
                order.append(other)
    return order
