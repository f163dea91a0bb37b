"""Films' content features, in groups: genres, people, facts, text, attributes, year and tags."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from cinetaxa import tags
from cinetaxa.columns import is_in
from cinetaxa.features import Corpus, FilmGraph, attribute_weights, scale_rows, sparse_matrix
from cinetaxa.recommenders.hybrid.settings import HybridSettings

TAGS = "tags"

_TEXTS = "title", "text"
_LANDMARKS = 96


class NamedColumns(NamedTuple):
    """A films × features matrix, and the name of each of its columns."""

    values: csr_array
    names: Sequence[str]


def raw_features(
    corpus: Corpus, settings: HybridSettings, films: np.ndarray | None = None
) -> dict[str, NamedColumns]:
    """What the catalogue and the sources say of the films (those at `films`), by group and unweighted."""
    items = corpus.dataset.items if films is None else corpus.dataset.items.iloc[films]
    ids, graphs = pd.Index(items["item"]), [corpus.graphs[name] for name in sorted(corpus.graphs)]

    def about_films(tables: Iterable[pd.DataFrame]) -> list[pd.DataFrame]:
        return [table[is_in(table["item"], ids)] for table in tables]

    people = about_films(graph.people for graph in graphs)
    facts = about_films(map(_facts, graphs))
    texts = [items.rename(columns={"description": "text"}), *about_films(graph.abstracts for graph in graphs)]
    groups = {
        "genres": _multi_hot(ids, [(items["item"], items["genres"].str.split("|"))]),
        "people": _multi_hot(
            ids, [(table["item"], table["role"] + " " + table["person"]) for table in people]
        ),
        "facts": _multi_hot(
            ids, [(table["item"], table["relation"] + " " + table["value"]) for table in facts]
        ),
        "title": _multi_hot(ids, [(items["item"], _words(items["title"]))]),
        "text": _multi_hot(ids, [(table["item"], _words(table["text"])) for table in texts]),
    }
    for name in sorted(corpus.graphs if settings.taxonomies is None else set(settings.taxonomies)):
        found = attribute_weights(
            corpus, taxonomies=[name], hierarchy_influence=settings.hierarchy_influence, films=films
        )
        # Equation 1 divides by the film's number of attributes, which is undone here.
        ancestors = found.weights.multiply(found.members - found.direct)
        ancestors = scale_rows(ancestors, found.members.sum(axis=1)).sqrt()
        groups[f"{name} attributes"] = NamedColumns(found.direct, found.concepts)
        groups[f"{name} ancestors"] = NamedColumns(ancestors, found.concepts)
    return groups


def tag_features(corpus: Corpus) -> dict[str, csr_array]:
    """The group of the films' tag clouds, or no group if no two films share a tag."""
    if not len(corpus.dataset.taggings):
        return {}
    clouds = tags.item_clouds(corpus.dataset)[0].log1p()
    kept, scales = _column_scales(clouds, tf_idf=True)
    return {TAGS: csr_array(clouds[:, kept].multiply(scales), dtype=np.float32)} if len(kept) else {}


def concept_members(
    raw: dict[str, NamedColumns], keys: NDArray[np.uint64] | None = None
) -> tuple[NDArray[np.uint64], csr_array]:
    """The keys of the films' genres, people, facts, attributes and ancestors, and which films have each.

    Without `keys`, those are all that two films share. A concept has one key, as attribute or ancestor.
    """
    groups = {name: group for name, group in raw.items() if name not in _TEXTS}
    cells = hstack([group.values != 0 for group in groups.values()], format="coo")
    found = np.concatenate(
        [_keys(name.replace(" ancestors", " attributes"), group.names) for name, group in groups.items()]
    )[cells.col]
    if keys is None:
        keys, carriers = np.unique(found, return_counts=True)
        keys = keys[carriers > 1]
    columns = pd.Index(keys).get_indexer(found)
    members = sparse_matrix(cells.row[columns >= 0], columns[columns >= 0], (cells.shape[0], len(keys)))
    return keys, members.astype(np.float32)


def fingerprints(corpus: Corpus) -> NDArray[np.uint64]:
    """A hash of each film's catalogue entry and links, which changes when it is described anew."""
    items = corpus.dataset.items[["item", "title", "year", "genres", "description"]]
    links = {
        f"{name} link": items["item"].map(graph.links.drop_duplicates("item").set_index("item")["iri"])
        for name, graph in sorted(corpus.graphs.items())
    }
    return pd.util.hash_pandas_object(items.assign(**links).astype("str"), index=False).to_numpy()


