import io
import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from cinetaxa.cli.main import main
from cinetaxa.recommenders import DEFAULT_MODEL
from cinetaxa.workspace import Workspace
from tests.recommenders.test_parallel import loopback_cluster
from tests.workspace.world import World

EDITS = "exclude id:1 Amber\nrename Amber Resin\n"
COLUMNS = ["user", "item", "rank", "score", "title"]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recommend")
    world = World(folder).write()
    arguments = "run", world.data, "--dbpedia", world.source, "--model", "taxonomy-knn", "-w", folder / "ws"
    assert main(list(map(str, arguments))) == 0
    return folder / "ws"


@pytest.fixture
def table(cli, workspace):
    def read(*arguments):
        done = cli(*arguments, "-w", workspace)
        assert done.code == 0, done.err
        return pd.read_csv(io.StringIO(done.out), sep="\t", dtype=str, keep_default_na=False)

    return read


def test_a_user_gets_the_same_list_alone_and_among_all(table):
    everyone = table("recommend", "--all")
    assert (list(everyone.columns), len(everyone)) == (COLUMNS, 250)
    assert table("recommend", "--user", 7).equals(everyone[everyone["user"] == "7"].reset_index(drop=True))


def test_the_model_and_its_settings_are_passed_on(table, workspace):
    found = table("recommend", "--all", "--model", "item-knn", "--set", "neighbours=2", "-n", 3)
    expected = Workspace(workspace).model("item-knn", neighbours=2).recommend(n=3)
    assert found["item"].tolist() == expected["item"].tolist()
    assert not found.equals(table("recommend", "--all", "--model", "item-knn", "-n", 3))


def test_several_titles_follow_one_flag(table):
    found = table("recommend", "--liked", "amber road", "Basalt Winter (1990)", "-n", 28)
    assert set(found["item"]) == {str(item) for item in range(30)} - {"0", "11"}
    assert found.equals(table("recommend", "-n", 28, "--liked", "id:11", "--liked", "Amber Raod"))
    found = table("recommend", "--liked", "id:0", "id:1", "--disliked=id:2", "id:3", "-n", 30, "--explain")
    assert set(found["item"]) == {str(item) for item in range(4, 30)}
    assert {reason.rsplit(" ", 1)[0] for reason in "; ".join(filter(None, found["because"])).split("; ")} == {
        "Amber Road (1990)",
        "Basalt Road (1990)",
    }


def test_branches_and_candidates_narrow_each_other(table, cli, workspace, tmp_path):
    def items(*limits):
        return set(table("recommend", "--liked", "Juniper Kingdom", "-n", 30, *limits)["item"].astype(int))

    assert items("--under", "Comedy films") == {item for item in range(30) if item % 10 < 5 or item < 15}
    assert items("--under", "amber") == {0, 1, 2, 10, 20}
    assert items("--under", "amber", "--under", "basalt") == {1}
    (tmp_path / "ids.txt").write_text("2\n3\n20\n")
    assert items("--under", "amber", "--candidates", "ids.txt") == {2, 20}
    assert "Fewer than 10" in cli("recommend", "--user", 1, "--candidates", "ids.txt", "-w", workspace).err


def test_explanations_are_added_columns(table):
    found = table("recommend", "--liked", "Amber Road", "--under", "amber", "--explain")
    assert list(found.columns) == [*COLUMNS, "because", "path"]
    best = found.iloc[0]
    assert best["because"] == f"Amber Road (1990) {float(best['score']):+.3g}"
    assert best["path"] == f"{best['title']} → Amber ← Amber Road (1990)"
    assert len(table("recommend", "--all", "--explain", "-n", 1)) == 25


def test_reasons_are_structured_where_a_cell_can_hold_a_list(cli, workspace, tmp_path):
    arguments = "recommend", "--liked", "Amber Road", "--under", "amber", "--explain", "-w", workspace
    rows = json.loads(cli(*arguments, "--json").out)
    [reason] = rows[0]["reasons"]
    amber = Workspace(workspace).curated.find("amber")
    assert reason == {
        "item": "0",
        "title": "Amber Road (1990)",
        "amount": pytest.approx(rows[0]["score"], abs=1e-4),
        "concept": amber,
        "label": "Amber",
        "path": [{"concept": amber, "label": "Amber"}],
    }
    assert cli(*arguments, "-o", "lists.parquet").code == cli(*arguments, "-o", "lists.csv").code == 0
    assert pd.read_parquet(tmp_path / "lists.parquet")["reasons"][0][0]["concept"] == amber
    assert "reasons" not in pd.read_csv(tmp_path / "lists.csv")


def test_a_branch_can_be_left_out(table):
    found = table(
        "recommend", "--liked", "Juniper Kingdom", "-n", 30, "--under", "amber", "--not-under", "basalt"
    )
    assert set(found["item"]) == {"0", "2", "10", "20"}
    assert not {"1", "2", "10", "20"} & set(table("similar", "Amber Road", "--not-under", "amber")["item"])


