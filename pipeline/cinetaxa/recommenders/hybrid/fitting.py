"""The order of learning: the parts on earlier ratings, their blend on later ones, the parts on all."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cinetaxa import progress
from cinetaxa.datasets import Scale
from cinetaxa.errors import InputError
from cinetaxa.features import Corpus
from cinetaxa.recommenders.base import Arrays
from cinetaxa.recommenders.histories import Histories
from cinetaxa.recommenders.holdout import favourites, hold_out_latest, most_rated, restricted
from cinetaxa.recommenders.hybrid.blend import blend
from cinetaxa.recommenders.hybrid.content import Content, audience_traits, likes
from cinetaxa.recommenders.hybrid.facts import film_facts
from cinetaxa.recommenders.hybrid.sequence import Vectors, train
from cinetaxa.recommenders.hybrid.settings import HybridSettings
from cinetaxa.recommenders.hybrid.terms import TERMS, Reading, Terms

_VALIDATION_SCORES = 5_000_000
_MOST_STEPS = 3000
_FOLDS = 5
_UNRATED_PRIOR = np.array([3.0, 0.7])


def learn(corpus: Corpus, settings: HybridSettings) -> Arrays:
    """The arrays of `Terms`, the weight of each term, and the weight of taste outside the core."""
    histories, scale = Histories.of(corpus.dataset), corpus.dataset.scale
    if not len(histories.items):
        raise InputError("hybrid learns from ratings, and the data has none.")
    rng = np.random.default_rng(settings.seed)
    with progress.task("Relating facts to audiences"):
        facts = film_facts(
            corpus, taxonomies=settings.taxonomies, hierarchy_influence=settings.hierarchy_influence
        )
        content = Content(facts, histories, scale, rng)
    # Two ratings teach a film's vectors less than its facts do, unless there is hardly any other film.
    core = most_rated(histories, settings.core_size, least=3)
    if len(core) < 100:
        core = most_rated(histories, settings.core_size)
    taste, renown = _unrated_weights(content, histories, scale, rng)
    parts = _Parts(scale, core, content, _popularity(content, renown))
    steps = int(settings.effort * min(np.sqrt(len(histories.items)), _MOST_STEPS) / 2) + 1

    rows, held = hold_out_latest(histories, _VALIDATION_SCORES // len(core), rng)
    past = histories.where(~held)
    vectors = Vectors.initial(restricted(past, core), settings.dimensions, rng)
    train(vectors, restricted(past, core), scale, steps, rng)
    with progress.task("Blending on validation data"):
        terms = parts.terms(past, vectors, *audience_traits(past, scale))
        wanted = histories.where(held & favourites(histories, scale))
        weights = _core_weights(terms, past.take(rows), wanted.take(rows), scale)

    train(vectors, restricted(histories, core), scale, steps, rng)
    terms = parts.terms(histories, vectors, content.traits, content.strengths)
    return {**vars(terms), "weights": weights, "taste_weight": np.array([taste], np.float32)}


@dataclass(frozen=True, eq=False)
class _Parts:
    """What stays the same between the fit for validation and the final one."""

    scale: Scale
    core: NDArray[np.int64]
    content: Content
    popularity: NDArray[np.float32]

    def terms(
        self, histories: Histories, vectors: Vectors, traits: np.ndarray, strengths: np.ndarray
    ) -> Terms:
        core, appeal = self.core, self.content.appeal(traits, strengths)
        # Films outside the core borrow source vectors from the core films with a like appeal.
        ridge = appeal[core].T @ appeal[core] + np.eye(appeal.shape[1], dtype=np.float32)
        sources = appeal @ np.linalg.solve(ridge, appeal[core].T @ vectors.sources)
        sources[:, core] = vectors.sources
        counts = np.bincount(histories.items, minlength=histories.n_items)
        typical = np.median(np.linalg.norm(traits[counts > 0], axis=1))
        traits = np.where(counts[:, None] > 0, traits, typical * appeal)
        popularity = self.popularity.copy()
        liked = likes(histories, self.scale)
        popularity[core] = np.log((liked[core] + 0.1) / (liked.sum() + 0.1 * len(core)))
        return Terms(core, sources, vectors.targets, vectors.biases, traits, appeal, popularity)


def _popularity(content: Content, weight: float) -> NDArray[np.float32]:
    """Log shares of all likes. Estimates are scaled so that the rated films' would add up to 1 as well."""
    rated, estimates = content.likes > 0, np.exp(weight * content.renown)
    shares = np.where(rated, content.likes / content.likes.sum(), estimates / estimates[rated].sum())
    return np.log(shares).astype(np.float32)


def _core_weights(terms: Terms, past: Histories, wanted: Histories, scale: Scale) -> NDArray[np.float32]:
    values = terms.priors()
    for name, reading in terms.readings(past, scale).items():
        values[name] = reading.profiles @ terms.core_targets(name).T
    seen, liked = (restricted(part, terms.core).matrix().toarray() > 0 for part in (past, wanted))
    stack = np.stack([np.broadcast_to(values[name], seen.shape) for name in TERMS])
    return blend(stack, ~seen, liked, np.array(list(TERMS.values())))


def _unrated_weights(
    content: Content, histories: Histories, scale: Scale, rng: np.random.Generator
) -> NDArray[np.float32]:
    """The weights of taste and of renown. Each user ranks a hidden fifth of the films as if they were new."""
    films = np.sort(rng.permutation(np.flatnonzero(content.likes))[:10_000])
    users = histories.take(rng.permutation(len(histories))[: _VALIDATION_SCORES // len(films)])
    film_folds, user_folds = rng.integers(_FOLDS, size=histories.n_items), np.arange(len(users)) % _FOLDS
    hidden = film_folds[users.items] == user_folds[users.rows]
    shown, liked = users.where(~hidden), users.where(hidden & favourites(users, scale))
    profiles = Reading.taste(shown, scale, content.traits).profiles
    # The hidden films keep their tags only if the truly unrated ones mostly have some.
    tagged = content.tagged[content.likes == 0]
    appeal = content.appeal(content.traits, content.strengths, tags=2 * tagged.sum() > len(tagged))
    taste = profiles @ appeal[films].T
    stack = np.stack([taste, np.broadcast_to(content.renown[films], taste.shape)])
    wanted = restricted(liked, films).matrix().toarray() > 0
    return blend(stack, user_folds[:, None] == film_folds[films], wanted, _UNRATED_PRIOR)
