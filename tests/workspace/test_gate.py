"""What the gate keeps out of service, and the deliberate changes that it lets through."""

import json
import re
import shutil
from pathlib import Path

import pytest

from cinetaxa.workspace import Workspace
from tests.workspace.world import RESOURCE, TITLES, World, category


def in_service():
    return Workspace().service.deployment.id


def keep_lines(file, count):
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:count]))


def rewrite(file, pattern, replacement):
    file.write_text(re.sub(pattern, replacement, file.read_text()))


def answers():
    return list(Path("cinetaxa-workspace/cache").rglob("*.json"))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (
            lambda world: world.edges.intersection_update(e for e in set(world.edges) if e[1] == "Film"),
            "edges",
        ),
        (lambda world: world.edges.discard(("Drama_films", "Film")), "ways to the root"),
        (lambda world: world.described.discard("people"), "30 of 30 director credits"),
        (lambda world: world.described.discard("abstracts"), "30 of 30 abstracts"),
    ],
)
def test_a_source_that_lost_a_part_is_stopped(cli, world, damage, cause):
    cli(*world.run())
    good = in_service()
    damage(world)
    outcome = cli(*world.write().run())
    assert outcome.code == 1 and cause in outcome.err
    assert in_service() == good


def test_an_endpoint_that_goes_empty_midway_is_stopped_at_any_request(cli, world, server, run):
    cli(*run)
    good, total = in_service(), len(server.requests)
    for last_good in range(1, total, total // 6):
        server.load([world.source])
        server.requests.clear()
        server.rule = lambda _, last=last_good: server.load("") if len(server.requests) > last else None
        cli(*run, "--refresh")
        assert in_service() == good


DAMAGED_DATA = {
    "ratings cut": lambda data: keep_lines(data / "ratings.csv", 30),
    "only a header": lambda data: keep_lines(data / "ratings.csv", 1),
    "no ratings file": lambda data: (data / "ratings.csv").unlink(),
    "catalogue cut": lambda data: keep_lines(data / "movies.csv", 20),
    "rating values blanked": lambda data: rewrite(data / "ratings.csv", r",[2-5](?=,\d+\n)", ",1"),
    "half the times blanked": lambda data: rewrite(data / "ratings.csv", r",100000000[0-4]", ",0"),
    "genres gone": lambda data: rewrite(data / "movies.csv", ",Drama", ","),
}


@pytest.mark.parametrize("command", ["run", "update"])
@pytest.mark.parametrize("damage", DAMAGED_DATA)
def test_damaged_data_is_stopped_and_a_rollback_undoes_forcing_it(cli, world, command, damage):
    cli(*world.run())
    good, lists = in_service(), cli("recommend", "--all").out
    DAMAGED_DATA[damage](world.data)
    arguments = world.run() if command == "run" else ["update"]
    assert cli(*arguments).code == 1 and in_service() == good
    assert "Failed a gate" in cli("taxonomy", "diff").out
    assert cli(*arguments, "--force").code == 0 and in_service() != good
    assert cli("rollback").code == 0
    assert in_service() == good and cli("recommend", "--all").out == lists
    assert cli(*arguments).code == 1


def test_titles_garbled_in_part_of_the_catalogue_are_lost_links(cli, world):
    cli(*world.run())
    rewrite(world.data / "movies.csv", "Winter", "???")
    outcome = cli(*world.run())
    assert outcome.code == 1 and "10 of 30 links are gone" in outcome.err


def test_respelled_titles_pass_and_hide_no_loss(cli, world):
    cli(*world.run())
    world.titles = {item: title.upper() for item, title in TITLES.items()}
    world.described.discard("people")
    assert "30 of 30 director credits" in cli(*world.write().run()).err
    world.described.add("people")
    assert cli(*world.write().run()).code == 0


def test_the_summary_counts_the_orphans_that_are_listed(cli, world):
    world.edges.discard(("Drama_films", "Film"))
    summary = json.loads(cli(*world.write().run("--json")).out)
    listed = cli("taxonomy", "list", "orphans").out.splitlines()[1:]
    assert summary["taxonomies"]["dbpedia"]["orphans"] == len(listed) == 5


def test_diff_shows_the_datas_change(cli, world):
    cli("run", world.data, "--no-links", "--model", "popular")
    keep_lines(world.data / "ratings.csv", 19)
    cli("run", world.data, "--no-links", "--model", "popular")
    assert "25 → 2 users, 225 → 18 ratings" in cli("taxonomy", "diff").out


def test_other_data_needs_no_force(cli, world, tmp_path):
    cli(*world.run())
    other = World(tmp_path / "other", titles={item: TITLES[item] for item in "0123"}, seed=5).write()
    assert cli(*other.run()).code == 0
    assert cli(*world.run()).code == 0


@pytest.mark.parametrize("garbling", [("^$", ""), (",[^,]*$", ""), (r"^\d+,", "nobody,")])
def test_a_damaged_copy_under_another_name_is_not_other_data(cli, world, garbling):
    rewrite(world.data / "ratings.csv", r"(?m)^(\d+)(,.*,1)0000000", r"\1\g<2>\g<1>000000")
    cli(*world.run())
    copy = shutil.copytree(world.data, Path("tuesday"))
    keep_lines(copy / "ratings.csv", 30)
    rewrite(copy / "ratings.csv", f"(?m){garbling[0]}", garbling[1])
    assert cli("run", copy, *world.run()[2:]).code == 1


@pytest.mark.parametrize("empty", ["films", "attributes"])
def test_a_first_run_that_finds_nothing_fails_and_caches_nothing(cli, world, server, run, empty):
    lacking = "(1990_film)" if empty == "films" else "terms/subject"
    server.load("".join(line for line in world.triples() if lacking not in line))
    assert cli(*run).code in (1, 2)
    assert not Workspace().service.has_run and not answers()
    server.load([world.source])
    assert "30 films linked" in cli(*run).out and answers()


def test_a_first_run_is_not_failed_for_its_orphans(cli, world):
    world.edges = {("Comedy_films", "Film")}
    assert "10 orphans" in cli(*world.write().run()).out


def test_a_rejected_refresh_leaves_the_good_answers(cli, world, server, run):
    cli(*run)
    good = in_service()
    world.described.clear()
    server.load([world.write().source])
    assert cli(*run, "--refresh").code == 1
    server.requests.clear()
    assert cli(*run, "--offline").code == cli(*run).code == 0
    assert in_service() == good and not server.requests
    assert cli(*run, "--refresh").code == 1
    server.requests.clear()
    assert cli(*run, "--force").code == 0
    assert in_service() != good and not server.requests


@pytest.mark.parametrize("back", [["rollback"], ["taxonomy", "rollback"]])
def test_a_new_film_does_not_bring_back_a_rolled_back_edge(cli, world, back):
    cli(*world.without("29").run())
    world.edges.add(("Amber_films", "Drama_films"))
    cli(*world.write().run())
    assert cli(*back).code == 0
    outcome = cli(*world.add("29").run())
    assert outcome.code == 1 and "Amber films gains the parent Drama films" in outcome.err
    assert cli("update").code == 0 and len(Workspace().linking().links) == 30
    assert Workspace().taxonomy().parents[category("Amber_films")] == (category("Comedy_films"),)
    world.edges.remove(("Amber_films", "Drama_films"))
    world.edges.add(("Basalt_films", "Drama_films"))
    assert cli(*world.write().run()).code == 0


@pytest.mark.parametrize("command", ["run", "update"])
def test_barring_pages_is_no_loss(cli, world, command):
    cli(*world.run())
    for item in "012345":
        page = f"{RESOURCE}{TITLES[item].replace(' ', '_')}_(1990_film)"
        assert cli("links", "never", item, page).code == 0
    assert "24 films linked" in cli(*(world.run() if command == "run" else ["update"])).out


@pytest.mark.parametrize(
    "options", [["--min-rating", 5], ["--k-core", 6], ["--min-attribute-films", 6], ["--no-repair"]]
)
def test_a_filter_is_no_loss_and_hides_none(cli, world, options):
    cli(*world.run())
    assert cli(*world.run(*options)).code == 0
    assert cli(*world.run()).code == 0
    keep_lines(world.data / "ratings.csv", 190)
    assert cli(*world.run(*options)).code in (1, 2)


def test_leaving_a_source_out_is_no_loss(cli, world):
    Path("freebase.nt").write_text(world.freebase())
    assert cli(*world.run("--freebase", "freebase.nt")).code == 0
    assert cli(*world.run()).code == 0
    assert cli("run", world.data, "--no-links", "--model", "popular").code == 0


def test_json_has_the_outcome_the_exit_code_and_each_gates_figures(cli, world):
    cli(*world.run())
    keep_lines(world.data / "ratings.csv", 19)
    report = json.loads(cli(*world.run("--json")).out)
    assert (report["outcome"], report["exit_code"]) == ("rejected", 1)
    users = next(gate for gate in report["gates"] if gate["check"] == "users")
    assert (users["passed"], users["lost"], users["total"], users["limit"]) == (False, 23, 25, 0.1)
    assert cli(*world.run("-o", "outcome.json")).code == 1
    assert json.loads(Path("outcome.json").read_text())["outcome"] == "rejected"
    for arguments in (["run", "absent", "--json"], ["run", "--no-such-option", "--json"]):
        assert json.loads(cli(*arguments).out).items() >= {"outcome": "failed", "exit_code": 2}.items()
