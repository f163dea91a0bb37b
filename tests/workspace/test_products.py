from pathlib import Path

import numpy as np
import pytest

from cinetaxa.datasets.sample import write_sample
from cinetaxa.recommenders import model_settings
from cinetaxa.workspace import Workspace
from cinetaxa.workspace.demo import run_demo
from cinetaxa.workspace.sample import SIMULATED

OWN_RATING = "me,1,5.0,1600000000\n"


@pytest.fixture
def workspace(world, tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    workspace.run(world.data, dbpedia=world.source, model="attribute-knn", settings={"neighbours": 3})
    return workspace


def neighbours(result):
    return {model["model"]: model["settings"].get("neighbours") for model in result.about["models"].values()}


def test_the_runs_settings_never_reach_a_baseline(workspace):
    default = model_settings("item-knn", {}).neighbours
    found = neighbours(workspace.evaluate(baseline="item-knn"))
    assert found == {"attribute-knn": 3, "popular": None, "item-knn": default}


def test_given_settings_replace_the_runs(workspace):
    assert neighbours(workspace.evaluate(settings={"neighbours": 7})) == {"attribute-knn": 7, "popular": None}


def test_branches_may_come_as_an_array(workspace):
    branches = ["Comedy films", "Amber films"]
    listed = workspace.recommend(liked="id:29", under=np.array(branches))
    assert sorted(listed["item"], key=int) == ["0", "1", "2", "10", "20"]


def test_a_report_may_go_to_the_home_folder(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    workspace.report("~/shown.html")
    assert (tmp_path / "shown.html").is_file()


@pytest.mark.parametrize(("place", "added"), [("elsewhere", ""), ("workspace/sample", OWN_RATING)])
def test_the_unedited_sample_alone_is_called_simulated_wherever_it_lies(tmp_path, place, added):
    write_sample(tmp_path / place)
    with (tmp_path / place / "films" / "ratings.csv").open("a") as ratings:
        ratings.write(added)
    workspace = Workspace(tmp_path / "workspace")
    workspace.run(tmp_path / place / "films", links=False, model="popular")
    assert (SIMULATED in workspace.export(formats="rdf", dry_run=True).card["warnings"]) == (not added)
    assert (SIMULATED in workspace.report().read_text("utf-8")) == (not added)


@pytest.mark.parametrize("file", ["films/ratings.csv", "films/movies.csv", "dbpedia/mine.nt"])
def test_the_demo_never_writes_over_an_edited_sample(tmp_path, monkeypatch, file):
    write_sample(tmp_path / "sample")
    edited = tmp_path / "sample" / file
    edited.write_text("mine")
    monkeypatch.setattr(Workspace, "run", lambda self, data, **options: data)
    assert str(Path(tmp_path, "demo", "sample", "films")) in next(run_demo(tmp_path))
    assert edited.read_text() == "mine"
