import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from cinetaxa.cli.main import main
from cinetaxa.datasets import write_sample
from cinetaxa.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """MovieLens and extracts of the sources, which may not be redistributed."""
    if not REAL_DATA.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the real data is not in ../shared/data")
    return REAL_DATA


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """A workspace of the demo's sample with both of its sources, one for each test module."""
    folder = tmp_path_factory.mktemp("sample")
    write_sample(folder)
    workspace = Workspace(folder / "workspace")
    workspace.run(folder / "films", dbpedia=folder / "dbpedia", freebase=folder / "freebase", model="popular")
    return workspace


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return Outcome(code, *capsys.readouterr())

    return run
