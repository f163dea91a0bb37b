"""Train, validation and test splits under the three evaluation protocols."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cinetaxa.datasets import Dataset
from cinetaxa.errors import InputError
from cinetaxa.features import Corpus
from cinetaxa.recommenders import Histories

PROTOCOLS = ("temporal", "cold-items", "user-folds")
FOLDS = 5

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Split:
    """A corpus divided into training data and held-out ratings.

    Attributes:
        train: All that a model may learn from. The catalogue and the graphs are whole.
        held_out: The other ratings, with the columns, categories and order of the divided dataset's.
        held: Marks the rows of `held_out` among the divided dataset's ratings.
        candidates: Marks the films that may be ranked; None for the whole catalogue.
        fold: The fifth of the users (`user-folds`) or films (`cold-items`) that is held out, from 0.
    """

    protocol: str
    train: Corpus
    held_out: pd.DataFrame
    held: Mask
    candidates: Mask | None
    fold: int
    _tested: pd.Index | None = None

    def validation(self) -> "Split":
        """The validation split: the protocol applied again to the training data.

        It tests the same users, or under `cold-items` the next fold of films.
        """
        if self.protocol == "cold-items":
            return _hold_out_films(self.train, (self.fold + 1) % FOLDS)
        return _hold_out_latest(self.train, self.protocol, self.fold, self._tested)

    def parts(self) -> pd.Categorical:
        """The part that each rating of the divided dataset is in: `train`, `validation` or `test`."""
        codes = np.full(len(self.held), 2, np.int8)
        codes[~self.held] = self.validation().held
        return pd.Categorical.from_codes(codes, ["train", "validation", "test"])


def split(corpus: Corpus, protocol: str = "temporal", *, fold: int = 0) -> Split:
    """Hold out the test ratings. The choice depends on ids and times, never on a rating's value."""
    if protocol not in PROTOCOLS:
        raise InputError(f"There is no protocol {protocol!r}. Choose from {', '.join(PROTOCOLS)}.")
    folds = 1 if protocol == "temporal" else FOLDS
    if not 0 <= fold < folds:
        raise InputError(f"{protocol} has no fold {fold}; its last is {folds - 1}.")
    if corpus.dataset.ratings.empty:
        raise InputError("The data has no ratings, so there is nothing to hold out.")
    if protocol == "cold-items":
        return _hold_out_films(corpus, fold)
    users = corpus.dataset.ratings["user"].cat.categories
    tested = users[_hashed_folds(users) == fold] if protocol == "user-folds" else None
    return _hold_out_latest(corpus, protocol, fold, tested)


def departures(dataset: Dataset, protocol: str) -> list[str]:
    """Notes on where this data forces a deviation from the protocol, and what is done instead."""
    if protocol == "cold-items":
        note = "The films' ids cannot be divided by 5, so a hash of the id picks the cold films."
        return [] if _has_numbered_films(dataset) else [note]
    note = "The ratings have no timestamps, so a fixed random fifth of each user's is held out, not the last."
    return [] if _has_times(dataset) else [note]


def _has_times(dataset: Dataset) -> bool:
    """Whether the ratings came with timestamps."""
    return bool(dataset.ratings["timestamp"].any())


def _has_numbered_films(dataset: Dataset) -> bool:
    """Whether the remainders of the films' ids, divided by 5, can divide the catalogue."""
    ids = dataset.items["item"]
    return bool(ids.str.fullmatch("[0-9]+").all()) and len(np.unique(_remainders(ids))) > 1


def _remainders(numbers: pd.Series) -> NDArray[np.int64]:
    return numbers.str[-1].astype("int64").to_numpy() % FOLDS


def _hashes(ids: Iterable[str]) -> NDArray[np.uint64]:
    """A 64-bit hash of each id, the same on every machine."""
    prefixes = b"".join(hashlib.sha256(id_.encode()).digest()[:8] for id_ in ids)
    return np.frombuffer(prefixes, ">u8").astype(np.uint64)


