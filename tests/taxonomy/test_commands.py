import json
from pathlib import Path

import pytest

from tests.taxonomy.graphs import pairs, triples
from tests.taxonomy.test_recipe import MUSIC


@pytest.fixture
def music(cli):
    """The command line after a bare `extract` with a recipe from another domain."""
    assert cli("extract", MUSIC / "genres.toml", "--source", MUSIC / "genres.ttl").code == 0
    return lambda *arguments: cli("taxonomy", *arguments)


def test_show(music):
    assert music("show").out.splitlines() == [
        "Music",
        "├── Jazz",
        "│   ├── Bebop",
        "│   └── Jazz fusion",
        "└── Rock",
        "    └── Jazz fusion",
        "",
        "genres: 5 concepts, 5 edges, 1 cut edge, height 2",
    ]
    nodes = json.loads(music("show", "genres", "--under", "rock", "--json").out)
    assert [(node["label"], node["level"], node["films"]) for node in nodes] == [
        ("Rock", 0, None),
        ("Jazz fusion", 1, None),
    ]


def test_path(music):
    assert music("path", "fusion").out == "Music > Jazz > Jazz fusion\nMusic > Rock > Jazz fusion\n"
    report = json.loads(music("path", "jazz", "--json").out)
    assert report["cut_parents"] == ["https://example.org/music/Fusion"]
    assert [[step["label"] for step in way] for way in report["paths"]] == [["Music", "Jazz"]]
    unknown = music("path", "bebob")
    assert (unknown.code, unknown.out) == (2, "") and "Nearest: Bebop" in unknown.err


def test_list(music):
    assert music("list", "cut").out.splitlines()[1].split("\t")[2:] == ["Jazz", "Jazz fusion"]
    assert [row["label"] for row in json.loads(music("list", "excluded", "--json").out)] == ["Jazz musicians"]
    assert music("list", "orphans").out == "concept\tlabel\n"
    assert [row["depth"] for row in json.loads(music("list", "concepts", "--json").out)] == [2, 2, 1, 0, 1]
    assert len(music("list", "edges").out.splitlines()) == 6


def test_check_fails_on_errors_and_when_strict_on_warnings(music):
    lenient = music("check")
    assert lenient.code == 0 and "warning: cycles: 1 edge" in lenient.out
    strict = music("check", "--strict", "--json")
    assert (strict.code, json.loads(strict.out)["passed"]) == (1, False)
    off_topic = music("check", "--topic", "opera")
    assert off_topic.code == 1 and "error: drift" in off_topic.out


def test_skos(music):
    assert music("skos", "-o", "music.ttl").code == 0
    assert Path("music.ttl").read_text().count("skos:broader") == 4


def test_a_recipe_may_reuse_bundled_queries(cli):
    Path("sport.toml").write_text(
        'roots = ["http://dbpedia.org/resource/Category:Sport"]\n'
        '[queries]\nchildren = "dbpedia/children.rq"\n'
    )
    Path("sport.nt").write_text(triples(pairs("Tennis Sport, Tennis_people Tennis, Noir Film")))
    assert cli("extract", "sport.toml", "--source", "sport.nt").code == 0
    assert cli("taxonomy", "path", "tennis people").out == "Sport > Tennis > Tennis people\n"


def test_queries_are_printed_without_a_source(cli):
    assert (MUSIC / "subgenres.rq").read_text() in cli("taxonomy", "queries", MUSIC / "genres.toml").out
    roles = [row["role"] for row in json.loads(cli("taxonomy", "queries", "wikidata", "--json").out)]
    assert "seeds" in roles and any(role.startswith("link/") for role in roles)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("command", ["show", "check", "path Film", "list cut"])
def test_an_empty_workspace_says_what_to_do(cli, command):
    outcome = cli("taxonomy", *command.split())
    assert outcome.code == 2 and "cinetaxa extract" in outcome.err


def test_film_counts_after_a_run(cli):
    Path("films").mkdir()
    Path("films/movies.csv").write_text("movieId,title\n1,Alien (1979)\n2,Brazil (1985)\n")
    Path("films/ratings.csv").write_text("userId,movieId,rating,timestamp\n1,1,5,1\n2,2,1,1\n")
    films = {
        "Alien": ["1979_films", "Horror_films", "Film_noir"],
        "Brazil": ["1985_films", "1980s_horror_films"],
    }
    edges = pairs("Films Film, 1979_films Films, 1985_films Films, Horror_films Films")
    pages = "".join(
        f"<http://dbpedia.org/resource/{film}> a <http://dbpedia.org/ontology/Film> ; "
        f'<http://www.w3.org/2000/01/rdf-schema#label> "{film}"@en .\n'
        for film in films
    )
    Path("graph.ttl").write_text(triples(edges, films) + pages)
    assert cli("run", "films", "--dbpedia", "graph.ttl", "--model", "popular").code == 0
    assert cli("taxonomy", "show", "--limit", 1).out.splitlines()[:4] == [
        "Film (2 films)",
        "└── Films (2 films)",
        "    ├── Horror films (2 films)",
        "    │   └── 1980s horror films (1 film, inferred)",
    ]
    assert cli("taxonomy", "list", "orphans").out.splitlines()[1].endswith("\tFilm noir\t1")
    assert cli("taxonomy", "list", "inferred").out.endswith("\t1980s horror films\tHorror films\n")
