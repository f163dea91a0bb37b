"""The tag-cloud recommenders, which score a film by its cloud's similarity to those of the liked films.

Thalhammer, Hölbling and Fensel, "Employing User-Generated Tags to Provide Personalized as well as
Collaborative TV Recommendations". Their method is the preset `paper`. By default a film is compared with
the sum of the profile's clouds, rare tags weigh more, and popular films get a boost.
"""

import json
import logging
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, model_validator
from scipy.sparse import csr_array, vstack

from cinetaxa.curation import Curated
from cinetaxa.datasets import Dataset
from cinetaxa.errors import InputError
from cinetaxa.features import Corpus, scale_rows, sparse_matrix, unit_rows, with_values
from cinetaxa.recommenders.base import Arrays, Recommender, Top
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.ids import user_ids
from cinetaxa.recommenders.popular import like_counts
from cinetaxa.recommenders.profiles import decay_factors
from cinetaxa.settings import Settings
from cinetaxa.tags import (
    Folding,
    StandardisedClouds,
    Vocabulary,
    cosines,
    nearest_clouds,
    popularity_prior,
    profile_clouds,
    profile_scores,
    rarity_clouds,
    score_terms,
    summed_profiles,
    telling_tags,
    top_tag_names,
    using_lemmas,
)

log = logging.getLogger(__name__)

_PAPER = {
    "neighbours": 3,
    "weighting": "counts",
    "popularity": 0.0,
    "time_decay": 0.0,
    "hierarchy_influence": 0.6,
    "attribute_share": 0.25,
}
_LEAST_WEIGHT = 1e-6
_MINOR = 0.15
"""A tag that adds less than this share of what the best one adds is no reason."""


class TagSettings(Settings):
    """Settings of the tag-cloud models.

    Attributes:
        preset: `paper` replaces the defaults by the paper's method. A setting that is given still wins.
        neighbours: k, the profile's nearest clouds that make a score. 0 compares with the sum of them all.
        weighting: `rarity` favours rare tags, leaves out personal ones and adds the film's era.
        popularity: The highest power of a film's popularity that its score is multiplied by.
        time_decay: The share of a summed profile that is forgotten at each later point in time.
        folding: The last step that brings tags together.
        hierarchy_influence: The weight of a concept's parent.
        attribute_share: The part of a tagged film's cloud that its attributes make.
    """

    preset: Literal["default", "paper"] = "default"
    neighbours: int = Field(0, ge=0)
    weighting: Literal["rarity", "counts"] = "rarity"
    popularity: float = Field(1.0, ge=0, le=5)
    time_decay: float = Field(0.05, ge=0, le=1)
    folding: Literal["none", "case", "spelling", "lemmas", "concepts"] = "concepts"
    hierarchy_influence: float = Field(0.2, ge=0, le=1)
    attribute_share: float = Field(0.7, ge=0, le=1)

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, values: Any) -> Any:
        return _PAPER | values if isinstance(values, dict) and values.get("preset") == "paper" else values


class CombinedTagSettings(TagSettings):
    """Settings of `tags-combined`, which add the mix of the two scores."""

    personal_share: float = Field(0.5, ge=0, le=1, description="The personalized score's part.")


def _as_array(value: object) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


