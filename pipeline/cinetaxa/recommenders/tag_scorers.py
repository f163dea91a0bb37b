"""The two ways in which the tag-cloud models compare a film's cloud with a user's profile."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cinetaxa.features import scale_rows, sparse_matrix, unit_rows, with_values
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.profiles import decay_factors
from cinetaxa.tags import (
    StandardisedClouds,
    cosines,
    nearest_clouds,
    profile_scores,
    score_terms,
    summed_profiles,
)

_LEAST_WEIGHT = 1e-6


class Profiles(NamedTuple):
    """The personalized or the collaborative profiles of some histories.

    Attributes:
        clouds: The cloud of each entry of the histories, or -1 if the entry is not in its row's profile.
        share: The part of each row's score that this profile makes.
    """

    clouds: np.ndarray
    share: np.ndarray


@dataclass(eq=False)
class Scorer(ABC):
    """Base class of the scorers, which finds the clouds that make users' profiles.

    Attributes:
        clouds: Each film's collaborative cloud, then the personalized cloud of each of `pairs`.
        pairs: `user position * number of films + film position` of each film that a user tagged, ascending.
        personal_share: The personalized score's part, for a user who has tags of their own.
    """

    clouds: StandardisedClouds
    pairs: NDArray[np.int64]
    liked_above: float
    personal_share: float

    @cached_property
    def films(self) -> csr_array:
        """The films' clouds at length 1."""
        return unit_rows(self.clouds.weights[: len(self.clouds) - len(self.pairs)])

    def profiles(self, histories: Histories) -> tuple[Profiles, Profiles]:
        """The personalized and the collaborative profiles. A film with an empty cloud is in neither."""
        rows, liked = histories.rows, self._liked(histories)
        pairs = histories.users[rows] * histories.n_items + histories.items
        found = np.searchsorted(self.pairs, pairs)
        tagged = liked & (found < np.searchsorted(self.pairs, pairs, side="right"))
        starts = self.clouds.weights.indptr
        known = liked & (starts[histories.items + 1] > starts[histories.items])
        share = self.personal_share * _rows_with(histories, tagged)
        return (
            Profiles(np.where(tagged & (share[rows] > 0), histories.n_items + found, -1), share),
            Profiles(np.where(known & (share[rows] < 1), histories.items, -1), 1 - share),
        )

    def _liked(self, histories: Histories) -> NDArray[np.bool_]:
        return histories.ratings > self.liked_above

    @abstractmethod
    def scores(self, histories: Histories) -> NDArray[np.float32]:
        """Rows × films."""

    @abstractmethod
    def by_entry(self, history: Histories, items: np.ndarray) -> NDArray[np.float32]:
        """Items × entries: what each rated film of a one-row history adds to each item's score."""

    @abstractmethod
    def by_tag(self, history: Histories, items: np.ndarray) -> csr_array:
        """Items × tags: how much each tag counts in each item's score for a one-row history."""


def _rows_with(histories: Histories, entries: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.bincount(histories.rows[entries], minlength=len(histories)) > 0


@dataclass(eq=False)
class SummedScorer(Scorer):
    """Scores a film by its cosine with the sum of the profile's clouds, in which older films weigh less."""

    time_decay: float

    def sums(self, histories: Histories) -> csr_array:
        """Rows × tags: the two summed profiles, mixed by their shares. No row is longer than 1."""
        own, everyones = (
            summed_profiles(self._members(histories, clouds), self.clouds.weights, share)
            for clouds, share in self.profiles(histories)
        )
        return own + everyones

    def scores(self, histories: Histories) -> NDArray[np.float32]:
        return cosines(self.sums(histories), self.films)

    def by_entry(self, history: Histories, items: np.ndarray) -> NDArray[np.float32]:
        return (self.films[items] @ self._summands(history).T).toarray().astype(np.float32)

    def by_tag(self, history: Histories, items: np.ndarray) -> csr_array:
        own = self.films[items]
        return with_values(own, own.data * self._summands(history).sum(axis=0)[own.indices])

    def _members(self, histories: Histories, clouds: np.ndarray) -> csr_array:
        """Rows × clouds: the weight of each cloud in a summed profile. One's own few tags do not age."""
        held = clouds >= 0
        ages = decay_factors(histories, self.liked_above, self.films, self.time_decay)
        weights = np.where(clouds < histories.n_items, ages.clip(min=_LEAST_WEIGHT), 1)[held]
        shape = len(histories), len(self.clouds)
        return sparse_matrix(histories.rows[held], clouds[held], shape, weights).astype(np.float32)

    def _summands(self, history: Histories) -> csr_array:
        """Entries × tags: a one-row history's summed profile, divided among its films by their part in it."""
        parts = csr_array((len(history.items), self.films.shape[1]))
        for clouds, share in self.profiles(history):
            members = self._members(history, clouds)
            weights = np.where(clouds >= 0, members.toarray()[0, clouds], 0)
            terms = scale_rows(self.clouds.weights[clouds], weights)
            profile = summed_profiles(members, self.clouds.weights, share).toarray()[0]
            parts += with_values(
                terms, terms.data * profile[terms.indices] / terms.sum(axis=0)[terms.indices]
            )
        return parts


@dataclass(eq=False)
class NearestScorer(Scorer):
    """Scores a film by its similarities to the profile's nearest clouds, as the paper does.

    Attributes:
        from_zero: Whether a neutral film scores 0, and not the paper's 0.5, so that scores can be multiplied.
    """

    neighbours: int
    from_zero: bool

    def _liked(self, histories: Histories) -> NDArray[np.bool_]:
        """For a user who liked nothing, all that they rated stands in."""
        liked = super()._liked(histories)
        return liked | ~_rows_with(histories, liked)[histories.rows]

    def scores(self, histories: Histories) -> NDArray[np.float32]:
        films = self.clouds[: histories.n_items]
        scores = np.zeros((len(histories), histories.n_items), np.float32)
        for clouds, share in self.profiles(histories):
            held = clouds >= 0
            if held.any():
                starts = histories.where(held).indptr
                found = profile_scores(self.clouds, clouds[held], starts, films, self.neighbours)
                scores += share[:, None].astype(np.float32) * found
        return self._rescaled(scores)

    def by_entry(self, history: Histories, items: np.ndarray) -> NDArray[np.float32]:
        parts = np.zeros((len(items), len(history.items)), np.float32)
        for entries, _, part in self._nearest(history, items):
            parts[np.arange(len(items)), entries] += part
        totals = parts.sum(axis=1, keepdims=True)
        return parts * (self._rescaled(totals) / totals.clip(min=_LEAST_WEIGHT))

    def by_tag(self, history: Histories, items: np.ndarray) -> csr_array:
        own = self.films[items]
        shared = csr_array(own.shape)
        for _, clouds, part in self._nearest(history, items):
            shared += scale_rows(own.multiply(self.clouds.weights[clouds]), part)
        return shared

    def _rescaled(self, scores: np.ndarray) -> np.ndarray:
        return (2 * scores - 1).clip(min=0) if self.from_zero else scores

    def _nearest(self, history: Histories, items: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Yield each item's neighbour at each rank of each profile: its entry, cloud and score term."""
        for clouds, share in self.profiles(history):
            entries = np.flatnonzero(clouds >= 0)
            profile = self.clouds[clouds[entries]]
            nearest, similarities = nearest_clouds(profile, self.clouds[items], self.neighbours)
            yield from zip(
                entries[nearest], clouds[entries[nearest]], share * score_terms(similarities), strict=True
            )
