"""Each part of the hybrid against a slow, literal version."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.metrics.pairwise import cosine_similarity

from cinetaxa.datasets import Scale
from cinetaxa.recommenders import Histories
from cinetaxa.recommenders.hybrid.blending import fit_blend
from cinetaxa.recommenders.hybrid.content import factorise
from cinetaxa.recommenders.hybrid.cuts import Cuts, shuffle_ties
from cinetaxa.recommenders.hybrid.decay import TimestampTies, decay_weights
from cinetaxa.recommenders.hybrid.regression import FeatureRegression
from cinetaxa.recommenders.hybrid.sequence import Embeddings, gradients, sampling_chances
from cinetaxa.recommenders.hybrid.themes import Themes
from cinetaxa.recommenders.linear_algebra import inverse_cholesky
from tests.recommenders.corpora import FIVE_STARS, dataset_of, random_corpus

HISTORIES = Histories.of(random_corpus(users=12, items=20, taxonomies=(), tags=False).dataset)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=5).map(sorted))
def test_decay_is_the_mean_over_all_orders_that_the_timestamps_allow(times):
    ratings = [(user, film + 1, 5, time) for user in (1, 2) for film, time in enumerate(times)]
    ties = TimestampTies(Histories.of(dataset_of(ratings, 5)))
    orders = [order for order in permutations(range(len(times))) if [times[at] for at in order] == times]
    places = np.argsort(orders, axis=1)
    ages = len(times) - 1 - places
    assert_allclose(ties.decayed(0.5), np.tile((0.5**ages).mean(axis=0), 2), 1e-6)


def test_only_the_opinion_profile_tells_a_disliked_film_from_a_liked_one():
    histories = Histories.of(dataset_of([(1, 1, 1, 0), (2, 1, 5, 0)], 2))
    *others, opinion = decay_weights(histories, FIVE_STARS)
    assert_allclose(others, 1 / np.sqrt(2), 1e-6)
    assert_allclose(opinion, [-2.5 / np.hypot(1, 2.5), 1.5 / np.hypot(1, 1.5)], 1e-6)


def test_only_tied_ratings_are_shuffled():
    shuffled = shuffle_ties(HISTORIES, np.random.default_rng(0))
    assert (shuffled.items != HISTORIES.items).any()
    for column in "ratings", "timestamps":
        before, after = (part.matrix(getattr(part, column)).toarray() for part in (HISTORIES, shuffled))
        assert (before == after).all()


def middle_cuts():
    points = (HISTORIES.indptr[:-1] + HISTORIES.indptr[1:]) // 2
    before = np.arange(len(HISTORIES.items)) < points[HISTORIES.rows]
    return Cuts.at(HISTORIES, FIVE_STARS, np.arange(len(HISTORIES)), points), before


def test_a_cut_has_the_profiles_that_scoring_gives_its_past_and_aims_at_its_future():
    cuts, before = middle_cuts()
    past = replace(HISTORIES, timestamps=np.arange(len(before))).where(before)
    for profile, weights in zip(cuts.profiles, decay_weights(past, FIVE_STARS), strict=True):
        assert_allclose(profile.toarray(), past.matrix(weights).toarray(), atol=1e-6)
    assert ((cuts.targets.toarray() > 0) == HISTORIES.where(~before).matrix().toarray()).all()
    assert_allclose(cuts.targets.sum(axis=1), 1, 1e-6)


@pytest.mark.parametrize("sampled", [np.arange(20), np.arange(1, 20, 2)], ids=["all films", "a sample"])
def test_gradients_match_finite_differences_of_the_loss(sampled):
    rng = np.random.default_rng(0)
    cuts, before = middle_cuts()
    chances = rng.uniform(0.2, 1, len(sampled))
    arrays = [rng.normal(size=shape) for shape in ((4, 20, 3), (20, 3), 20)]
    profiles = np.stack([profile.toarray() for profile in cuts.profiles])
    unseen = HISTORIES.where(before).matrix().toarray() == 0

    def loss(input_embeddings, output_embeddings, biases):
        logits = np.einsum("vuf,vfd->ud", profiles, input_embeddings) @ output_embeddings.T + biases
        totals = (np.exp(logits) * unseen)[:, sampled] @ (1 / chances)
        return -(cuts.targets.toarray() * (logits - np.log(totals)[:, None])).sum()

    for at, gradient in enumerate(gradients(Embeddings(*arrays), cuts, sampled, chances)):
        move = 1e-6 * rng.normal(size=gradient.shape)
        moved = [array + move if index == at else array for index, array in enumerate(arrays)]
        assert loss(*moved) - loss(*arrays) == pytest.approx((gradient * move).sum(), rel=1e-3)


def test_the_sample_has_its_size_and_always_holds_the_most_rated_films():
    chances = sampling_chances(np.append(np.full(99, 3), 10_000), 10)
    assert_allclose(chances, np.append(np.full(99, 9 / 99), 1), 1e-4)
    assert (sampling_chances(np.array([0, 1, 500]), 1000) == 1).all()


def regression_case():
    rng = np.random.default_rng(0)
    features = {
        name: csr_array((rng.random((150, 40)) < 0.08).astype(np.float32)) for name in ("telling", "idle")
    }
    values = features["telling"] @ rng.normal(size=(40, 6)) + 0.5 * rng.normal(size=(150, 6))
    return FeatureRegression(features, np.arange(120), values), values


def test_a_film_is_estimated_as_by_a_fit_without_it():
    regression, values = regression_case()
    features, estimates = regression.features.toarray().astype(float), regression.estimate(values)
    noise = regression.noise
    for film in 0, 77, 130:
        others = np.setdiff1d(regression.training, film)
        gram = features[others].T @ features[others] + noise * np.eye(features.shape[1])
        assert_allclose(
            estimates[film],
            features[film] @ np.linalg.solve(gram, features[others].T @ values[others]),
            atol=2e-3,
        )


def test_features_that_explain_nothing_get_little_weight():
    relevance = regression_case()[0].relevance
    assert relevance["telling"] > 20 * relevance["idle"]


def test_the_blend_recovers_the_weights_behind_the_choices():
    rng = np.random.default_rng(0)
    terms, truth = rng.normal(size=(3, 3000, 20)).astype(np.float32), np.array([1.5, 0, -0.7])
    allowed = rng.random((3000, 20)) < 0.8
    probabilities = softmax(np.where(allowed, np.tensordot(truth, terms, 1), -np.inf), axis=1)
    assert_allclose(
        fit_blend(terms, allowed, rng.multinomial(1, probabilities) > 0, np.ones(3)), truth, atol=0.08
    )
    assert fit_blend(terms, allowed, np.zeros_like(allowed), np.ones(3)).tolist() == [1, 1, 1]


def test_item_factors_are_the_singular_vectors_of_the_scaled_ratings():
    values = HISTORIES.matrix(np.where(HISTORIES.ratings >= 4, 1, 1 / 3)).toarray()
    scaled = values / np.sqrt(values.sum(axis=1, keepdims=True) + 1) / np.sqrt(values.sum(axis=0) + 5)
    popular = np.sqrt(values.sum(axis=1) + 1) @ scaled
    rest = scaled - np.outer(scaled @ popular, popular) / (popular @ popular)
    factors, singular_values = factorise(HISTORIES, FIVE_STARS)
    assert_allclose(singular_values[:12], np.linalg.svd(scaled, compute_uv=False), atol=1e-4)
    assert_allclose(factors * singular_values**2 @ factors.T, rest.T @ rest, atol=1e-4)


def test_concept_cosines_follow_the_definition():
    members = np.random.default_rng(0).random((12, 9)) < 0.4
    members[3] = False
    themes = Themes(csr_array(members.astype(np.float32)), np.ones(12), Scale(1, 5))
    vectors = members * np.log(12 / members.sum(axis=0)) ** 0.75
    for film in 0, 3:
        assert themes.cosines(film) == pytest.approx(cosine_similarity(vectors)[film], abs=1e-6)


@pytest.mark.parametrize("size", [1, 128, 129, 700])
def test_the_inverse_cholesky_factor_agrees_with_lapack(size):
    points = np.random.default_rng(size).standard_normal((size, 40), np.float32)
    kernel = points @ points.T + np.eye(size, dtype=np.float32)
    assert_allclose(
        inverse_cholesky(kernel), np.linalg.inv(np.linalg.cholesky(kernel.astype(float))), atol=1e-4
    )
