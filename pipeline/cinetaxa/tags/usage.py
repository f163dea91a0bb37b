"""Telling tags that describe a film from personal ones, such as `owned`, by how people use them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cinetaxa.features import sparse_matrix

_MIN_CHANCES = 10
_PERSONAL = ((0.05, 0.3, 4), (0.3, 0.7, 2))
"""Each way of being personal: the least spread, the most agreement, and its highest ratio to chance."""
_DESCRIPTION = 3
"""A user who gives an item this many tags is describing it."""
_STATED = 0.2
"""A tag that this share of its items' descriptions name is descriptive."""
_PRIOR_ITEMS = 5


def personal_tags(applied: pd.DataFrame, stated: csr_array) -> NDArray[np.bool_]:
    """Mark the tags that say more about their user than about the item.

    Shelf marks and reminders differ from descriptions in three ways, and a personal tag shows all three:

    - spread: its users put it on a large share of all the items that they tag;
    - agreement: others who tag the same item seldom repeat it, and little more often than by chance;
    - company: it mostly stands alone, not among several tags.

    A tag is judged only once others had enough chances to repeat it, so one person's collection has none.

    Args:
        applied: The table that `applications` makes.
        stated: Items × tags, not 0 where the item's description names the tag. That speaks for the tag.
    """
    users = pd.factorize(applied["user"])[0]
    items, tags = applied["item"].to_numpy(np.int64), applied["tag"].to_numpy(np.int64)
    n_items, n_tags = stated.shape
    if not len(tags):
        return np.zeros(n_tags, bool)

    def together(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """For each tagging, how many share both values with it."""
        pairs = pd.factorize(first * (second.max() + 1) + second)[0]
        return np.bincount(pairs)[pairs]

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(tags, values, n_tags)

    company, uses = together(users, items), np.bincount(tags, minlength=n_tags)
    per_item = 1 / (np.bincount(users, 1 / company)[users] + _PRIOR_ITEMS)
    spread = total((together(users, tags) - 1) * per_item) / uses.clip(min=1)
    chances, repeats = total(np.bincount(items)[items] > company), total(together(items, tags) > 1)
    suspect = (
        (spread >= _PERSONAL[0][0])
        & (chances >= _MIN_CHANCES)
        & (total(company >= _DESCRIPTION) < uses / 2)
        & (total(stated[items, tags] != 0) < _STATED * uses)
    )
    if not suspect.any():
        return suspect

    # The repeats that there would be if each user scattered their tags over their items at random.
    at, n_users = suspect[tags], users.max() + 1
    rates = sparse_matrix(users[at], tags[at], (n_users, n_tags), per_item[at])
    taggers = sparse_matrix(items, users, (n_items, n_users)).sign()
    others = (taggers @ rates)[items[at], tags[at]] - rates[users[at], tags[at]]
    beyond_chance = (repeats + 1) / (np.bincount(tags[at], -np.expm1(-others), n_tags) + 1)
    ways = [
        (spread >= least) & (repeats < agreement * chances) & (beyond_chance < most)
        for least, agreement, most in _PERSONAL
    ]
    return suspect & np.any(ways, axis=0)
