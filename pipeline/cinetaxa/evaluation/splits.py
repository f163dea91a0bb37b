"""Train, validation and test splits under each evaluation protocol."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cinetaxa.columns import is_in
from cinetaxa.datasets import Dataset
from cinetaxa.errors import InputError
from cinetaxa.features import Corpus
from cinetaxa.recommenders import Histories
from cinetaxa.text import utc

PROTOCOLS = ("temporal", "leave-last-out", "global-time", "cold-items", "user-folds", "newcomers")
USER_FOLDED = ("user-folds", "newcomers")
"""The protocols that test one fold of the users at a time."""

FOLDED = ("cold-items", *USER_FOLDED)
PARTS = ("train", "validation", "test")
FOLDS = 5
NAMED_FILMS = 3

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Split:
    """A corpus divided into training data and held-out ratings.

    Attributes:
        whole: The dataset that was divided.
        train: All that a model may learn from. The catalogue and the graphs are whole.
        held: Marks the held-out ratings among those of `whole`.
        fold: The fifth of the users or films that is held out, from 0.
        seed: The seed of whatever the protocol draws at random.
        candidates: Marks the films that may be ranked; None for the whole catalogue.
        named: Under `newcomers`, marks the ratings of the films that the newcomers name. They are neither
            held out nor in `train`: a model is told of them when it scores.
        tested: Under `user-folds`, the users of the fold.
    """

    protocol: str
    whole: Dataset
    train: Corpus
    held: Mask
    fold: int = 0
    seed: int = 0
    candidates: Mask | None = None
    named: Mask | None = None
    tested: pd.Index | None = None

    @property
    def held_out(self) -> pd.DataFrame:
        """The held-out ratings, with the columns, categories and order of the divided dataset's."""
        return self.whole.ratings[self.held]

    def validation(self) -> "Split":
        """The validation split: the protocol applied again to the training data.

        It tests the same users, or under `cold-items` and `newcomers` another fold.
        """
        step = self.protocol in ("cold-items", "newcomers")
        return _divide(self.train, self.protocol, (self.fold + step) % FOLDS, self.seed, self.tested)

    def parts(self) -> pd.Categorical:
        """The part that each rating of the divided dataset is in: `train`, `validation` or `test`.

        The films that newcomers name are in `train`, which is where other tools look for a history.
        """
        codes = self.held * np.int8(2)
        codes[~self.held if self.named is None else ~(self.held | self.named)] = self.validation().held
        return pd.Categorical.from_codes(codes, PARTS)

    def histories(self, users: pd.Index) -> Histories:
        """What a model is told of these users when it scores. Those not in `train` come as new users."""
        dataset = self.train.dataset
        positions = dataset.ratings["user"].cat.categories.get_indexer(users)
        if self.named is not None:
            # As `recommend --liked` gives them: with the best rating, at the latest time.
            named = Histories.of(self.whole).where(self.named)
            named = named.take(self.whole.ratings["user"].cat.categories.get_indexer(users))
            ratings = np.full_like(named.ratings, dataset.scale.high)
            times = np.full_like(named.timestamps, dataset.ratings["timestamp"].max())
            items = named.items[np.lexsort((named.items, named.rows))]
            return replace(named, users=positions, items=items, ratings=ratings, timestamps=times)
        found = Histories.of(dataset).take(positions.clip(min=0))
        if (positions < 0).any():
            found = found.where((positions >= 0)[found.rows])
        return replace(found, users=positions)


def split(corpus: Corpus, protocol: str = "temporal", *, fold: int = 0, seed: int = 0) -> Split:
    """Hold out the test ratings. Only `newcomers` looks at a rating's value, to find liked films."""
    check_protocol(protocol)
    folds = FOLDS if protocol in FOLDED else 1
    if not 0 <= fold < folds:
        raise InputError(f"{protocol} has no fold {fold}; its last is {folds - 1}.")
    if corpus.dataset.ratings.empty:
        raise InputError("The data has no ratings, so there is nothing to hold out.")
    users = corpus.dataset.ratings["user"].cat.categories
    tested = users[_hashed_folds(users, seed) == fold] if protocol == "user-folds" else None
    return _divide(corpus, protocol, fold, seed, tested)


