from dataclasses import replace

import pandas as pd
import pytest

from cinetaxa.errors import InputError
from cinetaxa.features import Corpus
from cinetaxa.tags import Folding, predict_tags, predictor
from cinetaxa.tags.words import mention_finder
from tests.recommenders.corpora import WORDS, graph_of, random_corpus
from tests.tags import films


def retagged(corpus, taggings):
    return replace(corpus, dataset=replace(corpus.dataset, taggings=taggings))


@pytest.fixture(scope="module")
def corpus():
    return random_corpus()


@pytest.mark.parametrize("most_examples", [20, 5000])
def test_untagged_films_get_the_tags_of_their_kind(corpus, most_examples, monkeypatch):
    monkeypatch.setattr(predictor, "MAX_EXAMPLES", most_examples)
    table = predict_tags(corpus, n=2)
    assert {"59", "60"} <= set(table["item"])
    assert not table["item"].isin(corpus.dataset.taggings["item"]).any()
    for item in 59, 60:
        assert set(table.loc[table["item"] == str(item), "tag"]) < set(WORDS[(item - 1) % 4])


def test_a_prediction_is_the_same_whatever_the_films_own_tags(corpus):
    taggings = corpus.dataset.taggings
    own = taggings["item"].isin(["1", "2"])
    expected = predict_tags(retagged(corpus, taggings[~own]), [2, 1])
    assert expected["item"].tolist() == ["2"] * 5 + ["1"] * 5
    for tags in taggings["tag"], taggings["tag"].mask(own, "FUNNY!!"):
        pd.testing.assert_frame_equal(
            predict_tags(retagged(corpus, taggings.assign(tag=tags)), [2, 1]), expected
        )


def test_asking_for_every_film_leaks_nothing_either(corpus):
    taggings = corpus.dataset.taggings
    marked = retagged(corpus, taggings.assign(tag="only" + taggings["item"]))
    table = predict_tags(marked, corpus.dataset.items["item"], n=3)
    assert table["item"].tolist() == corpus.dataset.items["item"].repeat(3).tolist()
    assert not (table["tag"] == "only" + table["item"]).any()


@pytest.mark.parametrize("evidence", ["description", "abstract", "attribute", "ancestor", "person"])
def test_each_kind_of_evidence_is_used(evidence):
    kinds = {1: "alpha", 2: "beta", 3: "beta", 4: "gamma", 5: "alpha"}
    parents = {"Film": []} | {kind: ["Film"] for kind in kinds.values()}
    parents |= {f"c{item}": [kind] for item, kind in kinds.items()}
    carried = {"attribute": kinds, "ancestor": {item: f"c{item}" for item in kinds}}.get(evidence, {})
    graph = graph_of(
        "g",
        parents,
        {item: [concept] for item, concept in carried.items()},
        people=[(item, "director", f"urn:{kind}") for item, kind in kinds.items() if evidence == "person"],
        abstracts=kinds.items() if evidence == "abstract" else (),
    )
    dataset = films.dataset(
        [(1, 1, "rare"), (1, 2, "common"), (1, 3, "common"), (1, 4, "common")],
        titles=["Aa", "Bb", "Cc", "Dd", "Ee"],
        description=list(kinds.values()) if evidence == "description" else "",
    )
    assert predict_tags(Corpus(dataset, {"g": graph}), n=1)["tag"].tolist() == ["rare"]


def test_a_person_is_predicted_only_for_films_that_credit_them():
    cast = [(item, "actor", "http://example.org/Jack_Nicholson") for item in (1, 2, 3)]
    graph = graph_of("g", films.PARENTS, dict.fromkeys(range(1, 5), ("Western films",)), people=cast)
    taggings = [(1, item, tag) for item in (1, 2) for tag in ("jack nicholson", "horses")]
    table = predict_tags(Corpus(films.dataset(taggings), {"g": graph}), [3, 4], n=2)
    weights = table.set_index(["item", "tag"])["weight"]
    assert weights["3", "jack nicholson"] > weights["4", "horses"] > 0.01 > weights["4", "jack nicholson"]


def test_a_name_is_known_as_one_even_if_the_tagged_films_lack_credits():
    cast = [(3, "actor", "http://example.org/Jack_Nicholson")]
    graph = graph_of("g", films.PARENTS, dict.fromkeys(range(1, 5), ("Western films",)), people=cast)
    taggings = [(1, item, tag) for item in (1, 2) for tag in ("jack nicholson", "horses")]
    table = predict_tags(Corpus(films.dataset(taggings), {"g": graph}), [3, 4], n=2)
    weights = table.set_index(["item", "tag"])["weight"]
    assert weights["3", "jack nicholson"] > 0.01 > weights["4", "jack nicholson"]


def test_tags_come_in_their_most_used_spelling():
    corpus = films.corpus([(1, 1, "Sci-Fi"), (2, 1, "sci-fi"), (3, 1, "science fiction"), (3, 2, "scifi")])
    assert predict_tags(corpus, [4])["tag"].tolist() == ["sci-fi"]
    assert predict_tags(corpus, [4], folding=Folding.SPELLING)["tag"].tolist() == [
        "sci-fi",
        "science fiction",
    ]


def test_mentions_are_runs_of_whole_words():
    found = mention_finder({"scifi": 0, "war": 1, "tomhanks": 2}, 3)(
        ["A Sci-Fi award", "Tom Hanks's war", "Tom\nHanks", ""]
    )
    assert found.toarray().tolist() == [[1, 0, 0], [0, 1, 1], [0, 0, 0], [0, 0, 0]]


def test_no_film_asked_for_gives_an_empty_table(corpus):
    assert predict_tags(corpus, []).shape == (0, 3)


@pytest.mark.parametrize(
    ("taggings", "items", "message"),
    [([], None, "no tags to learn"), ([(1, 1, "x")], [9], "'9'"), ([(1, 1, "x")], [1], "only tagged film")],
)
def test_what_cannot_be_predicted_is_an_error(taggings, items, message):
    with pytest.raises(InputError, match=message):
        predict_tags(films.corpus(taggings), items)
