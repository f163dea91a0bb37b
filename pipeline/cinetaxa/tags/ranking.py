"""Ranking candidates for one user, with the neighbours and the tags behind each score."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.sparse import csr_array, vstack

from cinetaxa.errors import InputError
from cinetaxa.features import Corpus, sparse_matrix
from cinetaxa.settings import Settings
from cinetaxa.tags.clouds import top_tag_names
from cinetaxa.tags.folding import Folding
from cinetaxa.tags.profiles import profile_clouds
from cinetaxa.tags.similarity import StandardisedClouds, nearest_clouds, score_terms
from cinetaxa.tags.vocabulary import HIERARCHY_INFLUENCE, Vocabulary
from cinetaxa.taxonomy import Taxonomy
from cinetaxa.text import counted

log = logging.getLogger(__name__)


class RankSettings(Settings):
    """Settings of `rank` and `rank_guide`."""

    mode: Literal["personalized", "collaborative", "combined"] = "combined"
    neighbours: int = Field(
        default=3, ge=1, description="The profile's nearest clouds that make a score (k)."
    )
    personal_share: float = Field(
        default=0.5, ge=0, le=1, description="The personalized part of a combined score."
    )
    vocabulary_size: int | None = Field(
        default=None, ge=1, le=10**15, description="By default, the tags in use."
    )
    folding: Folding = Folding.CONCEPTS


@dataclass(frozen=True, eq=False)
class Viewer:
    """A user to rank for, with the history and the taggings that their profile is built from.

    Attributes:
        history: The items that the user tagged, watched or liked, less those that they rated low.
        taggings: Everyone's: `user`, `item`, `tag`.
        corpus: Given when the items are its films, whose attributes then stand in for missing tags.
        taxonomies: More taxonomies to match tags to.
    """

    user: str
    history: pd.Index
    taggings: pd.DataFrame
    corpus: Corpus | None = None
    taxonomies: tuple[Taxonomy, ...] = ()

    @classmethod
    def of(
        cls,
        user: str | int,
        source: pd.DataFrame | Corpus,
        *,
        watched: Iterable[str] = (),
        taxonomies: Iterable[Taxonomy] = (),
    ) -> Self:
        """Look a user up in a table of taggings or in a corpus. `watched` adds items to the history."""
        user, corpus = str(user), source if isinstance(source, Corpus) else None
        taggings = source.dataset.taggings if isinstance(source, Corpus) else source
        taggings = taggings[["user", "item", "tag"]].astype("str")
        history = {*taggings.loc[taggings["user"] == user, "item"], *map(str, watched)}
        if corpus:
            rated = corpus.dataset.ratings[corpus.dataset.ratings["user"] == user]
            liked = rated[rated["rating"] > corpus.dataset.scale.liked_above]
            disliked = set(rated["item"]) - set(liked["item"])
            history = (history | set(liked["item"])) - disliked or disliked
        if not history:
            message = f"The user {user!r} has no taggings{' and no ratings' if corpus else ''}."
            if others := ", ".join(map(repr, taggings["user"].unique()[:5])):
                message += f" Users with taggings include {others}."
            if not corpus:
                message += " List what they watched with --history, or omit --taggings to use a workspace."
            raise InputError(message)
        return cls(user, pd.Index(sorted(history), dtype="str"), taggings, corpus, tuple(taxonomies))

    @property
    def names(self) -> np.ndarray:
        """The display name of each item of the history: a film's title, or else the item's id."""
        titles = dict(self.corpus.dataset.items[["item", "title"]].to_numpy()) if self.corpus else {}
        return np.array([titles.get(item) or item for item in self.history], object)


class _Profile(NamedTuple):
    """The non-empty clouds of a history, and the position in the history of each one's item."""

    positions: np.ndarray
    clouds: csr_array


def _profiles(viewer: Viewer, vocabulary: Vocabulary) -> dict[str, _Profile]:
    """The viewer's profile in each mode. Attributes stand in only for items that nobody has tagged."""
    found = profile_clouds(viewer.taggings, vocabulary, pd.Index([viewer.user]), viewer.history, 0)
    known = np.flatnonzero(np.diff(found.collaborative.indptr))
    return {
        "personalized": _Profile(found.pairs, found.personalized),
        "collaborative": _Profile(known, found.collaborative[known]),
    }


