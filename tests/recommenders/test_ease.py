"""EASE against its definition, and its choice of settings."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from cinetaxa.features import Corpus
from cinetaxa.recommenders import Histories, ease, fit
from cinetaxa.recommenders.holdout import hold_out_latest, is_favourite, most_rated, restrict_items
from cinetaxa.recommenders.popular import tie_break
from tests.recommenders.corpora import dataset_of, random_corpus

CORPUS = random_corpus(users=150, taxonomies=(), tags=False)


def one_ridge_a_film(matrix, penalty):
    films = matrix.shape[1]
    weights = np.zeros((films, films))
    for film in range(films):
        others = np.arange(films) != film
        rest = matrix[:, others].astype(float)
        weights[others, film] = np.linalg.solve(
            rest.T @ rest + penalty * np.eye(films - 1), rest.T @ matrix[:, film]
        )
    return weights


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(1, 20), st.integers(2, 12), st.sampled_from([0.5, 10, 5000]), st.integers(0, 99))
def test_weights_are_one_ridge_regression_a_film(users, films, penalty, seed):
    matrix = (np.random.default_rng(seed).random((users, films)) < 0.4).astype(np.float32)
    solver, expected = ease.EaseSolver(csr_array(matrix)), one_ridge_a_film(matrix, penalty)
    assert_allclose(solver.weights(penalty), expected, rtol=1e-3, atol=2e-5)
    assert_allclose(solver.scores(penalty, np.array([users - 1, 0])), matrix[[-1, 0]] @ expected, 1e-3, 2e-5)


def test_sparse_ratings_give_the_same_gram_matrix(monkeypatch):
    matrix = np.random.default_rng(0).choice(np.float32([0, 0, 0.25, 1]), (400, 300))
    monkeypatch.setattr(ease, "_SPARSE_BELOW", 1)
    assert (ease.EaseSolver(csr_array(matrix)).gram == matrix.T @ matrix).all()


@pytest.mark.parametrize(
    ("feedback", "value"),
    [("favourites", lambda r: r >= 4), ("graded", lambda r: (r - 1) / 4), ("rated", np.ones_like)],
)
def test_scores_are_the_feedback_times_the_weights(feedback, value):
    model = fit("ease", CORPUS, feedback=feedback, regularisation=20)
    matrix = model.histories.matrix(value(model.histories.ratings).astype(np.float32)).toarray()
    assert_allclose(model.score(model.histories), matrix @ one_ridge_a_film(matrix, 20), atol=1e-5)


def test_contributions_add_up_to_the_score_inside_and_outside_the_head_items():
    model = fit("ease", CORPUS, core_size=25)
    assert model.arrays["weights"].shape == (25, 25)
    history = model.histories.take(np.array([4]))
    added = model.contributions(history, np.arange(60)).sum(axis=1)
    assert np.count_nonzero(added) == 25
    assert_allclose(added + tie_break(CORPUS.dataset), model.score(history)[0], atol=1e-6)


def test_the_chosen_penalty_beats_its_neighbours_on_validation_data():
    model, scale = fit("ease", CORPUS, feedback="rated"), CORPUS.dataset.scale
    histories = restrict_items(model.histories, model.arrays["head_items"])
    _, held = hold_out_latest(histories, 4000, np.random.default_rng(0))
    past = histories.where(~held).matrix().toarray()
    wanted = histories.where(held & is_favourite(histories, scale)).matrix().toarray()

    def ndcg(penalty):
        best = np.argsort(np.where(past > 0, np.inf, -past @ one_ridge_a_film(past, penalty)))[:, :10]
        gains = 1 / np.log2(np.arange(2, 12))
        judged = [(row, top) for row, top in zip(wanted, best, strict=True) if row.any()]
        return np.mean([row[top] @ gains / gains[: int(row.sum())].sum() for row, top in judged])

    chosen = model.arrays["regularisation"][0]
    assert chosen != 250
    assert ndcg(chosen) >= max(ndcg(chosen / 2), ndcg(chosen * 2))


def test_the_latest_fifth_is_held_out():
    ratings = [(1, film, 5, 100 - film) for film in range(1, 12)] + [
        (2, film, 5, film) for film in range(1, 5)
    ]
    histories = Histories.of(dataset_of(ratings, 12))
    rows, held = hold_out_latest(histories, 10, np.random.default_rng(0))
    assert rows.tolist() == [0]
    assert histories.items[held].tolist() == [1, 0]


def test_without_timestamps_the_held_out_films_do_not_follow_the_ids():
    histories = Histories.of(
        dataset_of([(user, film, 5, 0) for user in range(40) for film in range(1, 6)], 5)
    )
    rows, held = hold_out_latest(histories, 30, np.random.default_rng(0))
    assert_array_equal(histories.rows[held], rows)
    assert len(rows) == 30
    assert set(histories.items[held]) == set(range(5))


def test_the_core_is_the_most_rated_films():
    corpus = Corpus(dataset_of([(1, 4, 5, 0), (2, 4, 1, 0), (1, 2, 5, 0), (3, 3, 5, 0)], 5))
    histories = Histories.of(corpus.dataset)
    assert most_rated(histories, 2).tolist() == [1, 3]
    assert most_rated(histories, 9).tolist() == [1, 2, 3]
    assert most_rated(histories, 9, minimum=2).tolist() == [3]
