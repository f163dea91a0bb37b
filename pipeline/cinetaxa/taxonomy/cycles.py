"""Which edges to cut so that a hierarchy has no cycle."""

from collections.abc import Mapping

from cinetaxa.taxonomy.graph import Edge
from cinetaxa.taxonomy.traversal import Adjacency, topological

# The steps that one component may spend on searching: a constant and so many for each of its edges.
_STEPS = 2_000_000
_STEPS_PER_EDGE = 20


def strong_components(parents: Adjacency) -> list[list[str]]:
    """The sets of two or more concepts that are all one another's ancestors."""
    import numpy as np
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    position = {concept: index for index, concept in enumerate(parents)}
    columns = np.array([position[other] for others in parents.values() for other in others], dtype=np.int32)
    starts = np.cumsum([0, *map(len, parents.values())], dtype=np.int32)
    matrix = csr_array((np.ones(len(columns)), columns, starts), shape=(len(position), len(position)))
    _, component = connected_components(matrix, connection="strong")
    concepts = list(parents)
    members: dict[int, list[str]] = {}
    for index in np.flatnonzero(np.bincount(component)[component] > 1).tolist():
        members.setdefault(component[index], []).append(concepts[index])
    return list(members.values())


def edges_to_cut(parents: Adjacency, depths: Mapping[str, int]) -> list[Edge]:
    """The edges to leave out, sorted. Each lies on a cycle, and none on a shortest path to a root.

    Edges that lead one level down are kept, so every concept keeps its depth. The others are put
    back one by one, those that climb least first, unless they would close a cycle. The choice inside
    one strong component depends on nothing outside it but the depths, which is why walking up and
    walking down cut the same edges.
    """
    cut = [(concept, concept) for concept, others in parents.items() if concept in others]
    if any(depths[parent] >= depths[child] for child, others in parents.items() for parent in others):
        for component in strong_components(parents):
            cut += _cut_component(sorted(component), parents, depths)
    return sorted(cut)


def _cut_component(concepts: list[str], parents: Adjacency, depths: Mapping[str, int]) -> list[Edge]:
    above: dict[str, list[str]] = {concept: [] for concept in concepts}
    below: dict[str, list[str]] = {concept: [] for concept in concepts}
    doubtful = []
    for child in concepts:
        for parent in sorted(parents[child]):
            if parent in above and parent != child:
                if depths[parent] < depths[child]:
                    above[child].append(parent)
                    below[parent].append(child)
                else:
                    doubtful.append((depths[parent] - depths[child], child, parent))
    doubtful.sort()
    steps = _STEPS + _STEPS_PER_EDGE * (len(concepts) + len(doubtful))
    cut = []
    rank: dict[str, int] = {}
    for _, child, parent in doubtful:
        if steps > 0:
            closes, spent = _is_above(child, parent, above, below)
            steps -= spent
        else:
            rank = rank or {concept: index for index, concept in enumerate(topological(below))}
            closes = rank[child] < rank[parent]
        if closes:
            cut.append((child, parent))
        else:
            above[child].append(parent)
            below[parent].append(child)
    return cut


def _is_above(upper: str, lower: str, above: Adjacency, below: Adjacency) -> tuple[bool, int]:
    up, down = {lower}, {upper}
    rising, falling = {lower}, {upper}
    while rising and falling:
        if len(up) <= len(down):
            rising = {other for concept in rising for other in above[concept]} - up
            if not down.isdisjoint(rising):
                return True, len(up) + len(down)
            up |= rising
        else:
            falling = {other for concept in falling for other in below[concept]} - down
            if not up.isdisjoint(falling):
                return True, len(up) + len(down)
            down |= falling
    return False, len(up) + len(down)
