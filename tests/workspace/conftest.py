import pytest

from tests.workspace.world import World


@pytest.fixture
def world(tmp_path):
    return World(tmp_path / "world").write()
