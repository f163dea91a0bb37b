"""`query` and `taxonomy similarity`."""

import json
import math
import socket
from pathlib import Path

import pytest
from rdflib import Graph

from cinetaxa import Workspace
from cinetaxa.errors import InputError

COUNT = "SELECT (COUNT(*) AS ?n) { ?film a schema:Movie }"


def pairs(sample, pattern):
    return set(map(tuple, sample.query(f"SELECT ?id ?x {{ ?film dct:identifier ?id . {pattern} }}").values))


def test_a_film_leads_to_all_that_the_workspace_knows_of_it(sample):
    dataset, graphs = sample.dataset, sample.corpus.graphs.values()
    films, ratings = dataset.items.set_index("item"), dataset.ratings.groupby("item")["rating"]
    assert pairs(sample, "?film rdfs:label ?x") == set(films["title"].items())
    assert pairs(sample, "?film cinetaxa:year ?x") == set(films["year"].dropna().items())
    assert pairs(sample, "?film schema:genre/rdfs:label ?x") == set(
        films["genres"].str.split("|").explode().items()
    )
    assert pairs(sample, "?film cinetaxa:ratingCount ?x") == set(ratings.size().items())
    means = dict(pairs(sample, "?film cinetaxa:meanRating ?x"))
    assert means == pytest.approx(ratings.mean().to_dict(), abs=1e-4)
    assert pairs(sample, "?film owl:sameAs ?x") == {
        tuple(row) for graph in graphs for row in graph.links[["item", "iri"]].values
    }
    assert pairs(sample, "?film cinetaxa:studio ?x") == {
        tuple(row)
        for graph in graphs
        for row in graph.facts.query("relation == 'studio'")[["item", "value"]].values
    }
    tags = "?tagging muto:taggedResource ?film ; muto:hasTag/muto:tagLabel ?x"
    assert pairs(sample, tags) == set(map(tuple, dataset.taggings[["item", "tag"]].values))
    under = pairs(sample, "?film dct:subject/skos:broader* ?x")
    for genre in sample.curated.top_genres:
        assert {item for item, iri in under if iri == genre} == set(sample.taxonomies.films(genre)["item"])


def test_columns_have_the_types_of_their_values(sample):
    table = sample.query(
        """SELECT * { VALUES (?whole ?number ?truth ?mixed ?text ?none ?bad ?huge) {
            (1 1 true 1 "007" UNDEF "x"^^xsd:integer 99999999999999999999)
            (UNDEF 2.5 false "a"@en "" UNDEF 1 1) (3 1e3 UNDEF dbr:Dr._No UNDEF UNDEF 1 1) } }"""
    )
    numbers = {"whole": "Int64", "number": "float64", "truth": "boolean"}
    assert table.dtypes.astype(str).to_dict() == dict.fromkeys(table, "str") | numbers
    assert table["number"].tolist() == [1, 2.5, 1000] and table["text"].tolist()[:2] == ["007", ""]
    assert table["mixed"].tolist() == ["1", "a", "http://dbpedia.org/resource/Dr._No"]
    assert table["truth"].fillna(True).tolist() == [True, False, True]
    assert sample.query("SELECT ?a ?b { ?a cinetaxa:nothing ?b }").columns.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "iri"),
    [
        ("dbc:Film", "http://dbpedia.org/resource/Category:Film"),
        ("fb:m.0", "http://rdf.freebase.com/ns/m.0"),
        ("wd:Q1", "http://www.wikidata.org/entity/Q1"),
        ("wdt:P57", "http://www.wikidata.org/prop/direct/P57"),
    ],
)
def test_the_bundled_recipes_prefixes_need_no_declaration(sample, name, iri):
    assert sample.query(f"ASK {{ FILTER ({name} = <{iri}>) }}") is True


