"""What every format promises."""

import hashlib
import json
import subprocess
import sys

import pandas as pd
import pytest

from cinetaxa import Dataset, InputError, Workspace, evaluation
from cinetaxa.exports import FORMATS
from tests.exports import awkward
from tests.exports.loaders import LOADERS, contents, originals
from tests.sparql.fault_server import FaultServer

SPLITS = [None, *evaluation.PROTOCOLS]


def pairs(ratings):
    return sorted(zip(ratings["user"], ratings["item"], strict=True))


def expected(corpus, protocol, fold=0):
    if protocol is None:
        return {"all": pairs(corpus.dataset.ratings)}
    parts = evaluation.split(corpus, protocol, fold=fold).parts()
    return {part: pairs(corpus.dataset.ratings[parts == part]) for part in parts.categories}


def loaded(name, folder):
    users, items = originals(folder, "users"), originals(folder, "items")
    return {
        part: sorted((users[u], items[i]) for u, i in rows) for part, rows in LOADERS[name](folder).items()
    }


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("name", LOADERS)
def test_a_loader_gets_every_rating_in_its_part_or_the_loss_was_announced(workspace, exported, name, split):
    export = exported(split)
    ours, theirs = expected(workspace.corpus, split), loaded(name, export.path)
    announced = export.card["formats"][name]["lost_ratings"]
    if name in ("elliot", "kgat") and split == "cold-items":
        known = ["train"] if name == "elliot" else ["train", "validation"]
        trained = {user for part in known for user, _ in ours[part]}
        kept = {part: [pair for pair in rows if pair[0] in trained] for part, rows in ours.items()}
        assert announced == sum(len(ours[part]) - len(kept[part]) for part in ours) > 0
        assert theirs == kept
    else:
        assert (theirs, announced) == (ours, 0)


def test_another_fold_is_that_fold(workspace, tmp_path):
    workspace.export(tmp_path / "out", "parquet", split="user-folds", fold=3)
    assert loaded("parquet", tmp_path / "out") == expected(workspace.corpus, "user-folds", 3)


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_alone_is_what_it_is_among_the_others(workspace, exported, tmp_path, name):
    alone = contents(workspace.export(tmp_path / "out", name, name="mine", split="temporal").path)
    together = contents(exported("temporal").path)
    assert {path.split("/")[0] for path in alone} == {name, "ids", "README.md", "manifest.json"}
    assert all(together[path] == content for path, content in alone.items() if "/" in path)
    assert ("ids/users.tsv" in alone) == (name in LOADERS)


@pytest.mark.parametrize("split", evaluation.PROTOCOLS)
def test_ids_do_not_depend_on_the_split(exported, split):
    assert contents(exported(split).path / "ids") == contents(exported().path / "ids")


@pytest.mark.parametrize("block", [1, 7, 50])
def test_blocks_leave_no_trace(workspace, exported, tmp_path, monkeypatch, block):
    whole = exported("user-folds").path
    monkeypatch.setattr("cinetaxa.exports.contents.BLOCK_ROWS", block)
    workspace.export(tmp_path / "out", list(LOADERS), name="mine", split="user-folds")
    for name in "recbole", "elliot", "kgat":
        assert contents(tmp_path / "out" / name) == contents(whole / name)
    assert loaded("parquet", tmp_path / "out") == loaded("parquet", whole)


def test_a_fresh_workspace_elsewhere_gives_the_same_bytes_in_another_process(exported, tmp_path):
    fresh = awkward.build(tmp_path / "elsewhere")
    options = "--name", "mine", "--split", "temporal", "-o", tmp_path / "out", "-w", fresh.path
    subprocess.run([sys.executable, "-m", "cinetaxa", "export", *options], check=True, capture_output=True)
    assert contents(tmp_path / "out") == contents(exported("temporal").path)


def test_requests_and_times_leave_no_trace(tmp_path):
    with FaultServer(awkward.source(tmp_path).read_text("utf-8")) as server:
        spaces = [awkward.build(tmp_path / name, location=server.url) for name in ("a", "b")]
        spaces[1].run(awkward.dataset(), dbpedia=server.url, model="popular", max_depth=1, force=True)
        spaces[1].run(awkward.dataset(), dbpedia=server.url, model="popular", refresh=True, force=True)
    first, second = (space.export(space.path.parent / "out") for space in spaces)
    assert first.card["sources"]["dbpedia"]["endpoints"] == [server.url]
    assert contents(first.path) == contents(second.path)
    date = spaces[0].history()["time"][0][:10]
    for trace in date, str(tmp_path), "requests":
        assert not any(trace.encode() in content for content in contents(first.path).values())


def test_the_manifest_has_every_checksum(exported):
    export = exported()
    files = contents(export.path)
    assert json.loads(files.pop("manifest.json")) == export.card
    assert export.card["files"] == {
        name: hashlib.sha256(content).hexdigest() for name, content in files.items()
    }
    card = files.pop("README.md").decode()
    assert all(f"`{name}` | `{export.card['files'][name]}`" in card for name in files)


def test_without_timestamps_none_are_invented(tmp_path):
    workspace = awkward.build(tmp_path, awkward.dataset(times=False))
    export = workspace.export(tmp_path / "out", split="temporal", name="mine")
    for name in LOADERS:
        assert loaded(name, export.path) == expected(workspace.corpus, "temporal")
    assert "no timestamps" in str(export)
    assert "timestamp" not in (export.path / "recbole/mine.yaml").read_text()
    assert (export.path / "elliot/test.tsv").read_text().partition("\n")[0].count("\t") == 2


def test_without_links_all_is_all_but_sssom(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    workspace.run(awkward.dataset(), links=False, model="popular")
    export = workspace.export(tmp_path / "out")
    assert export.card["warnings"] == ["The format sssom is left out: the films are linked to no source."]
    for name in LOADERS:
        assert loaded(name, export.path) == expected(workspace.corpus, None)


@pytest.mark.parametrize("split", [None, "temporal"])
def test_bare_ratings_and_a_source_that_knows_none_of_the_films(tmp_path, split):
    ratings = awkward.dataset().ratings
    films = pd.DataFrame({"item": ratings["item"].cat.categories, "title": "Nowhere Known"})
    workspace = awkward.build(tmp_path, Dataset.from_frames(films, ratings))
    export = workspace.export(tmp_path / "out", split=split)
    assert list(export.card["formats"]) == list(FORMATS)
    assert export.card["counts"]["films_without_facts"] == len(films)
    for name in LOADERS:
        assert loaded(name, export.path) == expected(workspace.corpus, split)


def test_without_ratings_the_recommenders_formats_are_left_out_or_refused(tmp_path):
    workspace = awkward.build(tmp_path, Dataset.from_frames(awkward.dataset().items))
    assert list(workspace.export(tmp_path / "out").card["formats"]) == ["pykeen", "parquet", "rdf", "sssom"]
    for name in "recbole", "elliot", "kgat":
        with pytest.raises(InputError, match=f"Cannot export {name}: the data has no ratings"):
            workspace.export(tmp_path / name, ["all", name])
        assert not (tmp_path / name).exists()
