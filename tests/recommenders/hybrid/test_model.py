"""What the whole hybrid learns, on data with a known cause."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import issparse

from cinetaxa.datasets import Scale
from cinetaxa.errors import InputError
from cinetaxa.features import Corpus
from cinetaxa.recommenders import Histories, Newcomer, fit, model_settings
from cinetaxa.recommenders.hybrid.item_features import raw_features
from tests.recommenders.corpora import dataset_of, graph_of, random_corpus, text_frame, without

CORPUS = random_corpus(users=80)
FILMS, RATED = 100, 90
KINDS = np.arange(FILMS) % 3


@cache
def fitted():
    return fit("hybrid", CORPUS, core_size=40)


def three_tastes(source, *, rating=5, scale=None):
    """Users keep to one of three kinds of film, which only `source` tells. The last ten films are unrated."""
    rng = np.random.default_rng(0)
    ratings = [
        (user, film + 1, rating, 0)
        for user in range(90)
        for film in rng.choice(np.arange(user % 3, RATED, 3), 12, replace=False)
    ]
    names = {film + 1: ["ghosts", "horses", "robots"][kind] for film, kind in enumerate(KINDS)}
    taggings = [(999, film, name, 0) for film, name in names.items() if source == "tags"]
    dataset = dataset_of(ratings, FILMS, taggings=taggings, scale=scale or Scale(1, 5))
    parents = {"Film": []} | {name: ["Film"] for name in names.values()}
    parents |= {f"own {film}": [name] for film, name in names.items()}
    graph = graph_of(
        "dbpedia",
        parents,
        {
            film: [{"attributes": name, "ancestors": f"own {film}"}.get(source, "Film")]
            for film, name in names.items()
        },
        people=[(film, "director", name) for film, name in names.items() if source == "people"],
        abstracts=[(film, f"All about {name}.") for film, name in names.items() if source == "text"],
    )
    facts = [(film, "studio", name, name) for film, name in names.items() if source == "facts"]
    graph = replace(graph, facts=text_frame(facts, ["item", "relation", "value", "label"]))
    return Corpus(dataset, {"dbpedia": graph})


def share_of_own_kind(model, films):
    best = model.top(model.histories, 3, np.isin(np.arange(FILMS), films))[0]
    return (KINDS[best] == np.arange(90)[:, None] % 3).mean()


@pytest.mark.parametrize("source", ["attributes", "ancestors", "people", "facts", "text", "tags"])
def test_each_kind_of_feature_places_unrated_films(source):
    model = fit("hybrid", three_tastes(source), effort=0.1)
    assert share_of_own_kind(model, np.arange(RATED, FILMS)) > 0.95


@pytest.mark.parametrize(
    ("source", "ablation"),
    [("ancestors", {"hierarchy_influence": 0}), ("attributes", {"taxonomies": "none"})],
)
def test_an_ablation_takes_the_features_away(source, ablation):
    model = fit("hybrid", three_tastes(source), effort=0.1, **ablation)
    assert share_of_own_kind(model, np.arange(RATED, FILMS)) < 0.6


def test_implicit_ratings_alone_place_rated_films_for_old_and_new_users():
    model = fit("hybrid", Corpus(three_tastes(None, rating=1, scale=Scale(0, 1)).dataset))
    assert share_of_own_kind(model, np.arange(RATED)) > 0.95
    assert set(model.recommend_liked([2, 5], n=5)["item"].astype(int) % 3) == {2}


def test_a_new_user_who_likes_only_unrated_films_gets_their_kind():
    model = fit("hybrid", three_tastes("attributes"))
    assert set(model.recommend_liked([92, 95], n=5)["item"].astype(int) % 3) == {2}


@pytest.mark.parametrize("source", ["attributes", "ancestors", "people", "facts", "text"])
def test_each_kind_of_fact_places_films_that_are_folded_in(source):
    corpus, new = three_tastes(source), [0, 1, 2, 40, 41, 42, *range(RATED, FILMS)]
    model = fit("hybrid", without(corpus, films=np.add(new, 1)), effort=0.1).fold_in(corpus)
    assert share_of_own_kind(model, new) > 0.85
    assert set(model.recommend_liked([94], n=5, candidates=range(50, 90))["item"].astype(int) % 3) == {1}


def test_folding_predicts_for_an_unrated_film_what_the_fit_did():
    model = fitted()
    stale = model.arrays["fingerprints"].copy()
    stale[58:] += 1
    blanked = {name: model.arrays[name].copy() for name in ("predicted_factors", "predicted_popularity")}
    for array in blanked.values():
        array[58:] = 0
    folded = type(model)(model.dataset, model.settings, {**model.arrays, **blanked, "fingerprints": stale})
    for name, array in folded.fold_in(CORPUS).arrays.items():
        dense = [each.toarray() if issparse(each) else each for each in (array, model.arrays[name])]
        if name != "graph_names":
            assert_allclose(*dense, atol=1e-4, err_msg=name)


def test_a_corpus_with_other_sources_is_fitted_afresh():
    other = Corpus(CORPUS.dataset)
    assert fitted().fold_in(other).recommend().equals(fit("hybrid", other, core_size=40).recommend())


def test_a_film_that_is_linked_later_is_placed_by_its_facts():
    corpus = three_tastes("attributes")
    unlinked = replace(without(corpus, films=range(RATED + 1, FILMS + 1)), dataset=corpus.dataset)
    model = fit("hybrid", unlinked, effort=0.1)
    assert share_of_own_kind(model, np.arange(RATED, FILMS)) < 0.6
    assert share_of_own_kind(model.fold_in(corpus), np.arange(RATED, FILMS)) > 0.95


def niche_corpus():
    """Everyone likes some of twenty hits. Sixty other films, of three kinds, have few and random raters."""
    rng = np.random.default_rng(0)
    chances = np.append(np.full(20, 12.0), np.ones(60))
    ratings = [
        (user, film + 1, 5, 0)
        for user in range(150)
        for film in rng.choice(80, 16, replace=False, p=chances / chances.sum())
    ]
    kinds = {film + 1: ["Hit" if film < 20 else f"Kind {film % 3}"] for film in range(80)}
    parents = {"Film": []} | {kind: ["Film"] for [kind] in kinds.values()}
    return Corpus(dataset_of(ratings, 80), {"dbpedia": graph_of("dbpedia", parents, kinds)})


def test_a_newcomer_who_names_little_rated_films_of_one_kind_gets_that_kind():
    model = fit("hybrid", niche_corpus())
    alike = model.recommend_liked([22, 25, 28])["item"].astype(int)
    assert ((alike > 20) & (alike % 3 == 1)).all()
    # Films with nothing in common, and hits, give no reason to leave the hits.
    for liked in [22, 27, 29], [1, 2, 3]:
        assert (model.recommend_liked(liked)["item"].astype(int) <= 20).mean() >= 0.8


def test_a_newcomer_keeps_their_theme_however_many_films_they_rated():
    model = fit("hybrid", niche_corpus())
    new = Newcomer(range(22, 70, 3)).history(model.dataset)
    known = replace(new, users=np.array([0]))
    lift = (model.score(new) - model.score(known))[0]
    of_the_kind = np.arange(21, 80, 3)
    assert lift[of_the_kind].min() > np.delete(lift, of_the_kind).max() + 0.5


def test_known_users_long_histories_do_not_lean_on_concepts():
    model = fitted()
    plain = type(model)(
        model.dataset, model.settings, {k: v for k, v in model.arrays.items() if k != "concepts"}
    )
    changed = (model.score(model.histories) != plain.score(model.histories)).any(axis=1)
    assert_array_equal(changed, np.diff(model.histories.indptr) < 15)


def test_the_order_in_time_is_learned():
    # Users walk one way round a ring of films. Without time, the film behind is as likely as the one ahead.
    ratings = [(user, (user + step) % 50 + 1, 5, step) for user in range(200) for step in range(10)]
    model = fit("hybrid", Corpus(dataset_of(ratings, 50)))
    ahead = (model.top(model.histories, 1)[0][:, 0] - np.arange(200)) % 50
    assert np.isin(ahead, [10, 11]).mean() > 0.9


def test_an_unrated_film_outranks_rated_films_of_another_taste():
    model = fit("hybrid", three_tastes("attributes"))
    scores = model.score(model.histories.take(np.array([0])))[0]
    assert scores[RATED:][KINDS[RATED:] == 0].min() > np.median(scores[:RATED][KINDS[:RATED] != 0])


def test_scores_of_unseen_rated_films_are_log_chances():
    model = fit("hybrid", CORPUS)
    probabilities = np.exp(model.score(model.histories))
    probabilities[model.histories.rows, model.histories.items] = 0
    assert_allclose(probabilities[:, model.parameters.head_items].sum(axis=1), 1, 1e-4)


@pytest.mark.parametrize("row", [0, 7, 79])
def test_contributions_are_all_that_the_rated_films_add(row):
    model = fitted()
    history, head_items = model.histories.take(np.array([row])), model.parameters.head_items
    rest = model.score(history)[0] - model.contributions(history, np.arange(60)).sum(axis=1)
    item_terms = sum(model.weights[name] * term for name, term in model.parameters.item_terms().items())
    # What is left is the films' own terms, and one normalising constant for each formula.
    assert np.ptp(rest[head_items] - item_terms) < 1e-4
    assert np.ptp(np.delete(rest - model.parameters.popularity, head_items)) < 1e-4


def test_the_order_of_tied_timestamps_changes_nothing():
    items, stars = np.array([3, 9, 20, 59], np.int32), np.array([5, 1, 4, 5], np.float32)
    forward, backward = (
        fitted().score(
            Histories(np.array([-1]), np.array([0, 4]), items[::way], stars[::way], np.zeros(4, int), 60)
        )
        for way in (1, -1)
    )
    assert_allclose(forward, backward, atol=1e-5)


@pytest.mark.parametrize(
    ("ratings", "films"),
    [
        ([(1, 1, 5, 0)], 1),
        ([(user, film, 5, film) for user in (1, 2) for film in range(1, 7)], 6),
        ([(1, film, 1, -film) for film in range(1, 9)], 12),
    ],
    ids=["one film", "everyone rated everything", "one user who likes nothing"],
)
@pytest.mark.filterwarnings("error")
def test_degenerate_data_gives_finite_scores(ratings, films):
    dataset = dataset_of(ratings, films)
    bare = dataset.items.assign(title="", genres="", year=dataset.items["year"].where(lambda year: year < 0))
    for items in dataset.items, bare:
        model = fit("hybrid", Corpus(replace(dataset, items=items)))
        assert np.isfinite(model.score(model.histories)).all()


def test_no_array_is_films_by_films():
    model = fit("hybrid", random_corpus(users=30, items=700, taxonomies=()), core_size=50, effort=0.1)
    assert max(array.shape.count(700) for array in model.arrays.values()) == 1


def test_features_about_films_outside_the_catalogue_are_ignored():
    graph = CORPUS.graphs["dbpedia"]
    strangers = text_frame([("900", "actor", "x"), ("901", "actor", "x")], ["item", "role", "person"])
    corpus = Corpus(CORPUS.dataset, {"dbpedia": replace(graph, people=strangers)})
    assert raw_features(corpus, model_settings("hybrid", {}))["people"].names == []


def test_a_film_shares_a_feature_with_its_sequel():
    graph = CORPUS.graphs["dbpedia"]
    sequel = text_frame([("1", "sequel", graph.links["iri"][2], "")], ["item", "relation", "value", "label"])
    corpus = Corpus(CORPUS.dataset, {"dbpedia": replace(graph, facts=sequel)})
    facts = raw_features(corpus, model_settings("hybrid", {}))["facts"].values
    assert (facts.shape[1], facts.nonzero()[0].tolist()) == (1, [0, 2])


def test_taxonomies_are_named_as_text():
    assert model_settings("hybrid", {"taxonomies": "dbpedia+freebase"}).taxonomies == ("dbpedia", "freebase")
    with pytest.raises(InputError, match="wikidata"):
        fit("hybrid", CORPUS, taxonomies="wikidata")


def test_a_stored_model_scores_without_the_libraries_that_fit_it(tmp_path):
    fitted().save(tmp_path / "model")
    CORPUS.dataset.save(tmp_path / "data")
    script = """
import sys
from pathlib import Path
from cinetaxa.datasets import Dataset
from cinetaxa.recommenders import Newcomer, model_class
print(*model_class("hybrid").open(Path("model"), Dataset.open("data")).recommend(["1"])["item"])
print(*{"numba", "sklearn", "scipy.optimize", "scipy.linalg"} & set(sys.modules))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    items, imported = done.stdout.splitlines()
    assert_array_equal(items.split(), fitted().recommend(["1"])["item"])
    assert imported == ""
