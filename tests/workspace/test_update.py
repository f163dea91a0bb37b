"""`update`: what it takes in, what it leaves alone, and what it asks the source."""

import json
import shutil
import time
from pathlib import Path

import pytest

from cinetaxa.workspace import Workspace
from tests.workspace.world import TITLES, category


def update(cli, *options):
    outcome = cli("update", "--json", *options)
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out)


def facts(workspace):
    graph = Workspace(workspace).corpus.graphs["dbpedia"]
    tables = graph.links[["item", "iri"]], graph.attributes, graph.people, graph.abstracts
    return graph.taxonomy, [table.to_csv(index=False) for table in tables]


def test_an_update_gives_the_graph_of_a_run_when_the_source_is_the_same(cli, world):
    world.edges |= {("Noir_films", "Bleak_films"), ("Bleak_films", "Drama_films")}
    world.subjects["29"] |= {"Noir_films", "Stray_films"}
    cli(*world.without("28", "29").run())
    world.add("28").add("29")
    assert update(cli)["taxonomies"]["dbpedia"]["linked_films"] == 30
    cli(*world.run("-w", "whole"))
    assert facts("cinetaxa-workspace") == facts("whole")
    assert "29" in Workspace().curated.films("drama")["item"].tolist()


def test_an_update_says_what_it_added_and_diff_says_that_it_steps_over_it(cli, world):
    cli(*world.run())
    world.more_ratings = [("newcomer", "3", 5), ("newcomer", "4", 5)]
    world.write()
    assert "this update: +1 user, +2 ratings\n" in cli("update").out
    assert "Updates are stepped over" in cli("taxonomy", "diff").err
    assert update(cli)["growth"] == {}


def test_existing_edges_and_films_stay_as_they_are(cli, world):
    cli(*world.without("29").run())
    before = Workspace().taxonomy()
    world.edges.add(("Juniper_films", "Comedy_films"))
    world.labels["Juniper_films"] = "Gin"
    world.subjects["0"] = {"Dune_films"}
    world.add("29")
    update(cli)
    attributes = Workspace().corpus.graphs["dbpedia"].attributes.groupby("item")["concept"].agg(list)
    assert Workspace().taxonomy() == before
    assert (attributes["0"], attributes["29"]) == ([category("Amber_films")], [category("Juniper_films")])


def test_new_ratings_alone_ask_nothing_however_old_the_answers(cli, world, server, run, monkeypatch):
    cli(*run[:-2])
    server.requests.clear()
    later = time.time() + 40 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    world.more_ratings = [("newcomer", "3", 5), ("newcomer", "4", 5)]
    world.write()
    summary = update(cli)
    assert summary["computed"] == ["data", "model"] and not server.requests
    assert summary["run_due"] == ["the last one was 40 days ago"]
    listed = set(Workspace().recommend("newcomer", n=28)["item"])
    assert listed == TITLES.keys() - {"3", "4"}
    assert update(cli)["outcome"] == "unchanged"


def test_only_the_new_film_is_asked_about(cli, world, server, run):
    cli("run", world.without("29").data, *run[2:])
    server.requests.clear()
    world.add("29")
    assert update(cli)["taxonomies"]["dbpedia"]["linked_films"] == 30
    people = [request for request in server.requests if "director" in request.query]
    assert people and all("Amber_Road" not in request.query for request in people)


@pytest.mark.parametrize("fault", ["down", "empty", "offline"])
def test_a_film_enters_unlinked_while_the_source_fails_and_is_linked_later(cli, world, server, run, fault):
    cli("run", world.without("29").data, *run[2:])
    world.add("29")
    server.rule = lambda _: "403" if fault == "down" else None
    server.load("" if fault == "empty" else [world.source])
    summary = update(cli, *(["--offline"] if fault == "offline" else []))
    assert (summary["dataset"]["films"], summary["taxonomies"]["dbpedia"]["linked_films"]) == (30, 29)
    assert summary["waiting"] == {"dbpedia": 1}
    server.rule = lambda _: None
    server.load([world.source])
    assert update(cli)["taxonomies"]["dbpedia"]["linked_films"] == 30


def test_small_daily_losses_cannot_add_up(cli, world):
    cli(*world.run())
    lines = (world.data / "ratings.csv").read_text().splitlines(keepends=True)
    outcomes = []
    for day in (1, 2, 3):
        (world.data / "ratings.csv").write_text("".join(lines[: -9 * day]))
        outcomes.append(cli("update"))
    assert [outcome.code for outcome in outcomes] == [0, 0, 1]
    assert "since the last run, 3 of 25 users are gone" in outcomes[-1].err


def test_a_loss_that_was_forced_does_not_stop_later_updates(cli, world):
    cli(*world.run())
    file = world.data / "ratings.csv"
    lines = file.read_text().splitlines(keepends=True)
    outcomes = []
    for users, options in (20, ["--force"]), (19, []), (18, []), (17, []):
        file.write_text("".join(lines[: 1 + 9 * users]))
        outcomes.append(cli("update", *options))
    assert [outcome.code for outcome in outcomes] == [0, 0, 0, 1]
    assert "since the last forced update, 3 of 20 users are gone" in outcomes[-1].err


