"""What every model promises."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cinetaxa.errors import InputError
from cinetaxa.recommenders import MODELS, Histories, explain, fit, histories, model_class, model_settings
from tests.recommenders.corpora import dataset_of, random_corpus, without

CORPUS = random_corpus()

pytestmark = pytest.mark.parametrize("name", MODELS)


@cache
def fitted(name):
    return fit(name, CORPUS)


def assert_full_lists(table, dataset, n):
    users = dataset.ratings["user"].cat.categories
    assert list(table.columns) == ["user", "item", "rank", "score", "title"]
    assert table["user"].tolist() == users.repeat(n).tolist()
    assert table["rank"].tolist() == list(range(1, n + 1)) * len(users)
    assert not table.duplicated(["user", "item"]).any()
    assert table.merge(dataset.ratings.astype({"user": str, "item": str})).empty
    assert np.isfinite(table["score"]).all()
    assert (np.diff(table["score"].to_numpy().reshape(-1, n)) <= 0).all()


def test_everyone_gets_ten_unseen_films(name):
    table = fitted(name).recommend()
    assert fitted(name).name == name
    assert_full_lists(table, CORPUS.dataset, 10)
    assert table["title"].tolist() == CORPUS.dataset.items.set_index("item")["title"][table["item"]].tolist()


def test_lists_are_the_best_scores_with_ties_by_position(name):
    model = fitted(name)
    scores = model.score(model.histories)
    assert (scores.shape, scores.dtype) == ((40, 60), np.float32)
    scores[model.histories.rows, model.histories.items] = -np.inf
    assert_array_equal(model.top(model.histories, 7)[0], np.argsort(-scores, kind="stable")[:, :7])


def test_scores_do_not_depend_on_who_else_is_asked_for(name, monkeypatch):
    model = fitted(name)
    together, best = model.score(model.histories), model.top(model.histories, 5)[1]
    for row in 0, 17, 39:
        assert_allclose(model.score(model.histories.take(np.array([row])))[0], together[row], 1e-4, 1e-5)
    monkeypatch.setattr(histories, "BLOCK_ROWS", 7)
    assert_allclose(model.top(model.histories, 5)[1], best, 1e-4, 1e-5)


def test_a_second_fit_and_a_stored_model_give_the_same_table(name, tmp_path):
    fit(name, CORPUS).save(tmp_path)
    opened = model_class(name).open(tmp_path, CORPUS.dataset)
    assert opened.settings == fitted(name).settings
    pd.testing.assert_frame_equal(opened.recommend(), fitted(name).recommend(), check_exact=True)
    with pytest.raises(InputError, match="other data"):
        model_class(name).open(tmp_path, random_corpus(1).dataset)


def test_folding_in_the_same_corpus_changes_nothing(name):
    pd.testing.assert_frame_equal(fitted(name).fold_in(CORPUS).recommend(), fitted(name).recommend())


def test_a_newer_corpus_is_folded_into_a_stored_model(name, tmp_path):
    # Films 2, 7 (unlinked), 33 and 60 (unrated) are new, and so are three users. Others have gone.
    earlier = without(CORPUS, films=[2, 7, 33, 60], users=[1, 17, 39])
    later = without(CORPUS, films=[1, 30], users=[5])
    fit(name, earlier).save(tmp_path / "fitted")
    model = model_class(name).open(tmp_path / "fitted", earlier.dataset)
    before = model.recommend()
    model.fold_in(later).save(tmp_path / "folded")
    pd.testing.assert_frame_equal(model.recommend(), before, check_exact=True)

    folded = model_class(name).open(tmp_path / "folded", later.dataset)
    table = folded.recommend()
    assert_full_lists(table, later.dataset, 10)
    assert set(folded.recommend(candidates=[2, 7, 33, 60])["item"]) == {"2", "7", "33", "60"}
    assert len(explain(folded, later, folded.recommend_liked([2, 60]), liked=[2, 60])) == 10
    # Scores follow their films to the new positions.
    assert len(table.merge(before, on=["user", "item"])) > 0.6 * len(table)
    if name != "popular":
        best = table[table["rank"] <= 3]
        assert (best["user"].astype(int) % 4 == (best["item"].astype(int) - 1) % 4).mean() > 0.4


def test_a_wholly_other_catalogue_can_be_folded_in(name):
    earlier, later = without(CORPUS, films=range(1, 31)), without(CORPUS, films=range(31, 61))
    assert_full_lists(fit(name, earlier).fold_in(later).recommend(n=3), later.dataset, 3)


def test_only_candidates_are_listed_even_if_unlinked_or_unrated(name):
    model = fitted(name)
    table = model.recommend(candidates=["59", 60, "7"])
    assert set(table["item"]) == {"7", "59", "60"}
    assert (table["item"] == "60").sum() == 40
    assert model.recommend(candidates=[]).empty


def test_a_long_list_ends_with_the_unseen_films(name):
    seen = (CORPUS.dataset.ratings["user"] == "3").sum()
    assert len(fitted(name).recommend("3", n=10**12)) == 60 - seen


def test_users_come_once_in_the_order_asked(name):
    assert fitted(name).recommend([12, "3", "12"], n=1)["user"].tolist() == ["12", "3"]
    assert fitted(name).recommend([]).empty


def test_unknown_names_are_errors(name):
    model = fitted(name)
    with pytest.raises(InputError, match="Unknown user 'nobody'"):
        model.recommend(["1", "nobody"])
    with pytest.raises(InputError, match="Unknown item '61'"):
        model.recommend(candidates=["61"])
    with pytest.raises(InputError, match="Zardoz"):
        model.recommend_liked(["Zardoz"])
    with pytest.raises(InputError, match="at least 1"):
        model.recommend(n=0)
    with pytest.raises(InputError, match="colour: unknown setting"):
        fit(name, CORPUS, colour="red")


@pytest.mark.parametrize("liked", [[], ["Film 1"], ["film 2 (1951)", 7, "Film 60", "Film 2"]])
def test_a_new_user_gets_ten_other_films(name, liked):
    table = fitted(name).recommend_liked(liked)
    assert table["rank"].tolist() == list(range(1, 11))
    assert set(table["user"]) == {"new"}
    assert np.isfinite(table["score"]).all()
    assert not set(table["item"]) & [set(), {"1"}, {"2", "7", "60"}][min(len(liked), 2)]


def test_similar_films_share_the_taste(name):
    table = fitted(name).similar(["Film 1", "Film 2", "Film 3", "Film 4"], n=3)
    assert list(table.columns) == ["film", "item", "rank", "score", "title"]
    assert (table["film"] != table["item"]).all()
    if name == "popular":
        assert table.empty
    else:
        assert len(table) == 12
        assert (table["film"].astype(int) % 4 == table["item"].astype(int) % 4).mean() > 0.4


def test_contributions_have_a_term_for_each_rated_film(name):
    model, items = fitted(name), np.array([58, 0, 6, 20])
    nobody = Histories.newcomer(CORPUS.dataset, items[:0])
    for history in model.histories.take(np.array([0])), model.histories.take(np.array([39])), nobody:
        terms = model.contributions(history, items)
        assert terms.shape == (4, len(history.items))
        assert np.isfinite(terms).all()


def test_explanations_name_only_films_that_the_user_liked(name):
    model, ratings = fitted(name), CORPUS.dataset.ratings
    table = explain(model, CORPUS, model.recommend([1, 2, 40], n=3))
    for user, because in zip(table["user"], table["because"], strict=True):
        liked = set(ratings["item"][(ratings["user"] == user) & (ratings["rating"] > 3)])
        assert {reason.split()[1] for reason in because.split("; ") if reason} <= liked
    assert (table["because"] != "").any() == (name != "popular")


def test_scoring_settings_need_no_new_fit(name):
    model = fitted(name)
    changes = {"neighbours": 2, "rank_by": "prediction"}
    values = {key: value for key, value in changes.items() if key in model.scoring_settings}
    shared = type(model)(CORPUS.dataset, model_settings(name, values), model.arrays)
    assert_allclose(shared.score(model.histories), fit(name, CORPUS, **values).score(model.histories), 1e-6)


@pytest.mark.parametrize(
    ("lacking", "refusing"),
    [
        ({"timestamps": False}, ()),
        ({"tags": False}, ()),
        ({"taxonomies": ()}, ("taxonomy-knn", "attribute-knn")),
    ],
    ids=["timestamps", "tags", "graphs"],
)
def test_missing_data_is_done_without_or_refused(name, lacking, refusing):
    corpus = random_corpus(2, users=12, items=30, **lacking)
    if name in refusing:
        with pytest.raises(InputError):
            fit(name, corpus)
    else:
        assert_full_lists(fit(name, corpus).recommend(), corpus.dataset, 10)


@pytest.mark.parametrize(
    "ratings", [[(1, 1, 5, 0)], [(1, 1, 1, 0), (2, 2, 1, 9)]], ids=["one rating", "nothing liked"]
)
def test_the_least_data_will_do(name, ratings):
    dataset = replace(dataset_of(ratings, 60), taggings=CORPUS.dataset.taggings)
    assert_full_lists(fit(name, replace(CORPUS, dataset=dataset)).recommend(), dataset, 10)


def test_no_ratings_is_one_clear_error(name):
    dataset = replace(dataset_of([], 60), taggings=CORPUS.dataset.taggings)
    with pytest.raises(InputError, match="ratings"):
        fit(name, replace(CORPUS, dataset=dataset)).recommend()
