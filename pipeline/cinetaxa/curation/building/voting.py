"""Deciding which statements hold, by weighing those who make one against those who do not.

A witness is the catalogue, a source's categories, or a source's abstracts. For a film and a concept,

    support = the sum of the weights of the witnesses that put the film at or below the concept
    against = the sum, over the other witnesses, of knowledge × habit

Knowledge is 1 - 1/2^n for a witness that gives the film n of the facet's top concepts, so one that knows
nothing of the film has no say. Habit is how often the witness names this concept where at least half of the
others do, so the silence of a source that never uses it means nothing. Both are measured on the statements.

The catalogue's word always holds, and its word and its silence count several times. Where it only says
"either", that counts once, and holds by itself if no other witness knows the film.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cinetaxa.curation.building.ragged import expand
from cinetaxa.curation.concepts import CATALOGUE
from cinetaxa.curation.evidence import relation_matrix
from cinetaxa.curation.hierarchy import Hierarchy

Habits = Mapping[str, Mapping[str, float]]
"""By witness and concept: the share of the others' claims that the witness confirms."""

_LEAST_SUPPORT = 0.5
"""A film needs more than this where nothing speaks against it. "Action/Adventure" alone proves neither."""
_LEAST_DOUBT = 0.25
"""What counts against any film in its confidence, so that a lone witness does not give certainty."""
_PRIOR_CLAIMS = 2
"""Unconfirmed claims added to each habit, so that a few agreements do not make one."""


def vote(
    statements: pd.DataFrame, concepts: Hierarchy, catalogue_weight: float, habits: Habits | None = None
) -> tuple[pd.DataFrame, Habits]:
    """Judge one facet's statements, and return them with `confidence` and `accepted`, and the habits.

    A rejected statement still supports the accepted concepts above its own, and is repeated for the lowest of
    them. `habits` replaces those that would be measured, for judging a few films as the others were.
    """
    ids = [id_ for id_, concept in concepts.items() if not concept.heading]
    lineages = relation_matrix(concepts.lineages, ids, ids)
    own = pd.Index(ids).get_indexer(statements["concept"].cat.categories)[statements["concept"].cat.codes]
    statements, own = statements[own >= 0], own[own >= 0]
    witness, witnesses = _witnesses(statements)

    # A statement makes a claim for its own concept and for each above it. A pair is a film and a concept.
    row, at = expand(own, lineages.indptr)
    films = statements["item"].cat.codes.to_numpy(np.int64)
    pairs, pair = np.unique(films[row] * len(ids) + lineages.indices[at], return_inverse=True)
    film, concept = np.divmod(pairs, max(len(ids), 1))
    said = np.zeros((len(pairs), len(witnesses)))
    np.maximum.at(said, (pair, witness[row]), statements["weight"].to_numpy()[row])

    is_top = np.diff(lineages.indptr)[concept] == 1
    tops = np.zeros((len(statements["item"].cat.categories), len(witnesses)))
    np.add.at(tops, film[is_top], said[is_top] > 0)
    knowledge = 1 - 0.5 ** tops[film]
    if habits is None:
        habits = _measure_habits(said > _LEAST_SUPPORT, knowledge > 0, concept, ids, witnesses)
    habit = np.array([[habits.get(name, {}).get(id_, 0) for id_ in ids] for name in witnesses])
    habit = habit.reshape(len(witnesses), len(ids)).T[concept]
    wins, confidence = _weigh(said, knowledge, habit, np.array(witnesses, str) == CATALOGUE, catalogue_weight)

    # A film that is no romance is no romantic comedy either.
    lower, at = expand(concept, lineages.indptr)
    upper = np.searchsorted(pairs, film[lower] * len(ids) + lineages.indices[at])
    accepted = np.bincount(lower, ~wins[upper], len(pairs)) == 0
    np.minimum.at(confidence, lower, np.where(wins[upper], 1, confidence[upper]))

    shown = (concept[pair] == own[row]) | _is_lowest(row, concept[pair], accepted[pair], lineages)
    row, pair = row[shown], pair[shown]
    kind = statements["concept"].dtype
    landed = pd.Categorical.from_codes(kind.categories.get_indexer(ids)[concept[pair]], dtype=kind)
    return statements.iloc[row].assign(
        concept=landed, confidence=confidence[pair], accepted=accepted[pair]
    ), habits


def _witnesses(statements: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    """The number of each statement's witness, and the witnesses' names."""
    sources = statements["source"].cat
    codes = 2 * sources.codes.to_numpy(int) + (statements["kind"] == "abstract").to_numpy()
    used, numbers = np.unique(codes, return_inverse=True)
    names = [name for source in sources.categories for name in (source, f"{source} abstract")]
    return numbers, [names[code] for code in used]


def _weigh(
    said: np.ndarray,
    knowledge: np.ndarray,
    habit: np.ndarray,
    is_catalogue: np.ndarray,
    catalogue_weight: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each pair wins, and its confidence. The first three arguments are pairs × witnesses."""
    is_sure, is_silent = is_catalogue & (said > _LEAST_SUPPORT), said == 0
    say = np.where(is_sure | (is_catalogue & is_silent), catalogue_weight, 1.0)
    knowledge = np.where(is_catalogue, knowledge > 0, knowledge)  # its list is whole, however short
    support = (say * said).sum(axis=1)
    against = (say * is_silent * knowledge * habit).sum(axis=1)
    stands = is_sure.any(axis=1) | ~knowledge[:, ~is_catalogue].any(axis=1)
    wins = stands | (support > np.maximum(against, _LEAST_SUPPORT))
    return wins, support / (support + np.maximum(against, _LEAST_DOUBT))


def _measure_habits(
    says: np.ndarray, knows: np.ndarray, concept: np.ndarray, ids: Sequence[str], witnesses: Sequence[str]
) -> Habits:
    others_say, others_know = (each.sum(axis=1, keepdims=True) - each for each in (says, knows))
    asked = knows & (others_say > 0) & (2 * others_say >= others_know)
    habits = {}
    for column, name in enumerate(witnesses):
        claims = np.bincount(concept, asked[:, column], len(ids))
        confirmed = np.bincount(concept, asked[:, column] & says[:, column], len(ids))
        shares = (confirmed / (claims + _PRIOR_CLAIMS)).round(3).tolist()
        habits[name] = {id_: share for id_, share in sorted(zip(ids, shares, strict=True)) if share}
    return habits


def _is_lowest(row: np.ndarray, concept: np.ndarray, accepted: np.ndarray, lineages: csr_array) -> np.ndarray:
    """Which claims are accepted, and have no accepted claim of the same statement below them."""
    keys = row * lineages.shape[0] + concept
    claim, at = expand(concept[accepted], lineages.indptr)
    above = row[accepted][claim] * lineages.shape[0] + lineages.indices[at]
    return accepted & ~np.isin(keys, above[above != keys[accepted][claim]])
