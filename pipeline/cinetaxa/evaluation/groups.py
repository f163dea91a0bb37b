"""Groups of users by activity and of films by popularity. Equal counts are always in one group."""

import numpy as np
from numpy.typing import NDArray

USER_GROUPS = ("light", "medium", "heavy")
FILM_GROUPS = ("tail", "middle", "head")


def user_groups(ratings: np.ndarray) -> NDArray[np.intp]:
    """Each user's position in `USER_GROUPS`: thirds of the users, by their number of training ratings.

    >>> user_groups(np.array([9, 1, 2, 2, 5, 7])).tolist()
    [2, 0, 0, 0, 1, 2]
    """
    return _thirds(ratings, np.ones(len(ratings)))


def film_groups(raters: np.ndarray) -> NDArray[np.intp]:
    """Each film's position in `FILM_GROUPS`, which hold a third of the training ratings each.

    >>> film_groups(np.array([9, 0, 2, 3, 4, 4, 5])).tolist()
    [2, 0, 0, 0, 0, 0, 1]
    """
    return _thirds(raters, raters)


def _thirds(counts: np.ndarray, weights: np.ndarray) -> NDArray[np.intp]:
    limits = np.quantile(counts, [1 / 3, 2 / 3], weights=weights, method="inverted_cdf")
    return np.searchsorted(limits, counts)
