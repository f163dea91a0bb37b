"""Deciding which statements hold, by weighing those who make one against those who do not.

A witness is the catalogue, a source's categories, or a source's abstracts. For a film and a concept,

    support = the sum of the weights of the witnesses that put the film at or below the concept
    against = the sum, over the other witnesses, of knowledge × habit

Knowledge is 1 - 1/2^n for a witness that gives the film n of the facet's top concepts, so one that knows
nothing of the film has no say. Habit is how often the witness names this concept where at least half of the
others do, so the silence of a source that never uses it means nothing. Both are measured on the statements.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cinetaxa.curation.concepts import CATALOGUE, Concepts, lineages

Habits = Mapping[str, Mapping[str, float]]
"""By witness and concept: the share of the others' claims that the witness confirms."""

_LEAST_SUPPORT = 0.5
"""A film needs more than this where nothing speaks against it. "Action/Adventure" alone proves neither."""
_PRIOR_CLAIMS = 2
"""Unconfirmed claims added to each habit, so that a few agreements do not make one."""


def vote(
    statements: pd.DataFrame, concepts: Concepts, catalogue_weight: float, habits: Habits | None = None
) -> tuple[pd.DataFrame, Habits]:
    """Judge one facet's statements, and return them with `confidence` and `accepted`, and the habits.

    A rejected statement still supports the accepted concepts above its own, and is repeated for the lowest of
    them. `habits` replaces those that would be measured, for judging a few films as the others were.
    """
    above = {
        id_: [each for each in lineage if not concepts[each].heading]
        for id_, lineage in lineages(concepts).items()
    }
    ladder = pd.DataFrame(
        [(id_, each) for id_, own in above.items() for each in sorted(own)],
        columns=["concept", "above"],
        dtype="str",
    )
    witness = statements["source"].where(statements["kind"] != "abstract", statements["source"] + " abstract")
    claims = statements.assign(witness=witness).rename_axis("row").reset_index().merge(ladder, on="concept")
    pair, pairs = pd.factorize(claims["item"] + "\t" + claims["above"])
    first = np.unique(pair, return_index=True)[1]
    film, films = pd.factorize(claims["item"].iloc[first])
    concept, ids = pd.factorize(claims["above"].iloc[first])
    column, witnesses = pd.factorize(claims["witness"], sort=True)

    said = np.zeros((len(pairs), len(witnesses)))
    np.maximum.at(said, (pair, column), claims["weight"].to_numpy())
    is_top = np.array([len(above[id_]) == 1 for id_ in ids], bool)[concept]
    named = np.zeros((len(films), len(witnesses)))
    np.add.at(named, film[is_top], said[is_top] > 0)
    knowledge = 1 - 0.5 ** named[film]
    if habits is None:
        habits = _measure_habits(said > _LEAST_SUPPORT, knowledge > 0, concept, list(ids), list(witnesses))
    habit = np.array([[habits.get(name, {}).get(id_, 0) for name in witnesses] for id_ in ids]).reshape(
        len(ids), len(witnesses)
    )

    is_catalogue = np.asarray(witnesses == CATALOGUE)
    knowledge[:, is_catalogue] = knowledge[:, is_catalogue] > 0  # its list is whole, however short
    say = np.where(is_catalogue, catalogue_weight, 1.0)
    support = said @ say
    against = ((said == 0) * knowledge * habit[concept]) @ say
    wins = (support > np.maximum(against, _LEAST_SUPPORT)) | (said[:, is_catalogue] > 0).any(axis=1)
    claims = claims.assign(
        wins=wins[pair], confidence=(support / (support + np.maximum(against, 0.25)))[pair]
    )
    return _land(claims, ladder), habits


def _measure_habits(
    says: np.ndarray, knows: np.ndarray, concept: np.ndarray, ids: list[str], witnesses: list[str]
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


def _land(claims: pd.DataFrame, ladder: pd.DataFrame) -> pd.DataFrame:
    """Each statement at its own concept, and a rejected one also at the lowest accepted concepts above."""
    keys = ["row", "above"]
    lost = claims[~claims["wins"]]
    # A film that is no romance is no romantic comedy either.
    barred = lost[keys].merge(ladder.set_axis(["below", "above"], axis=1))[["row", "below"]]
    claims = claims.assign(accepted=~_among(claims[keys], barred))
    is_own = claims["concept"] == claims["above"]
    rising = claims[claims["accepted"] & claims["row"].isin(lost["row"])]
    strictly = ladder[ladder["concept"] != ladder["above"]].set_axis(["above", "higher"], axis=1)
    lowest = rising[~_among(rising[keys], rising[keys].merge(strictly)[["row", "higher"]])]
    landed = pd.concat([claims[is_own], lowest])
    return landed.assign(concept=landed["above"]).drop(columns=["row", "witness", "above", "wins"])


def _among(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """Which rows occur in another table of as many columns."""
    marked = others.set_axis(rows.columns, axis=1).drop_duplicates().assign(found=True)
    return rows.merge(marked, how="left")["found"].notna().to_numpy()
