"""Films as TF-IDF weights on their attributes and on those attributes' ancestors.

Equations 1 and 2 of Harasic, Ahrendt, Todor and Paschke (CEUR-WS Vol-1417).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.sparse import block_diag, csr_array, hstack

from cinetaxa.errors import InputError
from cinetaxa.features.corpus import Corpus, FilmGraph
from cinetaxa.features.matrices import sparse_matrix, with_values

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
    _graphs: Mapping[str, FilmGraph] = field(repr=False)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Each column's label."""
        columns = zip(self.taxonomy, self.concepts, strict=True)
        return tuple(self._graphs[name].taxonomy.label(concept) for name, concept in columns)


def attribute_weights(
    corpus: Corpus, *, taxonomies: Sequence[str] | None = None, hierarchy_influence: float
) -> Attributes:
    """Weigh each film's attributes in the named taxonomies (all by default), taken as one.

    A direct attribute weighs `log(films / films that carry it) / the film's number of members`. An
    ancestor gets that weight times `hierarchy_influence ** distance` from each direct attribute below
    it, by the shortest way. With no influence, ancestors are not members.
    """
    if not 0 <= hierarchy_influence <= 1:
        raise InputError(f"hierarchy_influence is {hierarchy_influence}; it must lie between 0 and 1.")
    items = pd.Index(corpus.dataset.items["item"])
    carried, distances = [csr_array((len(items), 0))], [csr_array((0, 0))]
    columns: list[tuple[str, str]] = []
    for name in _taxonomy_names(corpus, taxonomies):
        concepts, films, above = _graph_matrices(
            corpus.graphs[name], items, with_ancestors=hierarchy_influence > 0
        )
        carried.append(films)
        distances.append(above)
        columns += [(name, concept) for concept in concepts]
    direct, distance = hstack(carried, format="csr"), block_diag(distances, format="csr")

    members = with_values(direct + direct @ distance, 1.0)
    members.sort_indices()
    own = with_values(direct, np.log(len(items) / direct.sum(axis=0)[direct.indices]))
    own.data /= np.repeat(np.diff(members.indptr), np.diff(direct.indptr))
    inherited = own @ with_values(distance, hierarchy_influence**distance.data)
    return Attributes(
        weights=_with_explicit_zeros(own + (inherited - inherited.multiply(direct)), members),
        direct=direct.astype(np.float32),
        members=members.astype(np.float32),
        concepts=tuple(concept for _, concept in columns),
        taxonomy=tuple(name for name, _ in columns),
        _graphs=corpus.graphs,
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


def _graph_matrices(
    graph: FilmGraph, items: pd.Index, *, with_ancestors: bool
) -> tuple[list[str], csr_array, csr_array]:
    """The concepts in use, which films carry them, and each carried concept's distance to its ancestors."""
    if with_ancestors:
        concepts, distance = _closure(graph)
    else:
        concepts = sorted(graph.attributes["concept"].unique())
        distance = csr_array((len(concepts), len(concepts)))
    films = items.get_indexer(graph.attributes["item"])
    columns = pd.Index(concepts).get_indexer(graph.attributes["concept"])
    direct = sparse_matrix(films[films >= 0], columns[films >= 0], (len(items), len(concepts)))
    return concepts, with_values(direct, 1.0), distance


def _closure(graph: FilmGraph) -> tuple[list[str], csr_array]:
    """A graph's concepts in use, and the matrix of distances from each carried one to its ancestors."""
    if graph not in _closures:
        carried = graph.attributes["concept"].unique().tolist()
        above = [graph.taxonomy.ancestors(concept) for concept in carried]
        concepts = sorted(set(carried).union(*above))
        column = {concept: position for position, concept in enumerate(concepts)}
        own = np.array([column[concept] for concept in carried], np.int32)
        below = np.repeat(own, [len(found) for found in above])
        ancestors = np.fromiter((column[concept] for found in above for concept in found), np.int32)
        steps = np.fromiter((step for found in above for step in found.values()), np.float64)
        distance = sparse_matrix(below, ancestors, (len(concepts), len(concepts)), steps)
        _closures[graph] = concepts, distance
    return _closures[graph]
