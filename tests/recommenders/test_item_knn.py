import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from cinetaxa.features import Corpus
from cinetaxa.recommenders import fit, item_knn, linear_algebra
from tests.recommenders import literal
from tests.recommenders.corpora import dataset_of, random_corpus, without


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("k", [4, 500])
def test_agrees_with_the_literal_equations(k, compiled, monkeypatch):
    if compiled:
        monkeypatch.setattr(item_knn, "_BLOCK_FILMS", 7)
        monkeypatch.setattr(linear_algebra, "COMPILED_FROM", 0)
    corpus = random_corpus(3, users=50, items=24)
    ratings, items = literal.ratings_of(corpus.dataset), corpus.dataset.items["item"].tolist()
    sums, weights = np.zeros((2, len(ratings), len(items)))
    for column, item in enumerate(items):
        cosines = {other: literal.adjusted_cosine(ratings, item, other) for other in items if other != item}
        near = [other for other in sorted(cosines, key=cosines.get, reverse=True)[:k] if cosines[other] > 0]
        for row, rated in enumerate(ratings.values()):
            sums[row, column] = sum(cosines[other] * rated[other][0] for other in near if other in rated)
            weights[row, column] = sum(cosines[other] for other in near if other in rated)

    model = fit("item-knn", corpus, neighbours=k)
    assert_allclose(model.score(model.histories), sums, atol=1e-5)
    predictions = model.estimate_at(model.histories, *np.indices(sums.shape))
    assert_allclose(predictions, sums / np.where(weights, weights, np.nan), atol=1e-4)
    shares = model.contributions(model.histories.take(np.array([5])), np.arange(24))
    assert_allclose(shares.sum(axis=1), sums[5], atol=1e-5)


def test_pairs_are_predicted_in_the_order_given_across_blocks(monkeypatch):
    monkeypatch.setattr("cinetaxa.recommenders.histories.BLOCK_ROWS", 3)
    model = fit("item-knn", random_corpus())
    rows, items = np.random.default_rng(0).integers(30, size=(2, 100))
    found = model.predict(rows + 1, items + 1)["prediction"]
    assert_allclose(found, model.estimate_at(model.histories, rows, items))
    assert model.predict([], []).empty


def test_on_large_data_old_films_keep_their_neighbours_and_new_ones_get_theirs(monkeypatch):
    monkeypatch.setattr(item_knn, "MAX_REFITTED", 10)
    corpus = random_corpus()
    earlier, later = without(corpus, films=[2, 33], users=[1, 17]), without(corpus, films=[1, 30])
    old, refitted = (fit("item-knn", part, neighbours=5) for part in (earlier, later))
    folded = old.fold_in(later)
    assert_frame_equal(folded.similar([2, 33]), refitted.similar([2, 33]))
    before, after = (model.similar(range(3, 30)).drop(columns="rank") for model in (old, folded))
    assert len(after) < len(before)
    assert_frame_equal(after, before[~before["item"].isin(["1", "30"])].reset_index(drop=True))


def test_likes_alone_take_the_plain_cosine():
    likes = [(1, 1), (1, 2), (2, 1), (2, 2), (3, 1), (3, 3)]
    model = fit("item-knn", Corpus(dataset_of([(*like, 5, 0) for like in likes], 4), {}))
    assert_allclose(model.item_similarities(0), [0, 2 / 6**0.5, 1 / 3**0.5, 0], atol=1e-6)


def test_only_the_latest_ratings_of_an_endless_history_make_similarities(monkeypatch):
    monkeypatch.setattr(item_knn, "MAX_HISTORY", 4)
    ratings = [(1, film, 1 + 4 * (film % 2), film) for film in range(1, 11)]
    model = fit("item-knn", Corpus(dataset_of(ratings, 10)))
    assert model.similar(range(1, 11))[["film", "item"]].sum(axis=1).tolist() == ["79", "810", "97", "108"]
