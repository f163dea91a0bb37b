"""Comparing a concept with the genres by the films that they share."""

from collections.abc import Mapping

from cinetaxa.curation.building.rules import OverlapLimits


class Overlap:
    """How a concept's films lie among the genres that other sources give them."""

    def __init__(self, films: set[str], genres: Mapping[str, set[str]], limits: OverlapLimits) -> None:
        self._size, self._genres, self._limits = len(films), genres, limits
        self._films = films
        enough = len(films) >= limits.min_films
        self._shared = {id_: len(films & own) for id_, own in genres.items()} if enough else {}

    def same(self) -> tuple[str, float] | None:
        """The genre that has much the same films, with the Dice coefficient."""
        dice = {id_: 2 * count / (self._size + len(self._genres[id_])) for id_, count in self._shared.items()}
        best = max(dice, key=dice.__getitem__, default=None)
        return (best, round(dice[best], 2)) if best and dice[best] >= self._limits.same else None

    def within(self) -> tuple[str, float] | None:
        """The smallest genre that holds nearly all the films, with their share."""
        holding = [id_ for id_, count in self._shared.items() if count >= self._limits.within * self._size]
        best = min(holding, key=lambda id_: len(self._genres[id_]), default=None)
        return (best, round(self._shared[best] / self._size, 2)) if best else None

    def contradicts(self, genre: str) -> bool:
        """Whether most of the films lie outside a genre that is large enough to hold them."""
        own = self._genres.get(genre, set())
        return len(self._films & own) < self._size / 2 and len(own) >= max(self._size, self._limits.min_films)
