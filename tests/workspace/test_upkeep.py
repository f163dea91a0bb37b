"""Damage to a workspace's files, long-lived readers, upgrades and pruning."""

import os
import shutil
from pathlib import Path

import pytest

from cinetaxa import sparql
from cinetaxa.sparql import source_files
from cinetaxa.storage import eviction
from cinetaxa.workspace import Workspace
from cinetaxa.workspace.store import artefacts

ROOT = Path("cinetaxa-workspace")


def largest(folder):
    return max((file for file in (ROOT / folder).rglob("*.npy")), key=lambda file: file.stat().st_size)


def zero(file):
    content = file.read_bytes()
    file.write_bytes(content[:200] + bytes(len(content) - 200))


def truncate(file):
    os.truncate(file, 150)


@pytest.mark.parametrize("damage", [zero, truncate, Path.unlink])
@pytest.mark.parametrize("folder", ["artefacts/datasets", "artefacts/model-hybrid"])
def test_a_damaged_file_is_never_served_and_a_run_mends_it(cli, world, folder, damage):
    run = world.run()[:-2]
    cli(*run)
    lists = cli("recommend", "--all").out
    damage(largest(folder))
    outcome = cli("recommend", "--all")
    assert outcome.out == lists if "model" in folder else outcome.code == 2 and "damaged" in outcome.err
    damage(largest(folder))
    assert "up to date" not in cli(*run).out
    assert cli("recommend", "--all").out == lists


def test_an_open_workspace_keeps_its_data_through_runs_and_pruning(cli, world):
    cli(*world.run())
    lists, reader = Workspace().recommend(), Workspace()
    for world.seed in range(1, 5):
        world.edges.add((f"{('Amber', 'Basalt', 'Cobalt', 'Dune')[world.seed - 1]}_films", "Drama_films"))
        cli(*world.write().run())
    assert cli("prune", "--keep", 1).code == 0
    assert reader.recommend().equals(lists) and len(reader.corpus.graphs["dbpedia"].links) == 30
    del reader
    assert "1 dataset" in cli("prune", "--keep", 1).out


def test_pruning_keeps_the_history_and_what_can_be_restored(cli, world):
    for word in ("Amber", "Basalt", "Cobalt", "Dune"):
        world.edges.add((f"{word}_films", "Drama_films"))
        cli(*world.write().run())
    first, stored = Workspace().deployments()["id"][0], set((ROOT / "snapshots").iterdir())
    assert "Would delete" in cli("prune", "--keep", 2, "--dry-run").out
    assert set((ROOT / "snapshots").iterdir()) == stored
    cli("prune", "--keep", 2)
    assert Workspace().history()["note"].tolist() == ["no longer stored"] * 2 + [""] * 2
    assert Workspace().deployments()["restorable"].tolist() == [False, False, True, True]
    assert cli("rollback", "--to", first).code == 2
    assert cli("taxonomy", "diff").code == cli("report").code == cli("rollback").code == 0


def test_a_snapshot_removed_by_hand_leaves_the_history_readable(cli, world):
    cli(*world.run())
    shutil.rmtree(ROOT / "snapshots")
    assert "no longer stored" in cli("taxonomy", "history").out
    assert cli(*world.run()).code == cli("taxonomy", "show").code == 0


def test_a_failed_clean_up_does_not_fail_the_run(cli, world, monkeypatch):
    def refuse(entry):
        raise PermissionError(13, "in use", str(entry))

    monkeypatch.setattr(eviction, "discard", refuse)
    for world.seed in range(5):
        assert cli(*world.write().run()).code == 0
    assert len(list((ROOT / "artefacts/model-popular").iterdir())) == 5


def test_a_read_only_workspace_recommends_after_an_upgrade(cli, world, monkeypatch):
    cli(*world.run())
    lists, files = cli("recommend", "--all").out, set(ROOT.rglob("*"))
    monkeypatch.setattr(artefacts, "code_digest", lambda: "a later release")
    monkeypatch.setattr(
        os, "access", lambda _, mode: mode != os.W_OK
    )  # the tests may run as root, whom no mode stops
    assert cli("recommend", "--all").out == lists
    assert cli("recommend", "--all", "--model", "item-knn").code == 0
    assert set(ROOT.rglob("*")) == files


def test_new_code_fits_the_model_again(cli, world, monkeypatch):
    cli(*world.run())
    monkeypatch.setattr(artefacts, "code_digest", lambda: "a later release")
    assert "curated, model" in cli(*world.run()).out


def test_offline_carries_on_from_the_snapshots_when_the_cache_cannot_replay(
    cli, world, server, run, monkeypatch
):
    cli(*run)
    served = Workspace().snapshot().id
    shutil.rmtree(ROOT / "cache")
    monkeypatch.setattr(artefacts, "code_digest", lambda: "a later release")
    world.seed = 1
    world.write()
    outcome = cli(*run, "--offline")
    assert outcome.code == 0 and "carries on from the snapshot in service" in outcome.err
    assert Workspace().snapshot().id == served
    world.without("29")
    assert cli(*run, "--offline").code == sparql.NotCachedError.exit_code


def test_a_source_that_is_too_large_is_refused_before_it_is_hashed(cli, world, monkeypatch):
    monkeypatch.setattr(source_files, "digest_file", pytest.fail)
    os.truncate(world.source, 9 << 30)
    outcome = cli(*world.run())
    assert outcome.code == 2 and "too much to load" in outcome.err
