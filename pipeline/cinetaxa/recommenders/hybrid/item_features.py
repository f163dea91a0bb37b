"""Films' content features, in groups: genres, people, text, attributes, year and tags."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from cinetaxa.features import Corpus, attribute_weights, scale_rows
from cinetaxa.tags import item_clouds

TAGS = "tags"

_LANDMARKS = 96


def feature_groups(
    corpus: Corpus, *, taxonomies: Sequence[str] | None, hierarchy_influence: float
) -> dict[str, csr_array]:
    """A films × features matrix for each group. Rows with any feature have a mean squared length of 1.

    Rows are not scaled to one length: how much is said about a film tells how well known it is.
    """
    items = corpus.dataset.items
    ids, graphs = pd.Index(items["item"]), [corpus.graphs[name] for name in sorted(corpus.graphs)]
    people = (graph.people for graph in graphs)
    texts = [items.rename(columns={"description": "text"}), *(graph.abstracts for graph in graphs)]
    groups = {
        "genres": _multi_hot(ids, [(items["item"], items["genres"].str.split("|"))]),
        "people": _multi_hot(
            ids, [(table["item"], table["role"] + " " + table["person"]) for table in people]
        ),
        "title": _tf_idf(_multi_hot(ids, [(items["item"], _words(items["title"]))])),
        "text": _tf_idf(_multi_hot(ids, [(table["item"], _words(table["text"])) for table in texts])),
    }
    for name in sorted(corpus.graphs if taxonomies is None else set(taxonomies)):
        found = attribute_weights(corpus, taxonomies=[name], hierarchy_influence=hierarchy_influence)
        groups[f"{name} attributes"] = found.direct
        # Equation 1 divides by the film's number of attributes, which is undone here.
        ancestors = found.weights.multiply(found.members - found.direct)
        groups[f"{name} ancestors"] = scale_rows(ancestors, found.members.sum(axis=1)).sqrt()
    counts = np.log1p(np.column_stack([(group != 0).sum(axis=1) for group in groups.values()]))
    groups["feature counts"] = _nystroem(counts)
    groups["year"] = _year_bins(items["year"])
    if len(corpus.dataset.taggings):
        groups[TAGS] = _tf_idf(item_clouds(corpus.dataset)[0].log1p())
    shared = {name: _pruned_and_scaled(group) for name, group in groups.items()}
    return {name: group for name, group in shared.items() if group.nnz}


def _words(texts: pd.Series) -> pd.Series:
    return texts.str.lower().str.findall(r"[^\W\d]\w+")


def _multi_hot(ids: pd.Index, tables: Iterable[tuple[pd.Series, pd.Series]]) -> csr_array:
    """A multi-hot films × values matrix, from columns of film ids and of values or lists of values."""
    columns = [pd.Series(values.array, ids.get_indexer(films)).explode() for films, values in tables]
    values = pd.concat(columns) if columns else pd.Series()
    values = values[values.notna() & (values != "") & (values.index >= 0)]
    codes, names = pd.factorize(values)
    cells = values.index.to_numpy(np.int32), codes.astype(np.int32)
    return csr_array((np.ones(len(codes), np.float32), cells), shape=(len(ids), len(names))).sign()


def _tf_idf(matrix: csr_array) -> csr_array:
    carriers = np.bincount(matrix.indices, minlength=matrix.shape[1])
    return csr_array(matrix.multiply(1 + np.log((1 + matrix.shape[0]) / (1 + carriers))))


def _year_bins(years: pd.Series) -> csr_array:
    """Years as overlapping bins, so that two films share the more of them the closer they are."""
    known = years.notna().to_numpy()
    values = years[known].to_numpy(np.float64)
    # A year matters more between two new films than between two old ones.
    ages = np.log(values.max(initial=0) + 2 - values)
    features = np.zeros((len(years), 60), np.float32)
    features[known] = np.abs(ages[:, None] - np.arange(60) / 10) < 0.75
    return csr_array(features)


def _nystroem(points: np.ndarray) -> csr_array:
    """Nyström features, whose products approach a Gaussian kernel on the standardised points."""
    points = points[:, np.ptp(points, axis=0) > 0]
    if not points.size:
        return csr_array((len(points), 0))
    points = (points - points.mean(axis=0)) / points.std(axis=0) / np.sqrt(2 * points.shape[1])
    distinct = np.unique(points, axis=0)
    landmarks = distinct[:: -(-len(distinct) // _LANDMARKS)]
    values, vectors = np.linalg.eigh(np.exp(-cdist(landmarks, landmarks, "sqeuclidean")))
    whitening = vectors[:, values > 1e-3] / np.sqrt(values[values > 1e-3])
    return csr_array(np.exp(-cdist(points, landmarks, "sqeuclidean")) @ whitening)


def _pruned_and_scaled(group: csr_array) -> csr_array:
    """A group without the features that only one film has, scaled to a mean squared row length of 1."""
    group = csr_array(group, dtype=np.float32, copy=True)
    group.eliminate_zeros()
    group = group[:, np.bincount(group.indices, minlength=group.shape[1]) > 1]
    if group.nnz:
        group.data /= np.sqrt(np.square(group.data).sum() / np.count_nonzero(np.diff(group.indptr)))
    return group
