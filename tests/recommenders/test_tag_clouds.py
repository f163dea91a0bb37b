import json
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cinetaxa.curation import curate
from cinetaxa.errors import InputError
from cinetaxa.features import Corpus
from cinetaxa.recommenders import explain, fit, model_class, model_settings, tag_clouds, top_k
from cinetaxa.tags import lemmas, similarity
from tests.recommenders.corpora import graph_of, random_corpus
from tests.tags import films
from tests.tags.test_similarity import literal_score


def literal_scores(dataset, user, personal):
    """The paper's scores of the tagged films, with a dense vector for each cloud."""
    rows = set(dataset.taggings[["user", "item", "tag"]].itertuples(index=False, name=None))
    # Untagged films have their genre as a cloud, so the genres belong to the vocabulary.
    untagged = dataset.items[~dataset.items["item"].isin(dataset.taggings["item"])].set_index("item")[
        "genres"
    ]
    tags = sorted({tag for _, _, tag in rows} | set(untagged))
    counts = Counter((item, tag) for _, item, tag in rows) + Counter(untagged.items())
    uses = Counter(tag for who, _, tag in rows if who == user)
    everyones = {item: np.array([counts[item, tag] for tag in tags]) for item in dataset.items["item"]}
    rated = dataset.ratings[dataset.ratings["user"] == user]
    liked = rated.loc[rated["rating"] > 3, "item"].tolist() or rated["item"].tolist()
    own = [np.array([uses[tag] * ((user, item, tag) in rows) for tag in tags]) for item in liked]
    profile = [cloud for cloud in own if cloud.any() and personal] or [everyones[item] for item in liked]
    return np.array([literal_score(cloud, profile, len(tags), 3) for cloud in everyones.values()])


@pytest.mark.parametrize(
    ("name", "share", "settings"),
    [
        ("tags-personalized", 1, {}),
        ("tags-collaborative", 0, {}),
        ("tags-combined", 0.3, {"personal_share": 0.3}),
    ],
)
def test_scores_are_the_papers(name, share, settings):
    corpus = random_corpus(users=8, items=24, taxonomies=())
    model = fit(name, corpus, preset="paper", attribute_share=0, folding="spelling", **settings)
    scores = model.score(model.histories)
    for row, user in enumerate(corpus.dataset.ratings["user"].cat.categories):
        own, everyones = (literal_scores(corpus.dataset, user, personal) for personal in (True, False))
        np.testing.assert_allclose(scores[row], share * own + (1 - share) * everyones, atol=1e-5)
        parts = model.contributions(model.histories.take(np.array([row])), np.arange(24))
        np.testing.assert_allclose(parts.sum(axis=1), scores[row], atol=1e-5)


def literal_summed_scores(model, row, share):
    """The default scores, with a dense vector for each cloud."""
    clouds, prior = model.arrays["weights"].toarray().astype(float), model.arrays["prior"].astype(float)
    history, n = model.histories.take(np.array([row])), len(prior)
    liked = history.ratings > 3
    items, times = history.items[liked].tolist(), history.timestamps[liked]
    pairs = model.arrays["pairs"].tolist()

    def unit(vector):
        return vector / (np.linalg.norm(vector) or 1)

    ages = [len(set(times[times > time])) for time in times]
    profile = unit(np.sqrt(sum(0.95**age * clouds[item] for item, age in zip(items, ages, strict=True))))
    if own := [clouds[n + pairs.index(row * n + item)] for item in items if row * n + item in pairs]:
        profile = share * unit(np.sqrt(sum(own))) + (1 - share) * profile
    fame = np.mean([1 - np.log(prior[item]) / min(np.log(prior.min()), -1) for item in items])
    return np.array([unit(clouds[item]) @ profile * prior[item] ** fame**2 for item in range(n)])