@dataclass(frozen=True, eq=False)
class FeatureEncoder:
    """Turns raw features into the regression's inputs, by statistics of the catalogue that it was fitted on.

    Rows are not scaled to one length: how much is said about a film tells how well known it is.

    Attributes:
        feature_keys: A hash of each input's group and name.
        feature_scales: The factor on each input, which gives a group's rows a mean squared length of 1.
        latest_year: One number, from which the films' ages are counted.
        count_scales: The factor on the logarithm of each group's number of features.
        landmarks: The scaled counts of some films. With `whitening` they give Nyström features, whose
            products approach a Gaussian kernel on the counts.
    """

    feature_keys: NDArray[np.uint64]
    feature_scales: NDArray[np.float32]
    latest_year: NDArray[np.float64]
    count_scales: NDArray[np.float64]
    landmarks: NDArray[np.float64]
    whitening: NDArray[np.float64]

    @classmethod
    def fit(cls, raw: dict[str, NamedColumns], years: pd.Series) -> tuple[Self, dict[str, csr_array]]:
        """The encoder, and the films' inputs by group. Its columns are those of the groups, in order."""
        counts = _log_counts(raw)
        varies = np.ptp(counts, axis=0) > 0
        count_scales = np.zeros(len(raw))
        count_scales[varies] = 1 / counts[:, varies].std(axis=0) / np.sqrt(2 * varies.sum())
        distinct = np.unique(counts * count_scales, axis=0)
        landmarks = distinct[:: -(-len(distinct) // _LANDMARKS)][: _LANDMARKS * varies.any()]
        values, vectors = np.linalg.eigh(_gaussian_kernel(landmarks, landmarks))
        whitening = vectors[:, values > 1e-3] / np.sqrt(values[values > 1e-3])
        statistics = np.array([years.fillna(0).max()], np.float64), count_scales, landmarks, whitening

        keys, scales, groups = [np.empty(0, np.uint64)], [np.empty(0, np.float32)], {}
        for name, (matrix, names) in cls(keys[0], scales[0], *statistics)._completed(raw, years).items():
            kept, factors = _column_scales(matrix, tf_idf=name in _TEXTS)
            if len(kept):
                keys.append(_keys(name, names)[kept])
                scales.append(factors)
                groups[name] = csr_array(matrix[:, kept].multiply(factors), dtype=np.float32)
        return cls(np.concatenate(keys), np.concatenate(scales), *statistics), groups

    def encode(self, raw: dict[str, NamedColumns], years: pd.Series) -> csr_array:
        """The inputs of any films, in one matrix. Features that the encoder has not seen are left out."""
        groups = self._completed(raw, years)
        cells = hstack([group.values for group in groups.values()], format="coo")
        keys = np.concatenate([_keys(name, group.names) for name, group in groups.items()])
        columns = pd.Index(self.feature_keys).get_indexer(keys)[cells.col]
        known = columns >= 0
        values = cells.data[known] * self.feature_scales[columns[known]]
        return sparse_matrix(cells.row[known], columns[known], (len(years), len(self.feature_keys)), values)

    def _completed(self, raw: dict[str, NamedColumns], years: pd.Series) -> dict[str, NamedColumns]:
        """The raw groups, and the two that are made from numbers."""
        nystroem = _gaussian_kernel(_log_counts(raw) * self.count_scales, self.landmarks) @ self.whitening
        numeric = {"feature counts": nystroem, "year": _year_bins(years, self.latest_year[0])}
        return raw | {
            name: NamedColumns(csr_array(values), list(map(str, range(values.shape[1]))))
            for name, values in numeric.items()
        }


def _facts(graph: FilmGraph) -> pd.DataFrame:
    """A graph's facts. A film that is the value of one, as a sequel is, has that fact as well."""
    facts = graph.facts[["item", "relation", "value"]]
    films = graph.links[["item", "iri"]].rename(columns={"iri": "value"})
    return pd.concat([facts, facts.drop(columns="item").merge(films)])


def _words(texts: pd.Series) -> pd.Series:
    return texts.str.lower().str.findall(r"[^\W\d]\w+")


def _multi_hot(ids: pd.Index, tables: Iterable[tuple[pd.Series, pd.Series]]) -> NamedColumns:
    """A multi-hot films × values matrix, from columns of film ids and of values or lists of values."""
    columns = [pd.Series(values.array, ids.get_indexer(films)).explode() for films, values in tables]
    values = pd.concat(columns) if columns else pd.Series()
    values = values[values.notna() & (values != "")]
    codes, names = pd.factorize(values)
    cells = values.index.to_numpy(np.int32), codes.astype(np.int32)
    matrix = csr_array((np.ones(len(codes), np.float32), cells), shape=(len(ids), len(names)))
    return NamedColumns(matrix.sign(), names.tolist())


def _keys(group: str, names: Sequence[str]) -> NDArray[np.uint64]:
    return pd.util.hash_array(np.array([f"{group} {name}" for name in names], object), categorize=False)


def _log_counts(raw: dict[str, NamedColumns]) -> NDArray[np.float64]:
    return np.log1p(np.column_stack([(group.values != 0).sum(axis=1) for group in raw.values()]))


def _gaussian_kernel(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    return np.exp(2 * these @ those.T - np.square(these).sum(axis=1)[:, None] - np.square(those).sum(axis=1))


def _year_bins(years: pd.Series, latest: float) -> NDArray[np.float32]:
    """Years as overlapping bins, so that two films share the more of them the closer they are."""
    known = years.notna().to_numpy()
    # A year matters more between two new films than between two old ones.
    ages = np.log(2 + np.maximum(latest - years[known].to_numpy(np.float64), 0))
    features = np.zeros((len(years), 60), np.float32)
    features[known] = np.abs(ages[:, None] - np.arange(60) / 10) < 0.75
    return features


def _column_scales(matrix: csr_array, *, tf_idf: bool) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The columns that several films hold, and factors on them for a mean squared row length of 1."""
    carriers = (matrix != 0).sum(axis=0)
    kept = np.flatnonzero(carriers > 1)
    factors = 1 + tf_idf * np.log((1 + matrix.shape[0]) / (1 + carriers[kept]))
    lengths = matrix[:, kept].power(2) @ np.square(factors)
    return kept, (factors / np.sqrt(lengths.sum() / max(np.count_nonzero(lengths), 1))).astype(np.float32)
