import io
import json
from pathlib import Path

import pandas as pd

from cinetaxa.storage import digest_file
from cinetaxa.workspace import Workspace
from tests.workspace.world import TITLES, World, category


def served(command=None):
    return Workspace().snapshot(command=command).id


def outcomes(cli):
    return [row["outcome"] for row in json.loads(cli("taxonomy", "history", "--json").out)]


def lose_a_branch(world):
    world.edges -= {("Comedy_films", "Film"), ("Drama_films", "Film")}
    world.edges |= {("Amber_films", "Film")}
    return world.write()


def test_equal_content_has_one_id_and_a_full_manifest(cli, world, tmp_path):
    twin = World(tmp_path / "twin").write()
    twin.source.write_text("".join(reversed(twin.source.read_text().splitlines(keepends=True))))
    cli(*world.run())
    cli(*twin.run("-w", "other"))
    snapshot = Workspace().snapshot()
    assert snapshot.id == Workspace("other").snapshot().id
    manifest = snapshot.manifest
    assert digest_file(world.source) in json.dumps(manifest["source"])
    assert manifest["complete"] and manifest["counts"]["concepts"] == 13 and manifest["time"].endswith("Z")
    assert any("link" in name for name in manifest["queries"]) and len(manifest["queries"]) > 2


def test_a_walk_stopped_by_a_budget_says_so(cli, world):
    outcome = cli("extract", "dbpedia", "--source", world.source, "--max-depth", 1)
    manifest = Workspace().snapshot().manifest
    assert not manifest["complete"] and manifest["stopped"] in outcome.out


def test_a_changed_snapshot_is_noticed_and_remade(cli, world):
    cli(*world.run())
    file = Workspace().snapshot().folder / "attributes.json"
    whole = file.read_bytes()
    file.write_text("[]")
    outcome = cli("recommend", "--user", 1, "--model", "taxonomy-knn")
    assert outcome.code == 2 and "attributes.json" in outcome.err
    assert cli(*world.run()).code == 0
    assert file.read_bytes() == whole


def test_a_large_loss_of_concepts_is_stopped_until_forced(cli, world):
    cli(*world.run())
    good = served()
    lose_a_branch(world)
    for _ in range(2):
        outcome = cli(*world.run())
        assert outcome.code == 1 and "2 of 13 concepts are gone" in outcome.err
        assert served() == good
    assert "2 removed" in cli("taxonomy", "diff").out
    assert cli(*world.run("--force")).code == 0
    assert served() != good
    assert outcomes(cli) == ["promoted", "rejected", "rejected", "forced"]


def test_a_rejected_extract_writes_no_output(cli, world):
    extract = "extract", "dbpedia", "--source", world.source, "--output", "film.nt"
    assert cli(*extract).code == 0
    good = Path("film.nt").read_bytes()
    lose_a_branch(world)
    outcome = cli(*extract)
    assert outcome.code == 1 and "`cinetaxa taxonomy diff dbpedia --whole`" in outcome.err
    assert Path("film.nt").read_bytes() == good


def test_lost_links_and_lost_categories_are_stopped(cli, world):
    cli(*world.run())
    for item in ("1", "12", "23", "24"):
        world.subjects[item] = set()
    assert "4 of 30 films' attribute sets are gone" in cli(*world.write().run()).err
    for item in ("1", "12", "23", "24"):
        del world.subjects[item]
    assert "4 of 30 links are gone" in cli(*world.write().run()).err


def test_least_coverage_holds_for_a_first_run_too(cli, world):
    del world.subjects["1"]
    Path("strict.toml").write_text(
        'extends = "dbpedia"\nname = "dbpedia"\n[gates]\nmin_link_coverage = 0.99\n'
    )
    outcome = cli(*world.write().run("--recipe", "strict.toml"))
    assert outcome.code == 1 and "96.7% of the films are linked" in outcome.err
    assert not Workspace().service.has_run


def test_changes_made_on_purpose_pass_the_gates(cli, world):
    cli(*world.run())
    assert cli("extract", "dbpedia", "--source", world.source).code == 0
    assert cli("extract", "dbpedia", "--source", world.source, "--root", category("Drama_films")).code == 0
    assert cli(*world.run("--max-depth", 1)).code == 0
    world.titles = {item: TITLES[item] for item in ("0", "1", "2")}
    assert cli(*world.write().run()).code == 0


def test_overrides_pass_the_gates_but_do_not_switch_them_off(cli, world):
    cli(*world.run())
    links = Workspace().linking().links
    lines = [f"{item}\tnever\t\n" for item in links["item"][:10]]
    lines += [
        f"{item}\tlink\t{iri}\n" for item, iri in zip(links["item"][10:], links["iri"][10:], strict=True)
    ]
    Workspace().links.overrides_file.write_text("item\taction\tiri\n" + "".join(lines))
    assert "20 films linked" in cli(*world.run()).out
    assert cli(*lose_a_branch(world).run()).code == 1


