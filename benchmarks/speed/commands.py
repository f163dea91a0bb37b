"""The commands that have no peer, as whole processes, on a small and a large input."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.harness import CINETAXA, Command, Row
from cinetaxa.errors import CheckError


def _commands(
    films: Path, sources: Path, scratch: Path, guide: Path, *more: object
) -> Iterator[tuple[str, list]]:
    dbpedia = sources / "dbpedia"
    run = ["run", films, "--dbpedia", dbpedia, "--freebase", sources / "freebase", *more]
    # First, or it would be answered from the run's links. The runs prepare what the rest read.
    yield "link", ["link", films, "--source", dbpedia, "--to", "dbpedia", "-o", scratch / "links.tsv"]
    yield "run", run
    yield "run --no-repair", [*run, "--no-repair", "--force"]
    for words in (
        "links review",
        "taxonomy show",
        "taxonomy check",
        "taxonomy history",
        "taxonomy diff",
        "taxonomy films comedy",
        "taxonomy edit rename comedy Humour",
        "recommend --liked Aliens --under drama --adventure 0.5",
        "recommend --all",
        "recommend --user 1 --explain",
        "similar Aliens",
        "tags predict",
        "tags cloud Aliens",
        "tags match",
        "tags export",
        "evaluate --model ease --model popular",
        "sweep grid taxonomy-knn --vary neighbours=30,60,120",
        "report",
    ):
        yield words, words.split()
    yield "query", ["query", "SELECT (COUNT(*) AS ?films) { ?film a schema:Movie }"]
    yield "split", ["split", "--protocol", "leave-last-out", "-o", scratch / "split"]
    yield "links audit", ["links", "audit", scratch / "links.tsv"]
    yield "tags rank, 2,959 programmes", ["tags", "rank", "--user", 1, "--candidates", guide]
    yield "export", ["export", "--split", "temporal", "-o", scratch / "export"]


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    empty = partial(shutil.rmtree, scratch, ignore_errors=True)
    yield Row("`demo`", Command([*CINETAXA, "demo", "-w", scratch / "demo"], empty, 1))
    sample, guide = scratch / "demo" / "sample", data / "xmltv" / "uk-tvguide.xml"
    for name, inputs, more in (
        ("sample", (sample / "films", sample), ()),
        ("ML-1M", (data / "ml-1m", data), ("--tags", data / "ml-10m-tags")),
    ):
        for work, arguments in _commands(*inputs, scratch / name, guide, *more):
            command = [*CINETAXA, *arguments, "-w", scratch / name / "workspace"]
            # An audit that finds problems has done its work.
            exits = (0, CheckError.exit_code) if work == "links audit" else (0,)
            yield Row(f"`{work}`, {name}", Command(command, repeats=1, exits=exits))