class _TagClouds(Recommender[TagSettings]):
    """Base class of the tag-cloud models.

    The arrays hold each film's collaborative cloud, then the personalized cloud of each of `pairs`.
    """

    settings_class: ClassVar[type[Settings]] = TagSettings
    scoring_settings: ClassVar[tuple[str, ...]] = ("neighbours", "popularity", "time_decay")

    @abstractmethod
    def _personal_share(self) -> float:
        """The personalized score's part, for a user who has tags of their own."""

    @classmethod
    def learn(cls, corpus: Corpus, settings: TagSettings, lemmas: dict[str, str] | None = None) -> Arrays:
        dataset, folding, lemmas = corpus.dataset, Folding[settings.folding.upper()], lemmas or {}
        with using_lemmas(lemmas):
            vocabulary = Vocabulary([dataset.taggings["tag"]], corpus, folding, settings.hierarchy_influence)
        users, items = user_ids(dataset), pd.Index(dataset.items["item"])
        if settings.weighting == "rarity":
            found = rarity_clouds(corpus, vocabulary, users, settings.attribute_share)
        else:
            found = profile_clouds(dataset.taggings, vocabulary, users, items, settings.attribute_share)
        if not found.collaborative.nnz:
            raise InputError(f"{cls.name} needs tags, genres or linked films, and the data has none.")

        clouds = vstack([found.collaborative, found.personalized], format="csr")
        # With one tag to spare, a cloud that holds all the others alike still has variance, and is kept.
        size = int(np.count_nonzero(clouds.count_nonzero(axis=0))) + (settings.weighting == "rarity")
        standardised = StandardisedClouds.of(clouds, size)
        raters = np.bincount(Histories.of(dataset).items, minlength=len(items))
        return {
            "weights": standardised.weights.astype(np.float32),
            "offsets": standardised.offsets.astype(np.float32),
            "pairs": found.pairs,
            "tags": _as_array(vocabulary.names),
            "prior": popularity_prior(corpus, like_counts(dataset), raters).astype(np.float32),
            "lemmas": _as_array(lemmas),
        }

    def fold_in(self, corpus: Corpus) -> Self:
        """Count the clouds again. Most of a fit is finding lemmas, so only new words are looked up."""
        lemmas = json.loads(self.arrays["lemmas"].tobytes()) if "lemmas" in self.arrays else {}
        return type(self)(corpus.dataset, self.settings, self.learn(corpus, self.settings, lemmas))

    @classmethod
    def open(cls, folder: Path, dataset: Dataset) -> Self:
        model = super().open(folder, dataset)
        if "prior" not in model.arrays:  # saved when the paper's method was the only one
            saved = model.settings.model_dump(exclude_unset=True)
            model.settings = type(model.settings).parse(saved | {"preset": "paper"}, str(folder))
        return model

    @cached_property
    def _clouds(self) -> StandardisedClouds:
        return StandardisedClouds(self.arrays["weights"], self.arrays["offsets"])

    @cached_property
    def _films(self) -> csr_array:
        """The films' clouds at length 1."""
        return unit_rows(self._clouds.weights[: len(self.dataset.items)])

    def _profiles(self, histories: Histories) -> list[tuple[np.ndarray, np.ndarray]]:
        """The personalized and the collaborative profiles of the histories.

        Each is a pair: every entry's cloud (-1 if it is not in the profile), and every row's weight for
        that score. A film with an empty cloud is in no profile.
        """
        rows, tagged_pairs = histories.rows, self.arrays["pairs"]

        def rows_with(entries: np.ndarray) -> np.ndarray:
            return np.bincount(rows[entries], minlength=len(histories)) > 0

        liked = histories.ratings > self.dataset.scale.liked_above
        if self.settings.neighbours:
            liked |= ~rows_with(liked)[rows]
        pairs = histories.users[rows] * histories.n_items + histories.items
        found = np.searchsorted(tagged_pairs, pairs)
        tagged = liked & (found < np.searchsorted(tagged_pairs, pairs, side="right"))
        starts = self._clouds.weights.indptr
        known = liked & (starts[histories.items + 1] > starts[histories.items])
        share = self._personal_share() * rows_with(tagged)
        return [
            (np.where(tagged & (share[rows] > 0), histories.n_items + found, -1), share),
            (np.where(known & (share[rows] < 1), histories.items, -1), 1 - share),
        ]

    def _members(self, histories: Histories, clouds: np.ndarray) -> csr_array:
        """Rows × clouds: the weight of each cloud in a summed profile. One's own few tags do not age."""
        held, films = clouds >= 0, histories.n_items
        ages = decay_factors(histories, self.dataset.scale.liked_above, self._films, self.settings.time_decay)
        weights = np.where(clouds < films, ages.clip(min=_LEAST_WEIGHT), 1)[held]
        shape = len(histories), len(self._clouds)
        return sparse_matrix(histories.rows[held], clouds[held], shape, weights).astype(np.float32)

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
        scores = (self._nearest_scores if self.settings.neighbours else self._summed_scores)(histories)
        if self.settings.popularity:
            scores *= self._boosts(histories, slice(None))
            # Popularity alone orders the films that share nothing with the profile.
            scores += np.float32(_LEAST_WEIGHT) * self.arrays["prior"]
        return scores

    def _boosts(self, histories: Histories, items: np.ndarray | slice) -> NDArray[np.float32]:
        """Rows × items: the factor that popularity puts on a score.

        Its power follows the fame of the user's liked films, so who likes obscure ones is offered more.
        """
        logs = np.log(self.arrays["prior"])
        fame = 1 - logs[histories.items] / min(logs.min(), -1)
        rows, liked = histories.rows, histories.ratings > self.dataset.scale.liked_above
        means = np.bincount(rows, fame * liked, len(histories)) / np.bincount(
            rows, liked, len(histories)
        ).clip(1)
        boosts = np.outer((self.settings.popularity * means**2).astype(np.float32), logs[items])
        return np.exp(boosts, out=boosts)

    def _summed_scores(self, histories: Histories) -> NDArray[np.float32]:
        own, everyones = (
            scale_rows(summed_profiles(self._members(histories, clouds), self._clouds.weights), share)
            for clouds, share in self._profiles(histories)
        )
        return cosines(own + everyones, self._films)

    def _nearest_scores(self, histories: Histories) -> NDArray[np.float32]:
        films = self._clouds[: histories.n_items]
        scores = np.zeros((len(histories), histories.n_items), np.float32)
        for clouds, share in self._profiles(histories):
            held = clouds >= 0
            if held.any():
                starts = histories.where(held).indptr
                found = profile_scores(self._clouds, clouds[held], starts, films, self.settings.neighbours)
                scores += share[:, None].astype(np.float32) * found
        return self._above_neutral(scores)

    def _above_neutral(self, scores: np.ndarray) -> np.ndarray:
        """The paper's scores start from 0.5, which popularity must not multiply."""
        return (2 * scores - 1).clip(min=0) if self.settings.popularity else scores

    def _nearest(self, history: Histories, items: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Yield each item's neighbour at each rank of each profile: its entry, cloud and score term."""
        for clouds, share in self._profiles(history):
            entries = np.flatnonzero(clouds >= 0)
            profile = self._clouds[clouds[entries]]
            nearest, similarities = nearest_clouds(profile, self._clouds[items], self.settings.neighbours)
            yield from zip(
                entries[nearest], clouds[entries[nearest]], share * score_terms(similarities), strict=True
            )

    def _summands(self, history: Histories) -> csr_array:
        """Entries × tags: a one-row history's summed profile, divided among its films by their part in it."""
        parts = csr_array((len(history.items), self._films.shape[1]))
        for clouds, share in self._profiles(history):
            members = self._members(history, clouds)
            weights = np.where(clouds >= 0, members.toarray()[0, clouds], 0)
            terms = scale_rows(self._clouds.weights[clouds], weights)
            profile = share * summed_profiles(members, self._clouds.weights).toarray()[0]
            parts += with_values(
                terms, terms.data * profile[terms.indices] / terms.sum(axis=0)[terms.indices]
            )
        return parts

    def contributions(self, history: Histories, items: NDArray[np.int64]) -> NDArray[np.float32]:
        if self.settings.neighbours:
            parts = np.zeros((len(items), len(history.items)), np.float32)
            for entries, _, part in self._nearest(history, items):
                parts[np.arange(len(items)), entries] += part
            totals = parts.sum(axis=1, keepdims=True)
            parts *= self._above_neutral(totals) / totals.clip(min=_LEAST_WEIGHT)
        else:
            parts = (self._films[items] @ self._summands(history).T).toarray().astype(np.float32)
        return parts * self._boosts(history, items).T if self.settings.popularity else parts

    def item_similarities(self, item: int) -> NDArray[np.float32]:
        if self.settings.neighbours:
            return super().item_similarities(item)
        return cosines(self._films[[item]], self._films)[0]

    def shared_tag_lists(
        self, history: Histories, items: NDArray[np.int64], curated: Curated | None = None
    ) -> list[list[str]]:
        """The tags that add most to each item's score for a one-row history.

        Those that say little are left out. `curated` tells which name a nationality.
        """
        own = self._films[items]
        if self.settings.neighbours:
            shared = csr_array(own.shape)
            for _, clouds, part in self._nearest(history, items):
                shared += scale_rows(own.multiply(self._clouds.weights[clouds]), part)
        else:
            shared = with_values(own, own.data * self._summands(history).sum(axis=0)[own.indices])
        shared = shared[:, : len(self._tags)]
        present = np.unique(shared.indices)
        telling = present[telling_tags(self._tags[present].tolist(), curated)]
        shared = shared[:, telling]
        if shared.nnz:
            shared = shared.multiply(
                scale_rows(shared, 1 / shared.max(axis=1).toarray().clip(1e-30)) > _MINOR
            )
        return top_tag_names(shared, self._tags[telling].tolist())

    @cached_property
    def _tags(self) -> np.ndarray:
        return np.array(json.loads(self.arrays["tags"].tobytes()), object)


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
    scoring_settings = (*_TagClouds.scoring_settings, "personal_share")

    def _personal_share(self) -> float:
        return self.settings.personal_share