def _mode_weights(viewer: Viewer, profiles: dict[str, _Profile], settings: RankSettings) -> dict[str, float]:
    """The weight in the score of each mode that is used."""
    if not profiles["collaborative"].clouds.nnz:
        raise InputError(
            f"Nobody has tagged anything in the history of {viewer.user!r}, so it has no clouds."
        )
    if bare := len(viewer.history) - len(profiles["collaborative"].positions):
        log.info(f"Nothing is known of {bare:,} of the history's {len(viewer.history):,} items; left out.")
    if settings.mode != "collaborative" and not profiles["personalized"].clouds.nnz:
        source = "other people's tags" + (", or else their attributes" if viewer.corpus else "")
        seen = counted(len(viewer.history), "item")
        log.info(
            f"{viewer.user!r} has no tags of their own in a history of {seen}, "
            f"so the ranking is collaborative: it uses those items' clouds from {source}."
        )
        return {"collaborative": 1}
    if settings.mode == "combined":
        return {"personalized": settings.personal_share, "collaborative": 1 - settings.personal_share}
    return {settings.mode: 1}


def _vocabulary_size(vocabulary: Vocabulary, clouds: list[csr_array], stated: int | None) -> int:
    compared = np.unique(vstack(clouds, format="csr").indices)
    if stated is None:
        return len(np.union1d(compared, np.concatenate(vocabulary.codes)))
    if stated < len(compared):
        raise InputError(
            f"A vocabulary of {stated:,} tags cannot hold the {len(compared):,} that the clouds have. "
            "Give a larger size, or none."
        )
    return stated


def rank_clouds(
    viewer: Viewer,
    clouds: pd.DataFrame,
    items: pd.Index,
    settings: RankSettings,
    hierarchy_influence: float = HIERARCHY_INFLUENCE,
) -> pd.DataFrame:
    """Score `items`, in their order, with their neighbours. `clouds` has `item`, `tag` and `weight`."""
    tags = [viewer.taggings["tag"], clouds["tag"]]
    vocabulary = Vocabulary(
        tags, viewer.corpus, settings.folding, hierarchy_influence, taxonomies=viewer.taxonomies
    )
    rows, weights = items.get_indexer(clouds["item"]), clouds["weight"].to_numpy()
    offered = vocabulary.with_ancestors(
        sparse_matrix(rows, vocabulary.codes[1], (len(items), len(vocabulary)), weights)
    )
    profiles = _profiles(viewer, vocabulary)
    used = _mode_weights(viewer, profiles, settings)
    size = _vocabulary_size(
        vocabulary, [offered, *(profile.clouds for profile in profiles.values())], settings.vocabulary_size
    )
    candidates = StandardisedClouds.of(offered, size)

    columns: dict[str, object] = {}
    total = np.zeros(len(items))
    for mode, share in used.items():
        profile, names = (
            StandardisedClouds.of(profiles[mode].clouds, size),
            viewer.names[profiles[mode].positions],
        )
        nearest, similarities = nearest_clouds(profile, candidates, settings.neighbours)
        score = score_terms(similarities).sum(axis=0)
        total += share * score
        prefix = f"{mode}_" if len(used) > 1 else ""
        if prefix:
            columns[f"{prefix}score"] = score
        for rank, (found, values) in enumerate(zip(nearest, similarities, strict=True), 1):
            columns[f"{prefix}neighbour_{rank}"] = names[found]
            columns[f"{prefix}similarity_{rank}"] = values
            shared = top_tag_names(candidates.weights.multiply(profile.weights[found]), vocabulary.names)
            columns[f"{prefix}tags_{rank}"] = list(map(", ".join, shared))
    return pd.DataFrame({"score": total, **columns})


def rank(viewer: Viewer, candidates: pd.DataFrame, settings: RankSettings | None = None) -> pd.DataFrame:
    """Rank candidates' clouds (`item tag weight`) for a viewer: `item`, `score`, then the neighbours."""
    if candidates.empty:
        raise InputError("There are no candidates to rank.")
    items = pd.Index(candidates["item"].unique()).sort_values()
    table = rank_clouds(viewer, candidates, items, settings or RankSettings())
    table.insert(0, "item", items)
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)
