import pandas as pd
import pytest

from cinetaxa.errors import InputError
from cinetaxa.tags import Folding, RankSettings, Viewer, rank
from tests.tags import films, paper


def paper_ranking(**settings):
    settings = {"vocabulary_size": paper.VOCABULARY_SIZE, "folding": Folding.SPELLING} | settings
    return rank(Viewer.of("viewer", paper.taggings()), paper.candidates(), RankSettings(**settings))


@pytest.mark.parametrize("mode", paper.SCORES)
def test_table_3_of_the_paper(mode):
    table = paper_ranking(mode=mode)
    assert table["item"].tolist() == list(paper.SCORES[mode])
    for row, (score, nearest) in zip(table.to_dict("records"), paper.SCORES[mode].values(), strict=True):
        assert row["score"] == pytest.approx(score, abs=0.001)
        found = {row[f"neighbour_{rank}"]: row[f"similarity_{rank}"] for rank in (1, 2, 3)}
        assert found == pytest.approx(nearest, abs=0.001)


def test_a_combined_score_is_linear():
    scores = paper_ranking(personal_share=0.25).set_index("item")["score"]
    assert scores["Cobra 11"] == pytest.approx(0.25 * 0.623 + 0.75 * 0.576, abs=0.001)


def test_the_shared_tags_are_named_heaviest_first():
    best = paper_ranking(mode="personalized").iloc[0]
    assert [best["tags_1"], best["tags_2"], best["tags_3"]] == ["lustig, cartoon", "lustig", "lustig, fun"]


def test_a_short_history_gives_fewer_neighbours():
    table = paper_ranking(mode="personalized", neighbours=50)
    assert table.columns[-1] == "tags_7"


def test_the_vocabulary_is_by_default_the_tags_in_use():
    size = len({*paper.taggings()["tag"], *paper.candidates()["tag"]})
    pd.testing.assert_frame_equal(paper_ranking(vocabulary_size=None), paper_ranking(vocabulary_size=size))
    with pytest.raises(InputError, match=f"10 tags cannot hold the {size}"):
        paper_ranking(vocabulary_size=10)


def test_cyberpunk_meets_sci_fi_through_the_hierarchy():
    viewer = Viewer.of("a", films.corpus([("a", 2, "sci-fi")]))
    offered = films.clouds(a="western", b="cyberpunk")
    best = rank(viewer, offered, RankSettings(mode="personalized", vocabulary_size=1000)).iloc[0]
    assert best[["item", "neighbour_1", "tags_1"]].tolist() == ["b", "Star Wars (1977)", "sci-fi"]
    assert best["score"] == pytest.approx((0.6 / 1.36**0.5 + 1) / 2, abs=0.001)
    exact = rank(viewer, offered, RankSettings(mode="personalized", folding=Folding.SPELLING))
    assert exact["score"].max() < 0.5


@pytest.mark.parametrize("mode", ["personalized", "combined"])
def test_a_user_without_tags_is_ranked_by_their_history_and_told(mode, caplog):
    corpus = films.corpus([("b", 2, "jedi")], [("a", 2, 5), ("a", 4, 4), ("a", 3, 1)])
    with caplog.at_level("INFO", "cinetaxa"):
        offered = films.clouds(x="western", y="cyberpunk", z="jedi")
        table = rank(Viewer.of("a", corpus), offered, RankSettings(mode=mode)).set_index("item")
    assert table.index[-1] == "x"
    assert table.loc[["y", "z"], "neighbour_1"].tolist() == ["Akira (1988)", "Star Wars (1977)"]
    assert "no tags of their own" in caplog.text


def test_a_user_without_clouds_is_an_error():
    with pytest.raises(InputError, match=r"'nobody' has no taggings.*'viewer'"):
        Viewer.of("nobody", paper.taggings())
    with pytest.raises(InputError, match="has no clouds"):
        rank(Viewer.of("nobody", paper.taggings(), watched=["Tatort"]), paper.candidates())
