"""`extract` from a file, as a whole process in an empty workspace, and the commands that read its result."""

import random
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.harness import CINETAXA, Command, Peer, Row
from cinetaxa.files import atomic_file

CATEGORY = "http://dbpedia.org/resource/Category:"
SKOS = "http://www.w3.org/2004/02/skos/core#"
RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
RDFS_LABEL = "http://www.w3.org/2000/01/rdf-schema#label"


def cyclic_edges(concepts: int, seed: int = 0) -> list[tuple[int, int]]:
    """Twice as many edges as concepts: a tree of eight children each, second parents, and 500 cycles.

    A shallow graph is the peer's best case: on a random tree, which is deeper, it takes minutes.
    """
    draw = random.Random(seed)
    edges = {(child, (child - 1) // 8) for child in range(1, concepts)}
    edges |= {((child - 1) // 64, child) for child in draw.sample(range(512, concepts), 500)}
    while len(edges) < 2 * concepts:
        child = draw.randrange(9, concepts)
        edges.add((child, draw.randrange(child // 8 + 1)))
    return sorted(edges)


def tangled_edges(concepts: int, seed: int = 0) -> set[tuple[int, int]]:
    """A random tree and as many edges again from anywhere to anywhere: our worst case."""
    draw = random.Random(seed)
    tree = {(child, draw.randrange(child)) for child in range(1, concepts)}
    return tree | {(draw.randrange(concepts), draw.randrange(concepts)) for _ in range(concepts)}


def chain_edges(concepts: int) -> list[tuple[int, int]]:
    """Each concept below the one before."""
    return [(child, child - 1) for child in range(1, concepts)]


def write_graph(path: Path, concepts: int, edges_of: Callable[[int], Iterable[tuple[int, int]]]) -> Path:
    """Typed and labelled categories, as in DBpedia's dumps. Concept 0 is `Category:Film`."""
    if path.exists():
        return path
    edges = sorted(edges_of(concepts))
    names = ["Film", *(f"Films of kind {number}" for number in range(1, concepts))]
    iris = [f"<{CATEGORY}{name.replace(' ', '_')}>" for name in names]
    with atomic_file(path) as written, written.open("w") as stream:
        for iri, name in zip(iris, names, strict=True):
            stream.write(f'{iri} <{RDF_TYPE}> <{SKOS}Concept> .\n{iri} <{RDFS_LABEL}> "{name}"@en .\n')
        stream.writelines(f"{iris[child]} <{SKOS}broader> {iris[parent]} .\n" for child, parent in edges)
    return path


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    workspace = scratch / "workspace"

    def extract(graph: Path, repeats: int) -> Command:
        arguments = [
            "extract",
            "dbpedia",
            "--source",
            graph,
            "--max-depth",
            20_000,
            "-o",
            scratch / "ours.nt",
        ]
        empty = partial(shutil.rmtree, workspace, ignore_errors=True)
        return Command([*CINETAXA, *arguments, "-w", workspace], empty, repeats)

    def readers(what: str, concept: str) -> Iterator[Row]:
        for arguments in (["show", "--depth", 0, "--limit", 0], ["path", concept], ["check"]):
            command = Command([*CINETAXA, "taxonomy", *arguments, "-w", workspace], repeats=1)
            yield Row(f"`taxonomy {arguments[0]}`, {what}", command)

    graph = write_graph(scratch / "50k.nt", 50_000, cyclic_edges)
    options = ["--break-cycles", "--eliminate-redundancy", "-o", scratch / "skosify.nt"]
    skosify = Command([Path(sys.executable).with_name("skosify"), *options, graph], repeats=1)
    yield Row("`extract`, 50,000 concepts, 100,000 edges", extract(graph, 3), [Peer("Skosify", skosify, 8)])

    graph = write_graph(scratch / "tangle.nt", 50_000, tangled_edges)
    yield Row("`extract`, 50,000 concepts, half of them in one tangle of cycles", extract(graph, 1))

    graph = write_graph(scratch / "500k.nt", 500_000, cyclic_edges)
    yield Row("`extract`, 500,000 concepts, 1,000,000 edges", extract(graph, 1))
    yield from readers("500,000 concepts", "Films of kind 499999")

    graph = write_graph(scratch / "chain.nt", 10_001, chain_edges)
    yield Row("`extract`, a chain 10,000 deep", extract(graph, 1))
    yield from readers("a chain 10,000 deep", "Films of kind 10000")
