"""The terms of a score, and the learned arrays that they are computed from."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cinetaxa.datasets import Scale
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.hybrid.content import interest
from cinetaxa.recommenders.hybrid.views import VIEWS, view_matrix, view_weights

Floats = NDArray[np.float32]

TERMS = {**dict.fromkeys(VIEWS, 0.8), "taste": 1.0, "bias": 0.8, "popularity": 0.2}
"""The terms of a core film's score, each with the weight that it has before any validation data is seen."""


@dataclass(frozen=True, eq=False)
class Reading:
    """One term that is linear in the history: Σ over the entries of weight × source · the film's target."""

    weights: Floats
    sources: Floats
    profiles: Floats

    @classmethod
    def of(cls, histories: Histories, weights: Floats, sources: Floats) -> Self:
        """A row's profile is the weighted sum of its films' sources."""
        return cls(weights, sources, view_matrix(histories, weights) @ sources)

    @classmethod
    def taste(cls, histories: Histories, scale: Scale, traits: Floats) -> Self:
        """The rated films' traits, scaled so that each profile has length 1."""
        raw = cls.of(histories, interest(histories, scale), traits)
        lengths = np.maximum(np.linalg.norm(raw.profiles, axis=1), 1e-6)
        return cls(raw.weights / lengths[histories.rows], traits, raw.profiles / lengths[:, None])

    def by_entry(self, history: Histories, targets: Floats) -> Floats:
        """Targets × entries of a one-row history; each row sums to the term."""
        return targets @ self.sources[history.items].T * self.weights


@dataclass(frozen=True, eq=False)
class Terms:
    """What the collaborative part and the content part have learned.

    Attributes:
        core: The positions of the films that have target vectors of their own.
        sources: Views × films × dimensions.
        targets: Core × dimensions.
        biases: One a core film.
        traits: Films × traits: what rating a film says of a user's taste.
        appeal: Films × traits: the taste that a film's facts speak to.
        popularity: The logarithm of each film's share of all likes; an estimate for an unrated film.
    """

    core: NDArray[np.int64]
    sources: Floats
    targets: Floats
    biases: Floats
    traits: Floats
    appeal: Floats
    popularity: Floats

    def readings(self, histories: Histories, scale: Scale) -> dict[str, Reading]:
        """The terms that depend on the rated films."""
        views = zip(VIEWS, view_weights(histories, scale), self.sources, strict=True)
        found = {name: Reading.of(histories, weights, sources) for name, weights, sources in views}
        return found | {"taste": Reading.taste(histories, scale, self.traits)}

    def core_targets(self, name: str) -> Floats:
        """What the named reading's profile is multiplied with."""
        return self.targets if name in VIEWS else self.appeal[self.core]

    def priors(self) -> dict[str, Floats]:
        """The terms that are the same for everyone, for each core film."""
        return {"bias": self.biases, "popularity": self.popularity[self.core]}
