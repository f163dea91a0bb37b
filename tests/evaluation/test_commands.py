import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from cinetaxa.datasets.sample import write_sample
from cinetaxa.evaluation import latest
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
