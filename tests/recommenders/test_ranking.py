import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal
from sklearn.metrics import ndcg_score

from cinetaxa.errors import InputError
from cinetaxa.recommenders import fit, model_class, ndcg
from cinetaxa.recommenders.ranking import top_k
from tests.recommenders.corpora import random_corpus


@given(
    seed=st.integers(0, 999),
    width=st.sampled_from([0, 1, 5, 128, 700, 6001, 70_000]),
    k=st.integers(0, 11),
    levels=st.sampled_from([1, 3, 10**6]),
    barred=st.sampled_from([0, 0.5, 0.999, 1]),
)
def test_top_k_is_a_stable_sort(seed, width, k, levels, barred):
    rng = np.random.default_rng(seed)
    scores = rng.integers(levels, size=(3, width)).astype(np.float32)
    scores[rng.random(scores.shape) < barred] = -np.inf
    for row, columns, values in zip(scores, *top_k(scores, k), strict=True):
        best = [column for column in np.argsort(-row, kind="stable")[:k] if row[column] > -np.inf]
        assert_array_equal(columns, best + [-1] * (k - len(best)))
        assert_array_equal(values, [*row[best], *[-np.inf] * (k - len(best))])


@given(st.lists(st.booleans(), min_size=2, max_size=30).filter(any), st.integers(1, 30))
def test_ndcg_agrees_with_scikit_learn(relevant, n):
    expected = ndcg_score([relevant], [-np.arange(len(relevant))], k=n)
    assert ndcg(np.array([relevant[:n]]), np.array([sum(relevant)])) == pytest.approx([expected])


def test_ndcg_is_undefined_without_a_relevant_film():
    assert np.isnan(ndcg(np.zeros((1, 3), bool), np.array([0]))).all()


def test_popular_counts_likes():
    corpus = random_corpus()
    ratings = corpus.dataset.ratings
    likes = ratings["item"][ratings["rating"] > 3].value_counts()
    table = fit("popular", corpus).recommend_liked([], n=60)
    assert dict(zip(table["item"], table["score"], strict=True)) == likes.to_dict()


def test_an_unknown_model_lists_the_known():
    with pytest.raises(InputError, match=r"'best'.*taxonomy-knn"):
        model_class("best")