def test_a_newcomer_names_concepts_and_dislikes(table):
    found = table("recommend", "--concept", "amber", "--disliked", "Amber Road", "-n", 4, "--explain")
    assert set(found["because"]) == {"under amber"}
    assert set(found["item"]) == {"1", "2", "10", "20"}


def test_the_dial_is_passed_on(table):
    plain = table("recommend", "--all")
    assert table("recommend", "--all", "--adventure", 0).equals(plain)
    assert not table("recommend", "--all", "--adventure", 1).equals(plain)


def test_a_newcomer_brings_a_file_of_ratings(cli, table, workspace, tmp_path):
    header = "Date,Name,Year,Letterboxd URI,Rating\n"
    (tmp_path / "mine.csv").write_text(f"{header}2020-01-01,Amber Road,1990,,5\n2020-01-02,Zardoz,1974,,4\n")
    assert table("recommend", "--ratings", "mine.csv", "--explain").equals(
        table("recommend", "--liked", "Amber Road", "--explain")
    )
    assert "Zardoz" in cli("recommend", "--ratings", "mine.csv", "-w", workspace).err
    (tmp_path / "mine.csv").write_text(f"{header}2020-01-02,Zardoz,1974,,4\n")
    done = cli("recommend", "--ratings", "mine.csv", "-w", workspace)
    assert (done.code, done.out) == (2, "")
    assert "none of its films, such as Zardoz" in done.err


def test_edits_take_effect_without_a_refit(workspace, tmp_path):
    opened = Workspace(shutil.copytree(workspace, tmp_path / "copy"))
    model = opened.model()
    assert "1" in set(opened.recommend(liked="Amber Road", under="amber", explain=True)["item"])
    opened.store.edits.write_text(EDITS)
    found = opened.recommend(liked="Amber Road", under="Resin", explain=True)
    assert set(found["item"]) == {"2", "10", "20"}
    assert found["path"].str.contains("→ Resin ←").all()
    assert opened.model() is model


def test_similar_films(table):
    found = table("similar", "Amber Road", "-n", 4, "--explain")
    assert list(found.columns) == ["film", *COLUMNS[1:], "path"]
    assert set(found["item"]) == {"1", "2", "10", "20"}


def test_output_goes_to_a_file_as_json(cli, workspace, tmp_path):
    assert cli("recommend", "--user", 1, "--json", "--output", "out.json", "-w", workspace).out == ""
    assert [row["rank"] for row in json.loads((tmp_path / "out.json").read_text())] == list(range(1, 11))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "exactly one"),
        (["--user", 1, "--all"], "exactly one"),
        (["--user", 1, 2], "Unexpected '2'"),
        (["--user", 1, "--concept", "amber"], "exactly one"),
        (["--liked", "Amber Road", "--concept", "amber", "basalt"], "Unexpected 'basalt'"),
        (["--ratings", "absent.csv"], "absent.csv"),
        (["--all", "--not-under", "Opera"], "'Opera'"),
        (["--user", 99], "Unknown user '99'"),
        (["--liked", "Amber Road", "Zardoz"], "Zardoz"),
        (["--all", "--model", "best"], "no model named 'best'"),
        (["--all", "--set", "time_decay=2"], "time_decay"),
        (["--all", "--set", "n=2"], "n: unknown setting"),
        (["--all", "--under", "Opera"], "'Opera'"),
        (["--all", "--candidates", "absent.txt"], "absent.txt"),
        (["--all", "--candidates", "unknown.txt"], "unknown.txt: Unknown item '77'"),
        (["--all", "--candidates", "empty.txt"], "empty.txt"),
    ],
)
def test_bad_input_is_one_line(cli, workspace, tmp_path, arguments, message):
    (tmp_path / "unknown.txt").write_text("1\n77\n")
    (tmp_path / "empty.txt").touch()
    done = cli("recommend", *arguments, "-w", workspace)
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err


def test_dask_is_used(cli, workspace, tmp_path, monkeypatch):
    monkeypatch.setattr("cinetaxa.recommenders.histories.BLOCK_ROWS", 8)
    monkeypatch.setattr("cinetaxa.parallel.WORKER_SECONDS", 0.1)
    with loopback_cluster(0, tmp_path) as (address, _):
        done = cli("recommend", "--all", "--dask", address, "-w", workspace)
    assert (done.code, done.out) == (3, "")
    assert "no worker" in done.err


@pytest.mark.parametrize("model", [DEFAULT_MODEL, "taxonomy-knn"])
def test_one_list_imports_nothing_heavy(cli, workspace, model):
    common = ["recommend", "--model", model, "-w", str(workspace)]
    assert cli(*common, "--user", 1).code == 0
    script = (
        "import sys; from cinetaxa.cli.main import main\n"
        f"assert main({[*common, '--user', '1']}) == main({[*common, '--liked', 'Amber Road']}) == 0\n"
        "print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    heavy = {"numba", "sklearn", "rdflib", "networkx", "requests", "pyoxigraph", "distributed", "matplotlib"}
    assert not heavy & set(done.stdout.split())
