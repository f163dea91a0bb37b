"""The tag predictor: a regression from item descriptions to tag clouds."""

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array, hstack, vstack
from sklearn.utils.extmath import safe_sparse_dot

from cinetaxa import progress
from cinetaxa.features import scale_rows, sparse_matrix, unit_rows
from cinetaxa.tags.clouds import applications, collaborative_clouds
from cinetaxa.tags.folding import Folding, fold, lower, spelling_key, topic
from cinetaxa.tags.words import hashed_features, mention_finder

MAX_EXAMPLES = 5000
"""The regression is cubic in its examples, so it learns from this many of the best-tagged items."""

# Chosen on a validation part of the training films: see benchmarks/tags.py.
_KERNEL_WEIGHTS = {
    "words": 2.0,
    "attributes": 2.5,
    "attribute words": 0.8,
    "ancestors": 0.1,
    "people": 0.6,
    "genres": 0.2,
    "year": 0.2,
}
_RIDGE = 2.0
_MENTION_WEIGHT = 0.35
_WELL_TAGGED = 10
_PRIOR_MENTIONS = 3
# Least users and items that make a tag worth predicting. Small collections get the later, milder rules.
_MIN_USERS_AND_ITEMS = ((3, 4), (2, 3), (1, 2))
_ENOUGH_TAGS = 100
_BLOCK = 512


def _common_tags(applied: pd.DataFrame) -> np.ndarray:
    """The tags that enough users applied to enough items to be worth predicting."""
    use = applied.groupby("tag").nunique()
    for users, items in _MIN_USERS_AND_ITEMS:
        kept = use.index[(use["user"] >= users) & (use["item"] >= items)]
        if len(kept) >= _ENOUGH_TAGS:
            return kept.to_numpy()
    return use.index.to_numpy()


def _mention_texts(described: pd.DataFrame) -> list[pd.Series]:
    """The texts that are searched for tags: the description, and apart from it the more reliable credits."""
    about = described["title"].str.cat(described[["text", "genres", "attributes"]], sep="\n")
    return [about, described["people"]]


class TagPredictor:
    """Kernel ridge regression from descriptions to clouds, plus the tags that a description spells out.

    Attributes:
        names: The tags that it can predict.
        popularity: The share of the examples that have each of them.
    """

    def __init__(self, described: pd.DataFrame, taggings: pd.DataFrame, folding: Folding) -> None:
        """Learn from the taggings of described items. There must be at least one."""
        codes, names = fold(taggings["tag"], folding)
        applied = applications(taggings, described.index, codes)
        common = _common_tags(applied)
        self.names = [names[tag] for tag in common]
        counts = collaborative_clouds(applied, (len(described), len(names)))[:, common]
        sizes = np.diff(counts.indptr)
        examples = np.sort(np.argsort(-sizes, kind="stable")[: min(MAX_EXAMPLES, np.count_nonzero(sizes))])
        described, counts, sizes = described.iloc[examples], counts[examples], sizes[examples]
        self.popularity = counts.sign().mean(axis=0)
        # On an item with few tags, a missing tag says little: nobody may have looked.
        sample_weights = np.minimum(sizes / _WELL_TAGGED, 1)
        # Without the division, the few items that everyone tags would lend their tags to all others.
        self._targets = scale_rows(counts.sqrt(), np.minimum(np.sqrt(5 / sizes), 1)).astype(np.float32)

        counted = hashed_features(described)
        self._idf = {
            kind: 1 + np.log((len(examples) + 1) / (found.count_nonzero(axis=0) + 1), dtype=np.float32)
            for kind, found in counted.items()
        }
        vectors = self._vectors(counted)
        self._examples = vectors.T.tocsr()
        kernel = safe_sparse_dot(vectors, self._examples, dense_output=True)
        kernel[np.diag_indices_from(kernel)] += _RIDGE / sample_weights
        self._factor = cho_factor(kernel.T, overwrite_a=True, check_finite=False)

        column = pd.Index(common).get_indexer(codes)
        spellings = pd.DataFrame({"tag": taggings["tag"].array, "column": column}).drop_duplicates()
        self._mentions = mention_finder(
            _mention_keys(spellings[spellings["column"] >= 0], folding), len(common)
        )
        self._precision = [
            _precision(scale_rows(self._mentions(texts), sample_weights), counts)
            for texts in _mention_texts(described)
        ]

    def _vectors(self, counted: dict[str, csr_array]) -> csr_array:
        parts = []
        for kind, found in counted.items():
            found.data = (1 + np.log(found.data)) * self._idf[kind][found.indices]
            parts.append(unit_rows(found) * _KERNEL_WEIGHTS[kind] ** 0.5)
        return hstack(parts, format="csr")

    def predict(self, described: pd.DataFrame, n: int, *, fill: bool = False) -> csr_array:
        """Predicted clouds, items × tags, of at most `n` tags. With `fill`, popular tags make up the `n`."""
        n = min(n, len(self.names))
        clouds = [csr_array((0, len(self.names)))]
        with progress.task("Predicting tags", len(described)) as advance:
            for start in range(0, len(described), _BLOCK):
                weights = self._weights(described.iloc[start : start + _BLOCK])
                if fill:
                    weights += 1e-3 * self.popularity
                best = np.argpartition(-weights, n - 1, axis=1)[:, :n].ravel()
                rows = np.arange(len(weights)).repeat(n)
                clouds.append(sparse_matrix(rows, best, weights.shape, weights[rows, best]))
                advance(len(weights))
        result = vstack(clouds, format="csr")
        result.eliminate_zeros()
        return result

    def _weights(self, described: pd.DataFrame) -> np.ndarray:
        kernel = safe_sparse_dot(self._vectors(hashed_features(described)), self._examples, dense_output=True)
        weights = (self._targets.T @ cho_solve(self._factor, kernel.T, check_finite=False)).T.clip(min=0)
        for texts, precision in zip(_mention_texts(described), self._precision, strict=True):
            rows, tags = self._mentions(texts).nonzero()
            weights[rows, tags] += _MENTION_WEIGHT * precision[tags]
        return weights


def _mention_keys(spellings: pd.DataFrame, folding: Folding) -> dict[str, int]:
    """The spelling keys by which a text may mention each tag. A tag's own spelling comes first."""
    written = sorted((lower(tag), column) for tag, column in spellings.itertuples(index=False))
    own = {spelling_key(tag): column for tag, column in written}
    topics = {spelling_key(topic(tag)): column for tag, column in written}
    plurals = {f"{key}s": column for key, column in own.items() if len(key) > 2}
    return (plurals if folding >= Folding.LEMMAS else {}) | topics | own


def _precision(mentions: csr_array, counts: csr_array) -> np.ndarray:
    """The smoothed precision of each tag's mentions: how often an item that mentions the tag has it."""
    right, made = mentions.multiply(counts.sign()).sum(axis=0), mentions.sum(axis=0)
    average = (right.sum() + 1) / (made.sum() + 2)
    return (right + _PRIOR_MENTIONS * average) / (made + _PRIOR_MENTIONS)
