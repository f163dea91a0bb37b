"""Whole processes on a fitted ML-1M workspace, beside importing what any such tool needs."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.harness import CINETAXA, Command, Peer, Row
from cinetaxa.recommenders import DEFAULT_MODEL
from cinetaxa.workspace import Workspace

REPEATS = 7


def _row(work: str, arguments: list[object], target: float) -> Row:
    imports = Command([sys.executable, "-c", "import pandas, scipy.sparse"], repeats=REPEATS)
    ours = Command([*CINETAXA, *arguments], repeats=REPEATS)
    return Row(work, ours, [Peer("`import pandas, scipy.sparse`", imports, target)])


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    yield _row("`--help`", ["--help"], 1)
    workspace = Workspace(scratch / "workspace")
    workspace.run(data / "ml-1m", dbpedia=data / "dbpedia", freebase=data / "freebase")
    for model in DEFAULT_MODEL, "taxonomy-knn":
        workspace.model(model)
        for asked in ["--user", "1"], ["--liked", "Alien", "Blade Runner (1982)"]:
            arguments = ["recommend", *asked, "--model", model, "-w", workspace.path]
            yield _row(f"`recommend {asked[0]}`, {model}", arguments, 0.5)