def test_each_kind_of_query_through_the_command(sample, cli):
    def ask(*arguments):
        return cli("query", *arguments, "-w", sample.path)

    films = len(sample.dataset.items)
    Path("my count.rq").write_bytes(f"\ufeff# How many?\r\n{COUNT}\r\n".encode())
    assert ask(COUNT).out == ask("my count.rq").out == f"n\n{films}\n"
    assert json.loads(ask(COUNT, "--json").out) == [{"n": films}]
    assert ask('ASK { ?film rdfs:label "Alien (1979)" }').out == "true\n"
    assert ask("PREFIX rdfs: <urn:other#> ASK { ?film rdfs:label ?x }", "--json").out == "false\n"
    years = "CONSTRUCT WHERE { ?film cinetaxa:year ?year }"
    assert ask(years, "-o", "years.ttl").code == 0
    assert set(Graph().parse("years.ttl")) == set(Graph().parse(data=ask(years).out, format="nt"))
    assert len(sample.query(years).to_rdflib()) == films
    for query, output in (years, "x.tsv"), (COUNT, "x.ttl"), ("ASK {}", "x.csv"), ("my count.rq",) * 2:
        assert ask(query, "-o", output).code == 2
    for _ in range(2):  # the second time, the guard compares the output with a text too long for a path
        assert ask(COUNT + " " * 300, "-o", "n.csv").code == 0


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * {\n?a ?b ?c\nFILTER(?a = ) }", "The query, line 3: not valid SPARQL"),
        ("SELECT * {\n?a foo:b ?c }", "line 2: the prefix foo: is not declared"),
        ("SELECT ?a (COUNT(*) AS ?n) { ?a ?b ?c }", "not in GROUP BY"),
        ("DELETE WHERE { ?a ?b ?c }", "no updates"),
        ("SELECT * { ?a ?b ?c FILTER(<urn:f>(?c)) }", "function <urn:f> is not supported"),
        ("absent.rq", "absent.rq: cannot read the query"),
    ],
)
def test_a_bad_query_is_refused_with_its_cause(sample, query, message):
    with pytest.raises(InputError, match=message):
        sample.query(query)


@pytest.mark.parametrize("start", ["SERVICE ", "?a ?b ?c .service", "SERVICESILENT"])
def test_no_query_opens_a_connection(sample, start):
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(InputError):
            sample.query(f"ASK {{ {start}<http://127.0.0.1:{server.getsockname()[1]}/> {{ ?s ?p ?o }} }}")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert sample.query('SELECT ?service { BIND("Secret Service" AS ?service) }').values == "Secret Service"


def test_the_graph_is_built_once_and_follows_edits_updates_and_rollbacks(world, cli):
    cli(*world.without("29").run())
    assert "Indexing" in cli("query", COUNT).err
    assert vars(cli("query", COUNT)) == {"code": 0, "out": "n\n29\n", "err": ""}
    world.add("29")
    assert cli("update").code == 0 and cli("query", COUNT).out == "n\n30\n"
    assert cli("rollback").code == 0 and cli("query", COUNT).out == "n\n29\n"
    workspace, label = Workspace(), "Drama"
    for new in "Plays", "Stage", "Theatre":
        assert not workspace.query(named := f'ASK {{ ?film dct:subject/skos:broader*/rdfs:label "{new}" }}')
        workspace.taxonomies.edit("rename", label, label := new)
        assert workspace.query(named)
    graphs = list(Path("cinetaxa-workspace/artefacts/query").iterdir())
    assert len(graphs) == 3
    for file in (file for graph in graphs for file in graph.glob("*.sst")):
        file.write_bytes(b"damaged")
    assert cli("query", COUNT).out == "n\n29\n"


def test_similarity_of_concepts_and_films_by_name(world, cli):
    def rows(*arguments):
        found = json.loads(cli("taxonomy", "similarity", *arguments, "--json").out)
        return {row["measure"]: (pytest.approx(row["similarity"]), row["label"]) for row in found}

    cli(*world.run())
    amber, basalt, comedy = (
        len(Workspace().taxonomies.films(f"{name} films", "dbpedia")) / 30
        for name in ("Amber", "Basalt", "Comedy")
    )
    assert rows("amber films", "Basalt films", "dbpedia") == {
        "path": (1 / 3, "Comedy films"),
        "wu-palmer": (2 / 3, "Comedy films"),
        "lin": (2 * math.log(comedy) / math.log(amber * basalt), "Comedy films"),
    }
    # The first is only an Amber film, and the second also a Basalt film.
    assert rows("Amber Road", "Basalt Road", "dbpedia", "--films")["path"] == (5 / 6, "Amber films")
    assert rows("0", "1", "dbpedia", "--films", "--under", "Amber films")["lin"] == (1, "Amber films")
    assert (
        "no concept under"
        in cli("taxonomy", "similarity", 0, 1, "dbpedia", "--films", "--under", "Drama films").err
    )
    assert "There are: dbpedia, curated" in cli("taxonomy", "similarity", "a", "b", "freebase").err
    cli("taxonomy", "edit", "rename", "Drama", "Plays")
    assert rows("Plays", "Drama")["wu-palmer"] == (1, "Plays")
