"""The `tags` commands on a fitted workspace with ML-10M's tags, beside the first release.

Each side's best of three runs counts, so cinetaxa's is one that finds its work in the workspace.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.harness import Command, Peer, Row

_RELEASE = "8d76d07"
_CHECKOUT = Path(__file__).parents[2]


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    archive = subprocess.run(["git", "-C", _CHECKOUT, "archive", _RELEASE], capture_output=True, check=True)
    (scratch / _RELEASE).mkdir(exist_ok=True)
    subprocess.run(["tar", "-xC", scratch / _RELEASE], input=archive.stdout, check=True)

    def cinetaxa(code: Path, *arguments: object) -> list[object]:
        python = ["env", f"PYTHONPATH={code / 'pipeline'}", sys.executable, "-m", "cinetaxa"]
        return [*python, *arguments, "-w", scratch / f"workspace-{code.name}"]

    ours, theirs = _CHECKOUT, scratch / _RELEASE
    sources = "--dbpedia", data / "dbpedia", "--freebase", data / "freebase"
    for code in ours, theirs:
        Command(cinetaxa(code, "run", data / "ml-10m-tags", *sources), repeats=1).measure()
    for command in ["cloud", "Fargo"], ["match"], ["export", "-o", scratch / "taggings.ttl"], ["predict"]:
        peer = Peer("cinetaxa 0.1.0", Command(cinetaxa(theirs, "tags", *command)), 2)
        yield Row(
            f"`tags {command[0]}` with ML-10M's tags", Command(cinetaxa(ours, "tags", *command)), [peer]
        )
