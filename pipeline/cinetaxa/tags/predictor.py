"""The tag predictor: a regression from item descriptions to tag clouds."""

from functools import reduce
from operator import add

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array, hstack, vstack
from sklearn.utils.extmath import safe_sparse_dot

from cinetaxa import progress
from cinetaxa.errors import InputError
from cinetaxa.features import scale_rows, sparse_matrix, unit_rows
from cinetaxa.parallel import spans
from cinetaxa.tags.clouds import applications, collaborative_clouds
from cinetaxa.tags.folding import Folding, fold, lower, spelling_key, topic
from cinetaxa.tags.usage import personal_tags
from cinetaxa.tags.words import hashed_features, mention_finder

MAX_EXAMPLES = 5000
"""The regression is cubic in its examples, so it learns from this many of the best-tagged items."""

# Chosen on a validation part of the training films: see benchmarks/tags.py.
_KERNEL_WEIGHTS = {
    "words": 2.0,
    "title": 0.6,
    "attributes": 3.5,
    "attribute words": 0.8,
    "ancestors": 0.3,
    "people": 0.6,
    "genres": 0.2,
    "year": 0.2,
}
_RIDGE = 2.0
_MENTION_WEIGHTS = {"title": 0.3, "text": 0.35, "attributes": 0.25, "people": 0.35}
_RULE_WEIGHT = 0.15
_WEAKEST_RULE = 0.1
# Pseudo-counts that smooth the rules and the precision of mentions.
_PRIOR_CARRIERS, _PRIOR_MENTIONS = 1.5, 3
# A tag is a person's name if this share of its items credit someone of that name.
_CREDITED_SHARE = 0.25
# An item with this many tags counts as a whole example.
_WELL_TAGGED = 10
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


def _texts(described: pd.DataFrame) -> dict[str, list[str]]:
    """The texts that are searched for tags, by the keys of `_MENTION_WEIGHTS`."""
    joined = described.assign(attributes=described["attributes"] + "\n" + described["genres"])
    return {field: joined[field].tolist() for field in _MENTION_WEIGHTS}


def _full_names(people: pd.Series) -> set[str]:
    """The spelling keys of the credited names. One word, such as Prince, need not mean the person."""
    return {spelling_key(lower(name)) for name in set("\n".join(people).splitlines()) if " " in name}


def _best_tagged(counts: csr_array) -> np.ndarray:
    """The rows with the most tags, which are the ones to learn from."""
    sizes = np.diff(counts.indptr)
    return np.sort(np.argsort(-sizes, kind="stable")[: min(MAX_EXAMPLES, np.count_nonzero(sizes))])


