import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from cinetaxa.datasets.sample import write_sample
from cinetaxa.evaluation import PROTOCOLS, latest
from cinetaxa.workspace import Workspace


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluation")
    write_sample(folder / "sample")
    sources = [str(folder / "sample" / "freebase")]
    Workspace(folder / "workspace").run(folder / "sample" / "films", freebase=sources, model="item-knn")
    return folder


@pytest.fixture
def cli(cli, served):
    shutil.copytree(served / "workspace", "cinetaxa-workspace")
    return cli


def stored():
    workspace = Workspace("cinetaxa-workspace")
    return latest(workspace.store.evaluations), workspace.service.corpus_key


def test_evaluate_reports_and_keeps_test_results_only(cli):
    assert cli("evaluate", "--validation").code == 0
    assert stored()[0] == {}
    text = cli("evaluate", "--plot", "plot.svg", "--per-user", "users.tsv").out
    results, key = stored()
    row = results["temporal"].of("ndcg").iloc[0]
    assert row["model"] == "item-knn"
    assert f"{row['value']:.4f}  {row['low']:.4f} to {row['high']:.4f}" in text
    assert f">{row['value']:.3f}<" in Path("plot.svg").read_text()
    users = pd.read_csv("users.tsv", sep="\t")
    assert users.groupby("model")["ndcg"].mean()["item-knn"] == pytest.approx(row["value"], abs=1e-6)
    assert not results["temporal"].is_stale(key)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_saved_lists_get_exactly_their_models_scores(cli, protocol):
    options = "evaluate", "--protocol", protocol, "-n", 5, "-n", 20, "--model", "hybrid", "--by", "popularity"
    options += ("--folds", 2, "--ranked", "all") if protocol == "user-folds" else ()
    assert cli(*options, "--save-lists", "lists").code == 0
    shutil.copy("lists/hybrid.tsv", "mine.tsv")
    report = json.loads(cli(*options, "--lists", "mine.tsv", "--lists", "lists/hybrid.tsv", "--json").out)
    for key in "results", "groups":
        rows = pd.DataFrame(report[key]).set_index("model")
        columns = ["metric", "n", "value", "low", "high", "users"]
        for label in "mine", "hybrid.tsv":
            assert (
                rows.loc[label, columns]
                .set_axis(rows.loc["hybrid"].index)
                .equals(rows.loc["hybrid", columns])
            )
        assert set(rows["n"]) == {5, 20}
    assert cli("report").code == 0
    assert "hybrid.tsv" in Path("cinetaxa-workspace/report.html").read_text()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_split_writes_every_rating_once_with_its_own_ids(cli, served, protocol):
    for _ in range(2):
        assert cli("split", "--protocol", protocol, "--output", "parts").code == 0
    parts = pd.concat(pd.read_csv(f"parts/{part}.tsv", sep="\t") for part in ("train", "validation", "test"))
    assert list(parts) == ["user", "item", "rating", "timestamp"]
    given = pd.read_csv(served / "sample" / "films" / "ratings.csv")
    assert sorted(parts.itertuples(index=False, name=None)) == sorted(
        given.itertuples(index=False, name=None)
    )


def test_no_file_of_the_users_is_replaced(cli):
    Path("test.tsv").write_text("mine")
    assert "would be lost" in cli("split", "-o", ".").err
    assert "is an input" in cli("evaluate", "--lists", "test.tsv", "-o", "test.tsv").err
    cli("evaluate", "--model", "popular", "--save-lists", ".")
    assert (
        "is an input"
        in cli("evaluate", "--model", "popular", "--lists", "popular.tsv", "--save-lists", ".").err
    )
    assert (Path("test.tsv").read_text(), Path("train.tsv").exists()) == ("mine", False)


def test_an_edited_model_file_is_swept_anew(cli):
    source = """
import numpy as np

class Mine:
    def __init__(self, n=1):
        self.n = n
    def fit(self, corpus):
        pass
    def score(self, histories):
        return np.tile(SIGN * np.arange(histories.n_items) % (7 + self.n), (len(histories), 1))
"""
    found = []
    for sign in "1", "-1":
        Path("mine.py").write_text(source.replace("SIGN", sign))
        outcome = cli(
            "sweep", "grid", "mine.py:Mine", "--vary", "n=1,90", "-n", 5, "-n", 9, "--plot", "a.svg"
        )
        found.append(pd.read_csv(io.StringIO(outcome.out), sep="\t"))
    assert list(found[0]["n"]) == [5, 5, 9, 9]
    assert set(found[0]["value"]).isdisjoint(found[1]["value"])
    assert "Mine:n=2" in cli("evaluate", "--model", "mine.py:Mine:n=2").out