def test_a_run_that_changes_nothing_is_no_longer_due(cli, world, monkeypatch):
    cli(*world.run())
    later = time.time() + 40 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert update(cli, shutil.copytree(world.data, "copy"))["run_due"] == update(cli)["run_due"] != []
    cli("update", world.data)
    cli(*world.run())
    assert update(cli)["run_due"] == []


@pytest.mark.parametrize("fault", ["edits", "output"])
def test_an_update_that_fails_has_changed_nothing(cli, world, fault):
    cli(*world.without("29").run())
    world.add("29")
    if fault == "edits":
        Workspace().store.edits.write_text("nonsense\n")
    assert cli("update", "-o", world.source / "log.txt" if fault == "output" else "log.txt").code == 2
    assert len(Workspace().dataset.items) == 29


def test_a_changed_title_is_linked_again(cli, world):
    world.titles["29"] = "Jnpr Kngdm"
    cli(*world.write().run())
    world.titles["29"] = TITLES["29"]
    world.write()
    assert update(cli)["taxonomies"]["dbpedia"]["linked_films"] == 30


def test_a_film_that_gains_an_original_title_is_linked_again(cli, world):
    world.titles["29"] = "Le Royaume"
    cli(*world.write().run())
    file = world.data / "movies.csv"
    text = file.read_text().replace("genres", "genres,original_title").replace("Drama", "Drama,")
    file.write_text(f"{text.rstrip()}{TITLES['29']}\n")
    assert update(cli)["taxonomies"]["dbpedia"]["linked_films"] == 30


def test_the_last_runs_filters_and_paths_hold_from_any_folder(cli, world, monkeypatch):
    cli("run", "world/films", "--dbpedia", "world/dbpedia.nt", "--model", "popular", "--min-rating", 4)
    world.more_ratings = [("newcomer", "3", 5), ("newcomer", "4", 1)]
    world.write()
    monkeypatch.chdir("world")
    update(cli, "-w", "../cinetaxa-workspace")
    ratings = Workspace("../cinetaxa-workspace").dataset.ratings
    assert ratings["item"][ratings["user"] == "newcomer"].tolist() == ["3"]


def test_a_source_that_is_away_when_the_project_moves_is_found_later(cli, world, monkeypatch):
    world.folder = Path("old/world")
    cli(*world.without("29").run("-w", "old/cinetaxa-workspace"))
    world.add("29").source.unlink()
    monkeypatch.chdir(Path("old").rename("new"))
    assert update(cli)["waiting"] == {"dbpedia": 1}
    world.folder = Path("world")
    world.write()
    assert update(cli)["taxonomies"]["dbpedia"]["linked_films"] == 30


def test_a_secret_in_the_address_comes_from_the_project_file_alone(cli, world, server):
    world.without("29")
    Path("cinetaxa.toml").write_text(
        f'data = "world/films"\ndbpedia = "{server.url}?key=s3cret"\nmodel = "popular"\n'
    )
    cli("run")
    world.add("29")
    assert update(cli)["taxonomies"]["dbpedia"]["linked_films"] == 30
    assert not any(b"s3cret" in file.read_bytes() for file in Path("cinetaxa-workspace").rglob("*.json"))


def test_rollbacks_and_diffs_of_a_taxonomy_step_over_updates(cli, world):
    cli(*world.without("29").run())
    first = Workspace().snapshot().id
    world.edges.add(("Amber_films", "Drama_films"))
    cli(*world.write().run())
    world.add("29")
    update(cli)
    assert "Amber films: Comedy films → " in cli("taxonomy", "diff", "--no-users").out
    assert cli("taxonomy", "rollback").code == 0
    workspace = Workspace()
    assert (
        workspace.snapshot().id == first
        and len(workspace.dataset.items) == len(workspace.curated.items) == 30
    )
    assert workspace.linking().unlinked["item"].tolist() == ["29"]


def test_a_rollback_restores_any_recent_deployment_whole(cli, world):
    def served():
        workspace = Workspace()
        return workspace.snapshot().id, workspace.curated.concepts().to_csv(), workspace.recommend().to_csv()

    cli("run", *world.without("27", "28", "29").run()[1:-2])
    states = [served()]
    for item in ("27", "28", "29"):
        world.add(item)
        update(cli)
        states.append(served())
    ids = Workspace().deployments()["id"].tolist()
    shutil.rmtree(world.folder)
    for step in (2, 1):
        assert cli("rollback").code == 0 and served() == states[step]
    for step in (3, 0):
        assert cli("rollback", "--to", ids[step][:6]).code == 0 and served() == states[step]
    assert cli("rollback", "--to", "nothing").code == 2


def test_an_update_needs_a_run(cli):
    assert cli("update").code == 2 and not Path("cinetaxa-workspace").exists()
