import json
import shutil
import warnings
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
import rdflib
from rdflib.namespace import SKOS

from benchmarks import curated as benchmark
from cinetaxa import Workspace
from cinetaxa.datasets import Dataset, write_sample


@pytest.fixture(scope="module")
def after_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("curated")
    write_sample(folder / "sample")
    sources = {name: folder / "sample" / name for name in ("dbpedia", "freebase")}
    Workspace(folder / "workspace").run(folder / "sample" / "films", model="popular", **sources)
    return folder


@pytest.fixture
def taxonomy(cli, after_run):
    shutil.copytree(after_run / "workspace", "cinetaxa-workspace")
    return lambda *arguments: cli("taxonomy", *arguments)


def rows(outcome):
    assert outcome.code == 0, outcome.err
    header, *lines = (line.split("\t") for line in outcome.out.splitlines())
    return [dict(zip(header, line, strict=True)) for line in lines]


def test_the_listings_have_their_columns(taxonomy):
    assert list(rows(taxonomy("list", "concepts", "curated"))[0]) == [
        "concept",
        "label",
        "depth",
        "films",
        "facet",
    ]
    mappings = rows(taxonomy("list", "mappings", "curated"))
    assert list(mappings[0]) == ["concept", "label", "source", "iri", "relation", "confidence"]
    assert {row["source"] for row in mappings} == {"catalogue", "dbpedia", "freebase", "tags"}
    assert taxonomy("list", "mappings", "dbpedia").code == 2
    for what in "folded", "excluded", "edges":
        assert rows(taxonomy("list", what, "curated"))


def test_films_and_why(taxonomy):
    alien = {"item": "1", "title": "Alien (1979)", "sources": "catalogue,dbpedia,freebase"}
    assert rows(taxonomy("films", "sci-fi"))[0] == alien
    assert rows(taxonomy("films", "Science fiction", "freebase"))[0] == alien | {"sources": "freebase"}
    assert rows(taxonomy("films", "1979 films"))[0] == alien | {"sources": "dbpedia"}
    assert "Monster films" in [row["statement"] for row in rows(taxonomy("why", "Alien", "horror"))]
    assert taxonomy("path", "cyberpunk", "curated").out == "Genre > Science fiction > Cyberpunk\n"


def test_a_number_is_a_films_id_even_if_it_is_anothers_title(after_run, tmp_path):
    items = pd.DataFrame(
        {"item": ["1", "300"], "title": ["300", "Alien (1979)"], "genres": ["War", "Horror"]}
    )
    workspace = Workspace(tmp_path)
    workspace.run(Dataset.from_frames(items), dbpedia=after_run / "sample" / "dbpedia")
    assert set(workspace.taxonomies.why(300)["item"]) == {"300"}
    assert set(workspace.taxonomies.why("300")["item"]) == {"1"}
    assert workspace.taxonomies.edit("include", 300, "War").edit.item == "300"


def test_edits_hold_at_once_and_after_a_run(taxonomy, cli, after_run):
    for edit in (
        ("rename", "Western", "Cowboys"),
        ("exclude", "Alien", "Horror"),
        ("include", "Heat", "Cowboys"),
    ):
        assert taxonomy("edit", *edit).code == 0
    refused = taxonomy("edit", "move", "Horror", "Slasher")
    assert refused.code == 2 and "cycle" in refused.err
    for _ in range(2):
        assert "Heat (1995)" in taxonomy("films", "cowboys").out
        assert "Alien (1979)" not in taxonomy("films", "Monster").out
        sample = after_run / "sample"
        assert cli("run", sample / "films", "--dbpedia", sample / "dbpedia", "--model", "popular").code == 0
    assert taxonomy("skos", "curated", "-o", "out.ttl").code == 0
    assert rdflib.Literal("Cowboys", "en") in rdflib.Graph().parse("out.ttl").objects(None, SKOS.prefLabel)


def test_a_lost_edit_is_flagged(taxonomy):
    assert taxonomy("check", "curated", "--strict").code == 0
    Path("cinetaxa-workspace/taxonomy-edits.txt").write_text("hide genre/gone\nhide Western\n")
    assert [row["applies"] for row in rows(taxonomy("list", "edits"))] == ["False", "True"]
    assert "genre/gone" in taxonomy("show", "curated").err
    strict = taxonomy("check", "curated", "--strict")
    assert strict.code == 1 and "line 1 (hide genre/gone) does not apply" in strict.out


