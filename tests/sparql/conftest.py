import os

import pytest

from tests.sparql.fault_server import FaultServer
from tests.sparql.graphs import TRIPLES
from tests.sparql.virtuoso import virtuoso as virtuoso


@pytest.fixture(autouse=True)
def no_login_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.startswith("CINETAXA_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def server():
    with FaultServer(TRIPLES, cap=100) as running:
        yield running
