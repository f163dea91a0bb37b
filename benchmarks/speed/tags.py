"""The `tags` commands on a fitted workspace with ML-10M's tags, beside the first release.

Each side's best of three runs counts, so cinetaxa's is one that finds its work in the workspace.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.harness import CINETAXA, Command, Peer, Row, first_release


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    programs = {"ours": CINETAXA, "theirs": first_release(scratch)}

    def command(side: str, *arguments: object, repeats: int = 3) -> Command:
        return Command([*programs[side], *arguments, "-w", scratch / side], repeats=repeats)

    sources = "--dbpedia", data / "dbpedia", "--freebase", data / "freebase"
    for side in programs:
        command(side, "run", data / "ml-10m-tags", *sources, repeats=1).measure()
    for words in ["cloud", "Fargo"], ["match"], ["export", "-o", scratch / "taggings.ttl"], ["predict"]:
        peer = Peer("cinetaxa 0.1.0", command("theirs", "tags", *words), 2)
        yield Row(f"`tags {words[0]}` with ML-10M's tags", command("ours", "tags", *words), [peer])