def test_a_branch_is_drawn(taxonomy):
    label = 'Blood & <"guts">\\'
    taxonomy("edit", "rename", "Slasher", label)
    branch = "show", "curated", "--under", "horror", "--limit", "0"
    nodes = json.loads(taxonomy(*branch, "--json").out)
    assert taxonomy(*branch, "-o", "tree.svg").code == taxonomy(*branch, "-o", "tree.dot").code == 0
    texts = [text.text.strip() for text in ElementTree.parse("tree.svg").iterfind("{*}text")]
    assert texts == [node["label"] for node in nodes] and label in texts
    dot = Path("tree.dot").read_text()
    assert dot.count(" -> ") == len(nodes) - 1 and 'label="Blood & <\\"guts\\">\\\\ (' in dot
    assert taxonomy(*branch, "-o", "tree.png").code == 2


def test_hidden_genres_are_found_again_from_category_names(real_data, tmp_path):
    workspace = benchmark.run_without_genres(
        real_data, "ml-100k", benchmark.flat_dbpedia(real_data), tmp_path
    )
    assert benchmark.genre_scores(workspace, real_data / "ml-100k").loc["all", "f1"] > 0.65


def test_a_branch_is_written_as_skos_and_found_without_naming_curated(taxonomy):
    assert taxonomy("skos", "--under", "sci-fi", "-o", "branch.ttl").code == 0
    graph = rdflib.Graph().parse("branch.ttl")
    shown = json.loads(taxonomy("show", "--under", "sci-fi", "--depth", "0", "--limit", "0", "--json").out)
    concepts = {node["concept"] for node in shown}
    assert (
        {*map(str, graph.subjects(SKOS.prefLabel))}
        == concepts
        > {*map(str, graph.objects(None, SKOS.broader))}
    )
    assert [*map(str, graph.subjects(SKOS.topConceptOf))] == ["urn:cinetaxa:curated:genre/science-fiction"]


def test_decades_are_shown_in_order(taxonomy):
    shown = json.loads(taxonomy("show", "curated", "--under", "Period", "--limit", "4", "--json").out)
    assert [node["label"] for node in shown[1:]] == ["1960s", "1980s", "1990s", "2000s"]


def test_a_bare_catalogue_and_a_source_that_links_no_film(cli, after_run):
    Path("films").mkdir()
    Path("films/movies.csv").write_text("id,title\n1,Alien\n2,Zzyzx Qwerty\n")
    dbpedia = after_run / "sample" / "dbpedia"
    assert cli("run", "films", "--dbpedia", dbpedia).code == 0
    assert [row["title"] for row in rows(cli("taxonomy", "films", "horror"))] == ["Alien"]

    Path("films/movies.csv").write_text("id,title,genres\n2,Zzyzx Qwerty,Komödie\n", "utf-8")
    with warnings.catch_warnings(action="error"):
        assert cli("run", "films", "--dbpedia", dbpedia, "--force").code == 0
    assert rows(cli("taxonomy", "films", "komodie")) == [
        {"item": "2", "title": "Zzyzx Qwerty", "sources": "catalogue"}
    ]


def test_diff_tells_the_films_that_a_refresh_moved_in_the_users_words(taxonomy, cli, after_run):
    shutil.copytree(after_run / "sample", "sample")
    movies = Path("sample/films/movies.csv")
    movies.write_text(movies.read_text("utf-8").replace("Alien (1979),", "Alien (1979),Western|"), "utf-8")
    taxonomy("edit", "rename", "Western", "Cowboys")
    sources = ("--dbpedia", "sample/dbpedia", "--freebase", "sample/freebase")
    assert cli("run", "sample/films", *sources, "--model", "popular").code == 0
    assert "Alien (1979): gained Cowboys" in taxonomy("diff", "curated").out


def test_diff_takes_the_snapshot_of_an_update(taxonomy, cli, after_run):
    shutil.copytree(after_run / "sample" / "films", "films")
    movies = Path("films/movies.csv")
    movies.write_text(movies.read_text("utf-8").replace("Alien (1979),", "Alien (1979),Western|"), "utf-8")
    assert cli("update", "films").code == 0
    updated = rows(taxonomy("history", "curated"))[-1]["snapshot"]
    assert "Alien (1979): gained Western" in taxonomy("diff", "curated", "--to", updated).out
    assert "Alien" not in taxonomy("diff", "curated").out
