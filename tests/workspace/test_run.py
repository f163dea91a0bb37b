import gzip
import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from cinetaxa.datasets import Dataset
from cinetaxa.workspace import Workspace
from cinetaxa.workspace.store.state import RESTORABLE
from tests.workspace.world import LABEL, SKOS, category


def computed(cli, *arguments):
    outcome = cli(*arguments, "--json")
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out)["computed"]


def test_summary_has_the_papers_three_figures(cli, world):
    outcome = cli(*world.run())
    assert outcome.code == 0
    assert "30 films linked (100.0%)" in outcome.out
    assert "10 direct attributes, 3 indirect attributes, height 2" in outcome.out


def test_a_run_redoes_only_what_changed(cli, world):
    assert computed(cli, *world.run()) == ["data", "dbpedia links", "dbpedia taxonomy", "curated", "model"]
    assert computed(cli, *world.run()) == []
    world.write()  # the same bytes, at a later time
    assert computed(cli, *world.run()) == []
    world.seed = 1
    world.write()
    assert computed(cli, *world.run()) == ["data", "model"]
    assert computed(cli, *world.run("--max-depth", 5)) == ["dbpedia taxonomy"]
    world.edges.add(("Amber_films", "Drama_films"))
    world.write()
    assert computed(cli, *world.run()) == ["dbpedia links", "dbpedia taxonomy", "curated", "model"]
    assert len(Workspace().taxonomy().parents[category("Amber_films")]) == 2


def test_a_second_run_loads_no_heavy_library(cli, world):
    cli(*world.run())
    script = "import sys; from cinetaxa.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, world.run())], capture_output=True, text=True
    )
    assert "every stage is up to date" in done.stdout
    assert not {"pandas", "numpy", "pyoxigraph", "rdflib"} & set(done.stdout.split())


def test_an_edited_query_takes_effect(cli, world):
    from cinetaxa.taxonomy import load_recipe

    query = Path(shutil.copy(load_recipe("dbpedia").queries.attributes, "attributes.rq"))
    Path("mine.toml").write_text(
        'extends = "dbpedia"\nname = "dbpedia"\n[queries]\nattributes = "attributes.rq"\n'
    )
    computed(cli, *world.run("--recipe", "mine.toml"))
    query.write_text(query.read_text() + "\n# edited\n")
    assert computed(cli, *world.run("--recipe", "mine.toml")) == ["dbpedia taxonomy"]


def test_a_model_is_never_served_for_older_data(cli, world):
    cli(*world.run())
    first = cli("recommend", "--all", "--model", "item-knn").out
    world.seed = 1
    cli(*world.write().run())
    cli(*world.run("-w", "fresh"))
    second = cli("recommend", "--all", "--model", "item-knn").out
    assert first != second == cli("recommend", "--all", "--model", "item-knn", "-w", "fresh").out


def test_the_workspace_can_be_moved_and_holds_no_pickle(cli, world):
    cli(*world.run())
    before = cli("recommend", "--user", 1).out
    shutil.move("cinetaxa-workspace", "elsewhere")
    shutil.rmtree(world.folder)
    assert cli("recommend", "--user", 1, "-w", "elsewhere").out == before
    starts = [file.read_bytes()[:2] for file in Path("elsewhere").rglob("*") if file.is_file()]
    assert not {b"\x80\x04", b"\x80\x05"} & set(starts)


def test_old_artefacts_are_cleaned_up(cli, world):
    for world.seed in range(RESTORABLE + 2):
        cli(*world.write().run())
    assert len(list(Path("cinetaxa-workspace/artefacts/datasets").iterdir())) == RESTORABLE
    assert len(list(Path("cinetaxa-workspace/artefacts/model-popular").iterdir())) == 3
    assert cli("recommend", "--user", 1).code == 0


def test_data_without_ratings_or_sources_runs(cli, world):
    assert cli("run", world.data, "--no-links", "--model", "popular").code == 0
    assert len(cli("recommend", "--user", 1).out.splitlines()) == 11
    (world.data / "ratings.csv").unlink()
    assert "the data has no ratings" in cli(*world.run("--force")).out
    outcome = cli("recommend", "--liked", "Amber Road")
    assert outcome.code == 2 and "no ratings" in outcome.err


def test_data_frames_go_in(world, tmp_path):
    movies, ratings = (pd.read_csv(world.data / f"{name}.csv") for name in ("movies", "ratings"))
    frames, files = Workspace(tmp_path / "frames"), Workspace(tmp_path / "files")
    frames.run(Dataset.from_frames(movies, ratings), dbpedia=world.source, model="taxonomy-knn")
    files.run(world.data, dbpedia=world.source, model="taxonomy-knn")
    pd.testing.assert_frame_equal(frames.model().recommend(), files.model().recommend())
    assert not frames.run(
        Dataset.from_frames(movies, ratings), dbpedia=world.source, model="taxonomy-knn"
    ).computed


