"""The hand-written graph algorithms beside networkx, each on a hierarchy that shows why it is kept.

Both sides start from a mapping of each concept's parents, so networkx's time includes building its graph.
An algorithm that misses its target here should be replaced by networkx's.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import networkx

from benchmarks.speed.extract import chain_edges, cyclic_edges, tangled_edges
from benchmarks.speed.harness import Call, Peer, Row
from cinetaxa.taxonomy import Edge, Taxonomy
from cinetaxa.taxonomy.cycles import edges_to_cut
from cinetaxa.taxonomy.redundancy import redundant_edges
from cinetaxa.taxonomy.traversal import distances, inverted, topological_order

Parents = dict[str, tuple[str, ...]]
ROOT = "0"


def _parents(edges: Iterable[tuple[int, int]]) -> Parents:
    parents: dict[str, list[str]] = {ROOT: []}
    for child, parent in sorted(set(edges)):
        parents.setdefault(str(child), []).append(str(parent))
    return {concept: tuple(own) for concept, own in parents.items()}


def large() -> Parents:
    """The largest graph of the topic `extract`, without the edges that close its cycles."""
    return _parents((child, parent) for child, parent in cyclic_edges(500_000) if parent < child)


def tangle() -> Parents:
    return _parents(tangled_edges(50_000))


def chain_with_shortcuts() -> Parents:
    return _parents([*chain_edges(3_000), *((child, 0) for child in range(1, 3_000))])


def _graph(parents: Parents) -> networkx.DiGraph:
    return networkx.from_dict_of_lists(parents, create_using=networkx.DiGraph)


def our_depths(parents: Parents) -> dict[str, int]:
    return distances(inverted(parents), [ROOT])


def networkx_depths(parents: Parents) -> dict[str, int]:
    return networkx.single_source_shortest_path_length(_graph(parents).reverse(copy=False), ROOT)


def networkx_order(parents: Parents) -> list[str]:
    return list(networkx.topological_sort(_graph(parents)))


def our_cut(parents: Parents) -> list[Edge]:
    return edges_to_cut(parents, our_depths(parents))


def networkx_cut(parents: Parents) -> list[Edge]:
    """The same rule, with one search inside its strong component for each edge that may close a cycle."""
    graph, depths, cut = _graph(parents), our_depths(parents), []
    cut += networkx.selfloop_edges(graph)
    graph.remove_edges_from(cut)
    for members in networkx.strongly_connected_components(graph):
        kept = networkx.empty_graph(members, networkx.DiGraph)
        edges = [(child, parent) for child in members for parent in graph[child] if parent in members]
        for child, parent in sorted(edges, key=lambda edge: (depths[edge[1]] - depths[edge[0]], edge)):
            if depths[parent] >= depths[child] and networkx.has_path(kept, parent, child):
                cut.append((child, parent))
            else:
                kept.add_edge(child, parent)
    return sorted(cut)


def our_redundant(parents: Parents) -> list[Edge]:
    return redundant_edges(Taxonomy("benchmark", (ROOT,), parents, {}))[0]


def networkx_redundant(parents: Parents) -> list[Edge]:
    graph = _graph(parents)
    return sorted(graph.edges - networkx.transitive_reduction(graph).edges)


def _prepare(algorithm: Callable[[Parents], object], make: Callable[[], Parents]) -> Callable[[], object]:
    return partial(algorithm, make())


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    for work, make, ours, theirs in (
        ("Depths of 500,000 concepts", large, our_depths, networkx_depths),
        ("Topological order of 500,000 concepts", large, topological_order, networkx_order),
        ("Cutting a tangle of cycles among 50,000 concepts", tangle, our_cut, networkx_cut),
        ("Redundant edges of a chain 3,000 deep", chain_with_shortcuts, our_redundant, networkx_redundant),
    ):
        peer = Peer("networkx", Call(_prepare, [theirs, make], repeats=1), 2)
        yield Row(work, Call(_prepare, [ours, make], repeats=1), [peer])
