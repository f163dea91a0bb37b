"""The terms for newcomers and short histories, which lean on the concepts that their films share."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cinetaxa.datasets import Scale
from cinetaxa.features import scale_rows, with_values
from cinetaxa.recommenders.histories import Histories, typical_count

_FEW, _SHORT = 3, 15
"""The terms count in full up to the first number of ratings, and fade out towards the second."""
_NEWCOMER_FLOOR = 0.5
"""The part of the theme's term that a newcomer keeps, however many films they rated."""
_POPULARITY_UP_TO = 0.75
"""The obscurity of the named films from which popularity counts less for a newcomer, not more."""
_BASE_WEIGHT = 0.8
_OBSCURE_WEIGHT = 12
_USUAL_MATCH = 4
"""The usual match of the tenth best film, at which the theme's term is 1 before it is weighted."""


def themed_rows(histories: Histories) -> NDArray[np.int64]:
    """The rows whose theme counts: those of newcomers, and short ones."""
    return np.flatnonzero((np.diff(histories.indptr) > 0) & (_strength(histories) > 0))


def _shortness(histories: Histories) -> NDArray[np.float32]:
    lengths = np.diff(histories.indptr).astype(np.float32)
    return np.clip((_SHORT - lengths) / (_SHORT - _FEW), 0, 1)


def _strength(histories: Histories) -> NDArray[np.float32]:
    return np.maximum(_shortness(histories), np.float32(_NEWCOMER_FLOOR) * (histories.users < 0))


class Themes:
    """Scores films by a history's theme: the rare concepts that most of its liked films share.

    The weight rises steeply as the history's films have fewer ratings, since less is then known of their
    audience. `concepts` is films × concepts with 1 for each member, and `counts` is each film's ratings.
    """

    def __init__(self, concepts: csr_array, counts: np.ndarray, scale: Scale) -> None:
        self.concepts, self.scale = concepts, scale
        typical = typical_count(counts)
        self.obscurity = (typical / (typical + counts)).astype(np.float32)
        carriers = np.bincount(concepts.indices, minlength=concepts.shape[1])
        self.rarity = np.log(concepts.shape[0] / np.maximum(carriers, 1), dtype=np.float32) ** 1.5

    @cached_property
    def _lengths(self) -> NDArray[np.float32]:
        """The total rarity of each film's concepts."""
        return np.maximum(self.concepts @ self.rarity, 1e-3)

    @cached_property
    def _discounts(self) -> NDArray[np.float32]:
        """A mild discount on much-described films, which would match every theme."""
        lengths = self._lengths
        return (lengths / np.median(lengths[lengths >= min(lengths.max(), 2e-3)])) ** -0.25

    def scores(self, histories: Histories, popularity: NDArray[np.float32]) -> NDArray[np.float32]:
        """What to add to the scores of `themed_rows`: the theme, and for a newcomer some popularity.

        The model predicts a user's next film. A newcomer's other favourites are better known than that.
        """
        net, unit_weights = self._concept_weights(histories)
        matches, factors = self._matches(histories, net, unit_weights)
        leaning = _shortness(histories) * (_POPULARITY_UP_TO - self._obscurity_of(histories))
        leaning *= histories.users < 0
        return factors[:, None] * matches + leaning[:, None] * popularity

    def contributions(self, history: Histories, items: NDArray[np.int64]) -> NDArray[np.float32]:
        """Each entry's part of the theme's term for a one-row history: items × entries."""
        net, unit_weights = self._concept_weights(history)
        _, factors = self._matches(history, net, unit_weights)
        scored = scale_rows(self.concepts[items], factors * self._discounts[items])
        shared = scored.multiply(with_values(net, unit_weights)) @ self.concepts[history.items].T
        return shared.toarray() * self._votes(history)

    def cosines(self, item: int) -> NDArray[np.float32]:
        """The cosine between one film's concepts and each film's, in which a rare concept counts for more."""
        shared = self.concepts @ (self.concepts[[item]].toarray()[0] * self.rarity)
        return shared / np.sqrt(self._lengths * self._lengths[item])

    def _votes(self, histories: Histories) -> NDArray[np.float32]:
        return np.sign(histories.ratings - np.float32(self.scale.liked_above))

    def _obscurity_of(self, histories: Histories) -> NDArray[np.float32]:
        """The mean obscurity of each row's films: 0 for the best known, 1 for unrated ones."""
        return histories.matrix() @ self.obscurity / np.diff(histories.indptr).clip(min=1).astype(np.float32)

    def _concept_weights(self, histories: Histories) -> tuple[csr_array, NDArray[np.float32]]:
        """Each row's likes less dislikes of each concept, and for each such entry the weight of one vote.

        A concept's weight is its rarity times the cube of its share of the votes.
        """
        net = histories.matrix(self._votes(histories)) @ self.concepts
        voters = (np.diff(histories.indptr) + 1).astype(np.float32).repeat(np.diff(net.indptr))
        return net, np.square(net.data) / voters**3 * self.rarity[net.indices]

    def _matches(
        self, histories: Histories, net: csr_array, unit_weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows × films of matches with the theme, and the factor on each row.

        Dividing by the root of the tenth best match keeps a clear theme ahead of a faint one, but not far.
        """
        weights = with_values(net, net.data * unit_weights)
        matches = (self.concepts @ weights.T).T.toarray() * self._discounts
        place = max(matches.shape[1] - 10, 0)
        tenth = np.maximum(np.partition(np.abs(matches), place, axis=1)[:, place], 0.1)
        weight = _BASE_WEIGHT + _OBSCURE_WEIGHT * self._obscurity_of(histories) ** 4
        return matches, _strength(histories) * weight / np.sqrt(_USUAL_MATCH * tenth)