@pytest.mark.parametrize(("name", "share"), [("personalized", 1), ("collaborative", 0), ("combined", 0.5)])
def test_default_scores_are_cosines_with_the_summed_profile(name, share):
    model = fit(f"tags-{name}", random_corpus(users=70, items=24))
    scores = model.score(model.histories)
    for row in np.unique(model.histories.rows[model.histories.ratings > 3])[::6]:
        np.testing.assert_allclose(scores[row], literal_summed_scores(model, row, share), atol=1e-5)


@pytest.mark.parametrize("settings", [{}, {"neighbours": 2}, {"popularity": 0}, {"time_decay": 1}])
def test_contributions_add_up_to_the_score(settings):
    model = fit("tags-combined", random_corpus(users=8, items=24), **settings)
    for row, scores in enumerate(model.score(model.histories)):
        parts = model.contributions(model.histories.take(np.array([row])), np.arange(24))
        np.testing.assert_allclose(parts.sum(axis=1), scores, atol=1e-5)


def test_a_given_setting_wins_over_the_preset():
    settings = model_settings("tags-combined", {"preset": "paper", "neighbours": "5"})
    assert (settings.neighbours, settings.weighting, settings.popularity) == (5, "counts", 0)


def test_a_model_of_the_first_release_is_the_papers(tmp_path):
    corpus = random_corpus(users=12, items=30)
    model = fit("tags-combined", corpus, preset="paper", neighbours=2)
    model.save(tmp_path)
    index = json.loads((tmp_path / "model.json").read_text())
    arrays = dict(zip(["weights", "offsets", "owners", "tags"], index["arrays"].values(), strict=False))
    kept = "neighbours", "folding", "hierarchy_influence", "attribute_share", "personal_share"
    settings = {key: index["settings"][key] for key in kept}
    (tmp_path / "model.json").write_text(
        json.dumps(index | {"format": 1, "arrays": arrays, "settings": settings})
    )
    opened = model_class("tags-combined").open(tmp_path, corpus.dataset)
    expected = explain(model, corpus, model.recommend())
    for served in opened, opened.fold_in(corpus):
        pd.testing.assert_frame_equal(explain(served, corpus, served.recommend()), expected)


def test_folding_in_equals_a_fit_and_looks_up_only_new_words(monkeypatch):
    taggings, ratings = [("a", 1, "robots"), ("b", 2, "ships")], [("a", 1, 5)]
    model = fit("tags-combined", films.corpus(taggings, ratings))
    later = films.corpus([*taggings, ("c", 3, "robot"), ("c", 2, "Ships")], [*ratings, ("c", 3, 5)])
    expected, asked, look_up = fit("tags-combined", later).recommend(), [], lemmas._look_up
    monkeypatch.setattr(lemmas, "_look_up", lambda words: asked.extend(words) or look_up(words))
    pd.testing.assert_frame_equal(model.fold_in(later).recommend(), expected)
    assert asked == ["robot"]


def test_what_a_source_says_of_an_unrated_film_leaves_its_popularity_alone():
    corpus = random_corpus()
    priors = [fit("tags-combined", one).arrays["prior"] for one in (corpus, without_attributes(corpus, "60"))]
    np.testing.assert_array_equal(*priors)


def without_attributes(corpus, item):
    graphs = {
        name: replace(g, attributes=g.attributes[g.attributes["item"] != item])
        for name, g in corpus.graphs.items()
    }
    assert any(len(graphs[name].attributes) < len(graph.attributes) for name, graph in corpus.graphs.items())
    return replace(corpus, graphs=graphs)


def test_an_unrated_film_borrows_its_directors_popularity():
    ratings = [(user, 1, 5) for user in range(20)] + [(0, 2, 5)]
    directors = [
        (1, "director", "urn:a"),
        (3, "director", "urn:a"),
        (2, "director", "urn:b"),
        (4, "director", "urn:b"),
    ]
    graph = graph_of("g", films.PARENTS, films.CARRIED, people=directors)
    prior = fit("tags-combined", Corpus(films.dataset((), ratings, list("ABCDE")), {"g": graph})).arrays[
        "prior"
    ]
    assert prior[2] > prior[4] > prior[3]


