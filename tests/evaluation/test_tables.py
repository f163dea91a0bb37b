"""Cut-offs, groups, and the tables for a paper."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cinetaxa.evaluation import (
    Evaluation,
    evaluate,
    evaluation_svg,
    evaluation_text,
    paper_tables,
    split,
    write_results,
)
from tests.evaluation.test_evaluate import by_user
from tests.evaluation.test_metrics import trec
from tests.recommenders.corpora import random_corpus

CORPUS = random_corpus(users=90)
MODELS = {"R&D_1": "item-knn", "popular": "popular"}


@pytest.fixture(scope="module")
def found():
    return evaluate(CORPUS, MODELS, n=[3, 10], by=["activity", "popularity"], keep_lists=True)


@pytest.mark.parametrize("n", [3, 10])
def test_each_cut_off_is_what_it_is_alone(found, n):
    pd.testing.assert_frame_equal(found.at(n).table, evaluate(CORPUS, MODELS, n=n).table, check_exact=True)
    assert f"nDCG@{n}" in found.means()
    assert f"nDCG@{n}, 95%" in evaluation_svg(found)
    assert f"nDCG@{n} by popularity" in evaluation_text(found)


def group_values(found, by):
    rows = found.at(10).groups.query("by == @by and metric == 'ndcg' and model == 'popular'")
    return dict(zip(rows["group"], rows["value"], strict=True))


def test_activity_groups_are_thirds_of_the_users_by_training_ratings(found):
    users = found.at(10).per_user.query("model == 'popular'").set_index("user")
    counts = split(CORPUS).train.dataset.ratings["user"].value_counts()[users.index].to_numpy()
    low, high = (sorted(counts)[-(-len(counts) * third // 3) - 1] for third in (1, 2))
    names = np.where(counts <= low, "light", np.where(counts <= high, "medium", "heavy"))
    assert group_values(found, "activity") == pytest.approx(users["ndcg"].groupby(names).mean().to_dict())


def test_popularity_groups_count_only_their_films_as_relevant(found):
    parts = split(CORPUS)
    raters = parts.train.dataset.ratings["item"].value_counts()
    below = {item: raters[raters < count].sum() / raters.sum() for item, count in raters.items()}
    lists, expected = by_user(found.lists.query("model == 'popular'")), {}
    for number, name in enumerate(["tail", "middle", "head"]):
        films = [item for item, share in below.items() if int(3 * share) == number]
        relevant = by_user(
            parts.held_out[parts.held_out["item"].isin(films) & (parts.held_out["rating"] >= 4)]
        )
        scores = trec({user: lists[user] for user in relevant}, relevant, 10)
        expected[name] = np.mean([score["ndcg"] for score in scores.values()])
    assert group_values(found, "popularity") == pytest.approx(expected)


def test_a_papers_table_marks_the_best_and_the_significant(found):
    rows = found.of("ndcg").assign(value=[0.2, 0.1, 0.3, 0.4], deviation=0.01)
    rows = rows.assign(p=[0.01, np.nan, 0.2, np.nan], difference=[0.1, np.nan, -0.1, np.nan])
    made = replace(found, table=rows, groups=None)
    latex = paper_tables(made, "tex", ["ndcg"]).splitlines()
    assert r"Model & nDCG@3 & nDCG@10 \\" in latex
    assert r"R\&D\_1 & \textbf{0.2000} $\pm$ 0.0100$^\uparrow$ & 0.3000 $\pm$ 0.0100 \\" in latex
    assert "| popular | 0.1000 ± 0.0100 | **0.4000** ± 0.0100 |" in paper_tables(made, "md", ["ndcg"])
    assert paper_tables(found).count(r"\begin{table}") == 5


def test_results_come_back_from_json_csv_and_parquet(found, tmp_path):
    for name in "a.json", "a.csv", "a.parquet":
        write_results(found, tmp_path / name)
    back = Evaluation.from_dict(json.loads((tmp_path / "a.json").read_bytes()))
    pd.testing.assert_frame_equal(back.groups, found.groups)
    for table in pd.read_csv(tmp_path / "a.csv"), pd.read_parquet(tmp_path / "a.parquet"):
        assert table["value"].tolist() == pytest.approx(
            [*found.table["value"], *found.groups["value"]], rel=1e-5
        )


def test_results_stored_by_the_first_release_still_open():
    found = evaluate(CORPUS, MODELS)
    old = {key: value for key, value in found.to_dict().items() if key not in ("cutoffs", "seeds")}
    old["results"] = [{k: v for k, v in row.items() if k not in ("n", "deviation")} for row in old["results"]]
    assert evaluation_text(Evaluation.from_dict(old)) == evaluation_text(found)
