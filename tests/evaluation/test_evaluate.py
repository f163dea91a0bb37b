from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from cinetaxa.errors import InputError
from cinetaxa.evaluation import PROTOCOLS, evaluate, latest, split, store_latest
from cinetaxa.features import Corpus
from cinetaxa.recommenders import MODELS, fit
from tests.evaluation.test_metrics import trec
from tests.recommenders.corpora import dataset_of, random_corpus

CORPUS = random_corpus(users=60)


def by_user(table):
    return {user: list(rows["item"]) for user, rows in table.groupby("user", observed=True)}


def value(evaluation, metric, model, ranked="all"):
    return evaluation.table.set_index(["ranked", "model", "metric"]).loc[ranked, model, metric]


@pytest.mark.parametrize(
    ("protocol", "ranked"),
    [("temporal", "all"), ("cold-items", "cold"), ("user-folds", "all"), ("user-folds", "held-out")],
)
def test_evaluate_agrees_with_recommend_and_trec_eval(protocol, ranked):
    expected, listed, offered = {}, set(), set()
    for fold in range(5 if protocol == "user-folds" else 1):
        parts = split(CORPUS, protocol, fold=fold)
        model, held = fit("taxonomy-knn", parts.train), parts.held_out
        relevant, everything = by_user(held[held["rating"] >= 4]), list(CORPUS.dataset.items["item"])
        pools = {"all": everything, "cold": list(set(held["item"]))}
        lists = {
            user: list(model.recommend([user], n=3, candidates=pools.get(ranked, own))["item"])
            for user, own in by_user(held).items()
            if user in relevant
        }
        expected |= trec(lists, relevant, 3)
        listed.update(*lists.values())
        offered.update(pools.get(ranked, held["item"]))
    expected = pd.DataFrame(expected).T

    found = evaluate(CORPUS, "taxonomy-knn", protocol=protocol, n=3)
    users = found.per_user[found.per_user["ranked"] == ranked].set_index("user").dropna(subset="ndcg")
    assert users.loc[expected.index, expected.columns].to_numpy() == pytest.approx(expected.to_numpy())
    for metric, values in expected.items():
        row = value(found, metric, "taxonomy-knn", ranked)
        assert (row["value"], row["users"]) == (pytest.approx(values.mean()), len(expected))
        assert row["low"] < row["value"] < row["high"]
    assert value(found, "coverage", "taxonomy-knn", ranked)["value"] == len(listed) / len(offered)


def with_another_future(corpus, parts):
    """Every held-out rating has another value, and its user has since tagged freely."""
    dataset, held = corpus.dataset, parts.held_out.astype({"user": "str", "item": "str"})
    ratings = dataset.ratings.copy()
    ratings.loc[parts.held, "rating"] = ratings["rating"][parts.held] % 5 + 1
    later = [held.assign(tag="ghost", timestamp=held["timestamp"] if parts.protocol == "global-time" else 1)]
    if parts.protocol != "cold-items":
        later.append(held.assign(item="1", tag="horse"))
        later[-1]["timestamp"] += 1
        unrated = parts.held & ~ratings["user"].duplicated(keep="last")
        ratings.loc[unrated, "item"] = "59"  # the last rating is of another film altogether
        ratings.loc[unrated, "timestamp"] += 1
    taggings = pd.concat([dataset.taggings, *later], ignore_index=True)[dataset.taggings.columns]
    return replace(corpus, dataset=replace(dataset, ratings=ratings, taggings=taggings))


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("name", MODELS)
def test_changing_what_is_held_out_changes_no_recommendation(name, protocol):
    def recommendations(corpus):
        return fit(name, corpus).recommend(n=60)

    parts = split(CORPUS, protocol)
    other = with_another_future(CORPUS, parts)
    assert recommendations(parts.train).equals(recommendations(split(other, protocol).train))
    if protocol == "temporal":  # the change is one that the model would notice
        assert not recommendations(CORPUS).equals(recommendations(other))


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_validation_results_owe_nothing_to_the_test_ratings(protocol):
    other = with_another_future(CORPUS, split(CORPUS, protocol))
    one, two = (evaluate(c, "item-knn", protocol=protocol, validation=True, folds=1) for c in (CORPUS, other))
    assert one.table.equals(two.table)


