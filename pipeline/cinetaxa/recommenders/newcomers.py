"""What someone who is not in the data says of their taste."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cinetaxa.datasets import Dataset
from cinetaxa.errors import InputError
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.ids import Ids, film_positions, item_mask, item_positions

log = logging.getLogger(__name__)

_COMPARED_LIKES = 10


@dataclass(frozen=True, eq=False)
class Newcomer:
    """A new user's taste. Every part may be left out.

    Attributes:
        liked: Films, by title or id, that count as given the best rating, later than all of `ratings`.
        disliked: Films that are not listed, and that lower the films like them.
        concepts: The name of each concept that they like, with the ids of its films.
        ratings: Their own `item`, `rating` (on the dataset's scale) and `timestamp`, one row a film.
    """

    liked: Ids = ()
    disliked: Ids = ()
    concepts: Mapping[str, Ids] = field(default_factory=dict)
    ratings: pd.DataFrame | None = None

    @classmethod
    def of(cls, taste: Ids | Self) -> Self:
        """The newcomer who likes these films, or the given newcomer."""
        return taste if isinstance(taste, cls) else cls(taste)  # type: ignore[arg-type]

    def history(self, dataset: Dataset) -> Histories:
        """The one-row history that a model scores.

        It lacks the disliked films, since models read any rating as a sign of interest in a film's kind.
        """
        liked, disliked = film_positions(dataset, self.liked), film_positions(dataset, self.disliked)
        if len(both := np.intersect1d(liked, disliked)):
            raise InputError(f"{dataset.items['title'].iloc[both[0]]!r} is both liked and disliked.")
        named = Histories.newcomer(dataset, liked)
        if self.ratings is None:
            return named
        own = self.ratings.assign(item=item_positions(dataset, self.ratings["item"]))
        own = own[~own["item"].isin([*liked, *disliked])].sort_values(["timestamp", "item"])
        times = own["timestamp"].to_numpy(np.int64)
        return Histories(
            named.users,
            np.array([0, len(own) + len(named.items)]),
            np.append(own["item"].to_numpy(np.int32), named.items),
            np.append(own["rating"].to_numpy(np.float32), named.ratings),
            np.append(times, np.full(len(named.items), times.max(initial=0) + 1)),
            named.n_items,
        )

    def without_dislikes(
        self, dataset: Dataset, allowed: NDArray[np.bool_] | None
    ) -> NDArray[np.bool_] | None:
        """A mask of the films that may be listed, less the disliked ones. None stands for all films."""
        if not len(disliked := film_positions(dataset, self.disliked)):
            return allowed
        kept = ~np.isin(np.arange(len(dataset.items)), disliked)
        return kept if allowed is None else kept & allowed

    def branches(
        self, dataset: Dataset, history: Histories, allowed: NDArray[np.bool_] | None
    ) -> list[NDArray[np.bool_]]:
        """The masks that take turns in the list: each concept's films, then all films if any are rated."""
        listable = np.ones(history.n_items, bool) if allowed is None else allowed.copy()
        listable[history.items] = False
        branches = []
        for name, ids in self.concepts.items():
            if ((inside := item_mask(dataset, ids)) & listable).any():
                branches.append(inside)
            else:
                log.warning("No film under %r may be listed, so that concept has no effect.", name)
        return [*branches, np.ones(history.n_items, bool)] if branches and len(history.items) else branches

    def aversion(
        self, dataset: Dataset, history: Histories, similarities_to: Callable[[int], NDArray[np.float32]]
    ) -> NDArray[np.float32] | None:
        """From 0 to 1, how much more each film is like a disliked film than like the latest liked ones."""
        if not len(disliked := film_positions(dataset, self.disliked)):
            return None
        liked = history.items[history.ratings > dataset.scale.liked_above][-_COMPARED_LIKES:]

        def likeness(films: np.ndarray) -> NDArray[np.float32]:
            found = np.zeros(history.n_items, np.float32)
            for film in films:
                similarities = similarities_to(film)
                similarities[film] = 0
                np.maximum(found, similarities / similarities.max(initial=1e-9), out=found)
            return found

        return np.maximum(likeness(disliked) - likeness(liked), 0)
