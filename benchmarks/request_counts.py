"""Requests sent to a real Virtuoso with a row cap of 10,000, and whether it agrees with the embedded store.

python -m benchmarks.request_counts [DATA_FOLDER]
"""

import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.speed.extract import cyclic_edges, write_graph
from cinetaxa.datasets import load_dataset
from cinetaxa.linking import link, read_film_facts
from cinetaxa.sparql import Access, Source, open_source, rdf_files
from cinetaxa.taxonomy import extract, film_taxonomy, load_recipe
from tests.sparql.virtuoso import Virtuoso, running

ROW_CAP = 10_000


def count(server: Virtuoso, what: str, files: Sequence[Path], work: Callable[[Source], object]) -> int:
    access = Access(server.folder / "cache")
    with open_source([server.load(*files)], access) as endpoint, open_source(files, access) as embedded:
        same = work(endpoint) == work(embedded)
    print(f"{what}\t{endpoint.requests}\t{'yes' if same else 'NO'}", flush=True)
    return endpoint.requests if same else sys.exit(1)


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as name, running(Path(name), ROW_CAP, ROW_CAP) as server:
        print("work\trequests\tsame as the embedded store")
        graph = write_graph(server.folder / "50k.nt", 50_000, cyclic_edges)
        deep = load_recipe("dbpedia").with_options(max_depth=1000)
        count(server, "extract, 50,000 concepts", [graph], lambda source: extract(deep, source))

        items = load_dataset(data / "ml-1m", downloads=server.folder, ratings=False).items
        total = 0
        for recipe in map(load_recipe, ["dbpedia", "freebase"]):

            def run(source: Source, recipe=recipe) -> object:
                """What `cinetaxa run` asks of one source."""
                links = link(items, recipe, source).links
                tables = [table.to_csv() for table in (links, *read_film_facts(recipe, source, links))]
                return tables, film_taxonomy(recipe, source, links["iri"].tolist())

            total += count(server, f"run ML-1M, {recipe.name}", rdf_files(data / recipe.name), run)
        print(f"run ML-1M, both\t{total}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "../shared/data"))
