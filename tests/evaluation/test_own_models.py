"""Users' own models and lists."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from cinetaxa.errors import InputError
from cinetaxa.evaluation import PROTOCOLS, ablation, evaluate, split, sweep
from cinetaxa.recommenders import Histories, Recommender, fit
from cinetaxa.recommenders.item_knn import ItemKnn
from cinetaxa.settings import Settings
from tests.recommenders.corpora import random_corpus

CORPUS = random_corpus(users=60)


def likes(corpus, above=3):
    ratings = Histories.of(corpus.dataset)
    return ratings.matrix(ratings.ratings > above).sum(axis=0)


class Plain:
    def __init__(self, above=3):
        self.above = above

    def fit(self, corpus):
        assert not hasattr(self, "likes"), "each fit gets a new model"
        self.likes = likes(corpus, self.above)

    def score(self, histories):
        return np.broadcast_to(self.likes, (len(histories), histories.n_items))  # whole numbers, read-only


class FitAndScore(Recommender):
    def fit(self, corpus):
        self.likes = likes(corpus)

    score = Plain.score


class OwnConstructor(Plain, Recommender):
    pass


class Learning(Recommender):
    class settings_class(Settings):
        above: float = 3

    @classmethod
    def learn(cls, corpus, settings):
        return {"likes": likes(corpus, settings.above)}

    def score(self, histories):
        return np.tile(self.arrays["likes"], (len(histories), 1))


class Random:
    def __init__(self, seed=7):
        self.draw = np.random.default_rng(seed)

    def fit(self, corpus):
        pass

    def score(self, histories):
        return self.draw.random((len(histories), histories.n_items))


def values(evaluation, model):
    return evaluation.table[evaluation.table["model"] == model]["value"].tolist()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_popular_written_in_any_way_gets_populars_scores(protocol):
    models = [Plain, FitAndScore, OwnConstructor, Learning, partial(Plain, above=3), "popular"]
    found = evaluate(CORPUS, {"object": Plain(), **dict(enumerate(models))}, protocol=protocol)
    assert len(found.about["models"]) == 7
    for label in found.about["models"]:
        assert values(found, label) == values(found, "5")


@pytest.mark.parametrize("model", [Plain, OwnConstructor, Learning])
def test_a_class_is_swept_by_its_settings_and_nothing_is_stored(model, tmp_path):
    found = sweep(CORPUS, model, {"above": [1, 3, 4]}, cache=tmp_path)
    assert found.table["value"].nunique() == 3
    again = evaluate(CORPUS, model, settings=found.best, validation=True)
    assert again.of("ndcg")[["model", "value"]].to_numpy().tolist() == [
        [f"{model.__name__}:above={found.best['above']}", found.table["value"].max()]
    ]
    assert not list(tmp_path.iterdir())


def test_a_subclass_of_a_built_in_model_has_its_own_name_and_rating_errors():
    class Mine(ItemKnn):
        pass

    found = evaluate(CORPUS, [Mine, "item-knn"])
    assert values(found, "Mine") == values(found, "item-knn")
    assert len(found.of("rmse")) == 2
    assert len(ablation(CORPUS, Plain, shuffles=1).of("ndcg")) == 4


def test_a_fitted_recommender_is_fitted_again_without_the_test_ratings():
    found = evaluate(
        CORPUS, {"fitted": fit("item-knn", CORPUS, neighbours=3), "named": "item-knn:neighbours=3"}
    )
    assert values(found, "fitted") == values(found, "named")


def test_seeds_give_the_mean_and_deviation_of_separate_runs():
    alone = [evaluate(CORPUS, Random(seed)).table["value"] for seed in range(3)]
    found = evaluate(CORPUS, [Random, "popular"], seeds=3).table.set_index("model")
    assert found.loc["Random", "value"].tolist() == pytest.approx(np.mean(alone, axis=0))
    assert found.loc["Random", "deviation"].tolist() == pytest.approx(np.std(alone, axis=0, ddof=1))
    assert set(found.loc["popular", "deviation"]) == {0}
    assert evaluate(CORPUS, "popular", protocol="newcomers", seeds=3).of("ndcg")["deviation"].item() > 0


def scoring(scores):
    return type(
        "Mine", (Random,), {"score": lambda self, histories: scores(len(histories), histories.n_items)}
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (dict, "lacks fit and score"),
        (Recommender, "lacks learn and score"),
        (scoring(lambda users, films: np.ones((users, films - 1))), "a column for each film"),
        (scoring(lambda *shape: np.full(shape, np.nan)), "gave NaN"),
        (scoring(lambda *shape: {1: 0.5}), "labels a film 1. Use the ids as text"),
        (scoring(lambda *shape: "good"), "must give numbers"),
        (type("Mine", (Plain,), {"score": lambda self, user, item: 0}), "must take one argument"),
        (partial(Plain, depth=2), "its settings: above"),
        ([Plain(1), Plain(2)], "name them"),
    ],
)
def test_what_is_no_model_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        evaluate(CORPUS, model)


@pytest.fixture(scope="module")
def popular():
    return evaluate(CORPUS, "popular", keep_lists=True)


def test_users_without_a_list_count_as_zero_and_the_order_of_rows_does_not(popular):
    scores = popular.per_user.set_index("user")["ndcg"].dropna()
    kept = popular.lists[popular.lists["user"].isin(scores.index[::2])].sample(frac=1, random_state=0)
    found = evaluate(
        CORPUS, lists={"half": kept.assign(rank=kept["rank"] - 1, item=kept["item"].astype(int))}
    )
    row = found.of("ndcg").iloc[0]
    assert (row["value"], row["users"]) == (pytest.approx(scores[::2].sum() / len(scores)), len(scores))
    assert found.about["notes"] == [
        f"half has no list for {len(scores) // 2} of {len(scores)} tested users; they count as zero."
    ]
    assert "fewer than 20" in evaluate(CORPUS, lists={"short": popular.lists}, n=20).about["notes"][0]


def test_held_out_lists_are_read_back_too():
    options = {"protocol": "user-folds", "ranked": "held-out"}
    found = evaluate(CORPUS, "popular", keep_lists=True, **options)
    assert values(evaluate(CORPUS, lists={"mine": found.lists}, **options), "mine") == values(
        found, "popular"
    )


def rated(part, protocol="temporal"):
    ratings = CORPUS.dataset.ratings
    user, item = ratings[split(CORPUS, protocol).parts() == part].iloc[0][["user", "item"]]
    return f"{user}\t{item}\t1"


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (rated("train"), {}, "line 2: film .* training films"),
        (rated("validation"), {}, "line 2: film .* training films"),
        ("1\t60\t1\nnobody\t60\t1", {}, "line 3: unknown user 'nobody'"),
        ("1\t0\t1", {}, "line 2: unknown item '0'"),
        ("1\t60\t1\n1\t60\t2", {}, "line 3: film '60' .* twice"),
        ("1\t60\t1\n1\t59\t1", {}, "line 3: user '1' has two films"),
        ("1\t60\t0.93", {}, "the rank '0.93'"),
        ("1\t60\t", {}, "the rank ''"),
        ("", {}, "holds no list"),
        ("1\t60\t1", {"protocol": "cold-items"}, "not a cold film"),
        ("1\t60\t1", {"protocol": "newcomers", "seeds": 2}, "made for one"),
    ],
)
def test_bad_lists_are_refused(tmp_path, rows, options, message):
    (tmp_path / "mine.tsv").write_text(f"user\titem\trank\n{rows}\n")
    with pytest.raises(InputError, match=message):
        evaluate(CORPUS, lists=tmp_path / "mine.tsv", **options)


def test_a_newcomers_named_films_are_refused_and_validation_films_are_scored_in_validation():
    named = CORPUS.dataset.ratings[split(CORPUS, "newcomers").named][:1].assign(rank=1)
    with pytest.raises(InputError, match="training films"):
        evaluate(CORPUS, lists={"mine": named}, protocol="newcomers")
    truth = split(CORPUS).validation().held_out.query("rating >= 4")
    perfect = pd.DataFrame({"user": truth["user"], "item": truth["item"], "rank": range(len(truth))})
    assert evaluate(CORPUS, lists={"mine": perfect}, validation=True).of("ndcg")["value"].item() == 1


@pytest.mark.parametrize(
    "shape",
    [
        lambda likes, users: likes.to_numpy(),
        lambda likes, users: likes.sort_values(),
        lambda likes, users: likes.to_dict(),
        lambda likes, users: [likes[::-1].to_dict()] * users,
        lambda likes, users: pd.DataFrame([likes.sort_index()] * users),
        lambda likes, users: pd.DataFrame([likes.to_numpy()] * users),
    ],
    ids=["row", "series", "dict", "dicts", "labelled frame", "plain frame"],
)
def test_labelled_scores_go_by_their_labels(shape, popular):
    class Labelled(Plain):
        def score(self, histories):
            return shape(pd.Series(self.likes, CORPUS.dataset.items["item"]), len(histories))

    assert values(evaluate(CORPUS, Labelled), "Labelled") == values(popular, "popular")


def test_a_model_that_gives_one_row_is_asked_for_each_user_alone():
    class Block(Plain):
        def score(self, histories):
            return histories.matrix() @ np.random.default_rng(0).random((histories.n_items,) * 2)

    class Single(Block):
        def score(self, histories):
            return super().score(histories).sum(axis=0)

    found = evaluate(CORPUS, [Block, Single])
    assert values(found, "Single") == values(found, "Block")


def test_a_model_that_edits_its_training_data_changes_no_other_models(popular):
    class Binarising(Plain):
        def fit(self, corpus):
            corpus.dataset.ratings["rating"] = np.float32(1)
            super().fit(corpus)

    assert values(evaluate(CORPUS, [Binarising, "popular"]), "popular") == values(popular, "popular")


def test_lists_may_have_scores_float_ids_and_other_headings(popular, tmp_path):
    table = popular.lists[["rank", "item", "user"]].astype(float).sample(frac=1, random_state=0)
    table = table.assign(rank=-table["rank"] / 7).set_axis(["prediction", "movieId", "user_id"], axis=1)
    table.to_csv(tmp_path / "mine.csv", sep=";")
    for source in tmp_path / "mine.csv", table, table.set_index("user_id"):
        assert values(evaluate(CORPUS, lists={"mine": source}), "mine") == values(popular, "popular")
    with pytest.raises(InputError, match="needs a column `rank`"):
        evaluate(CORPUS, lists={"mine": table.drop(columns="prediction")})


def test_lists_made_from_the_first_folds_files_are_scored_on_that_fold():
    dataset, options = CORPUS.dataset, {"protocol": "user-folds", "ranked": "all"}
    train = split(CORPUS, "user-folds").train
    lists = fit("popular", train).recommend(n=10)  # for everyone, although a fifth is tested
    assert lists["user"].nunique() == dataset.counts["users"]
    found = evaluate(CORPUS, lists={"mine": lists}, **options)
    assert values(found, "mine") == values(evaluate(CORPUS, "popular", folds=1, **options), "popular")
