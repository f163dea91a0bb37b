import pytest

from cinetaxa import curation
from tests.sparql.fault_server import FaultServer
from tests.workspace.memo import curate_once
from tests.workspace.world import World


@pytest.fixture(autouse=True)
def _curate_equal_inputs_once(monkeypatch):
    monkeypatch.setattr(curation, "curate", curate_once)


@pytest.fixture
def world(tmp_path):
    return World(tmp_path / "world").write()


@pytest.fixture
def server(world):
    with FaultServer([world.source], cap=25) as running:
        yield running


@pytest.fixture
def run(world, server):
    """The arguments of `run` on the world's endpoint."""
    return "run", world.data, "--dbpedia", server.url, "--model", "popular"
