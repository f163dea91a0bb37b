"""`run`, `link` and `extract` on endpoints: what is asked again, what is replayed, and what is served."""

import json
import shutil
import time
from pathlib import Path

import pytest

from cinetaxa.sparql.access import ANSWER_LIFETIME
from cinetaxa.workspace import Workspace
from tests.sparql.fault_server import FaultServer
from tests.workspace.test_run import computed
from tests.workspace.world import category

ASKED = ["dbpedia links", "dbpedia taxonomy", "curated"]


def add_a_parent(world, server, word):
    world.edges.add((f"{word}_films", "Drama_films"))
    server.load([world.write().source])
    server.requests.clear()


def has_two_parents(word, command="run"):
    return len(Workspace().taxonomy(command=command).parents[category(f"{word}_films")]) == 2


def test_a_run_asks_again_only_on_refresh_and_after_expiry(cli, world, server, run, monkeypatch):
    assert computed(cli, *run) == ["data", *ASKED, "model"]
    requests = len(server.requests)
    add_a_parent(world, server, "Amber")
    assert computed(cli, *run) == [] and not server.requests and not has_two_parents("Amber")
    assert computed(cli, *run, "--refresh") == [*ASKED, "model"]
    assert len(server.requests) == requests and has_two_parents("Amber")
    add_a_parent(world, server, "Basalt")
    assert computed(cli, *run) == [] and not server.requests

    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + ANSWER_LIFETIME)
    served = Workspace().snapshot().id
    shutil.copytree("cinetaxa-workspace/cache", "replay/cache")
    assert computed(cli, *run, "--offline") == []
    assert computed(cli, *run, "--offline", "-w", "replay") == ["data", *ASKED, "model"]
    assert Workspace("replay").snapshot().id == served and not server.requests
    assert computed(cli, *run) == [*ASKED, "model"]
    assert len(server.requests) == requests and has_two_parents("Basalt")


@pytest.mark.parametrize("mode", [[], ["--offline"]])
def test_the_links_of_an_interrupted_refresh_are_not_served(cli, world, server, run, mode):
    cli(*run)
    served = Workspace().snapshot().id
    del world.subjects["7"]
    server.load([world.write().source])
    server.rule = lambda request: "broader" in request.query and "400"
    assert cli(*run, "--refresh").code == 3
    server.requests.clear()
    assert cli(*run, *mode).code == 0
    assert Workspace().snapshot().id == served and not server.requests


def test_links_from_a_server_that_was_still_loading_are_made_again(cli, world, server, run):
    server.load("".join(line for line in world.triples() if "_Road_" in line))
    outcome = cli(*run)
    assert outcome.code == 2 and "no children" in outcome.err
    server.load([world.source])
    assert "30 films linked" in cli(*run).out


def test_no_result_outlives_a_refresh_of_its_answers(cli, world, server):
    extract = "extract", "dbpedia", "--source", server.url
    cli(*extract)
    add_a_parent(world, server, "Amber")
    cli(*extract, "--refresh", "--no-exclusions")
    assert cli(*extract).code == 0 and has_two_parents("Amber", "extract")


def test_a_refresh_of_two_sources_resumes_as_one(cli, world, server, run):
    with FaultServer(world.freebase()) as second:
        both = *run, "--freebase", second.url
        assert cli(*both).code == 0
        add_a_parent(world, server, "Amber")
        second.schedule = ["400"]
        assert cli(*both, "--refresh").code == 3
        assert cli(*both, "--offline").code == 0 and not has_two_parents("Amber")
        server.requests.clear()
        assert cli(*both, "--refresh").code == 0
        assert not server.requests and has_two_parents("Amber")
        assert computed(cli, *both) == []


def test_two_recipes_may_share_an_endpoint(cli, world, server, run):
    server.load(world.source.read_text() + world.freebase())
    both = *run, "--freebase", server.url
    assert cli(*both, "--refresh").code == 0
    assert computed(cli, *both) == []


def test_old_answers_are_not_reported_as_new(cli, world, server, run):
    link = "link", world.data, "--source", server.url
    assert "cached" not in cli(*link).err
    assert "used answers cached since" in cli(*link).err
    [endpoint] = json.loads(cli(*run, "--json").out)["taxonomies"]["dbpedia"]["source"]["endpoints"]
    assert endpoint.keys() == {"url", "default_graphs", "oldest_answer"}


def test_a_diff_says_when_it_is_old_news(cli, world, server, run):
    cli(*run)
    add_a_parent(world, server, "Amber")
    cli(*run, "--refresh")
    assert "changed nothing" not in cli("taxonomy", "diff").out
    cli(*run, "--refresh")
    assert "changed nothing. This is an earlier change." in cli("taxonomy", "diff").out


def test_a_new_password_changes_no_result(cli, world, server):
    def run_as(password):
        url = server.url.replace("//", f"//ann:{password}@")
        return computed(cli, "run", world.data, "--dbpedia", url, "--model", "popular")

    assert run_as("first") and not run_as("second")


def test_a_default_graph_goes_only_where_it_belongs(cli, world, server):
    def graphs(recipe, *sources):
        Path("mine.toml").write_text(recipe)
        options = [part for source in sources for part in ("--source", source.url)]
        assert cli("extract", "mine.toml", "--refresh", *options).code == 0
        return [source.requests[-1].form.get("default-graph-uri") for source in sources]

    bare = f'roots = ["{category("Film")}"]\nqueries.children = "dbpedia/children.rq"\n'
    graph, home = 'default_graph = "urn:g"\n', f'endpoint = "{server.url}"\n'
    assert graphs(bare + graph, server) == [["urn:g"]]
    assert graphs('extends = "dbpedia"\n' + home, server) == [None]
    with FaultServer([world.source]) as other:
        assert graphs(bare + graph + home, server, other) == [["urn:g"], None]
