"""The filter that removes the attributes and entities which few films have."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from cinetaxa import datasets

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.features import Corpus
    from cinetaxa.linking import FilmGraph

_VALUES = {"attributes": "concept", "people": "person", "facts": "value"}


def without_rare_attributes(corpus: Corpus, least: int) -> Corpus:
    """The corpus with only the direct attributes, people and other entities that `least` films have.

    The step is recorded on the dataset, with the numbers of `attributes` and `entities` before and after.
    """
    graphs = {name: _pruned(graph, least) for name, graph in corpus.graphs.items()}
    before, after = (corpus.dataset.counts | _counts([*each.values()]) for each in (corpus.graphs, graphs))
    step = datasets.PreprocessingStep(f"attributes and entities of {least} films or more", before, after)
    dataset = replace(corpus.dataset, preprocessing=(*corpus.dataset.preprocessing, step))
    return replace(corpus, dataset=dataset, graphs=graphs)


def _pruned(graph: FilmGraph, least: int) -> FilmGraph:
    def common(table: pd.DataFrame, column: str) -> pd.DataFrame:
        return table[table.groupby(column)["item"].transform("nunique") >= least].reset_index(drop=True)

    tables = {name: common(getattr(graph, name), column) for name, column in _VALUES.items()}
    return replace(graph, taxonomy=graph.taxonomy.pruned(tables["attributes"]["concept"].tolist()), **tables)


def _counts(graphs: list[FilmGraph]) -> dict[str, int]:
    concepts, people, values = (
        sum(getattr(graph, name)[column].nunique() for graph in graphs) for name, column in _VALUES.items()
    )
    return {"attributes": concepts, "entities": people + values}
