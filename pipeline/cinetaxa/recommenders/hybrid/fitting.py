"""Fitting the hybrid model: its parts on earlier ratings, their blend on later ones, its parts on all."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cinetaxa import progress
from cinetaxa.datasets import Scale
from cinetaxa.errors import InputError
from cinetaxa.features import Corpus
from cinetaxa.parallel import prefetched, side_thread
from cinetaxa.recommenders.base import Arrays
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.holdout import hold_out_latest, is_favourite, most_rated, restrict_items
from cinetaxa.recommenders.hybrid.blending import fit_blend
from cinetaxa.recommenders.hybrid.content import ContentModel, factorise
from cinetaxa.recommenders.hybrid.cuts import random_cuts
from cinetaxa.recommenders.hybrid.item_features import (
    FeatureEncoder,
    concept_members,
    fingerprints,
    raw_features,
    tag_features,
)
from cinetaxa.recommenders.hybrid.sequence import Embeddings, Trainer
from cinetaxa.recommenders.hybrid.settings import HybridSettings
from cinetaxa.recommenders.hybrid.terms import (
    TERMS,
    HybridParameters,
    LinearTerm,
    log_popularity,
    tail_embeddings,
    weighted_likes,
)

_VALIDATION_SCORES = 5_000_000
_MAX_STEPS = 1500
_FOLDS = 5
_COLD_START_PRIOR = np.array([3.0, 0.7])


def learn(corpus: Corpus, settings: HybridSettings) -> Arrays:
    """Learn the arrays of `HybridParameters`, the blend's weights, and what new films are folded in with."""
    histories, scale = Histories.of(corpus.dataset), corpus.dataset.scale
    if not len(histories.items):
        raise InputError("hybrid learns from ratings, and the data has none.")
    rng, content_rng = np.random.default_rng(settings.seed).spawn(2)
    # A film with under three ratings is better served by its features, unless nearly all are like it.
    head_items = most_rated(histories, settings.core_size, minimum=3)
    if len(head_items) < 100:
        head_items = most_rated(histories, settings.core_size)
    rows, held = hold_out_latest(histories, _VALIDATION_SCORES // len(head_items), rng)
    past, wanted = histories.where(~held), histories.where(held & is_favourite(histories, scale)).take(rows)
    earlier, everything = restrict_items(past, head_items), restrict_items(histories, head_items)
    embeddings = Embeddings.initial(earlier, settings.dimensions, rng)
    trainer = Trainer(embeddings, earlier, rng)
    steps = _steps(len(histories.items), settings.effort)
    falling = np.linspace(1, 0, steps, endpoint=False)

    def blend(halfway: Embeddings) -> NDArray[np.float32]:
        parameters = fixed.result().parameters(past, halfway, *factorise(past, scale))
        return _head_weights(parameters, past.take(rows), wanted, scale)

    # Training is the longest chain of work, so all else is done beside it.
    with side_thread() as submit, progress.task("Training item embeddings", 2 * steps) as advance:

        def train(ratings: Histories, paces: np.ndarray) -> None:
            with prefetched(random_cuts(ratings, scale, *rng.spawn(1)), ahead=4) as batches:
                for pace, cuts in zip(paces, batches, strict=False):
                    trainer.step(cuts, pace)
                    advance(1)

        fixed = submit(_FixedParts.fit, corpus, settings, head_items, content_rng)
        train(earlier, np.minimum(8 * falling, 1))
        weights = submit(blend, deepcopy(embeddings))
        train(everything, falling)
        parts = fixed.result()
        content = parts.content
        parameters = parts.parameters(histories, embeddings, content.item_factors, content.singular_values)
        return {**vars(parameters), "weights": weights.result(), **parts.arrays}


def _steps(ratings: int, effort: float) -> int:
    """The steps of each half of the training. Small data gets more for its size, since they are cheap."""
    return int(effort * min(max(3.5 * np.cbrt(ratings), np.sqrt(ratings) / 3), _MAX_STEPS)) + 1


@dataclass(frozen=True, eq=False)
class _FixedParts:
    """The parts of the model that the fit for validation and the final fit share."""

    scale: Scale
    head_items: NDArray[np.int64]
    content: ContentModel
    arrays: Arrays

    @classmethod
    def fit(
        cls, corpus: Corpus, settings: HybridSettings, head_items: NDArray[np.int64], rng: np.random.Generator
    ) -> Self:
        """Fit the content-based part, and the weights for tail items."""
        histories, scale = Histories.of(corpus.dataset), corpus.dataset.scale
        raw = raw_features(corpus, settings)
        encoder, features = FeatureEncoder.fit(raw, corpus.dataset.items["year"])
        content = ContentModel(features | tag_features(corpus), histories, scale, rng)
        taste_weight, popularity_weight = _cold_start_weights(content, histories, scale, rng)
        link = _popularity_link(content, popularity_weight)
        concept_keys, concepts = concept_members(raw)
        arrays = {
            "taste_weight": np.array([taste_weight], np.float32),
            **vars(encoder),
            "coefficients": content.coefficients(),
            "popularity_link": link,
            "predicted_popularity": popularity_weight * content.predicted_popularity + link[2],
            "fingerprints": fingerprints(corpus),
            "graph_names": np.array(sorted(corpus.graphs), str),
            "concept_keys": concept_keys,
            "concepts": concepts,
        }
        return cls(scale, head_items, content, arrays)

    def parameters(
        self,
        histories: Histories,
        embeddings: Embeddings,
        item_factors: np.ndarray,
        singular_values: np.ndarray,
    ) -> HybridParameters:
        """The model's parameters, given the embeddings and item factors learned from `histories`."""
        head_items = self.head_items
        predicted_factors = self.content.predicted_factors(item_factors, singular_values)
        input_embeddings = tail_embeddings(
            predicted_factors, predicted_factors[head_items], embeddings.input_embeddings
        )
        input_embeddings[:, head_items] = embeddings.input_embeddings
        counts = histories.film_counts()
        typical = np.median(np.linalg.norm(item_factors[counts > 0], axis=1))
        item_factors = np.where(counts[:, None] > 0, item_factors, typical * predicted_factors)
        popularity = log_popularity(
            weighted_likes(histories, self.scale), self.arrays["predicted_popularity"], head_items
        )
        return HybridParameters(
            head_items,
            input_embeddings,
            embeddings.output_embeddings,
            embeddings.biases,
            item_factors,
            predicted_factors,
            popularity,
        )


def _popularity_link(content: ContentModel, weight: float) -> NDArray[np.float32]:
    """The floor, slope and offset that turn the regression's root of popularity into a log share of likes.

    The offset makes the rated films' predicted shares add up to 1, as their true ones do.
    """
    total = np.exp(weight * content.predicted_popularity[content.weighted_likes > 0]).sum()
    return np.array([content.popularity_floor, 2 * weight, -np.log(total)], np.float32)


def _head_weights(
    parameters: HybridParameters, past: Histories, wanted: Histories, scale: Scale
) -> NDArray[np.float32]:
    """Fit the blend of the head items' terms on validation data."""
    values = parameters.item_terms()
    for name, term in parameters.linear_terms(past, scale).items():
        values[name] = term.profiles @ parameters.head_vectors(name).T
    seen, liked = (
        restrict_items(part, parameters.head_items).matrix().toarray() > 0 for part in (past, wanted)
    )
    stack = np.stack([np.broadcast_to(values[name], seen.shape) for name in TERMS])
    return fit_blend(stack, ~seen, liked, np.array(list(TERMS.values())))


def _cold_start_weights(
    content: ContentModel, histories: Histories, scale: Scale, rng: np.random.Generator
) -> NDArray[np.float32]:
    """Fit the weights of taste and of predicted popularity for films without ratings.

    Each sampled user ranks a hidden fifth of the films as if they were new.
    """
    films = np.sort(rng.permutation(np.flatnonzero(content.weighted_likes))[:10_000])
    users = histories.take(rng.permutation(len(histories))[: _VALIDATION_SCORES // len(films)])
    film_folds, user_folds = rng.integers(_FOLDS, size=histories.n_items), np.arange(len(users)) % _FOLDS
    hidden = film_folds[users.items] == user_folds[users.rows]
    shown, liked = users.where(~hidden), users.where(hidden & is_favourite(users, scale))
    profiles = LinearTerm.taste(shown, scale, content.item_factors).profiles
    # The hidden films keep their tags only if the truly unrated ones mostly have some.
    tagged = content.tagged[content.weighted_likes == 0]
    predicted_factors = content.predicted_factors(
        content.item_factors, content.singular_values, tags=2 * tagged.sum() > len(tagged)
    )
    taste = profiles @ predicted_factors[films].T
    stack = np.stack([taste, np.broadcast_to(content.predicted_popularity[films], taste.shape)])
    wanted = restrict_items(liked, films).matrix().toarray() > 0
    return fit_blend(stack, user_folds[:, None] == film_folds[films], wanted, _COLD_START_PRIOR)
