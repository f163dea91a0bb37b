"""Users as time-decayed sums of their liked films' attribute weights (equation 4)."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cinetaxa.features import with_values
from cinetaxa.recommenders.histories import Histories

_FLOOR = 1e-150
"""Lower limit on weights and on decay factors. Their product is still a normal float64, so an attribute
stays a member of the profile however old it is, and no arithmetic turns denormal."""

_ZERO = 1e-25
"""The stored value of a member that lies at the profile's mean. It is not 0 in float32, but its square is."""


def decay_factors(
    histories: Histories, liked_above: float, weights: csr_array, time_decay: float
) -> NDArray[np.float64]:
    """The time-decay factor of each rating in its user's profile; 0 for a film that was not liked.

    The factors are right up to one scale for each user.

    Liked films with one timestamp are one step. A liked film without attributes is still a step.
    """
    entries = np.flatnonzero(histories.ratings > liked_above)
    rows, times = histories.rows[entries], histories.timestamps[entries]
    steps = np.cumsum(np.diff(times, prepend=times[:1]) != 0)
    if time_decay < 1:
        # Steps after the last film with attributes scale the whole profile, which Pearson ignores.
        linked = np.diff(weights.indptr)[histories.items[entries]] > 0
        entries, rows, steps = entries[linked], rows[linked], steps[linked]
    newest = np.cumsum(np.bincount(rows))[rows] - 1
    factors = np.zeros(len(histories.items))
    factors[entries] = np.maximum((1 - time_decay) ** (steps[newest] - steps), _FLOOR)
    return factors


def profiles(histories: Histories, factors: NDArray[np.float64], weights: csr_array) -> csr_array:
    """Users' profiles, rows × attributes in float64, with a stored entry for each member.

    `weights` must be `floored`.
    """
    liked = factors > 0
    return histories.where(liked).matrix(factors[liked]) @ weights


def floored(weights: csr_array) -> csr_array:
    """Films' attribute weights in which each member's is above 0, since SciPy's products drop zeros."""
    return with_values(weights, np.maximum(weights.data, _FLOOR))


def centred(profiles: csr_array) -> csr_array:
    """Mean-centred profiles in float32, each scaled so that its largest deviation is 1.

    Subtracting before narrowing keeps float32's digits for what Pearson looks at.
    """
    sizes = np.diff(profiles.indptr)
    starts, sizes = profiles.indptr[:-1][sizes > 0], sizes[sizes > 0]
    means = np.add.reduceat(profiles.data, starts) / sizes
    deviations = profiles.data - np.repeat(means, sizes)
    distances = np.abs(deviations)
    scales = np.maximum(np.maximum.reduceat(distances, starts), _FLOOR)
    # Equal weights differ from their mean by rounding alone, which must not pass for variance.
    noise = distances <= np.repeat(np.maximum(1e-12 * means, np.sqrt(_FLOOR)), sizes)
    deviations /= np.repeat(scales, sizes)
    deviations[noise] = _ZERO
    return with_values(profiles, deviations.astype(np.float32))
