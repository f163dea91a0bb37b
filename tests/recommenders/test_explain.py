import numpy as np

from cinetaxa.recommenders import explain, fit
from tests.recommenders.corpora import random_corpus

CORPUS = random_corpus()


def test_reasons_are_the_largest_terms_of_liked_films():
    model = fit("item-knn", CORPUS)
    table = explain(model, CORPUS, model.recommend([9, 2], n=4).sort_values("rank"))
    for user, item, because in table[["user", "item", "because"]].to_numpy():
        history = model.histories.take(np.array([int(user) - 1]))
        terms = model.contributions(history, np.array([int(item) - 1]))[0]
        liked = [
            (term, film)
            for term, film, stars in zip(terms, history.items, history.ratings, strict=True)
            if stars > 3
        ]
        best = [(term, film) for term, film in sorted(liked, reverse=True)[:3] if term > 0]
        assert because == "; ".join(
            f"{CORPUS.dataset.items['title'][film]} {term:+.3g}" for term, film in best
        )


def test_a_path_runs_from_the_film_to_one_of_its_reasons():
    model, liked = fit("taxonomy-knn", CORPUS), ["Film 1", "Film 5"]
    table = explain(model, CORPUS, model.recommend_liked(liked, candidates=[9, 13, 7]), liked=liked)
    paths = table.set_index("item")["path"]
    assert paths["7"] == ""
    for row in table[table["item"] != "7"].itertuples():
        assert row.path.startswith(f"{row.title} → ")
        assert row.path.rsplit(" ← ")[-1] in row.because


def test_similar_films_get_a_path():
    model = fit("taxonomy-knn", CORPUS)
    table = explain(model, CORPUS, model.similar("Film 1", n=3))
    assert table["path"][0].endswith(" ← Film 1 (1950)")
    assert [(reason["item"], bool(reason["path"])) for [reason] in table["reasons"]] == [
        ("1", path != "") for path in table["path"]
    ]


def test_a_list_that_ignores_the_liked_films_says_so(caplog):
    model = fit("taxonomy-knn", CORPUS)
    model.recommend_liked(["Film 1"])
    assert "learns nothing" not in caplog.text
    model.recommend_liked(["Film 7"])
    assert "learns nothing" in caplog.text
