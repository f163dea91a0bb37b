from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.sparse import csr_array

from cinetaxa.datasets import Scale
from cinetaxa.errors import InputError
from cinetaxa.features import Corpus
from cinetaxa.recommenders import (
    Histories,
    explain,
    fit,
    linear_algebra,
    model_settings,
    neighbours,
    similarity,
    taxonomy_knn,
)
from tests.recommenders import literal
from tests.recommenders.corpora import dataset_of, graph_of, random_corpus


@pytest.fixture(params=["scipy", "compiled"])
def engine(request, monkeypatch):
    """Small data on the paths that large data takes: many tiles, and the compiled loops."""
    monkeypatch.setattr(similarity, "DENSE_FROM", 0.6)
    if request.param == "compiled":
        monkeypatch.setattr(similarity, "TILE", 7)
        monkeypatch.setattr(linear_algebra, "COMPILED_FROM", 0)
        monkeypatch.setattr(taxonomy_knn, "MAX_SIMILARITIES", 250)
        monkeypatch.setattr(similarity, "_STRIP", 4)
        monkeypatch.setattr(similarity, "_COMMON_FROM", 0.2)


def literal_similarities(corpus, settings):
    weights = literal.item_weights(corpus, settings.taxonomies or corpus.graphs, settings.hierarchy_influence)
    profiles = {
        user: literal.profile(rated, weights, settings.time_decay, corpus.dataset.scale.liked_above)
        for user, rated in literal.ratings_of(corpus.dataset).items()
    }
    return {
        user: {other: literal.correlation(own, theirs) for other, theirs in profiles.items() if other != user}
        for user, own in profiles.items()
    }


def assert_literal(corpus, name="taxonomy-knn", **values):
    model = fit(name, corpus, **values)
    settings, ratings = model.settings, literal.ratings_of(corpus.dataset)
    similarities = literal_similarities(corpus, settings)
    per_item = settings.neighbourhood == "per-item"
    sums, weights = np.array(
        [
            [
                literal.votes(near, ratings, item, settings.neighbours, per_item)
                for item in corpus.dataset.items["item"]
            ]
            for near in similarities.values()
        ]
    ).transpose(2, 0, 1)
    assert_allclose(model.score(model.histories), sums, rtol=1e-5, atol=1e-5)
    rows, items = np.indices(sums.shape).reshape(2, -1)
    assert_allclose(model.score_at(model.histories, rows, items), sums.ravel(), rtol=1e-5, atol=1e-5)
    predictions = model.estimate_at(model.histories, rows, items).reshape(sums.shape)
    # A quotient of similarities near 0 magnifies their rounding.
    assert_allclose(predictions[weights > 0.1], (sums[weights > 0.1] / weights[weights > 0.1]), 1e-5, 1e-5)
    assert np.isnan(predictions[weights == 0]).all()
    assert_allclose(model.predict_at(model.histories, rows, items), predictions.ravel(), atol=1e-6)
    if not per_item:
        best = [sorted(near.values(), reverse=True)[: settings.neighbours] for near in similarities.values()]
        assert_allclose(model.arrays["similarities"], best, atol=1e-5)
    return model


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize("neighbourhood", ["per-user", "per-item"])
@pytest.mark.parametrize(
    ("seed", "name", "values"),
    [
        (0, "taxonomy-knn", {"preset": "paper", "neighbours": 5}),
        (1, "taxonomy-knn", {"taxonomies": "dbpedia", "neighbours": 3}),
        (2, "taxonomy-knn", {"taxonomies": ["freebase"], "time_decay": 0, "hierarchy_influence": 1}),
        (3, "taxonomy-knn", {"time_decay": 1, "neighbours": 8}),
        (4, "attribute-knn", {"neighbours": 4}),
        (5, "attribute-knn", {"preset": "paper", "taxonomies": "dbpedia"}),
    ],
)
def test_agrees_with_the_literal_equations(seed, name, values, neighbourhood):
    assert_literal(random_corpus(seed, users=24, items=30), name, neighbourhood=neighbourhood, **values)


def test_half_stars_are_liked_above_2_75():
    corpus = random_corpus(6, users=20, items=30)
    assert_literal(replace(corpus, dataset=replace(corpus.dataset, scale=Scale(0.5, 5))), neighbours=4)