def check_protocol(protocol: str) -> None:
    """Refuse a name that is not in `PROTOCOLS`."""
    if protocol not in PROTOCOLS:
        raise InputError(f"There is no protocol {protocol!r}. Choose from {', '.join(PROTOCOLS)}.")


def is_drawn(dataset: Dataset, protocol: str) -> bool:
    """Whether the split of this data is drawn at random, so that another seed gives another split."""
    if protocol == "cold-items":
        return not _has_numbered_films(dataset)
    return protocol in USER_FOLDED or not dataset.has_timestamps


def departures(dataset: Dataset, protocol: str) -> list[str]:
    """Notes on where this data forces a deviation from the protocol, and what is done instead."""
    if protocol == "cold-items":
        note = "The films' ids cannot be divided by 5, so a hash of the id picks the cold films."
        return [] if _has_numbered_films(dataset) else [note]
    share = "one" if protocol == "leave-last-out" else "fifth"
    note = (
        f"The ratings have no timestamps, so a fixed random {share} of each user's is held out, not the last."
    )
    return [] if protocol == "newcomers" or dataset.has_timestamps else [note]


def has_rated(dataset: Dataset, pairs: pd.DataFrame, among: Mask | None = None) -> Mask:
    """Mark the `user` and `item` pairs that have a rating, or one `among` the marked ratings."""
    users, films = (
        dataset.ratings[name].cat.categories.get_indexer(pairs[name]) for name in ("user", "item")
    )
    if (found := (users >= 0) & (films >= 0)).any():
        found[found] = Histories.of(dataset).matrix(among)[users[found], films[found]]
    return found


def _has_numbered_films(dataset: Dataset) -> bool:
    """Whether the remainders of the films' ids, divided by 5, can divide the catalogue."""
    ids = dataset.items["item"]
    return bool(ids.str.fullmatch("[0-9]+").all()) and len(np.unique(_remainders(ids))) > 1


def _remainders(numbers: pd.Series) -> NDArray[np.int64]:
    return numbers.str[-1].astype("int64").to_numpy() % FOLDS


def _hashes(ids: Iterable[str], seed: int) -> NDArray[np.uint64]:
    """A 64-bit hash of each id, the same on every machine."""
    salt = f"{seed}\0" if seed else ""
    prefixes = b"".join(hashlib.sha256((salt + id_).encode()).digest()[:8] for id_ in ids)
    return np.frombuffer(prefixes, ">u8").astype(np.uint64)


def _hashed_folds(ids: Iterable[str], seed: int) -> NDArray[np.int64]:
    """Assign ids to folds of equal size by their hashes, so that the order of the ids does not matter."""
    return np.argsort(np.argsort(_hashes(ids, seed), kind="stable"), kind="stable") % FOLDS


def _shuffled(dataset: Dataset, histories: Histories, seed: int) -> NDArray[np.int64]:
    """A fixed random order of each user's ratings. Id order would pick the same films for all."""
    rows = histories.rows
    pairs = _hashes(dataset.ratings["user"].cat.categories, seed)[rows]
    pairs += _hashes(dataset.items["item"], seed)[histories.items]
    return np.argsort(rows.astype(np.uint64) << 32 | pd.util.hash_array(pairs) >> 32, kind="stable")


def _divide(corpus: Corpus, protocol: str, fold: int, seed: int, tested: pd.Index | None) -> Split:
    dataset, cold, named = corpus.dataset, None, None
    if protocol == "cold-items":
        held, taggings, cold = _hold_out_films(dataset, fold, seed)
    elif protocol == "newcomers":
        held, taggings, named = _hold_out_users(dataset, fold, seed)
    elif protocol == "global-time":
        held, taggings = _hold_out_future(dataset)
    else:
        held, taggings = _hold_out_latest(dataset, protocol, seed, tested)
    train = dataset.subset(ratings=~held if named is None else ~(held | named), taggings=taggings)
    return Split(protocol, dataset, replace(corpus, dataset=train), held, fold, seed, cold, named, tested)


