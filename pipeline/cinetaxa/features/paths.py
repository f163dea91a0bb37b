"""Paths that join two films through a concept of the curated taxonomy, for explanations."""

from __future__ import annotations

import math
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from cinetaxa.taxonomy import distances

if TYPE_CHECKING:
    from cinetaxa.curation import Curated

_STEP_DISCOUNT = 0.8
"""The factor on a shared concept's score for each step between it and a film's own concept."""

_BROAD = 1 / 3
"""A concept that holds a larger share of the catalogue, as Drama does, explains nothing."""

_FIELD = 5
"""A top subject with this many narrower ones, such as Society, only groups them, and explains nothing."""


class ConceptPath(NamedTuple):
    """A path between two films.

    Attributes:
        iris: Its concepts, from one of the first film's own, up to the shared one and down to the second's.
        labels: Their labels.
        turn: The place of the shared concept among them.
        share: The share of the catalogue that is under the shared concept.
    """

    iris: list[str]
    labels: list[str]
    turn: int
    share: float

    @property
    def concept(self) -> str:
        """The IRI of the shared concept."""
        return self.iris[self.turn]

    def text(self, first: str, second: str) -> str:
        """The path between two titles, as in `Blade Runner → Cyberpunk → Science fiction ← Alien`."""
        rising = " → ".join([first, *self.labels[: self.turn + 1]])
        return " ← ".join([rising, *self.labels[self.turn + 1 :], second])


def _is_field(curated: Curated, iri: str) -> bool:
    taxonomy = curated.taxonomy
    is_top = any(parent in taxonomy.roots for parent in taxonomy.parents[iri])
    return curated.facets[iri] == "subject" and is_top and len(taxonomy.children.get(iri, ())) >= _FIELD


class SharedConceptPaths:
    """Finds the path between two films through the most informative telling concept that they share.

    A concept scores `log(films / films under it)`, discounted for each step between it and the two films.
    Films are given by their positions in the catalogue.
    """

    def __init__(self, curated: Curated) -> None:
        self._direct, self._iris, self._taxonomy = curated.direct, curated.iris, curated.taxonomy
        shares = {iri: curated.film_counts[iri] / len(curated.items) for iri in curated.telling}
        self._shares = {
            iri: share for iri, share in shares.items() if share <= _BROAD and not _is_field(curated, iri)
        }
        self._above_concept = cache(lambda iri: distances(self._taxonomy.parents, [iri]))
        self._above_film = lru_cache(10_000)(self._film_distances)

    def between(self, first: int, second: int) -> ConceptPath | None:
        """The path from one film to another, or None if they share no telling concept."""
        up, down = self._above_film(first), self._above_film(second)

        def score(iri: str) -> float:
            return -math.log(self._shares[iri]) * _STEP_DISCOUNT ** (up[iri] + down[iri])

        if (shared := max(sorted(up.keys() & down.keys()), key=score, default=None)) is None:
            return None
        iris = [*self._climb(first, shared), *self._climb(second, shared)[-2::-1]]
        return ConceptPath(iris, list(map(self._taxonomy.label, iris)), up[shared], self._shares[shared])

    def _concepts(self, film: int) -> list[str]:
        columns = self._direct.indices[self._direct.indptr[film] : self._direct.indptr[film + 1]]
        return [self._iris[column] for column in columns.tolist()]

    def _film_distances(self, film: int) -> dict[str, int]:
        """The distance from a film's nearest own concept to each telling concept that the film is under."""
        above = distances(self._taxonomy.parents, self._concepts(film))
        return {iri: steps for iri, steps in above.items() if iri in self._shares}

    def _climb(self, film: int, goal: str) -> list[str]:
        """A shortest path from a film's concepts up to another concept. Ties go by IRI."""
        path, choices = [], self._concepts(film)
        for steps in range(self._above_film(film)[goal], -1, -1):
            path.append(min(choice for choice in choices if self._above_concept(choice).get(goal) == steps))
            choices = list(self._taxonomy.parents[path[-1]])
        return path
