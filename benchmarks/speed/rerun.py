"""`run` on ML-1M with the default model: in an empty workspace, and again with nothing changed."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.harness import CINETAXA, Command, Peer, Row


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    sources = "--dbpedia", data / "dbpedia", "--freebase", data / "freebase"
    run = [*CINETAXA, "run", data / "ml-1m", *sources, "-w", scratch / "workspace"]
    empty = partial(shutil.rmtree, scratch / "workspace", ignore_errors=True)
    yield Row("`run` again on ML-1M", Command(run), [Peer("The first `run`", Command(run, empty, 1), 20)])