def _hold_out_films(dataset: Dataset, fold: int, seed: int) -> tuple[Mask, Mask, Mask]:
    """All ratings of one fold of the films, the taggings of the other films, and the fold's films."""
    ids = dataset.items["item"]
    films = dataset.ratings["item"].array.codes
    rated = np.zeros(len(ids), bool)
    rated[films] = True
    cold = rated & ((_remainders(ids) if _has_numbered_films(dataset) else _hashed_folds(ids, seed)) == fold)
    held = cold[films]
    if held.all() or not held.any():
        raise InputError(f"cold-items cannot hold out a fifth of the {rated.sum()} rated films: too few.")
    return held, ~is_in(dataset.taggings["item"], ids[cold]), cold


def _hold_out_users(dataset: Dataset, fold: int, seed: int) -> tuple[Mask, Mask, Mask]:
    """The unnamed ratings of one fold of the users, the other users' taggings, and the named ratings.

    A user who liked too few films to name some and have one left stays in the training data.
    """
    users, histories = dataset.ratings["user"].cat.categories, Histories.of(dataset)
    rows, liked = histories.rows, histories.ratings >= dataset.scale.relevant_from
    new = np.bincount(rows[liked], minlength=len(users)) > NAMED_FILMS
    new &= _hashed_folds(users, seed) == fold
    if new.all() or not new.any():
        raise InputError(
            f"newcomers has nobody to hold out: it needs more users who rated over {NAMED_FILMS} films "
            f"{dataset.scale.relevant_from:g} or higher."
        )
    choices = np.flatnonzero(liked & new[rows])
    choices = choices[_shuffled(dataset, histories.where(liked & new[rows]), seed)]
    places = np.arange(len(choices)) - np.searchsorted(rows[choices], rows[choices])
    named = np.zeros(len(rows), bool)
    named[choices[places < NAMED_FILMS]] = True
    return new[rows] & ~named, ~is_in(dataset.taggings["user"], users[new]), named


def _hold_out_future(dataset: Dataset) -> tuple[Mask, Mask]:
    """The ratings after the moment by which four fifths had been given, and the taggings up to it."""
    if not dataset.has_timestamps:
        raise InputError("global-time needs timestamps, and the ratings have none.")
    times = dataset.ratings["timestamp"].to_numpy()
    last = len(times) - len(times) // 5 - 1
    cut = np.partition(times, last)[last]
    held = times > cut
    if not held.any():
        raise InputError(f"global-time has nothing to hold out: no rating is later than {utc(cut)}.")
    taggings = dataset.taggings
    keep = taggings["timestamp"].to_numpy() <= cut
    # An undated tag may be from the future, unless it came with a rating from the past.
    if (undated := taggings["timestamp"].to_numpy() == 0).any():
        keep[undated] = has_rated(dataset, taggings[undated], ~held)
    return held, keep


def _hold_out_latest(
    dataset: Dataset, protocol: str, seed: int, tested: pd.Index | None
) -> tuple[Mask, Mask]:
    """The last rating or fifth of each tested user (of all if None), and the taggings that came before."""
    histories = Histories.of(dataset)
    counts = np.diff(histories.indptr)
    if protocol == "leave-last-out":
        least, n_held = 2, (counts >= 2).astype(np.int64)
    else:
        least, n_held = 5, counts // 5  # what ceil(0.8 n) leaves, in whole numbers
    if tested is not None:
        n_held[~is_in(dataset.ratings["user"].cat.categories, tested)] = 0
    if not n_held.any():
        raise InputError(
            f"{protocol} has nothing to hold out: it needs users with at least {least} ratings left."
        )
    # Each user's rows are in time order: a run of training ratings, then a run of held-out ones.
    held = np.repeat(np.tile([False, True], len(counts)), np.column_stack([counts - n_held, n_held]).ravel())
    if not dataset.has_timestamps:
        held[_shuffled(dataset, histories, seed)] = held.copy()
    return held, _earlier_taggings(dataset, histories, held, n_held)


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
    earlier = has_rated(dataset, at_risk, ~held)
    if dataset.has_timestamps:
        cuts = histories.timestamps[histories.indptr[1:] - n_held - 1]
        earlier &= at_risk["timestamp"].to_numpy() <= cuts[users]
    keep[~keep] = earlier
    return keep
