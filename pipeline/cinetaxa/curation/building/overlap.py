"""Comparing a concept with the genres by the films that they share."""

from collections.abc import Mapping
from functools import cached_property

from cinetaxa.curation.building.rules import OverlapLimits


class Overlap:
    """How a concept's films lie among the genres that other sources give them.

    Only the `comparable` films count: those that both sides describe. `genres` holds no others.
    """

    def __init__(
        self, films: set[str], comparable: set[str], genres: Mapping[str, set[str]], limits: OverlapLimits
    ) -> None:
        self._all_films, self._comparable, self._genres, self._limits = films, comparable, genres, limits

    @cached_property
    def _films(self) -> set[str]:
        return self._all_films & self._comparable

    @cached_property
    def _shared(self) -> dict[str, int]:
        """The number of films in each genre; empty if there are too few to tell."""
        if len(self._films) < self._limits.min_films:
            return {}
        return {id_: len(self._films & own) for id_, own in self._genres.items()}

    def same(self) -> tuple[str, float] | None:
        """The genre that has much the same films, with the Dice coefficient."""
        size = len(self._films)
        dice = {id_: 2 * count / (size + len(self._genres[id_])) for id_, count in self._shared.items()}
        best = max(dice, key=dice.__getitem__, default=None)
        return (best, round(dice[best], 2)) if best and dice[best] >= self._limits.same else None

    def within(self) -> tuple[str, float] | None:
        """The smallest genre that holds nearly all the films, with their share."""
        size = len(self._films)
        holding = [id_ for id_, count in self._shared.items() if count >= self._limits.within * size]
        best = min(holding, key=lambda id_: len(self._genres[id_]), default=None)
        return (best, round(self._shared[best] / size, 2)) if best else None

    def contradicts(self, genre: str) -> bool:
        """Whether most of the films lie outside a genre that is large enough to hold them."""
        own, size = self._genres.get(genre, set()), len(self._films)
        return len(self._films & own) < size / 2 and len(own) >= max(size, self._limits.min_films)

    def refutes(self, genre: str) -> bool:
        """Whether there are enough films to tell, and nearly all lie outside a genre that others use."""
        is_used = len(self._genres.get(genre, ())) >= self._limits.min_films
        outside = len(self._films) - self._shared.get(genre, 0)
        return is_used and bool(self._shared) and outside >= self._limits.within * len(self._films)
