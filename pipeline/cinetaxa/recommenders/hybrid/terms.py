"""The terms of a score, and the learned arrays that they are computed from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cinetaxa.datasets import Scale
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.hybrid.content import interest
from cinetaxa.recommenders.hybrid.eras import current_eras
from cinetaxa.recommenders.hybrid.views import VIEWS, view_matrix, view_weights

Floats = NDArray[np.float32]

TERMS = {
    **dict.fromkeys(VIEWS, 0.8),
    "taste": 1.0,
    "mood": 0.0,
    "era": 0.5,
    "bias": 0.8,
    "popularity": 0.2,
}
"""The terms of a core film's score, each with the weight that it has before any validation data is seen."""


@dataclass(frozen=True, eq=False)
class Reading:
    """One term that is linear in the history: Σ over the entries of weight × source · the film's target."""

    weights: Floats
    sources: Floats
    profiles: Floats

    @classmethod
    def of(cls, histories: Histories, weights: Floats, sources: Floats, *, cosine: bool = False) -> "Reading":
        """With `cosine`, a row's weights are scaled so that its profile has length 1."""
        profiles = view_matrix(histories, weights) @ sources
        if not cosine:
            return cls(weights, sources, profiles)
        lengths = np.maximum(np.linalg.norm(profiles, axis=1), 1e-6)
        return cls(weights / lengths[histories.rows], sources, profiles / lengths[:, None])

    def by_entry(self, history: Histories, targets: Floats) -> Floats:
        """Targets × entries of a one-row history; each row sums to the term."""
        return targets @ self.sources[history.items].T * self.weights


@dataclass(frozen=True, eq=False)
class Terms:
    """What the collaborative part, the content part and the eras have learned.

    Attributes:
        core: The positions of the films that have target vectors of their own.
        sources: Views × films × dimensions.
        targets: Core × dimensions.
        biases: One a core film.
        traits: Films × traits: what rating a film says of a user's taste.
        appeal: Films × traits: the taste that a film's facts speak to.
        popularity: The logarithm of each film's share of all likes; an estimate for an unrated film.
        era_bounds: The times between the eras.
        era_lifts: Eras × core.
    """

    core: NDArray[np.int64]
    sources: Floats
    targets: Floats
    biases: Floats
    traits: Floats
    appeal: Floats
    popularity: Floats
    era_bounds: NDArray[np.int64]
    era_lifts: Floats

    def readings(self, histories: Histories, scale: Scale) -> dict[str, Reading]:
        """The terms that depend on the rated films."""
        views = dict(zip(VIEWS, view_weights(histories, scale), strict=True))
        found = {
            name: Reading.of(histories, views[name], sources)
            for name, sources in zip(VIEWS, self.sources, strict=True)
        }
        found["taste"] = Reading.of(histories, interest(histories, scale), self.traits, cosine=True)
        found["mood"] = Reading.of(histories, views["recent"], self.traits, cosine=True)
        return found

    def core_targets(self, name: str) -> Floats:
        """What the named reading's profile is multiplied with."""
        return self.targets if name in VIEWS else self.appeal[self.core]

    def priors(self, histories: Histories) -> dict[str, Floats]:
        """The other terms, each of which broadcasts to rows × core."""
        era = self.era_lifts[current_eras(histories, self.era_bounds)]
        return {"era": era, "bias": self.biases, "popularity": self.popularity[self.core]}
