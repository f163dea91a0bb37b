"""The dial against a literal greedy search, and a newcomer's concepts, dislikes and ratings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import entropy

from cinetaxa.errors import InputError
from cinetaxa.features import Corpus
from cinetaxa.recommenders import Dial, Newcomer, fit, reranking
from tests.recommenders.corpora import dataset_of, random_corpus

CORPUS = random_corpus(users=120, items=80, tags=False)
MODEL = fit("item-knn", CORPUS)


def kinds(table):
    return ((table["item"].astype(int) - 1) % 4).tolist()


def test_lists_are_those_of_a_literal_greedy_search():
    dial, histories = Dial.of(0.6, CORPUS.dataset), MODEL.histories.take(np.arange(6))
    table = MODEL.recommend(range(1, 7), n=5, dial=dial)
    for row, scores in enumerate(MODEL.score(histories)):
        history = histories.take(np.array([row]))
        spread = dial.genres[history.items[history.ratings > 3]].mean(axis=0)
        ranked = [film for film in np.argsort(-scores, kind="stable") if film not in history.items]

        def value(films, spread=spread, ranked=ranked):
            relevance = sum(
                reranking._NOVELTY * 0.36 * dial.novelty[film] - np.log(ranked.index(film) + 1)
                for film in films
            )
            divergence = entropy(spread, 0.99 * dial.genres[films].mean(axis=0) + 0.01 * spread)
            return relevance / len(films) - reranking._CALIBRATION * 0.6 * divergence

        chosen = []
        for _ in range(5):
            chosen.append(
                max((film for film in ranked if film not in chosen), key=lambda film: value([*chosen, film]))
            )
        assert_array_equal(table["item"][table["user"] == str(row + 1)].astype(int) - 1, chosen)
        expected = entropy(spread, 0.99 * dial.genres[chosen].mean(axis=0) + 0.01 * spread)
        assert_allclose(dial.miscalibration(history, np.array([[*chosen, -1]])), expected, atol=1e-5)


def test_a_minor_interest_is_not_crowded_out(monkeypatch):
    # Everyone likes the comedies. User 1 likes four of them and one horror film, of which few have heard.
    monkeypatch.setattr(reranking, "_POOL", 10)
    ratings = [(user, film, 5, 0) for user in range(2, 9) for film in range(1, 100, 4)]
    ratings += [(1, film, 5, 0) for film in (1, 5, 9, 13, 3)]
    model = fit("popular", Corpus(dataset_of(ratings, 100)))
    assert set(kinds(model.recommend(1))) == {0}
    assert sorted(kinds(model.recommend(1, dial=Dial.of(0.5, model.dataset)))) in (
        [0] * 8 + [2] * 2,
        [0] * 9 + [2],
    )


def test_turning_the_dial_brings_calibration_and_less_known_films():
    counts, found = np.bincount(MODEL.histories.items, minlength=80), []
    for adventure in 0, 0.5, 1:
        dial = Dial.of(adventure, CORPUS.dataset)
        lists = MODEL.recommend(dial=dial)["item"].to_numpy(int).reshape(-1, 10) - 1
        found.append((dial.miscalibration(MODEL.histories, lists).mean(), counts[lists].mean()))
    assert found[0][0] > 2 * max(found[1][0], found[2][0])
    assert found[0][1] > found[1][1] > found[2][1]


@pytest.mark.parametrize("n", [1, 10, 10**9])
def test_the_dial_at_zero_changes_nothing(n):
    pd.testing.assert_frame_equal(MODEL.recommend(n=n, dial=Dial.of(0, CORPUS.dataset)), MODEL.recommend(n=n))


@pytest.mark.parametrize("candidates", [None, [3, 4, 9], []])
@pytest.mark.parametrize("genres", [True, False])
def test_a_long_list_holds_each_allowed_film_once(candidates, genres, monkeypatch):
    monkeypatch.setattr(reranking, "RERANKED", 20)
    dataset = (
        CORPUS.dataset if genres else replace(CORPUS.dataset, items=CORPUS.dataset.items.assign(genres=""))
    )
    plain, turned = (
        MODEL.recommend(n=500, candidates=candidates, dial=dial).sort_values(
            ["user", "item"], ignore_index=True
        )
        for dial in (None, Dial.of(1, dataset))
    )
    pd.testing.assert_frame_equal(plain.drop(columns="rank"), turned.drop(columns="rank"))


@pytest.mark.parametrize("adventure", [-0.1, 1.5, float("nan")])
def test_the_dial_ends_at_zero_and_one(adventure):
    with pytest.raises(InputError, match="between 0"):
        Dial.of(adventure, CORPUS.dataset)


def test_named_concepts_and_films_share_the_places():
    horror, westerns = range(3, 81, 4), range(4, 81, 4)
    assert kinds(MODEL.recommend_liked(Newcomer(concepts={"horror": horror}))) == [2] * 10
    assert kinds(MODEL.recommend_liked(Newcomer(concepts={"horror": horror, "western": westerns}), n=4)) == [
        2,
        3,
        2,
        3,
    ]
    assert kinds(MODEL.recommend_liked(Newcomer([1, 5, 9], concepts={"horror": horror}), n=4)) == [2, 0, 2, 0]
    small = MODEL.recommend_liked(Newcomer(concepts={"tiny": [80]}), n=3)["item"].tolist()
    assert small == ["80", *MODEL.recommend_liked([], n=2)["item"]]


def test_a_concept_that_has_no_film_to_list_is_named_in_a_warning(caplog):
    listed = MODEL.recommend_liked(Newcomer(concepts={"horror": [3, 7]}), candidates=[1, 2])
    assert set(listed["item"]) == {"1", "2"}
    assert "No film under 'horror' may be listed" in caplog.text


def test_the_dial_does_not_bend_a_named_concept_towards_the_liked_films():
    # A horror fan asks for westerns. Film 4 is the best one, and the little-liked film 8 has monsters too.
    ratings = [(user, film, 5, 0) for user in range(9) for film in (3, 4, 7, 12, 16)] + [(1, 8, 5, 0)]
    dataset = dataset_of(ratings, 16)
    genres = ["Horror|Western" if film == 8 else ["Western", "Horror"][film % 4 > 0] for film in range(1, 17)]
    model = fit("popular", Corpus(replace(dataset, items=dataset.items.assign(genres=genres))))
    fan = Newcomer([3], concepts={"western": [4, 8, 12, 16]})
    listed = model.recommend_liked(fan, n=4, dial=Dial.of(0.5, model.dataset))
    assert listed["item"][:2].tolist() == ["4", "7"]


def test_a_dislike_removes_the_film_and_lowers_its_kind():
    model = fit("hybrid", CORPUS)
    before, after = model.recommend_liked([], n=20), model.recommend_liked(Newcomer(disliked=[3, 7]), n=20)
    assert {"3", "7"} & set(before["item"])
    assert not {"3", "7"} & set(after["item"])
    assert kinds(after).count(2) < kinds(before).count(2) - 2
    with pytest.raises(InputError, match="both liked and disliked"):
        model.recommend_liked(Newcomer([3], [3]))


@pytest.mark.parametrize("name", ["item-knn", "ease"])
def test_own_ratings_give_the_list_of_the_user_who_made_them(name):
    model, ratings = fit(name, CORPUS), CORPUS.dataset.ratings
    user = ratings["user"].value_counts().index[0]
    own = ratings[ratings["user"] == user].astype({"item": str})[::-1]
    assert_array_equal(model.recommend_liked(Newcomer(ratings=own))["item"], model.recommend(user)["item"])


def test_named_films_come_after_own_ratings_and_replace_them():
    own = pd.DataFrame({"item": ["1", "2", "3"], "rating": [2.0, 3.0, 4.0], "timestamp": [30, 20, 10]})
    history = Newcomer([2], [3], ratings=own).history(CORPUS.dataset)
    assert [part.tolist() for part in (history.items, history.ratings, history.timestamps)] == [
        [0, 1],
        [2, 5],
        [30, 31],
    ]
