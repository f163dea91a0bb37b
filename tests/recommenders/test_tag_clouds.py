import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from cinetaxa.errors import InputError
from cinetaxa.features import Corpus
from cinetaxa.recommenders import fit
from tests.recommenders.corpora import random_corpus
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
    model = fit(name, corpus, attribute_share=0, folding="spelling", **settings)
    scores = model.score(model.histories)
    for row, user in enumerate(corpus.dataset.ratings["user"].cat.categories):
        own, everyones = (literal_scores(corpus.dataset, user, personal) for personal in (True, False))
        np.testing.assert_allclose(scores[row], share * own + (1 - share) * everyones, atol=1e-5)
        parts = model.contributions(model.histories.take(np.array([row])), np.arange(24))
        np.testing.assert_allclose(parts.sum(axis=1), scores[row], atol=1e-5)


def test_without_any_tags_the_graph_makes_the_clouds_and_the_user_is_told(caplog):
    model = fit("tags-personalized", films.corpus(ratings=[("a", 1, 5)]))
    with caplog.at_level("INFO", "cinetaxa"):
        found = model.recommend(["a"], candidates=[2, 3, 4])
    assert found["title"].tolist() == ["Akira (1988)", "Star Wars (1977)", "Unforgiven (1992)"]
    assert "no tags of their own" in caplog.text


def test_a_liked_film_without_a_cloud_is_no_neighbour():
    # Nothing is known of film 5. As a neighbour it would lift every film towards the neutral 0.5.
    corpus = films.corpus([("b", 1, "rain")], [("a", 1, 5), ("a", 5, 5), ("c", 1, 5)])
    model = fit("tags-collaborative", corpus)
    with_it, without = model.score(model.histories)
    np.testing.assert_array_equal(with_it, without)
    assert not model.contributions(model.histories.take(np.array([0])), np.arange(5))[:, 1].any()


def test_the_tags_behind_a_score():
    corpus = films.corpus([("a", 1, "rain"), ("b", 3, "Rain"), ("b", 3, "horses")], [("a", 1, 5)])
    model = fit("tags-combined", corpus)
    expected = ["rain", "cyberpunk films, science fiction films", ""]
    assert model.shared_tags(model.histories, np.array([2, 3, 4])) == expected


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
