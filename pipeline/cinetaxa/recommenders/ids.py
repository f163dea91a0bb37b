"""Converting the ids of users and films to the positions that models use."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cinetaxa import datasets
from cinetaxa.datasets import Dataset
from cinetaxa.errors import InputError

Ids = Iterable[str | int] | str | int
"""Several ids, or one. A number stands for its digits."""


def user_ids(dataset: Dataset) -> pd.Index:
    """The users who have ratings, by position."""
    return dataset.ratings["user"].cat.categories


def user_positions(dataset: Dataset, users: Ids) -> NDArray[np.int64]:
    """Each user's position. An unknown user is an error."""
    return _positions(user_ids(dataset), users, "user", "the ratings")


def item_positions(dataset: Dataset, items: Ids) -> NDArray[np.int64]:
    """Each film's position. An unknown film is an error."""
    return _positions(dataset.ratings["item"].cat.categories, items, "item", "the catalogue")


def item_mask(dataset: Dataset, items: Ids) -> NDArray[np.bool_]:
    """A mask over the catalogue of the films with these ids. Such a mask is returned as it is."""
    if isinstance(items, np.ndarray) and items.dtype == bool and items.shape == (len(dataset.items),):
        return items
    mask = np.zeros(len(dataset.items), bool)
    mask[item_positions(dataset, items)] = True
    return mask


def film_positions(dataset: Dataset, films: Ids) -> NDArray[np.int64]:
    """The positions of films named by title or id. Text is tried as a title first; a number is an id."""
    return item_positions(dataset, [_film_id(dataset, film) for film in _as_iterable(films)])


@dataclass(frozen=True, eq=False)
class CatalogueChange:
    """Where films moved between two catalogues. Both are in id order, so films keep their order.

    Attributes:
        earlier: For each film of the later catalogue, its earlier position, or -1 if it is new.
        later: For each film of the earlier catalogue, its later position, or -1 if it was withdrawn.
    """

    earlier: NDArray[np.int64]
    later: NDArray[np.int64]

    @classmethod
    def between(cls, earlier: Dataset, later: Dataset) -> Self:
        """The change from one dataset's catalogue to another's."""
        old, new = pd.Index(earlier.items["item"]), pd.Index(later.items["item"])
        return cls(old.get_indexer(new), new.get_indexer(old))

    def survivors(self, films: NDArray[np.int64]) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
        """A mask of the films, given by earlier positions, that remain, and where those now are."""
        kept = self.later[films] >= 0
        return kept, self.later[films[kept]]


def _film_id(dataset: Dataset, film: str | int) -> str | int:
    return datasets.find_item(dataset.items, film) if isinstance(film, str) else film


def _as_iterable(ids: Ids) -> Iterable[str | int]:
    if isinstance(ids, pd.Series | pd.Index):
        return ids.tolist()
    return [ids] if isinstance(ids, str | int | np.integer) else ids


def _positions(known: pd.Index, ids: Ids, kind: str, where: str) -> NDArray[np.int64]:
    wanted = [str(one) for one in _as_iterable(ids)]
    positions = known.get_indexer(wanted).astype(np.int64)
    unknown = list(dict.fromkeys(wanted[at] for at in np.flatnonzero(positions < 0)))
    if unknown:
        named = ", ".join(map(repr, unknown[:5])) + (f" and {len(unknown) - 5:,} more" if unknown[5:] else "")
        held = f"{len(known):,} {kind}s, from {known[0]!r} to {known[-1]!r}" if len(known) else f"no {kind}s"
        raise InputError(f"Unknown {kind} {named}: there are {held} in {where}.")
    return positions
