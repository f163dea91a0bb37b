"""Redundant edges: those that a longer path implies, and that a transitive reduction would remove.

This is hand-written because `networkx.transitive_reduction` builds the set of all ancestors of each
concept, which is quadratic in a deep hierarchy and cannot be stopped part-way. See the benchmark `graphs`.
"""

from collections import Counter

from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.traversal import Adjacency, Edge, topological_order

# No linear method is known, so the searches share a budget: a constant and so much for each edge.
_STEPS = 10_000_000
_STEPS_PER_EDGE = 10


class _LongestPathForest:
    """The forest in which each concept keeps only the parent on its longest path to the top.

    Concepts are numbered in preorder, so that a subtree is a range of numbers. That answers at once for long
    chains, where a search is slowest.

    Attributes:
        depth: The length of each concept's longest path to the top.
        parent: The parent on that path, for each concept that has one.
    """

    def __init__(self, parents: Adjacency) -> None:
        top_down = topological_order(parents)[::-1]
        self.depth: dict[str, int] = {}
        self.parent: dict[str, str] = {}
        for concept in top_down:
            if parents[concept]:
                self.parent[concept] = max(parents[concept], key=self.depth.__getitem__)
            self.depth[concept] = self.depth[self.parent[concept]] + 1 if parents[concept] else 0
        self._size = Counter(top_down)
        for concept, parent in reversed(self.parent.items()):
            self._size[parent] += self._size[concept]
        self._number: dict[str, int] = {}
        next_number: dict[str | None, int] = {None: 0}
        for concept in top_down:
            self._number[concept] = next_number[self.parent.get(concept)]
            next_number[self.parent.get(concept)] += self._size[concept]
            next_number[concept] = self._number[concept] + 1

    def is_below(self, concept: str, ancestor: str) -> bool:
        """Whether `concept` is a descendant of `ancestor` in the forest."""
        return 0 < self._number[concept] - self._number[ancestor] < self._size[ancestor]


def redundant_edges(taxonomy: Taxonomy) -> tuple[list[Edge], int]:
    """The redundant edges of an acyclic taxonomy, sorted, and the number of concepts left unexamined."""
    parents = taxonomy.parents
    forest = _LongestPathForest(parents)
    depth = forest.depth
    found: list[Edge] = []
    unexamined = 0
    steps = _STEPS + _STEPS_PER_EDGE * taxonomy.edge_count
    for concept, own in parents.items():
        if len(own) < 2:
            continue
        deepest = forest.parent[concept]
        higher = {parent for parent in own if depth[parent] < depth[deepest]}
        implied = {parent for parent in higher if forest.is_below(deepest, parent)}
        undecided = higher - implied
        if undecided and steps <= 0:
            unexamined += 1
        elif undecided:
            ceiling = min(map(depth.__getitem__, undecided))
            level, seen = set(own), set[str]()
            while level and not undecided <= seen:
                above = [parent for lower in level if depth[lower] > ceiling for parent in parents[lower]]
                steps -= len(above) + 1
                level = set(above) - seen
                seen |= level
            implied |= undecided & seen
        found += ((concept, parent) for parent in implied)
    return sorted(found), unexamined
