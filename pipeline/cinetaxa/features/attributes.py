"""Films as TF-IDF weights on their attributes and on those attributes' ancestors.

Equations 1 and 2 of Harasic, Ahrendt, Todor and Paschke (CEUR-WS Vol-1417).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.sparse import block_diag, csr_array, hstack

from cinetaxa.columns import is_in
from cinetaxa.errors import InputError
from cinetaxa.features.corpus import Corpus, FilmGraph
from cinetaxa.features.matrices import sparse_matrix, with_values
from cinetaxa.taxonomy import distances

# A sweep weighs one graph many times, and finding the ancestors is most of the work.
_closures: WeakKeyDictionary[FilmGraph, tuple[list[str], csr_array]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Attributes:
    """Films × concepts matrices of attribute weights and membership. An unlinked film has an empty row.

    Attributes:
        weights: float64, with an entry for each member, even where its weight is 0.
        direct: 1 where the film carries the concept.
        members: 1 where the film carries the concept or one below it.
        concepts: Each column's IRI, sorted within its taxonomy.
        taxonomy: The name of each column's taxonomy.
    """

    weights: csr_array
    direct: csr_array
    members: csr_array
    concepts: tuple[str, ...]
    taxonomy: tuple[str, ...]


def attribute_weights(
    corpus: Corpus,
    *,
    taxonomies: Sequence[str] | None = None,
    hierarchy_influence: float,
    films: np.ndarray | None = None,
) -> Attributes:
    """Weigh each film's attributes in the named taxonomies (all by default), taken as one.

    A direct attribute weighs `log(films / films that carry it) / the film's number of members`. An
    ancestor gets that weight times `hierarchy_influence ** distance` from each direct attribute below
    it, by the shortest way. With no influence, ancestors are not members.

    With `films`, there are rows only for the films at those positions, and only their ancestors are sought.
    """
    if not 0 <= hierarchy_influence <= 1:
        raise InputError(f"hierarchy_influence is {hierarchy_influence}; it must lie between 0 and 1.")
    items = pd.Index(corpus.dataset.items["item"])
    carried, above = [csr_array((len(items), 0))], [csr_array((0, 0))]
    columns: list[tuple[str, str]] = []
    for name in _taxonomy_names(corpus, taxonomies):
        graph = corpus.graphs[name]
        table = graph.attributes
        if hierarchy_influence == 0:
            concepts, steps = _closure(graph, table["concept"][:0])
        elif films is not None:
            concepts, steps = _closure(graph, table["concept"][is_in(table["item"], items[films])])
        elif graph in _closures:
            concepts, steps = _closures[graph]
        else:
            concepts, steps = _closures[graph] = _closure(graph, table["concept"])
        carried.append(_carried(graph, items, concepts))
        above.append(steps)
        columns += [(name, concept) for concept in concepts]
    direct, distance = hstack(carried, format="csr"), block_diag(above, format="csr")
    carriers = direct.sum(axis=0)
    if films is not None:
        direct = direct[films]

    members = with_values(direct + direct @ distance, 1.0)
    members.sort_indices()
    own = with_values(direct, np.log(len(items) / carriers[direct.indices]))
    own.data /= np.repeat(np.diff(members.indptr), np.diff(direct.indptr))
    inherited = own @ with_values(distance, hierarchy_influence**distance.data)
    return Attributes(
        weights=_with_explicit_zeros(own + (inherited - inherited.multiply(direct)), members),
        direct=direct.astype(np.float32),
        members=members.astype(np.float32),
        concepts=tuple(concept for _, concept in columns),
        taxonomy=tuple(name for name, _ in columns),
    )


def _with_explicit_zeros(values: csr_array, pattern: csr_array) -> csr_array:
    """`values` with a stored zero wherever only `pattern` has an entry. SciPy's arithmetic drops zeros."""
    known, wanted = values.tocoo(), pattern.tocoo()
    rows, columns = np.append(known.row, wanted.row), np.append(known.col, wanted.col)
    return sparse_matrix(rows, columns, pattern.shape, np.append(known.data, np.zeros(wanted.nnz)))


def _taxonomy_names(corpus: Corpus, taxonomies: Sequence[str] | None) -> list[str]:
    """The given taxonomy names, checked and sorted; all of them if none is given."""
    names = sorted(corpus.graphs if taxonomies is None else set(taxonomies))
    for name in names:
        if name not in corpus.graphs:
            known = ", ".join(sorted(corpus.graphs)) or "none"
            raise InputError(f"The films are not linked to a taxonomy named {name!r} (linked: {known}).")
    return names


def _carried(graph: FilmGraph, items: pd.Index, concepts: list[str]) -> csr_array:
    """Films × concepts, with 1 where the film carries the concept."""
    films = items.get_indexer(graph.attributes["item"])
    columns = pd.Index(concepts).get_indexer(graph.attributes["concept"])
    direct = sparse_matrix(films[films >= 0], columns[films >= 0], (len(items), len(concepts)))
    return with_values(direct, 1.0)


def _closure(graph: FilmGraph, below: pd.Series) -> tuple[list[str], csr_array]:
    """The carried concepts with the ancestors of those `below`, and the distances from these to those."""
    starts = below.unique().tolist()
    above = [distances(graph.taxonomy.parents, [concept]) for concept in starts]
    concepts = sorted(set(graph.attributes["concept"].unique().tolist()).union(*above))
    column = {concept: position for position, concept in enumerate(concepts)}
    rows = np.repeat([column[concept] for concept in starts], list(map(len, above)))
    ancestors = np.fromiter(map(column.get, chain.from_iterable(above)), np.int32)
    steps = np.fromiter(chain.from_iterable(found.values() for found in above), np.float64)
    distance = sparse_matrix(rows, ancestors, (len(concepts), len(concepts)), steps)
    distance.eliminate_zeros()  # a concept is not its own ancestor
    return concepts, distance
