import networkx
import pytest

from cinetaxa.taxonomy.cycles import strong_components


@pytest.mark.parametrize("seed", range(30))
def test_strong_components_are_those_of_networkx(seed):
    graph = networkx.relabel_nodes(networkx.gnm_random_graph(40, 30 + 2 * seed, seed, directed=True), str)
    graph.add_edge("0", "0")
    found = strong_components(networkx.to_dict_of_lists(graph))
    expected = [members for members in networkx.strongly_connected_components(graph) if len(members) > 1]
    assert sorted(map(sorted, found)) == sorted(map(sorted, expected))


def test_a_long_ring_is_one_component():
    ring = {str(number): [str((number + 1) % 10_000)] for number in range(10_000)}
    assert strong_components(ring) == [list(ring)]