def test_link_works_alone_and_ignores_the_ratings(cli, world):
    (world.data / "ratings.csv").write_text("userId,movieId,rating\n1,1,nonsense\n")
    outcome = cli("link", world.data, "--to", "dbpedia", "--source", world.source)
    header, *rows = outcome.out.splitlines()
    assert header.split("\t")[:3] == ["item", "iri", "confidence"] and len(rows) == 30
    assert cli("links", "review").code == 0


def test_link_works_after_the_artefacts_are_deleted(cli, world):
    cli(*world.run())
    Path("mine.toml").write_text('extends = "dbpedia"')
    for recipe in ("mine.toml", "dbpedia", "mine.toml"):
        shutil.rmtree("cinetaxa-workspace/artefacts")
        outcome = cli("link", world.data, "--to", recipe, "--source", world.source)
        assert f"Linked 30 of 30 films to {Path(recipe).stem}." in outcome.err


def test_no_output_replaces_an_input(cli, world):
    overrides = Path("overrides.tsv")
    overrides.write_text("item\taction\n1\tnever\n")
    link = "link", world.data, "--overrides", overrides
    for command, file in (
        (("extract", "dbpedia"), world.source),
        (link, world.source),
        (link, world.data / "movies.csv"),
        (link, overrides),
    ):
        before = file.read_bytes()
        one_error(cli(*command, "--source", world.source, "-o", file), 2, "elsewhere")
        assert file.read_bytes() == before


def test_an_extract_that_cannot_write_its_output_promotes_nothing(cli, world):
    Path("file").touch()
    assert cli("extract", "dbpedia", "--source", world.source, "-o", "file/film.nt").code == 2
    assert not Workspace().store.state.history


def test_a_recipes_file_may_have_any_name(cli, world):
    Path("my films (2).toml").write_text('extends = "dbpedia"')
    assert cli("extract", "my films (2).toml", "--source", world.source).out.startswith("my films-2 ")


def test_labels_may_be_skos_or_untagged(cli, world):
    with world.source.open("a") as source:
        source.write(f'<{category("Film")}> <{SKOS}prefLabel> "Cinema"@en .\n')
        source.write(f'<{category("Drama_films")}> <{SKOS}prefLabel> "Dramas" .\n')
        source.write(f'<{category("Dune_films")}> <{LABEL}> "Sand" .\n')
        source.write(f'<{category("Dune_films")}> <{SKOS}prefLabel> "Desert"@en .\n')
    cli(*world.run())
    cli("extract", "dbpedia", "--source", world.source)
    for command in ("run", "extract"):
        assert set(Workspace().taxonomy(command=command).labels.values()) == {"Cinema", "Dramas", "Sand"}


def one_error(outcome, code, *words):
    assert (outcome.code, outcome.out) == (code, "")
    [message] = [line for line in outcome.err.splitlines() if line.startswith("error: ")]
    assert "Traceback" not in outcome.err
    assert all(word in message for word in words), message


def test_each_mistake_gives_one_message_and_its_exit_code(cli, world):
    one_error(cli("recommend", "--user", 1), 2, "no finished run")
    one_error(cli("run", "nowhere", "--dbpedia", world.source), 2, "nowhere")
    one_error(cli("run", world.data, "--dbpedia", "absent.nt"), 2, "absent.nt")
    one_error(cli("run", world.data, "--freebase", "x", "--model", "oracle"), 2, "oracle", "taxonomy-knn")
    one_error(cli(*world.run("--set", "colour=red")), 2, "colour")
    one_error(cli("run"), 2, "DATA")
    one_error(
        cli("extract", "dbpedia", "--source", world.source, "--root", category("Amber_films")),
        2,
        "Amber",
        "child",
    )
    assert cli(*world.run()).code == 0
    one_error(cli("recommend", "--user", "nobody"), 2, "nobody")
    with (world.data / "ratings.csv").open("a") as ratings:
        ratings.write("1,2,five,1000000000\n")
    one_error(cli(*world.run()), 2, "ratings.csv, line 227", "five")
    broken = Path("broken.nt.gz")
    broken.write_bytes(gzip.compress(b"<a:b> <a:b> <a:b> .\n<a:b> <a:b> .\n"))
    one_error(cli("extract", "dbpedia", "--source", broken), 2, "broken.nt.gz", "line 2")
    assert cli("recommend", "--user", 1).code == 0


def test_an_unreachable_endpoint_gives_exit_code_3(cli, world, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _seconds: None)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        one_error(cli("run", world.data, "--dbpedia", f"http://{address}/sparql"), 3, address)


@pytest.mark.parametrize(
    ("text", "cause"), [("{", "damaged"), ('{"format": 1}', "damaged"), ('{"format": 3}', "Upgrade")]
)
def test_a_state_that_cannot_be_read_is_left_alone(cli, world, text, cause):
    state = Path("cinetaxa-workspace/state.json")
    state.parent.mkdir()
    state.write_text(text)
    one_error(cli(*world.run()), 2, "state.json", cause)
    assert state.read_text() == text