def test_without_timestamps_nothing_decays():
    corpus = random_corpus(7, users=20, items=30, timestamps=False)
    fast, none = (assert_literal(corpus, time_decay=alpha) for alpha in (0.9, 0))
    assert_allclose(fast.arrays["similarities"], none.arrays["similarities"])


def flat_corpus(attributes, ratings, n_items):
    concepts = {"Film": []} | {concept: ["Film"] for carried in attributes.values() for concept in carried}
    return Corpus(dataset_of(ratings, n_items), {"flat": graph_of("flat", concepts, attributes)})


@pytest.mark.usefixtures("engine")
def test_an_attribute_stays_a_member_after_its_weight_underflows():
    attributes = {1: ["old", "older"], 2: ["old", "other"]} | {item: ["new"] for item in range(3, 800)}
    ratings = [(1, item, 5, item) for item in (1, *range(3, 800))] + [(2, 1, 5, 0), (2, 2, 5, 0)]
    model = assert_literal(flat_corpus(attributes, ratings, 900), "attribute-knn", time_decay=0.7)
    assert 0.3**797 == 0
    assert abs(model.arrays["similarities"][0, 0]) > 0.1


def test_a_long_run_of_unlinked_films_does_not_erase_a_profile():
    attributes = {1: ["a", "b"], 2: ["b", "c"], 3: ["a", "d"]}
    ratings = [(user, item, 5, item) for user in (1, 2) for item in (1, 2)]
    ratings += [(1, item, 5, item) for item in range(4, 900)]
    model = fit("taxonomy-knn", flat_corpus(attributes, ratings, 900), preset="paper")
    assert model.arrays["similarities"].tolist() == [[1], [1]]


@pytest.mark.usefixtures("engine")
def test_nearly_equal_weights_lose_nothing_to_cancellation():
    attributes = {item: [f"only {item}"] for item in range(1, 9)}
    rng = np.random.default_rng(0)
    ratings = [
        (user, item + 1, 5, time) for user in range(9) for time, item in enumerate(rng.permutation(8)[:6])
    ]
    model = assert_literal(flat_corpus(attributes, ratings, 10), "attribute-knn", time_decay=1e-7)
    assert np.ptp(model.arrays["similarities"]) > 1


def test_equal_weights_correlate_with_nobody():
    attributes = {1: list("abcdefg"), 2: list("abcdefg"), 3: ["x"]}
    model = assert_literal(flat_corpus(attributes, [(1, 1, 5, 0), (2, 2, 5, 0)], 11), "attribute-knn")
    assert not model.arrays["similarities"].any()


def test_a_user_who_liked_nothing_gets_the_popular_films():
    corpus = random_corpus()
    ours, popular = (fit(name, corpus).recommend(40)["item"].tolist() for name in ("taxonomy-knn", "popular"))
    assert ours == popular


def test_only_users_who_are_asked_for_are_said_to_lack_neighbours(caplog):
    caplog.set_level("INFO")
    model = fit("taxonomy-knn", random_corpus())
    model.recommend(1)
    assert "no neighbour" not in caplog.text
    model.recommend([1, 40])
    assert "no neighbour for 1 user" in caplog.text


def test_unlinked_films_are_recommended():
    corpus = random_corpus()
    assert "7" not in set(corpus.graphs["dbpedia"].links["item"])
    table = fit("taxonomy-knn", corpus).recommend()
    assert table.loc[table["item"] == "7", "score"].max() > 1


@pytest.mark.usefixtures("engine")
def test_a_changed_history_is_not_answered_from_the_stored_neighbours():
    corpus = random_corpus(8, users=20, items=30)
    model = fit("taxonomy-knn", corpus, neighbours=4)
    keep = np.arange(len(corpus.dataset.ratings)) != np.argmax(model.histories.ratings > 3)
    refitted = fit("taxonomy-knn", replace(corpus, dataset=corpus.dataset.subset(ratings=keep)), neighbours=4)
    changed = model.histories.where(keep).take(np.array([0]))
    assert_allclose(model.score(changed), refitted.score(changed), atol=1e-5)
    assert not np.allclose(model.score(changed), model.score(model.histories)[:1], atol=1e-3)


