import itertools
import math

import numpy as np
import pytest
import pytrec_eval
import scipy.stats
from hypothesis import given, strategies as st
from scipy.sparse import csr_array
from scipy.spatial.distance import cosine

from cinetaxa.datasets import Scale
from cinetaxa.evaluation import metrics
from cinetaxa.evaluation.config import EvaluationConfig
from cinetaxa.evaluation.statistics import Bootstrap, holm, paired_p
from cinetaxa.features import unit_rows


def trec(lists, relevant, n):
    """trec_eval's figures for each user: `lists` and `relevant` map users to films."""
    judge = pytrec_eval.RelevanceEvaluator(
        {user: dict.fromkeys(films, 1) for user, films in relevant.items()},
        {f"P.{n}", f"recall.{n}", f"ndcg_cut.{n}", f"map_cut.{n}"},
    )
    runs = {user: {film: -float(rank) for rank, film in enumerate(lists[user])} for user in relevant}
    figures = {}
    for user, found in judge.evaluate(runs).items():
        precision, recall = found[f"P_{n}"], found[f"recall_{n}"]
        figures[user] = {
            "precision": precision,
            "recall": recall,
            "f1": 2 * precision * recall / (precision + recall) if precision else 0,
            "ndcg": found[f"ndcg_cut_{n}"],
            "map": found[f"map_cut_{n}"],
        }
    return figures


films = st.integers(0, 14)


@given(st.lists(films, unique=True, min_size=1), st.sets(films, min_size=1), st.integers(1, 20))
def test_accuracy_agrees_with_trec_eval(ranking, relevant, n):
    lists = np.array([(ranking + [-1] * 15)[: min(n, 15)]])
    found = metrics.accuracy(lists, csr_array(np.isin(np.arange(15), list(relevant))[None]), n)
    expected = trec({"u": map(str, ranking)}, {"u": map(str, relevant)}, n)["u"]
    assert {name: values[0] for name, values in found.items()} == pytest.approx(expected)


def test_a_user_with_nothing_relevant_has_no_accuracy():
    found = metrics.accuracy(np.array([[0, 1]]), csr_array((1, 3), dtype=bool), 2)
    assert np.isnan(list(found.values())).all()


def test_diversity_is_the_mean_cosine_distance_of_the_described_films():
    weights = np.random.default_rng(0).random((6, 4)).round(1)
    weights[2] = 0
    lists = np.array([[0, 1, 2, 3, 5], [4, 2, -1, -1, -1]])
    found = metrics.diversity(lists, unit_rows(csr_array(weights)))
    expected = np.mean([cosine(*pair) for pair in itertools.combinations(weights[[0, 1, 3, 5]], 2)])
    assert found == pytest.approx([expected, np.nan], nan_ok=True)


def test_novelty_is_the_mean_of_the_bits():
    information = metrics.self_information(np.array([7, 3, 0]), 7)
    assert list(metrics.novelty(np.array([[0, 1, 2], [1, -1, -1]]), information)) == [4 / 3, 1]


@pytest.mark.parametrize(
    ("low", "high", "least"), [(1, 5, 4), (0.5, 5, 4), (0, 5, 4), (1, 10, 7.75), (0, 1, 0.75)]
)
def test_relevance_follows_the_scale(low, high, least):
    assert EvaluationConfig().relevant_from(Scale(low, high)) == least
    assert EvaluationConfig(relevant=0).relevant_from(Scale(low, high)) == 0


def test_the_interval_agrees_with_scipys_and_leaves_out_nan():
    values = np.random.default_rng(1).exponential(size=(3000, 2))
    values[::3, 1] = np.nan
    for column, (low, high) in zip(values.T, Bootstrap(0).intervals(values), strict=True):
        known = column[~np.isnan(column)]
        theirs = scipy.stats.bootstrap([known], np.mean, n_resamples=2000, method="percentile", rng=2)
        assert (low, high) == pytest.approx(theirs.confidence_interval, abs=theirs.standard_error / 3)


def test_the_interval_is_that_of_literal_resamples():
    values, random = np.random.default_rng(1).random((700, 1)), np.random.default_rng(3)
    means = [values[random.integers(700, size=700)].mean() for _ in range(1000)]
    bootstrap = Bootstrap(3)
    bootstrap.intervals(values[:10])
    assert bootstrap.intervals(values)[0] == pytest.approx(np.quantile(means, [0.025, 0.975]), abs=1e-9)


def test_one_user_has_no_interval():
    assert np.isnan(Bootstrap(0).intervals(np.array([[0.5, np.nan], [np.nan, np.nan]]))).all()


@pytest.mark.parametrize(
    ("differences", "p"),
    [
        ([1, 3, np.nan], 1 - 2 * math.atan(2) / math.pi),  # t = 2 with one degree of freedom
        ([0, 0, 0], 1),
        ([0.1, 0.1, 0.1], 0),
        ([1], np.nan),
    ],
)
def test_paired_p(differences, p):
    assert paired_p(np.array(differences, float)) == pytest.approx(p, nan_ok=True)


def test_holm():
    found = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    assert found == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.6], nan_ok=True)