def test_without_any_tags_the_graph_makes_the_clouds_and_the_user_is_told(caplog):
    model = fit("tags-personalized", films.corpus(ratings=[("a", 1, 5)]))
    with caplog.at_level("INFO", "cinetaxa"):
        found = model.recommend(["a"], candidates=[2, 3, 4])
    assert found["title"].tolist() == ["Akira (1988)", "Star Wars (1977)", "Unforgiven (1992)"]
    assert "no tags of their own" in caplog.text


def test_a_liked_film_without_a_cloud_is_no_neighbour():
    # Nothing is known of film 5. As a neighbour it would lift every film towards the neutral 0.5.
    corpus = films.corpus([("b", 1, "rain")], [("a", 1, 5), ("a", 5, 5), ("c", 1, 5)])
    model = fit("tags-collaborative", corpus, preset="paper")
    with_it, without = model.score(model.histories)
    np.testing.assert_array_equal(with_it, without)
    assert not model.contributions(model.histories.take(np.array([0])), np.arange(5))[:, 1].any()


def test_the_tags_behind_a_score():
    corpus = films.corpus([("a", 1, "rain"), ("b", 3, "Rain"), ("b", 3, "horses")], [("a", 1, 5)])
    model = fit("tags-combined", corpus)
    expected = [["rain"], ["cyberpunk films"], []]
    assert model.shared_tag_lists(model.histories, np.array([2, 3, 4])) == expected


def test_years_languages_nationalities_and_bare_ids_are_no_reasons():
    labels = ["1994 films", "English-language films", "American films", "Q12345", "Heist films"]
    parents = {"Film": []} | {label: ["Film"] for label in labels}
    graph = graph_of("dbpedia", parents, dict.fromkeys(range(1, 21), labels))
    dataset = films.dataset((), [("a", 1, 5)], [f"Film {at}" for at in range(30)])
    model = fit("tags-combined", Corpus(dataset, {"dbpedia": graph}))
    curated = curate(dataset, {"dbpedia": graph})
    assert model.shared_tag_lists(model.histories, np.array([1]), curated) == [["heist films"]]


def test_nothing_to_make_clouds_from_is_an_error():
    with pytest.raises(InputError, match="needs tags, genres or linked films"):
        fit("tags-collaborative", Corpus(films.dataset(ratings=[("a", 1, 5)])))


def test_scoring_starts_without_the_heavy_libraries(tmp_path):
    corpus = random_corpus(users=5, items=12)
    corpus.dataset.save(tmp_path / "data")
    fit("tags-combined", corpus).save(tmp_path / "model")
    script = """
import sys
from pathlib import Path
from cinetaxa.datasets import Dataset
from cinetaxa.recommenders import model_class
model_class("tags-combined").open(Path("model"), Dataset.open(Path("data"))).recommend(["1"])
print(sorted({"numba", "simplemma", "sklearn"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr


@pytest.mark.parametrize("seed", range(6))
def test_skipping_unpopular_films_changes_no_list(seed, monkeypatch):
    monkeypatch.setattr(tag_clouds, "_TIER", 4)
    monkeypatch.setattr(tag_clouds, "_LEAST_TIERS", 1)
    monkeypatch.setattr(similarity, "_PROFILES_AT_ONCE", 2)
    model = fit("tags-combined", random_corpus(users=30, items=60), popularity=5)
    rng, block = np.random.default_rng(seed), model.histories
    model.arrays["prior"][:] = rng.random(60) ** 4 + 1e-4
    n, allowed = 1 + seed % 4, rng.random(60) < 0.5 if seed % 2 else None
    whole, best = model.score(block), model.score_best(block, n, allowed)
    assert np.isinf(best).any()
    for scores in whole, best:
        scores[block.rows, block.items] = -np.inf
        if allowed is not None:
            scores[:, ~allowed] = -np.inf
    np.testing.assert_array_equal(top_k(best, n)[0], top_k(whole, n)[0])
