"""What someone who is not in the data says of their taste."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from cinetaxa.datasets import Dataset
from cinetaxa.errors import InputError
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.ids import Ids, film_positions, item_positions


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
