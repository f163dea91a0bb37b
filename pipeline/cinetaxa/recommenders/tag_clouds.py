"""The tag-cloud recommenders, which score a film by its cloud's similarity to those of the liked films.

Thalhammer, Hölbling and Fensel, "Employing User-Generated Tags to Provide Personalized as well as
Collaborative TV Recommendations".
"""

import json
import logging
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import csr_array, vstack

from cinetaxa.errors import InputError
from cinetaxa.features import Corpus, scale_rows
from cinetaxa.recommenders.base import Arrays, Recommender, Top
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.ids import user_ids
from cinetaxa.settings import Settings
from cinetaxa.tags import (
    Folding,
    StandardisedClouds,
    Vocabulary,
    nearest_clouds,
    profile_clouds,
    profile_scores,
    score_terms,
    top_tag_names,
)

log = logging.getLogger(__name__)


class TagSettings(Settings):
    """Settings of the tag-cloud models."""

    neighbours: int = Field(3, ge=1, description="The profile's nearest clouds that make a score (k).")
    folding: str = Field(
        "concepts",
        pattern="^(none|case|spelling|lemmas|concepts)$",
        description="The last step that brings tags together.",
    )
    hierarchy_influence: float = Field(0.6, ge=0, le=1, description="The weight of a concept's parent.")
    attribute_share: float = Field(
        0.25, ge=0, le=1, description="The part of a tagged film's cloud that its attributes make."
    )


class CombinedTagSettings(TagSettings):
    """Settings of `tags-combined`, which add the mix of the two scores."""

    personal_share: float = Field(0.5, ge=0, le=1, description="The personalized score's part.")


class _TagClouds(Recommender[TagSettings]):
    """Base class of the tag-cloud models.

    The arrays hold each film's collaborative cloud, then the personalized cloud of each of `pairs`.
    """

    settings_class: ClassVar[type[Settings]] = TagSettings
    scoring_settings: ClassVar[tuple[str, ...]] = ("neighbours",)

    @abstractmethod
    def _personal_share(self) -> float:
        """The personalized score's part, for a user who has tags of their own."""

    @classmethod
    def learn(cls, corpus: Corpus, settings: TagSettings) -> Arrays:
        dataset, folding = corpus.dataset, Folding[settings.folding.upper()]
        vocabulary = Vocabulary([dataset.taggings["tag"]], corpus, folding, settings.hierarchy_influence)
        items = pd.Index(dataset.items["item"])
        found = profile_clouds(
            dataset.taggings, vocabulary, user_ids(dataset), items, settings.attribute_share
        )
        if not found.collaborative.nnz:
            raise InputError(f"{cls.name} needs tags, genres or linked films, and the data has none.")

        clouds = vstack([found.collaborative, found.personalized], format="csr")
        standardised = StandardisedClouds.of(clouds, int(np.count_nonzero(clouds.count_nonzero(axis=0))))
        return {
            "weights": standardised.weights.astype(np.float32),
            "offsets": standardised.offsets.astype(np.float32),
            "pairs": found.pairs,
            "tags": np.frombuffer(json.dumps(vocabulary.names).encode(), np.uint8),
        }

    @cached_property
    def _clouds(self) -> StandardisedClouds:
        return StandardisedClouds(self.arrays["weights"], self.arrays["offsets"])

    def _profiles(self, histories: Histories) -> list[tuple[np.ndarray, np.ndarray]]:
        """The personalized and the collaborative profiles of the histories.

        Each is a pair: every entry's cloud (-1 if it is not in the profile), and every row's weight for
        that score. A film with an empty cloud is in no profile.
        """
        rows, tagged_pairs = histories.rows, self.arrays["pairs"]

        def rows_with(entries: np.ndarray) -> np.ndarray:
            return np.bincount(rows[entries], minlength=len(histories)) > 0

        liked = histories.ratings > self.dataset.scale.liked_above
        liked |= ~rows_with(liked)[rows]
        pairs = histories.users[rows] * histories.n_items + histories.items
        found = np.searchsorted(tagged_pairs, pairs)
        tagged = liked & (found < np.searchsorted(tagged_pairs, pairs, side="right"))
        known = liked & (np.diff(self._clouds.weights.indptr) > 0)[histories.items]
        share = self._personal_share() * rows_with(tagged)
        return [
            (np.where(tagged & (share[rows] > 0), histories.n_items + found, -1), share),
            (np.where(known & (share[rows] < 1), histories.items, -1), 1 - share),
        ]

    def top(self, histories: Histories, n: int, allowed: NDArray[np.bool_] | None = None) -> Top:
        (_, share), _ = self._profiles(histories)
        if self._personal_share() and (without := np.count_nonzero(share == 0)):
            who = f"{without:,} of the {len(share):,} users have" if len(share) > 1 else "This user has"
            log.info(
                f"{who} no tags of their own on films that they liked, so those films' clouds from "
                "everyone's tags and from their attributes were used."
            )
        return super().top(histories, n, allowed)

    def score(self, histories: Histories) -> NDArray[np.float32]:
        films = self._clouds[: histories.n_items]
        scores = np.zeros((len(histories), histories.n_items), np.float32)
        for clouds, share in self._profiles(histories):
            held = clouds >= 0
            if held.any():
                starts = histories.where(held).indptr
                found = profile_scores(self._clouds, clouds[held], starts, films, self.settings.neighbours)
                scores += share[:, None].astype(np.float32) * found
        return scores

    def _nearest(self, history: Histories, items: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Yield each item's neighbour at each rank of each profile: its entry, cloud and score term."""
        for clouds, share in self._profiles(history):
            entries = np.flatnonzero(clouds >= 0)
            profile = self._clouds[clouds[entries]]
            nearest, similarities = nearest_clouds(profile, self._clouds[items], self.settings.neighbours)
            yield from zip(
                entries[nearest], clouds[entries[nearest]], share * score_terms(similarities), strict=True
            )

    def contributions(self, history: Histories, items: NDArray[np.int64]) -> NDArray[np.float32]:
        parts = np.zeros((len(items), len(history.items)), np.float32)
        for entries, _, part in self._nearest(history, items):
            parts[np.arange(len(items)), entries] += part
        return parts

    def shared_tags(self, history: Histories, items: NDArray[np.int64]) -> list[str]:
        """The heaviest tags that each item shares with its neighbours in a one-row history."""
        own = self._clouds.weights[items]
        shared = csr_array(own.shape)
        for _, clouds, part in self._nearest(history, items):
            shared += scale_rows(own.multiply(self._clouds.weights[clouds]), part)
        return top_tag_names(shared, self._tags)

    @cached_property
    def _tags(self) -> list[str]:
        return json.loads(self.arrays["tags"].tobytes())


class TagsPersonalized(_TagClouds):
    """The tag-cloud model on the user's own tags. For a user without any, it is collaborative."""

    name = "tags-personalized"

    def _personal_share(self) -> float:
        return 1


class TagsCollaborative(_TagClouds):
    """The tag-cloud model on everyone's tags and the attributes of the films that the user liked."""

    name = "tags-collaborative"

    def _personal_share(self) -> float:
        return 0


class TagsCombined(_TagClouds):
    """A linear combination of the personalized and the collaborative score."""

    name = "tags-combined"
    settings: CombinedTagSettings
    settings_class = CombinedTagSettings
    scoring_settings = ("neighbours", "personal_share")

    def _personal_share(self) -> float:
        return self.settings.personal_share
