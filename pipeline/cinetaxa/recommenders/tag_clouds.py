"""Films whose tag clouds are near those of the films that a user liked.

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
from cinetaxa.features import Corpus
from cinetaxa.recommenders.base import Arrays, Recommender, Top
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.ids import user_ids
from cinetaxa.settings import Settings
from cinetaxa.tags import (
    Folding,
    Standardised,
    applications,
    collaborative_clouds,
    listed,
    neighbours,
    personal_weights,
    profile_scores,
    scaled,
    shares,
    sparse,
)

log = logging.getLogger(__name__)


class TagSettings(Settings):
    """How clouds are made and compared."""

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
    """The same, and how the two scores are mixed."""

    personal_share: float = Field(0.5, ge=0, le=1, description="The personalized score's part.")


class _TagClouds(Recommender[TagSettings]):
    """The arrays hold each film's cloud, then a cloud for each pair of a user and a film in `owners`."""

    settings_class: ClassVar[type[Settings]] = TagSettings
    scoring_settings: ClassVar[tuple[str, ...]] = ("neighbours",)

    @abstractmethod
    def _personal_share(self) -> float:
        """The personalized score's part, for a user who has tags of their own."""

    @classmethod
    def learn(cls, corpus: Corpus, settings: TagSettings) -> Arrays:
        from cinetaxa.tags import Vocabulary, blend

        dataset, folding = corpus.dataset, Folding[settings.folding.upper()]
        vocabulary = Vocabulary([dataset.taggings["tag"]], corpus, folding, settings.hierarchy_influence)
        items = pd.Index(dataset.items["item"])
        applied = applications(dataset.taggings, items, vocabulary.codes[0])
        everyones = vocabulary.broadened(collaborative_clouds(applied, (len(items), len(vocabulary))))
        films = blend(everyones, vocabulary.attribute_clouds(), settings.attribute_share)
        if not films.nnz:
            raise InputError(f"{cls.name} needs tags, genres or linked films, and the data has none.")

        users = user_ids(dataset).get_indexer(applied["user"])
        own = applied[users >= 0]
        owners, rows = np.unique(users[users >= 0] * len(items) + own["item"].to_numpy(), return_inverse=True)
        personal = sparse(rows, own["tag"].to_numpy(), (len(owners), len(vocabulary)), personal_weights(own))
        clouds = vstack([films, vocabulary.broadened(personal)], format="csr")
        standardised = Standardised.of(clouds, int(np.count_nonzero(clouds.count_nonzero(axis=0))))
        return {
            "weights": standardised.weights.astype(np.float32),
            "offsets": standardised.offsets.astype(np.float32),
            "owners": owners,
            "tags": np.frombuffer(json.dumps(vocabulary.names).encode(), np.uint8),
        }

    @cached_property
    def _clouds(self) -> Standardised:
        return Standardised(self.arrays["weights"], self.arrays["offsets"])

    def _profiles(self, histories: Histories) -> list[tuple[np.ndarray, np.ndarray]]:
        """Personalized, then collaborative: each entry's cloud or -1, and that score's share in each row."""
        rows, owners = histories.rows, self.arrays["owners"]

        def rows_with(entries: np.ndarray) -> np.ndarray:
            return np.bincount(rows[entries], minlength=len(histories)) > 0

        liked = histories.ratings > self.dataset.scale.liked_above
        liked |= ~rows_with(liked)[rows]
        pairs = histories.users[rows] * histories.n_items + histories.items
        found = np.searchsorted(owners, pairs)
        tagged = liked & (found < np.searchsorted(owners, pairs, side="right"))
        share = self._personal_share() * rows_with(tagged)
        return [
            (np.where(tagged & (share[rows] > 0), histories.n_items + found, -1), share),
            (np.where(liked & (share[rows] < 1), histories.items, -1), 1 - share),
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
        """For each rank of each profile: every item's neighbour as an entry and as a cloud, and its part."""
        for clouds, share in self._profiles(history):
            entries = np.flatnonzero(clouds >= 0)
            profile = self._clouds[clouds[entries]]
            nearest, similarities = neighbours(profile, self._clouds[items], self.settings.neighbours)
            yield from zip(
                entries[nearest], clouds[entries[nearest]], share * shares(similarities), strict=True
            )

    def contributions(self, history: Histories, items: NDArray[np.int64]) -> NDArray[np.float32]:
        parts = np.zeros((len(items), len(history.items)), np.float32)
        for entries, _, part in self._nearest(history, items):
            parts[np.arange(len(items)), entries] += part
        return parts

    def shared_tags(self, history: Histories, items: NDArray[np.int64]) -> list[str]:
        """For each item, the tags that tie it most to its neighbours in a one-row history."""
        own = self._clouds.weights[items]
        shared = csr_array(own.shape)
        for _, clouds, part in self._nearest(history, items):
            shared += scaled(own.multiply(self._clouds.weights[clouds]), part)
        return listed(shared, self._tags)

    @cached_property
    def _tags(self) -> list[str]:
        return json.loads(self.arrays["tags"].tobytes())


class TagsPersonalized(_TagClouds):
    """The user's own tags, each weighted by how often they use it. Without any, as `TagsCollaborative`."""

    name = "tags-personalized"

    def _personal_share(self) -> float:
        return 1


class TagsCollaborative(_TagClouds):
    """Everyone's tags on the films that the user liked, and those films' attributes."""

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