def test_json_and_tsv_hold_both_rankings_of_user_folds(cli):
    arguments = "evaluate", "--protocol", "user-folds", "--folds", 1, "--model", "item-knn:neighbours=5"
    report = json.loads(cli(*arguments, "--json").out)
    cli(*arguments, "-o", "results.tsv")
    table = pd.read_csv("results.tsv", sep="\t")
    assert list(table["ranked"].unique()) == ["held-out", "all"]
    assert list(table["value"]) == pytest.approx([row["value"] for row in report["results"]], rel=1e-5)


def test_a_metric_that_no_model_has_does_not_lose_the_others(cli):
    outcome = cli("evaluate", "--model", "popular", "--metric", "rmse")
    assert "none predicts ratings" in outcome.err
    assert "nDCG@10" in outcome.out
    cli("evaluate", "--model", "popular", "--metric", "rmse", "--metric", "map", "-o", "a.md")
    assert stored()[0]["temporal"].about["metrics"] == ["map"]
    assert "| Model | MAP@10 |" in Path("a.md").read_text()


def test_new_data_makes_results_stale_and_the_cache_unusable(cli, served):
    arguments = "sweep", "grid", "item-knn", "--vary", "neighbours=2,20"
    cli("evaluate")
    first, second = cli(*arguments), cli(*arguments)
    assert list(pd.read_csv(io.StringIO(first.out), sep="\t")["neighbours"].sort_values()) == [2, 20]
    assert (second.out, first.err, second.err) == (
        first.out,
        "",
        "2 of 2 results were already in the cache.\n",
    )

    shutil.copytree(served / "sample" / "films", "films")
    pd.read_csv("films/ratings.csv")[:-200].to_csv("films/ratings.csv", index=False)
    assert cli("run", "films", "--no-links", "--model", "popular").code == 0
    third = cli(*arguments)
    assert (third.code, third.err) == (0, "")
    assert third.out != first.out
    results, key = stored()
    assert results["temporal"].is_stale(key)


def test_one_command_gives_the_four_figures(cli):
    report = json.loads(cli("sweep", "paper", "--folds", 1, "--ranked", "all", "--json").out)
    assert {row["approach"] for row in report["comparison"]} == {
        "freebase taxonomy",
        "freebase attributes",
        "item-knn",
    }
    assert len(list(Path("figures").glob("*.svg"))) == 4


def test_one_command_gives_the_ablation(cli):
    text = cli("sweep", "ablation", "--shuffles", 1).out
    assert all(words in text for words in ("no attributes", "flat", "shuffled 1", "against hierarchy"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate -w elsewhere", "no finished run"),
        ("evaluate --plot a.png", "ends in .svg"),
        ("evaluate -o a.xlsx", "cannot be written as .xlsx"),
        ("sweep grid popular --vary a=1 -o a.svg", "cannot be written as .svg"),
        ("evaluate --per-user a.pdf", "cannot be written as .pdf"),
        ("evaluate --by age", "activity"),
        ("evaluate --model mine.py:Mine", "no file mine.py"),
        ("evaluate --seeds 2 --save-lists lists", "only one seed"),
        ("sweep paper -o a.html", "cannot be written as .html"),
        ("split --protocol random -o parts", "no protocol 'random'"),
        ("evaluate --ranked held-out", "temporal ranks all"),
        ("sweep grid popular --vary a=1 --metric rmse", "predicts no ratings"),
        ("sweep grid item-knn --vary neighbours", "KEY=VALUE,VALUE"),
        ("sweep grid item-knn --vary neighbours=", "list of values"),
        ("sweep paper --set neighbours=3", "Only neighbourhood and rank_by"),
        ("sweep ablation --shuffles 0", "1 to 100"),
    ],
)
def test_bad_usage_gets_one_message(cli, arguments, message):
    outcome = cli(*arguments.split())
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
