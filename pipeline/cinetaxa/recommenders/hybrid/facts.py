"""What is known of each film without any rating, as groups of features."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cinetaxa.features import Corpus, attribute_weights

TAGS = "tags"

_LANDMARKS = 96


def film_facts(
    corpus: Corpus, *, taxonomies: Sequence[str] | None, hierarchy_influence: float
) -> dict[str, csr_array]:
    """Films × features for each kind of fact. Rows with any feature have a mean squared length of 1.

    Rows are not scaled to one length: how much is said about a film tells how well known it is.
    """
    items = corpus.dataset.items
    ids, graphs = pd.Index(items["item"]), [corpus.graphs[name] for name in sorted(corpus.graphs)]
    people = (graph.people for graph in graphs)
    texts = [items.rename(columns={"description": "text"}), *(graph.abstracts for graph in graphs)]
    groups = {
        "genres": _present(ids, [(items["item"], items["genres"].str.split("|"))]),
        "people": _present(ids, [(table["item"], table["role"] + " " + table["person"]) for table in people]),
        "title": _by_rarity(_present(ids, [(items["item"], _words(items["title"]))])),
        "text": _by_rarity(_present(ids, [(table["item"], _words(table["text"])) for table in texts])),
    }
    for name in sorted(corpus.graphs if taxonomies is None else set(taxonomies)):
        found = attribute_weights(corpus, taxonomies=[name], hierarchy_influence=hierarchy_influence)
        groups[f"{name} attributes"] = found.direct
        # Equation 1 divides by the film's number of attributes, which is undone here.
        ancestors = found.weights.multiply(found.members - found.direct)
        groups[f"{name} ancestors"] = _scaled(ancestors, found.members.sum(axis=1)).sqrt()
    amounts = np.log1p(np.column_stack([(group != 0).sum(axis=1) for group in groups.values()]))
    groups["amounts"] = _closeness(amounts)
    groups["year"] = _years(items["year"])
    if len(corpus.dataset.taggings):
        from cinetaxa.tags import item_clouds

        groups[TAGS] = _by_rarity(item_clouds(corpus.dataset)[0].log1p())
    shared = {name: _shared(group) for name, group in groups.items()}
    return {name: group for name, group in shared.items() if group.nnz}


def _words(texts: pd.Series) -> pd.Series:
    return texts.str.lower().str.findall(r"[^\W\d]\w+")


def _present(ids: pd.Index, tables: Iterable[tuple[pd.Series, pd.Series]]) -> csr_array:
    """Films × values, 0 or 1, from columns of film ids and of values or lists of values."""
    columns = [pd.Series(values.array, ids.get_indexer(films)).explode() for films, values in tables]
    values = pd.concat(columns) if columns else pd.Series()
    values = values[values.notna() & (values != "") & (values.index >= 0)]
    codes, names = pd.factorize(values)
    cells = values.index.to_numpy(np.int32), codes.astype(np.int32)
    return csr_array((np.ones(len(codes), np.float32), cells), shape=(len(ids), len(names))).sign()


def _scaled(matrix: csr_array, factors: np.ndarray) -> csr_array:
    return csr_array(matrix.multiply(factors[:, None]))


def _by_rarity(matrix: csr_array) -> csr_array:
    carriers = np.bincount(matrix.indices, minlength=matrix.shape[1])
    return csr_array(matrix.multiply(1 + np.log((1 + matrix.shape[0]) / (1 + carriers))))


def _years(years: pd.Series) -> csr_array:
    """Overlapping spans of years, so that two films share the more of them the closer they are."""
    known = years.notna().to_numpy()
    values = years[known].to_numpy(np.float64)
    # A year matters more between two new films than between two old ones.
    ages = np.log(values.max(initial=0) + 2 - values)
    features = np.zeros((len(years), 60), np.float32)
    features[known] = np.abs(ages[:, None] - np.arange(60) / 10) < 0.75
    return csr_array(features)


def _closeness(points: np.ndarray) -> csr_array:
    """Nyström features, whose products approach a Gaussian kernel on the standardised points."""
    from scipy.spatial.distance import cdist

    points = points[:, np.ptp(points, axis=0) > 0]
    if not points.size:
        return csr_array((len(points), 0))
    points = (points - points.mean(axis=0)) / points.std(axis=0) / np.sqrt(2 * points.shape[1])
    distinct = np.unique(points, axis=0)
    landmarks = distinct[:: -(-len(distinct) // _LANDMARKS)]
    values, vectors = np.linalg.eigh(np.exp(-cdist(landmarks, landmarks, "sqeuclidean")))
    whitening = vectors[:, values > 1e-3] / np.sqrt(values[values > 1e-3])
    return csr_array(np.exp(-cdist(points, landmarks, "sqeuclidean")) @ whitening)


def _shared(group: csr_array) -> csr_array:
    """Without the features that only one film has, which relate it to no other, and scaled."""
    group = csr_array(group, dtype=np.float32, copy=True)
    group.eliminate_zeros()
    group = group[:, np.bincount(group.indices, minlength=group.shape[1]) > 1]
    if group.nnz:
        group.data /= np.sqrt(np.square(group.data).sum() / np.count_nonzero(np.diff(group.indptr)))
    return group
