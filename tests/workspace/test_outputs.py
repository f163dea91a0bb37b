"""No command loses or leaks anything through what it writes or asks."""

import os
import resource
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import rdflib

from cinetaxa import InputError
from cinetaxa.workspace import Workspace

COMMANDS = [
    "run world/films --dbpedia world/dbpedia.nt -o",
    "update -o",
    "history -o",
    "link world/films --source world/dbpedia.nt -o",
    "extract dbpedia --source world/dbpedia.nt -o",
    "links review -o",
    "links audit mapping.tsv -o",
    "links audit mapping.tsv --repaired",
    "taxonomy history -o",
    "taxonomy skos -o",
    "taxonomy diff -o",
    "recommend --all -o",
    "evaluate --per-user",
    "tags export -o",
    "report -o",
    "slice other.nt --for dbpedia -o cut.nt --problems",
    "slice other.nt --for freebase -o",
]
PRECIOUS = [
    "world/films/ratings.csv",
    "world/dbpedia.nt",
    "cinetaxa-workspace/state.json",
    "cinetaxa-workspace/overrides.tsv",
    "cinetaxa-workspace/taxonomy-edits.txt",
    "shortcut.csv",
]


def test_no_command_overwrites_an_input_or_a_workspace_file(cli, world):
    cli(*world.run())
    Path("mapping.tsv").write_text("item\tiri\n")
    shutil.copy(world.source, "other.nt")
    Path("shortcut.csv").symlink_to(world.data / "movies.csv")
    before = {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}
    cases = [(command, file) for command in COMMANDS for file in PRECIOUS]
    cases += [(COMMANDS[6], "mapping.tsv"), (COMMANDS[-2], "other.nt"), (COMMANDS[-2], "cut.nt")]
    for command, file in cases:
        outcome = cli(*command.split(), file)
        assert outcome.code == 2 and "elsewhere" in outcome.err, (command, file, outcome.err)
    assert {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()} == before


def test_the_api_is_guarded_too(cli, world):
    cli(*world.run())
    with pytest.raises(InputError, match="input of the last run"):
        Workspace().taxonomies.skos(world.source)


def test_the_source_of_an_extract_is_guarded_from_any_folder(cli, world, monkeypatch):
    assert cli("extract", "dbpedia", "--source", "world/dbpedia.nt").code == 0
    monkeypatch.chdir("world")
    outcome = cli("taxonomy", "skos", "--whole", "-w", "../cinetaxa-workspace", "-o", "dbpedia.nt")
    assert outcome.code == 2 and "input of the last run" in outcome.err


def test_a_new_slice_may_replace_the_last_runs_slice(cli, world):
    cut = "slice", world.source, "--for", "dbpedia", "-o", "films.nt"
    cli(*cut)
    cli("run", world.data, "--dbpedia", "films.nt", "--model", "popular")
    assert cli(*cut).code == 0


def test_a_rewritten_file_keeps_its_mode(cli, world):
    cli(*world.run())
    Path("lists.tsv").touch(0o600)
    cli("recommend", "--all", "-o", "lists.tsv")
    assert stat.S_IMODE(Path("lists.tsv").stat().st_mode) == 0o600


def test_stdout_that_is_cut_short_is_a_failure(cli, world):
    cli(*world.run())
    with Path("lists.tsv").open("wb") as file:
        done = subprocess.run(
            [sys.executable, "-m", "cinetaxa", "recommend", "--all"],
            stdout=file,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        )
    assert (done.returncode, done.stderr) == (2, "error: stdout: File too large\n")


def test_a_copied_project_edits_its_own_overrides(cli, world, monkeypatch, tmp_path):
    (world.folder / "fixes.tsv").write_text("")
    (world.folder / "cinetaxa.toml").write_text(
        'data = "films"\ndbpedia = "dbpedia.nt"\noverrides = "fixes.tsv"\nmodel = "popular"\n'
    )
    monkeypatch.chdir(world.folder)
    assert cli("run").code == 0
    monkeypatch.chdir(shutil.copytree(world.folder, tmp_path / "copy"))
    assert cli("links", "never", "3").code == 0
    assert "never" in Path("fixes.tsv").read_text() and not (world.folder / "fixes.tsv").read_text()
    assert "29 films linked" in cli("update").out


def test_an_audit_asks_the_runs_source(cli, world, server, monkeypatch):
    mapping = Path("mapping.tsv").resolve()
    for source in ("world/dbpedia.nt", f"{server.url}?default-graph-uri=urn:films"):
        cli("run", world.data, "--dbpedia", source, "--model", "popular")
        Workspace().linking().links[["item", "iri"]][:3].to_csv(mapping, sep="\t", index=False)
        server.requests.clear()
        with monkeypatch.context() as patch:
            patch.chdir(world.data)
            assert cli("links", "audit", mapping, "--refresh", "-w", "../../cinetaxa-workspace").code == 0
    assert server.requests and all(
        "urn" in f"{each.path}{each.form.get('default-graph-uri')}" for each in server.requests
    )


@pytest.mark.parametrize("command", ["link world/films", "extract dbpedia", "links audit mapping.tsv"])
def test_a_projects_offline_binds_every_command(cli, world, server, command):
    Path("cinetaxa.toml").write_text("offline = true\n")
    Path("mapping.tsv").write_text("title\tiri\nAmber Road (1990)\thttp://dbpedia.org/resource/Amber\n")
    assert cli(*command.split(), "--source", server.url).code == 3 and not server.requests


def test_control_characters_reach_neither_the_terminal_nor_xml(cli, world):
    world.titles["\x1b[2Jx\x9b"] = "Bell\x07 and \x1b[31mRed"
    outcomes = [cli(*world.write().run())]
    for command in (
        "recommend --all -n 30",
        "recommend --all -n 30 --json",
        "links review",
        "recommend --user \x1b[2J",
    ):
        outcomes.append(cli(*command.split()))
    assert [outcome.code for outcome in outcomes] == [0, 0, 0, 0, 2]
    assert not {"\x1b", "\x07", "\x9b"} & set("".join(outcome.out + outcome.err for outcome in outcomes))
    world.labels["Amber_films"] = "Am\\u0007ber"
    cli(*world.write().run())
    assert cli("taxonomy", "skos", "-o", "films.rdf").code == 0
    assert len(rdflib.Graph().parse("films.rdf")) > 13
