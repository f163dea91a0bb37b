"""Each part of the hybrid against a slow, literal version."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.special import log_softmax, softmax

from cinetaxa.recommenders import Histories
from cinetaxa.recommenders.hybrid.blending import fit_blend
from cinetaxa.recommenders.hybrid.decay import TimestampTies, decay_weights
from cinetaxa.recommenders.hybrid.regression import FeatureRegression
from cinetaxa.recommenders.hybrid.sequence import Embeddings, gradients, random_cut
from tests.recommenders.corpora import FIVE_STARS, dataset_of, random_corpus

HISTORIES = Histories.of(random_corpus(users=12, items=20, taxonomies=(), tags=False).dataset)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=5).map(sorted))
def test_decay_is_the_mean_over_all_orders_that_the_timestamps_allow(times):
    ratings = [(user, film + 1, 5, time) for user in (1, 2) for film, time in enumerate(times)]
    ties = TimestampTies(Histories.of(dataset_of(ratings, 5)))
    orders = [order for order in permutations(range(len(times))) if [times[at] for at in order] == times]
    places = np.argsort(orders, axis=1)
    assert_allclose(ties.decayed(0.5, ties.earlier), np.tile((0.5**places).mean(axis=0), 2), 1e-6)
    ages = len(times) - 1 - places
    assert_allclose(ties.decayed(0.5, ties.later), np.tile((0.5**ages).mean(axis=0), 2), 1e-6)


def test_only_the_opinion_profile_tells_a_disliked_film_from_a_liked_one():
    histories = Histories.of(dataset_of([(1, 1, 1, 0), (2, 1, 5, 0)], 2))
    *others, opinion = decay_weights(histories, FIVE_STARS)
    assert_allclose(others, 1 / np.sqrt(2), 1e-6)
    assert_allclose(opinion, [-2.5 / np.hypot(1, 2.5), 1.5 / np.hypot(1, 1.5)], 1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_a_cut_never_puts_the_future_before_the_past(seed):
    past, future = random_cut(HISTORIES, np.random.default_rng(seed))
    assert_allclose((past.matrix() + future.matrix()).toarray(), HISTORIES.matrix().toarray())
    for row in range(len(HISTORIES)):
        before, after = past.timestamps[past.rows == row], future.timestamps[future.rows == row]
        assert before.max(initial=0) <= after.min(initial=2**62)


def test_gradients_match_finite_differences_of_the_loss():
    rng = np.random.default_rng(0)
    past, future = random_cut(HISTORIES, rng)
    weights, wanted = decay_weights(past, FIVE_STARS), 1 / np.diff(future.indptr)[future.rows]
    arrays = [rng.normal(size=shape) for shape in ((4, 20, 3), (20, 3), 20)]

    def loss(input_embeddings, output_embeddings, biases):
        total = 0
        for row in range(len(past)):
            seen, later = past.rows == row, future.rows == row
            logits = (
                output_embeddings
                @ np.einsum("ve,ved->d", weights[:, seen], input_embeddings[:, past.items[seen]])
                + biases
            )
            logits[past.items[seen]] = -np.inf
            total -= wanted[later] @ log_softmax(logits)[future.items[later]]
        return total

    for at, gradient in enumerate(gradients(Embeddings(*arrays), past, weights, future, wanted)):
        move = 1e-6 * rng.normal(size=gradient.shape)
        moved = [array + move if index == at else array for index, array in enumerate(arrays)]
        assert loss(*moved) - loss(*arrays) == pytest.approx((gradient * move).sum(), rel=1e-3)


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
    noise = np.linalg.inv(regression.precision.astype(float))[0, 0] - features[0] @ features[0]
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