def test_a_garbled_catalogue_does_not_pass_for_a_new_one(cli, world):
    cli(*world.run())
    world.titles = dict.fromkeys(TITLES, "Untitled")
    outcome = cli(*world.write().run())
    assert outcome.code == 1 and "0.0% of them are linked, down from 100.0%" in outcome.err


def test_a_failed_gate_keeps_the_old_ratings_too(cli, world):
    cli(*world.run())
    before = cli("recommend", "--all").out
    world.seed = 1
    assert cli(*lose_a_branch(world).run()).code == 1
    assert cli("recommend", "--all").out == before


def test_rollbacks_step_back_and_hold_against_the_next_run(cli, world):
    ids, lists = [], []
    for word in ("Amber", "Basalt", "Cobalt"):
        world.edges.add((f"{word}_films", "Drama_films"))
        cli(*world.write().run())
        ids.append(served())
        lists.append(cli("recommend", "--all", "--model", "taxonomy-knn").out)
    assert len(set(lists)) == 3
    for step in (1, 0):
        assert cli("taxonomy", "rollback").code == 0
        assert served() == ids[step]
        assert cli("recommend", "--all", "--model", "taxonomy-knn").out == lists[step]
    assert cli("taxonomy", "rollback").code == 2
    outcome = cli(*world.run())
    assert outcome.code == 1 and "rollback" in outcome.err and served() == ids[0]
    assert json.loads(cli("taxonomy", "rollback", "--to", ids[2][:6], "--json").out)["snapshot"] == ids[2]
    assert cli(*world.run()).code == 0 and served() == ids[2]


def test_no_rollback_to_another_catalogue(cli, world):
    cli(*world.run())
    world.titles = dict(zip(TITLES, reversed(TITLES.values()), strict=True))
    assert "30 of 30 films' own titles are gone" in cli(*world.write().run()).err
    world.seed = 1
    assert cli(*world.write().run()).code == 0
    outcome = cli("taxonomy", "rollback")
    assert outcome.code == 2 and "another catalogue" in outcome.err


def test_no_rollback_of_a_source_that_is_no_longer_used(cli, world):
    cli(*world.run())
    world.edges.add(("Amber_films", "Drama_films"))
    cli(*world.write().run())
    cli("run", world.data, "--no-links", "--model", "popular")
    outcome = cli("taxonomy", "rollback", "dbpedia")
    assert outcome.code == 2 and "does not use dbpedia" in outcome.err


def test_diff_names_the_other_sources_that_a_refresh_changed(cli, world):
    def refresh(text):
        Path("freebase.nt").write_text(text)
        assert cli(*world.run("--freebase", "freebase.nt")).code == 0
        return json.loads(cli("taxonomy", "diff", "--json", "--no-users").out)["also_changed"]

    renamed = world.freebase().replace("Melodrama", "Weepie")
    assert [refresh(world.freebase()), refresh(renamed)] == [[], ["freebase"]]
    assert "see `cinetaxa taxonomy diff freebase`" in cli("taxonomy", "diff").out
    world.subjects["29"].add("Amber_films")
    world.write()
    assert refresh(renamed) == []


def test_diff_names_concepts_films_and_users(cli, world):
    model = "--model", "taxonomy-knn"
    cli(*world.run())
    before = pd.read_csv(io.StringIO(cli("recommend", "--all", *model).out), sep="\t")
    world.edges -= {("Amber_films", "Comedy_films")}
    world.edges |= {("Amber_films", "Drama_films"), ("Noir_films", "Drama_films")}
    world.subjects["29"].add("Noir_films")
    world.labels["Dune_films"] = "<b>Sand</b> | *films*"
    cli(*world.write().run())
    after = pd.read_csv(io.StringIO(cli("recommend", "--all", *model).out), sep="\t")

    report = json.loads(cli("taxonomy", "diff", "--json", *model).out)
    kinds = ("added", "removed", "moved", "relabelled")
    assert [[concept["iri"] for concept in report[kind]] for kind in kinds] == [
        [category("Noir_films")],
        [],
        [category("Amber_films")],
        [category("Dune_films")],
    ]
    assert {film["item"] for film in report["films"]} == {"0", "1", "2", "10", "20", "29"}
    lists = [table.groupby("user")["item"].agg(frozenset) for table in (before, after)]
    assert report["users"]["changed"] == (lists[0] != lists[1]).sum() > 0
    assert "Amber films: Comedy films → Drama films" in cli("taxonomy", "diff").out
    assert r"\<b\>Sand\</b\> \| \*films\*" in cli("taxonomy", "diff", "--format", "markdown").out
