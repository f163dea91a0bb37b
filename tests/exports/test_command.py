"""The command, its folder and its card."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from cinetaxa.datasets.editions import CITATION
from cinetaxa.exports.formats import rdf, sssom
from tests.exports import awkward
from tests.exports.loaders import contents


@pytest.fixture
def export(cli, workspace):
    return lambda *arguments: cli("export", "-w", workspace.path, *arguments)


def test_it_writes_the_named_formats_and_says_first_what_they_drop(export, tmp_path):
    done = export("--format", "kgat", "--format", "RecBole", "--output", "a/b")
    assert (done.code, done.out) == (0, "a/b\n")
    assert "recbole: loses no rating" in done.err and "on 5 unlinked films" in done.err
    assert {path.name for path in (tmp_path / "a/b").iterdir() if path.is_dir()} == {"ids", "kgat", "recbole"}
    assert (tmp_path / "a/b/recbole/custom-cinetaxa/custom-cinetaxa.inter").is_file()


def test_a_dry_run_says_the_same_and_writes_nothing(export, exported, tmp_path):
    options = "--dry-run", "--split", "cold-items", "--name", "mine"
    assert export(*options, "-o", "out").out == f"{exported('cold-items')}\n"
    card = json.loads(export(*options, "--json").out)
    assert card == {key: value for key, value in exported("cold-items").card.items() if key != "files"}
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--format csv", "no format 'csv'"),
        ("--split random", "no protocol 'random'"),
        ("--fold 1", "belongs to a split"),
        ("--split user-folds --fold 5", "no fold 5"),
        ("--name ../up", "goes into file names"),
        ("--format recbole --name ml-100k", "its own copy"),
        ("--format rdf --hierarchy-influence nan", "between 0 and 1"),
        ("-o .", "holds the current folder"),
    ],
)
def test_bad_usage_is_one_error_and_no_file(export, tmp_path, arguments, message):
    done = export("-o", "out", *arguments.split())
    assert done.code == 2 and message in done.err and len(done.err.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_it_needs_a_folder_and_a_run(export, cli):
    assert "--output" in export().err
    assert "no finished run" in cli("export", "-o", "out").err


def test_an_earlier_export_is_rebuilt_whole(export, tmp_path):
    export("--format", "recbole", "--split", "temporal", "--name", "old", "-o", "out")
    export("--format", "recbole", "-o", "out")
    (tmp_path / "out/ids/items.tsv").unlink()
    assert "also holds recbole" in export("--format", "sssom", "-o", "out").err
    export("--format", "recbole,sssom", "-o", "fresh")
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fresh", "out"]


@pytest.mark.parametrize(
    "file", ["notes.txt", "sssom/log/run.log", "README.md", "ids/items.tsv", "manifest.json"]
)
def test_what_the_user_added_or_edited_is_never_deleted(export, tmp_path, file):
    export("--format", "sssom", "-o", "out")
    path = tmp_path / "out" / file
    path.parent.mkdir(exist_ok=True)
    path.write_text("{}")
    before = contents(tmp_path)
    done = export("--format", "sssom", "-o", "out")
    assert done.code == 2 and ("is not an export" if file == "manifest.json" else file) in done.err
    assert contents(tmp_path) == before


def test_adding_a_format_does_not_undo_a_frozen_split(export, tmp_path):
    export("--format", "recbole", "--split", "temporal", "-o", "out")
    before = contents(tmp_path)
    assert "made with another split" in export("--format", "sssom", "-o", "out").err
    assert contents(tmp_path) == before
    assert export("--format", "sssom", "--split", "temporal", "-o", "out").code == 0


def test_formats_already_there_follow_new_data(workspace, tmp_path):
    workspace.export(tmp_path / "out", "kgat", split="temporal")
    data = awkward.dataset()
    newer = awkward.build(tmp_path, data.subset(ratings=data.ratings["user"] != "NA"))
    newer.export(tmp_path / "out", "rdf", split="temporal")
    newer.export(tmp_path / "fresh", ["kgat", "rdf"], split="temporal")
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh")


def test_another_folder_or_a_file_is_refused(export, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/thesis.tex").write_text("years of work")
    assert "is not an export" in export("-o", "mine").err
    assert "is a file" in export("-o", "mine/thesis.tex").err
    assert contents(tmp_path) == {"mine/thesis.tex": b"years of work"}


def test_a_link_to_a_folder_stays_a_link(export, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    assert export("--format", "sssom", "-o", "link").code == 0
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real/README.md").is_file()


@pytest.mark.parametrize("step", ["write", "swap"])
def test_a_failure_leaves_the_earlier_export(export, tmp_path, monkeypatch, step):
    export("--format", "sssom", "-o", "out")
    before, rename = contents(tmp_path), Path.rename

    def fail(*_):
        raise OSError(28, "No space left on device")

    if step == "write":
        monkeypatch.setattr(rdf, "write", fail)
    else:
        monkeypatch.setattr(
            Path, "rename", lambda path, to: (fail if path.name == "new" else rename)(path, to)
        )
    assert "No space left" in export("--format", "rdf", "-o", "out").err
    assert contents(tmp_path) == before


def test_a_file_saved_during_the_export_is_kept(export, tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    monkeypatch.setattr(sssom, "write", lambda *_: (tmp_path / "out/late.txt").write_text("mine"))
    assert "changed during the export" in export("--format", "sssom", "-o", "out").err
    assert contents(tmp_path) == {"out/late.txt": b"mine"}


def test_the_card_counts_what_is_there(workspace, exported):
    export = exported("temporal")
    counts = {"films": 37, "rated_films": 36, "films_without_facts": 4, "users": 33, "ratings": 308}
    assert counts.items() <= export.card["counts"].items()
    source = {"linked_films": 31, "films_sharing_a_page": 2, "concepts": 13, "cut_edges": 1}
    assert source.items() <= export.card["sources"]["dbpedia"].items()
    text = (export.path / "README.md").read_text("utf-8")
    assert "208 train, 50 validation, 50 test" in text and "| Ratings | 308 |" in text
    assert "creativecommons.org/licenses/by-sa" in text and workspace.snapshot("dbpedia").id in text
    assert CITATION not in text and "Warning" not in text and "Not known to cinetaxa" in text


@pytest.mark.parametrize(
    ("edition", "tagger", "restricted"),
    [("ml-1m", "1", ["ml-1m"]), ("ml-32m", "1", []), ("ml-latest-small", "ml-10m:1", ["ml-10m"])],
)
def test_the_card_warns_where_an_edition_may_not_be_passed_on(tmp_path, caplog, edition, tagger, restricted):
    data = awkward.dataset()
    data = replace(data, edition=edition, taggings=data.taggings.assign(user=tagger))
    export = awkward.build(tmp_path, data).export(tmp_path / "out", "sssom")
    text = (export.path / "README.md").read_text("utf-8")
    for said in text, caplog.text:
        assert [
            name for name in (edition, "ml-10m") if f"{name} may not be redistributed" in said
        ] == restricted
    assert CITATION in text and "GroupLens terms" in text


def test_names_stay_text_in_the_card(tmp_path):
    data = replace(awkward.dataset(), edition="<img src=x>|\n# 1")
    export = awkward.build(tmp_path, data).export(tmp_path / "out", "rdf")
    text = (export.path / "README.md").read_text("utf-8")
    assert r"| \<img src=x\>\| \# 1 |" in text and " <img" not in text