def test_rmse_falls_back_on_the_users_mean_and_says_how_often():
    parts, name = split(CORPUS), "item-knn:neighbours=2"
    held = parts.held_out.astype({"user": str, "item": str}).reset_index(drop=True)
    predictions = fit("item-knn", parts.train, neighbours=2).predict(held["user"], held["item"])["prediction"]
    means = parts.train.dataset.ratings.astype({"user": str}).groupby("user")["rating"].mean()
    squares = (predictions.fillna(held["user"].map(means)) - held["rating"]) ** 2
    found = evaluate(CORPUS, [name, "popular"])
    assert value(found, "rmse", name)["value"] == pytest.approx(
        (squares.groupby(held["user"]).mean() ** 0.5).mean()
    )
    share = predictions.notna().groupby(held["user"]).mean().mean()
    assert 0 < value(found, "predicted", name)["value"] == pytest.approx(share) != 1
    assert list(found.of("rmse")["model"]) == [name]


def test_differences_are_paired_and_corrected():
    found = evaluate(CORPUS, ["taxonomy-knn", "item-knn"], baseline="popular")
    users = found.per_user.pivot(index="user", columns="model", values="ndcg").dropna()
    rows = found.of("ndcg").set_index("model")
    tests = {name: scipy.stats.ttest_rel(users[name], users["popular"]).pvalue for name in rows.index[:2]}
    clearest = min(tests, key=tests.get)
    assert rows.loc[clearest, "p"] == pytest.approx(2 * tests[clearest])
    assert rows.loc["item-knn", "difference"] == pytest.approx((users["item-knn"] - users["popular"]).mean())
    assert rows.loc["popular", ["difference", "p"]].isna().all()


def test_a_user_who_rated_only_cold_films_is_measured_as_a_new_user():
    ratings = [(1, 1, 5, 1), (1, 5, 1, 2), (2, 10, 5, 1), (3, 2, 5, 1)]
    found = evaluate(Corpus(dataset_of(ratings, 10)), ["item-knn", "popular"], protocol="cold-items", n=2)
    row = value(found, "ndcg", "popular", "cold")
    assert (row["value"], row["users"]) == (pytest.approx(1 / np.log2(3)), 1)


def test_settings_go_to_the_models_that_have_them():
    models = ["popular", "item-knn", "taxonomy-knn:taxonomies=dbpedia,freebase,neighbours=3,time-decay=0"]
    about = evaluate(CORPUS, models, settings={"neighbours": 7}, baseline="item-knn").about
    _, item, taxonomy = (model["settings"] for model in about["models"].values())
    assert (item["neighbours"], taxonomy["neighbours"], taxonomy["time_decay"]) == (7, 3, 0)
    assert taxonomy["taxonomies"] == ["dbpedia", "freebase"]
    assert about["baseline"] == "item-knn:neighbours=7"


def test_a_setting_may_be_for_the_baseline_alone():
    about = evaluate(CORPUS, "popular", settings={"neighbours": 7}, baseline="item-knn").about
    assert about["models"][about["baseline"]]["settings"]["neighbours"] == 7


@pytest.mark.parametrize(("relevant", "ranked", "noted"), [(1, None, 1), (1, "all", 0), (4, None, 0)])
def test_a_ranking_that_cannot_go_wrong_says_so(relevant, ranked, noted):
    found = evaluate(CORPUS, "popular", protocol="user-folds", folds=1, relevant=relevant, ranked=ranked)
    assert sum("any order" in note for note in found.about["notes"]) == noted


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([], {}, "at least one model"),
        ("nonsense", {}, "no model named"),
        ("item-knn:50", {}, "write NAME:KEY=VALUE"),
        ("item-knn:neighbours=many", {}, "neighbours"),
        ("popular", {"settings": {"neighbours": 3}}, "None of the models has"),
        ("popular", {"protocol": "random"}, "temporal"),
        ("popular", {"n": 0}, "n: "),
        ("popular", {"folds": 3}, "is one split"),
        ("popular", {"relevant": 6}, "No held-out rating is 6"),
    ],
)
def test_bad_requests_are_refused(models, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(CORPUS, models, **options)


def test_the_latest_results_come_back_with_their_corpus_key(tmp_path, caplog):
    found = evaluate(CORPUS, ["item-knn", "popular"])
    store_latest(tmp_path, found, "then")
    (tmp_path / "cold-items.json").write_text("{")
    stored = latest(tmp_path)
    assert list(stored) == ["temporal"]
    assert "cold-items.json" in caplog.text
    pd.testing.assert_frame_equal(stored["temporal"].table, found.table)
    assert stored["temporal"].is_stale("now")
    assert not stored["temporal"].is_stale("then")
