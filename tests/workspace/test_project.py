import json
from pathlib import Path

import pytest

from cinetaxa.workspace import Project, Workspace

PROJECT = """
data = "films"
dbpedia = "dbpedia.nt"
model = "taxonomy-knn"
workspace = "built"

[settings]
neighbours = 7
"""


def test_a_project_file_equals_the_options(cli, world):
    (world.folder / "cinetaxa.toml").write_text(PROJECT)
    assert cli("run", "--project", world.folder / "cinetaxa.toml").code == 0
    options = "--model", "taxonomy-knn", "--set", "neighbours=7", "-w", world.folder / "built", "--json"
    assert json.loads(cli("run", world.data, "--dbpedia", world.source, *options).out)["computed"] == []
    assert Workspace(world.folder / "built").model().settings.neighbours == 7


def test_every_command_finds_the_projects_workspace(cli, world, monkeypatch):
    (world.folder / "cinetaxa.toml").write_text(PROJECT)
    monkeypatch.chdir(world.folder)
    assert cli("run").code == cli("recommend", "--user", 1).code == 0
    assert cli("recommend", "--user", 1, "-w", "cinetaxa-workspace").code == 2
    assert not Path("cinetaxa-workspace").exists()


def test_options_win_over_the_file():
    project = Project(
        dbpedia="a.nt", freebase="b.nt", model="taxonomy-knn", settings={"neighbours": 7, "preset": "paper"}
    )
    assert [recipe.name for recipe, _ in project.updated({"freebase": "c.nt"}).recipe_locations()] == [
        "freebase"
    ]
    assert project.updated({"settings": {"neighbours": 9}}).settings == {"neighbours": 9, "preset": "paper"}
    assert project.updated({"model": "popular"}).settings == {}


def test_with_no_source_dbpedias_own_endpoint_is_used():
    [(recipe, locations)] = Project().recipe_locations()
    assert (recipe.name, locations) == ("dbpedia", ())


def test_edition_names_and_addresses_are_not_paths(tmp_path):
    file = tmp_path / "p.toml"
    file.write_text('data = "ml-1m"\ntags = "ml-10m.zip"\ndbpedia = ["http://127.0.0.1/sparql", "more.nt"]')
    project = Project.read(file)
    assert (project.data, project.tags) == ("ml-1m", str(tmp_path / "ml-10m.zip"))
    assert project.dbpedia == ("http://127.0.0.1/sparql", str(tmp_path / "more.nt"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('data = "films"\ndbpeda = "x"', "dbpeda: unknown setting"),
        ('data = "a"\nmodel = ', "line 2"),
        ("max_depth = 0", "max_depth"),
    ],
)
def test_mistakes_name_the_file(cli, text, cause):
    Path("cinetaxa.toml").write_text(text + "\n")
    outcome = cli("run")
    assert outcome.code == 2 and "cinetaxa.toml" in outcome.err and cause in outcome.err