class TagPredictor:
    """Kernel ridge regression from descriptions to clouds, plus two kinds of direct evidence.

    These are the tags that a description spells out, and those that one of its attributes mostly goes with.
    Personal tags, such as `owned`, are never predicted.

    Attributes:
        names: The tags that it can predict.
        popularity: The share of the examples that have each of them.
    """

    def __init__(self, described: pd.DataFrame, taggings: pd.DataFrame, folding: Folding) -> None:
        """Learn from the taggings of described items. There must be at least one."""
        codes, names = fold(taggings["tag"], folding)
        applied = applications(taggings, described.index, codes)
        common = _common_tags(applied)
        counts = collaborative_clouds(applied, (len(described), len(names)))[:, common]
        examples = _best_tagged(counts)
        column = pd.Index(common).get_indexer(codes)
        spellings = pd.DataFrame({"tag": taggings["tag"].array, "column": column}).drop_duplicates()
        self._mentions = mention_finder(
            _mention_keys(spellings[spellings["column"] >= 0], folding), len(common)
        )
        mentions = {field: self._mentions(texts) for field, texts in _texts(described.iloc[examples]).items()}

        rows, columns = reduce(add, mentions.values()).nonzero()
        stated = sparse_matrix(examples[rows], common[columns], (len(described), len(names)))
        self._kept = np.flatnonzero(~personal_tags(applied, stated)[common])
        if not len(self._kept):
            raise InputError("All the tags that are in common use are personal, so there is none to predict.")
        self.names = [names[tag] for tag in common[self._kept]]

        full_names = _full_names(described["people"])
        described, sizes = described.iloc[examples], np.diff(counts.indptr)[examples]
        counts = counts[examples][:, self._kept]
        self.popularity = counts.sign().mean(axis=0)
        # On an item with few tags, a missing tag says little: nobody may have looked.
        sample_weights = np.minimum(sizes / _WELL_TAGGED, 1)
        # Without the division, the few items that everyone tags would lend their tags to all others.
        self._targets = scale_rows(counts.power(0.25), np.minimum((5 / sizes) ** 0.4, 1)).astype(np.float32)
        self._precision = {
            field: _precision(scale_rows(found[:, self._kept], sample_weights), counts)
            for field, found in mentions.items()
        }

        credited = mentions["people"][:, self._kept].multiply(counts.sign()).sum(axis=0)
        self._names_a_person = credited >= _CREDITED_SHARE * counts.sign().sum(axis=0).clip(min=1)
        # The tagged films may all lack credits, while others show that the tag is somebody's name.
        self._names_a_person |= [spelling_key(name) in full_names for name in self.names]

        counted = hashed_features(described)
        self._rules = _rules(scale_rows(counted["attributes"].sign(), sample_weights), counts)
        self._idf = {
            kind: 1 + np.log((len(examples) + 1) / (found.count_nonzero(axis=0) + 1), dtype=np.float32)
            for kind, found in counted.items()
        }
        vectors = self._vectors(counted)
        self._examples = vectors.T.tocsr()
        kernel = safe_sparse_dot(vectors, self._examples, dense_output=True)
        kernel[np.diag_indices_from(kernel)] += _RIDGE / sample_weights
        self._factor = cho_factor(kernel.T, overwrite_a=True, check_finite=False)

    def _vectors(self, counted: dict[str, csr_array]) -> csr_array:
        """Items × features: each kind's TF-IDF weights at its own length, side by side."""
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
            for block in spans(len(described), _BLOCK):
                weights = self._weights(described.iloc[block])
                if fill:
                    weights += (1e-3 * self.popularity).astype(weights.dtype)
                best = np.argpartition(-weights, n - 1, axis=1)[:, :n].ravel()
                rows = np.arange(len(weights)).repeat(n)
                clouds.append(sparse_matrix(rows, best, weights.shape, weights[rows, best]))
                advance(len(weights))
        result = vstack(clouds, format="csr")
        result.eliminate_zeros()
        return result

    def _weights(self, described: pd.DataFrame) -> np.ndarray:
        """Items × tags: the regression's estimate, plus the strongest rule, plus the mentions."""
        counted = hashed_features(described)
        kernel = safe_sparse_dot(self._vectors(counted), self._examples, dense_output=True)
        weights = self._targets.T @ cho_solve(self._factor, kernel.T, check_finite=False)
        weights = np.maximum(weights.T, 0, order="C")

        rows, attributes = counted["attributes"].nonzero()
        rules = self._rules[attributes].tocoo()
        cells = rows[rules.row], rules.col
        np.maximum.at(weights, cells, (weights[cells] + _RULE_WEIGHT * rules.data).astype(weights.dtype))

        # A film may resemble an actor's others, but is not theirs unless its description names them.
        plausible = np.tile(~self._names_a_person, (len(described), 1))
        for field, texts in _texts(described).items():
            rows, tags = self._mentions(texts)[:, self._kept].nonzero()
            weights[rows, tags] += _MENTION_WEIGHTS[field] * self._precision[field][tags]
            plausible[rows, tags] = True
        weights *= plausible
        return weights


def _rules(carriers: csr_array, counts: csr_array) -> csr_array:
    """Attributes × tags: the smoothed share of an attribute's items that have the tag, where it is high."""
    rules = scale_rows(csr_array(carriers.T @ counts.sign()), 1 / (carriers.sum(axis=0) + _PRIOR_CARRIERS))
    return rules.multiply(rules >= _WEAKEST_RULE)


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
