"""What the graph adds on ml-latest-small, step by step: `python -m benchmarks.graph_gains [DATA]`.

The first three columns are `hybrid`'s nDCG@10. For the last two the catalogue's genres and tags are hidden:
the share of a newcomer's list that is in the genre of three little-rated films, and the pooled F1 of
browsing the 18 genres. In the rows for `curated`, `hybrid` is given it in place of the sources' attributes.
"""

import argparse
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.curated import GENRES, all_sources
from benchmarks.newcomers import genre_draws
from cinetaxa import Workspace
from cinetaxa.curation import curate, films_under
from cinetaxa.errors import InputError
from cinetaxa.evaluation import evaluate
from cinetaxa.features import Corpus
from cinetaxa.recommenders import fit

ALL = "dbpedia", "freebase", "wikidata"
ROWS = {
    "no source": ((), "hierarchy"),
    "Wikidata, flat": (("wikidata",), "flat"),
    "Wikidata, hierarchy": (("wikidata",), "hierarchy"),
    "Wikidata, curated": (("wikidata",), "curated"),
    "three sources, hierarchy": (ALL, "hierarchy"),
    "three sources, curated": (ALL, "curated"),
}
PROTOCOLS = {"temporal": {}, "cold-items": {}, "newcomers": {"folds": 2}}
OTHER_NAMES = {"animation": "animated", "children's": "children's film"}
"""What the sources call a genre, where its everyday name finds nothing."""


def variant(corpus: Corpus, names: tuple[str, ...], kind: str) -> Corpus:
    """The corpus with these sources, whose attributes are `flat`, in their `hierarchy`, or `curated`."""
    graphs, curated = {name: corpus.graphs[name] for name in names}, None
    if kind == "flat":
        for name, graph in graphs.items():
            edgeless = replace(graph.taxonomy, parents=dict.fromkeys(graph.taxonomy.parents, ()))
            graphs[name] = replace(graph, taxonomy=edgeless)
    if kind == "curated":
        curated = curate(corpus.dataset, graphs)
        graphs = {name: replace(graph, attributes=graph.attributes[:0]) for name, graph in graphs.items()}
        graphs[names[0]] = replace(graphs[names[0]], taxonomy=curated.taxonomy, attributes=curated.attributes)
    return Corpus(corpus.dataset, graphs, curated)


def browsing_f1(corpus: Corpus, genres: pd.Series) -> float:
    right = total = 0
    for name, label in GENRES.items():
        wanted, found = set(corpus.dataset.items["item"][genres.str.contains(label)]), set()
        # Wikidata has both `comedy` and `comedy film`, and a flat graph does not join them.
        for text in [name] if corpus.curated else {name, f"{name} film", OTHER_NAMES.get(name, name)}:
            with suppress(InputError):
                found.update(films_under(text, corpus.curated, corpus.graphs))
        right, total = right + len(wanted & found), total + len(wanted) + len(found)
    return 2 * right / total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    with TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        workspace.run(data / "ml-latest-small", model="popular", **all_sources(data))
        corpus, dataset = workspace.corpus, workspace.dataset
        genres = dataset.items["genres"]
        hidden = replace(
            dataset, items=dataset.items.assign(genres=genres.str[:0]), taggings=dataset.taggings[:0]
        )
        print("graph", *PROTOCOLS, "in genre", "browsing", sep="\t")
        for row, how in ROWS.items():
            shown, bare = variant(corpus, *how), variant(Corpus(hidden, corpus.graphs), *how)
            figures = [
                evaluate(shown, "hybrid", protocol=protocol, baseline="hybrid", **options)
                .of("ndcg")["value"]
                .item()
                for protocol, options in PROTOCOLS.items()
            ]
            figures += [
                genre_draws(fit("hybrid", bare), genres, 0)["in genre"].mean(),
                browsing_f1(bare, genres),
            ]
            print(row, *(f"{figure:.3f}" for figure in figures), sep="\t", flush=True)


if __name__ == "__main__":
    main()