def _hashed_folds(ids: Iterable[str]) -> NDArray[np.int64]:
    """Assign ids to folds of equal size by their hashes, so that the order of the ids does not matter."""
    return np.argsort(np.argsort(_hashes(ids), kind="stable"), kind="stable") % FOLDS


def _hold_out_films(corpus: Corpus, fold: int) -> Split:
    """Hold out all ratings and tags of one fold of the films."""
    dataset = corpus.dataset
    ids = dataset.items["item"]
    films = dataset.ratings["item"].array.codes
    rated = np.zeros(len(ids), bool)
    rated[films] = True
    cold = rated & ((_remainders(ids) if _has_numbered_films(dataset) else _hashed_folds(ids)) == fold)
    held = cold[films]
    if held.all() or not held.any():
        raise InputError(f"cold-items cannot hold out a fifth of the {rated.sum()} rated films: too few.")
    taggings = ~dataset.taggings["item"].isin(ids[cold]).to_numpy()
    return Split(
        "cold-items", _training_corpus(corpus, held, taggings), dataset.ratings[held], held, cold, fold
    )


def _hold_out_latest(corpus: Corpus, protocol: str, fold: int, tested: pd.Index | None) -> Split:
    """Hold out the last fifth of each tested user's ratings; of every user's if `tested` is None."""
    dataset = corpus.dataset
    histories = Histories.of(dataset)
    counts = np.diff(histories.indptr)
    n_held = counts // 5  # what ceil(0.8 n) leaves, in whole numbers
    if tested is not None:
        n_held[~dataset.ratings["user"].cat.categories.isin(tested)] = 0
    if not n_held.any():
        raise InputError(f"{protocol} has nothing to hold out: it needs users with at least 5 ratings left.")
    # Each user's rows are in time order: a run of training ratings, then a run of held-out ones.
    held = np.repeat(np.tile([False, True], len(counts)), np.column_stack([counts - n_held, n_held]).ravel())
    if not _has_times(dataset):
        held[_shuffled(dataset, histories)] = held.copy()
    taggings = _earlier_taggings(dataset, histories, held, n_held)
    return Split(
        protocol, _training_corpus(corpus, held, taggings), dataset.ratings[held], held, None, fold, tested
    )


def _shuffled(dataset: Dataset, histories: Histories) -> NDArray[np.int64]:
    """A fixed random order of each user's ratings. Id order would hold out the same films for all."""
    rows = histories.rows
    pairs = _hashes(dataset.ratings["user"].cat.categories)[rows]
    pairs += _hashes(dataset.items["item"])[histories.items]
    return np.argsort(rows.astype(np.uint64) << 32 | pd.util.hash_array(pairs) >> 32, kind="stable")


def _earlier_taggings(dataset: Dataset, histories: Histories, held: Mask, n_held: NDArray[np.int64]) -> Mask:
    """Mark the taggings that training may use.

    A tested user keeps only tags on their training films, applied no later than the last of them.
    Removing just the tags on held-out films would let the training data depend on which those are.
    """
    taggings = dataset.taggings
    users = dataset.ratings["user"].cat.categories.get_indexer(taggings["user"])
    keep = (users < 0) | (n_held[users] == 0)
    if keep.all():
        return keep
    users, at_risk = users[~keep], taggings[~keep]
    films = pd.Index(dataset.items["item"]).get_indexer(at_risk["item"])
    earlier = histories.matrix(~held)[users, films]
    if _has_times(dataset):
        cuts = histories.timestamps[histories.indptr[1:] - n_held - 1]
        earlier &= at_risk["timestamp"].to_numpy() <= cuts[users]
    keep[~keep] = earlier
    return keep


def _training_corpus(corpus: Corpus, held: Mask, taggings: Mask) -> Corpus:
    return replace(corpus, dataset=corpus.dataset.subset(ratings=~held, taggings=taggings))