@pytest.mark.usefixtures("engine")
def test_a_new_user_gets_what_a_refit_would_give():
    corpus = random_corpus(9, users=20, items=30)
    ratings = [*corpus.dataset.ratings.to_numpy(), (99, 1, 5, 0), (99, 6, 5, 0)]
    refitted = fit("taxonomy-knn", replace(corpus, dataset=dataset_of(ratings, 30)), neighbours=5)
    found = fit("taxonomy-knn", corpus, neighbours=5).score(
        Histories.newcomer(corpus.dataset, np.array([0, 5]))
    )
    assert_allclose(found[0], refitted.score(refitted.histories)[-1], atol=1e-5)


@pytest.mark.parametrize("rank_by", ["sum", "prediction"])
@pytest.mark.parametrize("neighbourhood", ["per-user", "per-item"])
@pytest.mark.parametrize("name", ["taxonomy-knn", "attribute-knn"])
def test_contributions_add_up_to_the_score(name, neighbourhood, rank_by):
    model = fit(name, random_corpus(), neighbours=4, neighbourhood=neighbourhood, rank_by=rank_by)
    for row in 0, 1, 2, 39:
        history = model.histories.take(np.array([row]))
        shares = model.contributions(history, np.arange(60))
        assert_allclose(shares.sum(axis=1), model.score(history)[0], atol=1e-4)
        assert not shares[:, history.ratings <= 3].any()


def test_the_film_that_ties_a_user_to_the_voter_gets_the_credit():
    attributes = {1: ["space", "robots"], 2: ["horses", "desert", "dust"], 3: ["space", "x"], 4: ["desert"]}
    ratings = [(1, 1, 5, 0), (1, 2, 5, 0), (2, 1, 5, 0), (2, 3, 5, 0), (2, 5, 5, 0)]
    model = fit("attribute-knn", flat_corpus(attributes, ratings, 9))
    (space, western) = model.contributions(model.histories.take(np.array([0])), np.array([4]))[0]
    assert space > max(western, 0)


def test_rank_by_prediction_ranks_by_what_predict_returns():
    model = fit("taxonomy-knn", random_corpus(), rank_by="prediction", neighbours=10)
    table = model.recommend([3, 1], n=5)
    predicted = model.predict(table["user"], table["item"])
    assert predicted[["user", "item"]].equals(table[["user", "item"]])
    assert_allclose(predicted["prediction"], table["score"], atol=1e-5)
    assert len(model.predict(3, ["1", "2"])) == 2
    with pytest.raises(InputError, match="2 users with 3 films"):
        model.predict([1, 2], [1, 2, 3])


def test_the_preset_holds_the_papers_values_and_yields_to_settings():
    paper = model_settings("taxonomy-knn", {"preset": "paper"})
    assert (paper.neighbours, paper.time_decay, paper.hierarchy_influence) == (120, 0.7, 0.6)
    assert model_settings("attribute-knn", {"preset": "paper"}).time_decay == 0.1
    assert model_settings("taxonomy-knn", {"preset": "paper", "time_decay": "0.2"}).time_decay == 0.2


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"time_decay": 1.5}, "time_decay"),
        ({"neighbours": 0}, "neighbours"),
        ({"neighbourhood": "both"}, "per-item"),
        ({"taxonomies": "wikidata"}, "'wikidata'.*dbpedia, freebase"),
    ],
)
def test_bad_settings_are_named(values, message):
    with pytest.raises(InputError, match=message):
        fit("taxonomy-knn", random_corpus(), **values)


def test_no_attributes_is_an_error():
    with pytest.raises(InputError, match="no film has any"):
        fit("taxonomy-knn", random_corpus(taxonomies=()))


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize("neighbourhood", ["per-user", "per-item"])
def test_equally_similar_users_are_taken_in_id_order(neighbourhood):
    attributes = {1: ["a", "b"], 2: ["a"], 3: ["c"]}
    ratings = [(user, 1, 5, 0) for user in range(1, 21)] + [
        (user, 4, 1 + user % 5, 0) for user in range(2, 21)
    ]
    model = assert_literal(flat_corpus(attributes, ratings, 5), neighbours=2, neighbourhood=neighbourhood)
    assert model.predict(1, 4)["prediction"].item() == (3 + 4) / 2


