"""Finding the cycles of a hierarchy, and choosing the edges to cut so that none is left."""

import logging
from collections.abc import Mapping

from cinetaxa.taxonomy.traversal import Adjacency, Edge, topological_order

log = logging.getLogger(__name__)

_BATCH = 4096
# A batch costs one pass over its component, so a fixed number of batches keeps the time linear.
_MAX_EXACT = 24 * _BATCH


def strong_components(parents: Adjacency) -> list[list[str]]:
    """The strongly connected components with two or more concepts, sorted."""
    # Most concepts lie below every cycle. Peeling them off first leaves networkx a small graph, or none.
    acyclic = set(topological_order(parents))
    rest = {concept: own for concept, own in parents.items() if concept not in acyclic}
    if not rest:
        return []

    import networkx  # slow to import, and `taxonomy check` of a sound taxonomy does not need it

    graph = networkx.from_dict_of_lists(rest, create_using=networkx.DiGraph)
    components = networkx.strongly_connected_components(graph)
    return sorted(sorted(component) for component in components if len(component) > 1)


def edges_to_cut(parents: Adjacency, depths: Mapping[str, int]) -> list[Edge]:
    """The edges to cut, sorted. Each lies on a cycle, and none on a shortest path to a root.

    Edges that lead one level down are kept, so every concept keeps its depth. The others are put
    back one by one, those that climb least first, unless they would close a cycle. The choice inside
    one strong component depends on nothing outside it but the depths, which is why walking up and
    walking down cut the same edges.
    """
    cut = [(concept, concept) for concept, others in parents.items() if concept in others]
    if any(depths[parent] >= depths[child] for child, others in parents.items() for parent in others):
        for component in strong_components(parents):
            cut += _cut_component(component, parents, depths)
    return sorted(cut)


def _cut_component(concepts: list[str], parents: Adjacency, depths: Mapping[str, int]) -> list[Edge]:
    """The edges to cut inside one strongly connected component."""
    kept: dict[str, list[str]] = {concept: [] for concept in concepts}
    non_descending = []  # edges whose child is no deeper than its parent
    for child in concepts:
        for parent in sorted(parents[child]):
            if parent in kept and parent != child:
                if depths[parent] < depths[child]:
                    kept[child].append(parent)
                else:
                    non_descending.append((child, parent))
    non_descending.sort(key=lambda edge: depths[edge[1]] - depths[edge[0]])
    cut = []
    for start in range(0, min(len(non_descending), _MAX_EXACT), _BATCH):
        cut += _put_back(non_descending[start : start + _BATCH], kept)
    if rest := non_descending[_MAX_EXACT:]:
        log.warning(
            f"{len(concepts):,} concepts form one tangle of cycles, too large to search in full. "
            "Every cut edge lies on a cycle, but fewer cuts would have been enough."
        )
        rank = {concept: index for index, concept in enumerate(topological_order(kept))}
        cut += ((child, parent) for child, parent in rest if rank[child] > rank[parent])
    return cut


def _put_back(edges: list[Edge], kept: dict[str, list[str]]) -> list[Edge]:
    """Add to `kept`, in order, each edge that closes no cycle, and return the others.

    This is hand-written because a `networkx.has_path` for each edge is quadratic in a large component: see
    the benchmark `graphs`. Instead one pass finds, for every concept, which of these edges start at or
    above it, as the bits of an integer. The rest is decided among the edges alone.
    """
    starting_above = dict.fromkeys(kept, 0)
    for index, (child, _) in enumerate(edges):
        starting_above[child] |= 1 << index
    for concept in reversed(topological_order(kept)):
        for parent in kept[concept]:
            starting_above[concept] |= starting_above[parent]

    refused = []
    accepted = 0
    leads_to: dict[int, int] = {}  # for an accepted edge: all that it reaches by way of earlier ones
    for index, (child, parent) in enumerate(edges):
        own = 1 << index
        reached, unfollowed = starting_above[parent], accepted
        while not reached & own and (open_edges := reached & unfollowed):
            latest = open_edges.bit_length() - 1
            reached |= leads_to[latest]
            followed = leads_to[latest] & ((1 << latest) - 1) | 1 << latest
            unfollowed ^= unfollowed & followed
        if reached & own:
            refused.append((child, parent))
        else:
            accepted |= own
            leads_to[index] = reached
            kept[child].append(parent)
    return refused
