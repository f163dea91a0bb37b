"""The tag-cloud recommenders, which score a film by its cloud's similarity to those of the liked films.

Thalhammer, Hölbling and Fensel, "Employing User-Generated Tags to Provide Personalized as well as
Collaborative TV Recommendations". Their method is the preset `paper`. By default a film is compared with
the sum of the profile's clouds, rare tags weigh more, and popular films get a boost.
"""

import json
import logging
from abc import abstractmethod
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
from cinetaxa.features import Corpus, scale_rows
from cinetaxa.parallel import spans
from cinetaxa.recommenders.base import Arrays, Recommender, Top
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.ids import user_ids
from cinetaxa.recommenders.popular import like_counts
from cinetaxa.recommenders.tag_scorers import NearestScorer, Scorer, SummedScorer
from cinetaxa.settings import Settings
from cinetaxa.tags import (
    Folding,
    StandardisedClouds,
    Vocabulary,
    cosines,
    dense_profiles,
    popularity_prior,
    profile_clouds,
    rarity_clouds,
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
_TIER, _LEAST_TIERS = 512, 30
"""The films that `score_best` scores at a time. A catalogue of fewer tiers has too few to skip."""
_HIGHEST_COSINE = np.float32(1.001)  # with room for rounding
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


def _boosts(powers: np.ndarray, prior: np.ndarray) -> NDArray[np.float32]:
    """Rows × films: each film's popularity to each row's power."""
    boosts = np.outer(powers, np.log(prior))
    return np.exp(boosts, out=boosts)


def _boosted(scores: np.ndarray, powers: np.ndarray, prior: np.ndarray) -> NDArray[np.float32]:
    """Multiply rows × films of scores by their boosts, in place."""
    scores *= _boosts(powers, prior)
    scores += np.float32(1e-6) * prior  # popularity alone orders the films that share nothing with a profile
    return scores


class _TagClouds(Recommender[TagSettings]):
    """Base class of the tag-cloud models. It fits the clouds, and boosts a `Scorer`'s scores."""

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
        raters = Histories.of(dataset).film_counts()
        return {
            "weights": standardised.weights.astype(np.float32),
            "offsets": standardised.offsets.astype(np.float32),
            "pairs": found.pairs,
            "tags": _as_array(vocabulary.names),
            "prior": popularity_prior(corpus, like_counts(dataset), raters).astype(np.float32),
            "lemmas": _as_array(lemmas),
        }

    def fold_in(self, corpus: Corpus) -> Self:
        """Count the clouds again. Only new words are looked up, since the dictionaries are slow to load."""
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
    def _scorer(self) -> Scorer:
        clouds, settings = StandardisedClouds(self.arrays["weights"], self.arrays["offsets"]), self.settings
        common = clouds, self.arrays["pairs"], self.dataset.scale.liked_above, self._personal_share()
        if settings.neighbours:
            return NearestScorer(*common, settings.neighbours, from_zero=settings.popularity > 0)
        return SummedScorer(*common, settings.time_decay)

    def top(self, histories: Histories, n: int, allowed: NDArray[np.bool_] | None = None) -> Top:
        if self._personal_share():
            shares = (self._scorer.profiles(histories.take(rows))[0].share for rows in histories.blocks())
            if without := sum(np.count_nonzero(share == 0) for share in shares):
                users = len(histories)
                who = f"{without:,} of the {users:,} users have" if users > 1 else "This user has"
                log.info(
                    f"{who} no tags of their own on films that they liked, so those films' clouds from "
                    "everyone's tags and from their attributes were used."
                )
        return super().top(histories, n, allowed)

    def score(self, histories: Histories) -> NDArray[np.float32]:
        scores = self._scorer.scores(histories)
        if not self.settings.popularity:
            return scores
        return _boosted(scores, self._powers(histories), self.arrays["prior"])

    def score_best(self, block: Histories, n: int, allowed: NDArray[np.bool_] | None) -> NDArray[np.float32]:
        """Score films from the most popular down, until even a cosine of 1 would not reach a list."""
        worthwhile = self.settings.popularity and 0 < n <= _TIER and block.n_items >= _LEAST_TIERS * _TIER
        if not (worthwhile and isinstance(self._scorer, SummedScorer)):
            return self.score(block)
        sums, powers, prior = self._scorer.sums(block), self._powers(block), self.arrays["prior"]
        scores = np.full((len(block), block.n_items), -np.inf, np.float32)
        wanted = np.full(scores.shape, True if allowed is None else allowed)
        wanted[block.rows, block.items] = False
        highest = _HIGHEST_COSINE * (np.diff(sums.indptr) > 0)[:, None]
        # Users with like powers need about as many tiers.
        for rows, profiles in dense_profiles(sums, np.argsort(powers)):
            best = np.full((len(rows), n), -np.inf, np.float32)
            for films, clouds in self._tiers:
                if (_boosted(highest[rows], powers[rows], prior[films[:1]]) < best).all():
                    break
                cells = np.ix_(rows, films)
                scores[cells] = found = _boosted((clouds @ profiles).T, powers[rows], prior[films])
                best = np.partition(np.hstack([best, np.where(wanted[cells], found, -np.inf)]), -n)[:, -n:]
        return scores

    @cached_property
    def _tiers(self) -> list[tuple[np.ndarray, csr_array]]:
        """The films and their clouds in groups, from the most popular down."""
        order = np.argsort(-self.arrays["prior"])
        return [(order[span], self._scorer.films[order[span]]) for span in spans(len(order), _TIER)]

    def _powers(self, histories: Histories) -> NDArray[np.float32]:
        """Each row's power of popularity. It is lower for someone who likes obscure films."""
        logs = np.log(self.arrays["prior"])
        fame = 1 - logs[histories.items] / min(logs.min(), -1)
        rows, liked = histories.rows, histories.ratings > self.dataset.scale.liked_above
        totals, counts = (np.bincount(rows, values, len(histories)) for values in (fame * liked, liked))
        return (self.settings.popularity * (totals / counts.clip(min=1)) ** 2).astype(np.float32)

    def contributions(self, history: Histories, items: NDArray[np.int64]) -> NDArray[np.float32]:
        parts = self._scorer.by_entry(history, items)
        if self.settings.popularity:
            parts *= _boosts(self._powers(history), self.arrays["prior"][items]).T
        return parts

    def item_similarities(self, item: int) -> NDArray[np.float32]:
        if self.settings.neighbours:
            return super().item_similarities(item)
        return cosines(self._scorer.films[[item]], self._scorer.films)[0]

    def shared_tag_lists(
        self, history: Histories, items: NDArray[np.int64], curated: Curated | None = None
    ) -> list[list[str]]:
        """The tags that add most to each item's score for a one-row history.

        Those that say little are left out. `curated` tells which name a nationality.
        """
        shared = self._scorer.by_tag(history, items)[:, : len(self._tags)]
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