def test_more_neighbours_than_memory_holds_are_refused(monkeypatch):
    monkeypatch.setattr(neighbours, "MAX_NEIGHBOURS", 400)
    with pytest.raises(InputError, match="neighbours=10 or less"):
        fit("taxonomy-knn", random_corpus(), neighbours=11)


@pytest.fixture
def stored_and_lazy(monkeypatch):
    """A model that holds everyone's neighbours, and the same as it is fitted on many users."""
    corpus = random_corpus(10, users=24, items=30)
    stored = fit("taxonomy-knn", corpus, neighbours=4)
    monkeypatch.setattr(taxonomy_knn, "MAX_SEARCHED_AT_FIT", 23)
    lazy = fit("taxonomy-knn", corpus, neighbours=4)
    assert "neighbours" not in lazy.arrays
    return stored, lazy


@pytest.mark.usefixtures("engine")
def test_neighbours_found_on_demand_give_the_same_lists(stored_and_lazy):
    stored, lazy = stored_and_lazy
    assert_allclose(lazy.score(lazy.histories), stored.score(stored.histories), atol=1e-5)
    assert_frame_equal(lazy.recommend_liked([1, 2]), stored.recommend_liked([1, 2]))
    for users, searched in ([7], 1), ([20, 7, 3], 3), (range(1, 11), 11), (None, 24):
        assert_frame_equal(lazy.recommend(users), stored.recommend(users))
        assert (lazy.arrays["neighbours"][:, 0] >= 0).sum() == searched
    assert lazy.arrays["neighbours"].tolist() == stored.arrays["neighbours"].tolist()


def test_a_search_keeps_the_neighbours_that_another_found_meanwhile(stored_and_lazy, monkeypatch):
    stored, lazy = stored_and_lazy
    nearest = similarity.NeighbourSearch.nearest

    def overtaken(search, k):
        monkeypatch.setattr(similarity.NeighbourSearch, "nearest", nearest)
        lazy.recommend([3])
        return nearest(search, k)

    monkeypatch.setattr(similarity.NeighbourSearch, "nearest", overtaken)
    lazy.recommend([7])
    assert lazy.arrays["neighbours"][[2, 6]].tolist() == stored.arrays["neighbours"][[2, 6]].tolist()


@pytest.mark.parametrize(("users", "pairs"), [([7], 24), (range(1, 14), 6 * 8 * 8), (None, 6 * 8 * 8)])
def test_no_pair_of_users_is_compared_twice(stored_and_lazy, monkeypatch, users, pairs):
    _, lazy = stored_and_lazy
    sizes, tile = [], similarity.NeighbourSearch.tile

    def counted(*arguments):
        sizes.append((found := tile(*arguments)).size)
        return found

    monkeypatch.setattr(similarity, "TILE", 8)
    monkeypatch.setattr(similarity.NeighbourSearch, "tile", counted)
    table = lazy.recommend(users)
    lazy.predict(table["user"], table["item"])
    explain(lazy, random_corpus(10, users=24, items=30), table)
    assert sum(sizes) == pairs


def test_a_changed_history_leaves_no_neighbours_behind(stored_and_lazy):
    stored, lazy = stored_and_lazy
    lazy.top(lazy.histories.where(lazy.histories.items % 2 == 0), 3)
    assert_frame_equal(lazy.recommend(), stored.recommend())


@pytest.mark.usefixtures("engine")
def test_equal_profiles_get_equal_bits_in_any_tile():
    corpus = random_corpus(11, users=10, items=60)
    ratings = [
        (int(user) + 10 * copy, *rest)
        for user, *rest in corpus.dataset.ratings.to_numpy()
        for copy in range(3)
    ]
    rows = fit("taxonomy-knn", replace(corpus, dataset=dataset_of(ratings, 60)))._vectors
    rows = similarity.SplitMatrix.of(csr_array(rows.columns(np.arange(rows.sparse.shape[1]))), np.arange(0))
    found = similarity.NeighbourSearch(rows, np.full(30, -1), rows).correlations()
    assert (found == np.tile(found[:10, :10].T, (3, 3))).all()
