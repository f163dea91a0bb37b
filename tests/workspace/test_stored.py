"""Workspaces that earlier releases wrote. Add one for each new format, and never change an old one."""

import shutil
from pathlib import Path

from cinetaxa import Workspace, evaluation
from tests.workspace.world import category


def test_format_1_opens_whole(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("stored") / "format-1.zip", tmp_path)
    workspace = Workspace(tmp_path / "workspace")
    history = workspace.history()
    assert history["command"].tolist() == ["run", "run", "extract"]
    assert not any(workspace.store.snapshots[snapshot].damaged for snapshot in history["snapshot"])
    assert len(workspace.taxonomy("dbpedia", "extract").parents) == 13
    assert (len(workspace.dataset.items), len(workspace.dataset.ratings)) == (30, 225)
    assert workspace.linking().unlinked["item"].tolist() == ["0"]
    assert "never" in workspace.links.overrides_file.read_text()
    assert list(evaluation.latest(workspace.store.evaluations)) == ["temporal"]
    assert [concept["iri"] for concept in workspace.diff(users=False).moved] == [category("Amber_films")]
    assert len(workspace.recommend("1", model="taxonomy-knn")) == 10
    workspace.rollback()
    assert len(workspace.corpus.graphs["dbpedia"].links) == 30


def test_format_1_is_updated_with_its_own_model_and_restored(cli, world):
    shutil.unpack_archive(Path(__file__).with_name("stored") / "format-1.zip")
    first = Workspace("workspace").service.deployment
    world.more_ratings = [("newcomer", "3", 5)]
    assert Workspace("workspace").update(world.write().data).model == first.model == "popular"
    assert cli("rollback", "-w", "workspace").code == 0
    assert Workspace("workspace").service.deployment.id == first.id
    assert "rollback): changed." in cli("taxonomy", "diff", "--no-users", "-w", "workspace").out


def test_format_2_opens_whole(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("stored") / "format-2.zip", tmp_path)
    workspace = Workspace(tmp_path / "workspace")
    assert workspace.deployments()["command"].tolist() == ["run", "run", "update"]
    assert not any(
        workspace.store.snapshots[each.name].damaged for each in workspace.store.snapshots.root.iterdir()
    )
    assert (len(workspace.dataset.items), len(workspace.dataset.ratings)) == (30, 227)
    assert workspace.linking().unlinked["item"].tolist() == ["0"]
    assert len(workspace.taxonomies.films("Serious")) == 30
    assert list(evaluation.latest(workspace.store.evaluations)) == ["temporal"]
    assert len(workspace.taxonomy("dbpedia", "extract").parents) == 13
    assert len(workspace.recommend("1")) == 10
    workspace.restore()
    assert len(workspace.dataset.items) == len(workspace.curated.items) == 29
