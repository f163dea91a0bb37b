"""A floor under the default model's accuracy on the real MovieLens 100K with DBpedia."""

import pytest

from cinetaxa.workspace import Workspace

# About 3% below the measured nDCG@10, which other processors may round a little differently.
FLOORS = {"temporal": 0.218, "cold-items": 0.434}


@pytest.fixture(scope="module")
def workspace(real_data, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("ml-100k"))
    workspace.run(real_data / "ml-100k", dbpedia=real_data / "dbpedia", model="popular")
    return workspace


@pytest.mark.parametrize("protocol", FLOORS)
def test_hybrid_keeps_its_ndcg(workspace, protocol):
    results = workspace.evaluate("hybrid", protocol=protocol).of("ndcg").set_index("model")
    assert results.loc["hybrid", "value"] >= FLOORS[protocol]
