"""The `tags` commands on a fitted workspace with ML-10M's tags, beside the first release.

A first call finds the workspace as `run` left it. A repeat finds what the first call stored there.
The first release stores nothing, so one time stands for both.
"""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.speed.harness import CINETAXA, Command, Peer, Row, first_release


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    programs = {"ours": CINETAXA, "theirs": first_release(scratch)}

    def command(side: str, *arguments: object) -> Command:
        return Command([*programs[side], *arguments, "-w", scratch / side])

    def copy(source: str, target: str) -> None:
        shutil.rmtree(scratch / target, ignore_errors=True)
        shutil.copytree(scratch / source, scratch / target)

    sources = "--dbpedia", data / "dbpedia", "--freebase", data / "freebase"
    for side in programs:
        shutil.rmtree(scratch / side, ignore_errors=True)
        replace(command(side, "run", data / "ml-10m-tags", *sources), repeats=1).measure()
    copy("ours", "after-run")
    for words in ["cloud", "Fargo"], ["match"], ["export", "-o", scratch / "taggings.ttl"], ["predict"]:
        peer = Peer("cinetaxa 0.1.0", command("theirs", "tags", *words), 2)
        repeat = command("ours", "tags", *words)
        first = replace(repeat, before=lambda: copy("after-run", "ours"))
        yield Row(f"`tags {words[0]}` with ML-10M's tags, first call", first, [peer])
        yield Row(f"`tags {words[0]}`, repeated", repeat, [peer])
