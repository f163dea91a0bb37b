"""Films as TF-IDF weights on their attributes and on those attributes' ancestors.

Equations 1 and 2 of Harasic, Ahrendt, Todor and Paschke (CEUR-WS Vol-1417).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import block_diag, csr_array, hstack

from cinetaxa.errors import InputError
from cinetaxa.features.corpus import Corpus, FilmGraph

# A sweep weighs one graph many times, and finding the ancestors is most of the work.
_closures: WeakKeyDictionary[FilmGraph, tuple[list[str], csr_array]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Attributes:
    """Three films × concepts matrices, and what their columns are. An unlinked film has an empty row.

    Attributes:
        weights: float64, with an entry for each member, even where its weight is 0.
        direct: 1 where the film carries the concept.
        members: 1 where the film carries the concept or one below it.
        concepts: Each column's IRI, sorted within its taxonomy.
        labels: Each column's label.
        taxonomy: The name of each column's taxonomy.
    """

    weights: csr_array
    direct: csr_array
    members: csr_array
    concepts: tuple[str, ...]
    labels: tuple[str, ...]
    taxonomy: tuple[str, ...]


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
    for name in _chosen(corpus, taxonomies):
        concepts, films, above = _read(corpus.graphs[name], items, with_ancestors=hierarchy_influence > 0)
        carried.append(films)
        distances.append(above)
        columns += [(name, concept) for concept in concepts]
    direct, distance = hstack(carried, format="csr"), block_diag(distances, format="csr")

    members = filled(direct + direct @ distance, 1.0)
    members.sort_indices()
    own = filled(direct, np.log(len(items) / direct.sum(axis=0)[direct.indices]))
    own.data /= np.repeat(np.diff(members.indptr), np.diff(direct.indptr))
    inherited = own @ filled(distance, hierarchy_influence**distance.data)
    return Attributes(
        weights=spread(own + (inherited - inherited.multiply(direct)), members),
        direct=direct.astype(np.float32),
        members=members.astype(np.float32),
        concepts=tuple(concept for _, concept in columns),
        labels=tuple(corpus.graphs[name].taxonomy.label(concept) for name, concept in columns),
        taxonomy=tuple(name for name, _ in columns),
    )


def filled(pattern: csr_array, values: ArrayLike) -> csr_array:
    """A new matrix with other values in the entries of `pattern`."""
    data = np.broadcast_to(values, pattern.nnz)
    return csr_array((data, pattern.indices, pattern.indptr), shape=pattern.shape, copy=True)


def spread(values: csr_array, pattern: csr_array) -> csr_array:
    """`values` with an entry wherever `pattern` has one. SciPy's own arithmetic drops zeros."""
    marked = values + filled(pattern, 1j)
    marked.sort_indices()
    return filled(marked, marked.data.real)


def _chosen(corpus: Corpus, taxonomies: Sequence[str] | None) -> list[str]:
    names = sorted(corpus.graphs if taxonomies is None else set(taxonomies))
    for name in names:
        if name not in corpus.graphs:
            known = ", ".join(sorted(corpus.graphs)) or "none"
            raise InputError(f"The films are not linked to a taxonomy named {name!r} (linked: {known}).")
    return names


def _read(
    graph: FilmGraph, items: pd.Index, *, with_ancestors: bool
) -> tuple[list[str], csr_array, csr_array]:
    """The concepts in use, which films carry them, and each carried concept's distance to its ancestors."""
    if with_ancestors:
        concepts, distance = _closure(graph)
    else:
        concepts = sorted(graph.attributes["concept"].unique())
        distance = csr_array((len(concepts), len(concepts)))
    films = items.get_indexer(graph.attributes["item"]).astype(np.int32)
    columns = pd.Index(concepts).get_indexer(graph.attributes["concept"]).astype(np.int32)
    pairs = films[films >= 0], columns[films >= 0]
    direct = csr_array((np.ones(len(pairs[0])), pairs), shape=(len(items), len(concepts)))
    return concepts, filled(direct, 1.0), distance


def _closure(graph: FilmGraph) -> tuple[list[str], csr_array]:
    if graph not in _closures:
        carried = graph.attributes["concept"].unique().tolist()
        above = [graph.taxonomy.ancestors(concept) for concept in carried]
        concepts = sorted(set(carried).union(*above))
        column = {concept: position for position, concept in enumerate(concepts)}
        own = np.array([column[concept] for concept in carried], np.int32)
        below = np.repeat(own, [len(found) for found in above])
        ancestors = np.fromiter((column[concept] for found in above for concept in found), np.int32)
        steps = np.fromiter((step for found in above for step in found.values()), np.float64)
        distance = csr_array((steps, (below, ancestors)), shape=(len(concepts), len(concepts)))
        _closures[graph] = concepts, distance
    return _closures[graph]
