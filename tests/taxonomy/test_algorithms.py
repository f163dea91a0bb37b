"""The hand-written graph algorithms, against networkx."""

import networkx as nx
import pytest

from cinetaxa.taxonomy.cycles import edges_to_cut, strong_components
from cinetaxa.taxonomy.traversal import distances, inverted, lowest, topological_order


@pytest.fixture(params=range(30))
def graph(request):
    graph = nx.gnm_random_graph(40, 30 + 3 * request.param, request.param, directed=True)
    graph.add_edge(1, 1)
    return nx.relabel_nodes(graph, str)


@pytest.mark.parametrize("limit", [None, 0, 2])
def test_distances(graph, limit):
    found = distances(nx.to_dict_of_lists(graph), ["0", "7"], limit)
    assert found == nx.multi_source_dijkstra_path_length(graph, {"0", "7"}, cutoff=limit)
    assert list(found.values()) == sorted(found.values())


def test_lowest(graph):
    graph = nx.DiGraph(edge for edge in graph.edges if edge[0] < edge[1])
    some = list(graph)[::3]
    expected = [node for node in some if nx.ancestors(graph, node).isdisjoint(some)]
    assert lowest(nx.to_dict_of_lists(graph), some) == sorted(expected)


def test_topological_order_leaves_out_what_a_cycle_leads_to(graph):
    order = topological_order(nx.to_dict_of_lists(graph))
    on_cycle = {node for node, successor in graph.edges if nx.has_path(graph, successor, node)}
    assert sorted(order) == sorted(
        graph.nodes - on_cycle.union(*(nx.descendants(graph, n) for n in on_cycle))
    )
    assert all(order.index(first) < order.index(second) for first, second in graph.subgraph(order).edges)


def test_peeling_loses_no_strong_component(graph):
    expected = [sorted(members) for members in nx.strongly_connected_components(graph) if len(members) > 1]
    assert strong_components(nx.to_dict_of_lists(graph)) == sorted(expected)


def test_a_long_ring_is_one_component():
    ring = {str(number): [str((number + 1) % 10_000)] for number in range(10_000)}
    assert strong_components(ring) == [sorted(ring)]


def test_the_cut_edges_are_those_that_a_search_for_each_edge_refuses(graph):
    depths = distances(inverted(nx.to_dict_of_lists(graph)), ["0"])
    graph = graph.subgraph(depths)
    kept, refused = nx.create_empty_copy(graph), []
    for child, parent in sorted(graph.edges, key=lambda edge: (depths[edge[1]] - depths[edge[0]], edge)):
        if nx.has_path(kept, parent, child):
            refused.append((child, parent))
        else:
            kept.add_edge(child, parent)
    assert edges_to_cut(nx.to_dict_of_lists(graph), depths) == sorted(refused)
