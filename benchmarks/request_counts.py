"""What linking asks of Virtuoso and of the Oxigraph server, and whether both agree with files.

python -m benchmarks.request_counts [DATA_FOLDER]

DBpedia is padded to the size of the live source, and has a time limit of 1 s. Exits with 1 on a miss.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from benchmarks.linking import ml_1m_reference, scores, wikidata_reference
from benchmarks.padding import write_padding
from cinetaxa.datasets import load_dataset
from cinetaxa.linking import Linking, link
from cinetaxa.sparql import Access, open_source, rdf_files
from cinetaxa.taxonomy import load_recipe
from tests.sparql import oxigraph, virtuoso

ROW_CAP, TIME_LIMIT = 10_000, 1
NO_PAGE = ["The Marmalade Heist (1994)", "Night of the Quiet Plumber (1987)"]


def linked(items: pd.DataFrame, name: str, locations: list) -> tuple[Linking, int, float]:
    """The links, and the requests and megabytes of answers that they took."""
    with tempfile.TemporaryDirectory() as cache, open_source(locations, Access(Path(cache))) as source:
        return link(items, load_recipe(name), source), source.requests, source.received / 1e6


def rows(data: Path, files: dict[str, list[Path]], urls: dict[str, dict[str, str]]) -> Iterator[tuple]:
    """Each measurement, in the columns that `main` prints."""
    items = load_dataset(data / "ml-1m", downloads=data, ratings=False).items
    reference = ml_1m_reference(data)
    made_up = pd.DataFrame({"item": NO_PAGE, "title": NO_PAGE})
    few = pd.concat([items[items["item"].isin(reference)].sample(20, random_state=0), made_up])
    for work, name, catalogue, right, (requests, megabytes, recall, precision) in (
        ("22 films to DBpedia", "dbpedia", few, {i: reference[i] for i in few["item"][:20]}, (25, 1, 0, 0)),
        ("ML-1M to DBpedia", "dbpedia", items, reference, (1000, 25, 0.985, 0.997)),
        ("ML-1M to Wikidata", "wikidata", items, wikidata_reference(data), (1000, 25, 0.98, 0.995)),
    ):
        expected = linked(catalogue, name, files[name])[0]
        for server, url in urls[name].items():
            linking, sent, received = linked(catalogue, name, [url])
            found = scores(linking, right)
            met = sent <= requests and received <= megabytes and found[0] >= recall and found[1] >= precision
            same = linking.links.equals(expected.links) and linking.unlinked.equals(expected.unlinked)
            yield work, server, sent, f"{received:.2f}", *(f"{each:.4f}" for each in found), same, met


def main(data: Path) -> int:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch)
        files = {
            "dbpedia": [*rdf_files(data / "dbpedia"), write_padding(data / "dbpedia", folder / "padding.nt")],
            "wikidata": rdf_files(data / "wikidata-2019"),
        }
        server = stack.enter_context(virtuoso.running(folder, ROW_CAP, ROW_CAP, TIME_LIMIT, buffers=100_000))
        limits = {"dbpedia": TIME_LIMIT, "wikidata": 60}
        urls = {
            name: {
                "Virtuoso": server.load(*paths),
                "Oxigraph": stack.enter_context(oxigraph.serving(folder / name, paths, limits[name])),
            }
            for name, paths in files.items()
        }
        print("work\tserver\trequests\tMB\trecall\tprecision\tsame as files\twithin targets")
        missed = False
        for row in rows(data, files, urls):
            print(*row, sep="\t", flush=True)
            missed |= not all(row[-2:])
    return missed


if __name__ == "__main__":
    raise SystemExit(main(Path(sys.argv[1] if sys.argv[1:] else "../shared/data")))
