"""Endpoints in order, the time that a hopeless query may take, and the check of an address."""

import json
import time

import pytest

from cinetaxa.datasets import write_sample
from cinetaxa.errors import SourceError
from cinetaxa.sparql import contact, open_source, rdf_files, transport
from cinetaxa.taxonomy import extract, load_recipe
from cinetaxa.workspace.api import source_check
from tests.linking.graphs import DBO, DBR, fact, film
from tests.sparql import world
from tests.sparql.fault_server import FaultServer
from tests.sparql.graphs import CHILDREN, EX, PARENTS, ROWS, TRIPLES, access
from tests.sparql.oxigraph import oxigraph as oxigraph


class Clock:
    def __init__(self):
        self.now = self.start = time.time()

    def sleep(self, seconds):
        self.now += seconds

    def access(self, cache, **options):
        return access(cache, clock=lambda: self.now, sleep=self.sleep, **options)


def ask_in_order(servers, settings):
    first, *others = [server.url for server in servers]
    with open_source([first], settings, fallbacks={first: others}) as source:
        return source.select(CHILDREN, PARENTS), source.select(CHILDREN, PARENTS[:1])


def test_an_answer_comes_whole_from_the_next_endpoint_and_replays(server, tmp_path):
    clock = Clock()
    with FaultServer(TRIPLES + f"<{EX}A_stray> <{EX}broader> <{min(PARENTS)}> .", cap=100) as first:
        assert len(ask_in_order([first, server], clock.access(tmp_path))[0]) == len(ROWS) + 1
        assert not server.requests
        clock.sleep(1e6)
        first.requests.clear()
        first.schedule = [None, "403"]
        assert ask_in_order([first, server], clock.access(tmp_path))[0] == ROWS
        assert len(first.requests) == 2
        assert ask_in_order([first, server], clock.access(tmp_path, offline=True))[0] == ROWS


@pytest.mark.parametrize("endpoints", [1, 2])
@pytest.mark.parametrize(
    ("fault", "seconds"), [("SR171", 60), ("trace", 60), ("502", 30), ("503", 1), ("qlever_timeout", 20)]
)
def test_a_hopeless_query_fails_within_five_minutes(server, tmp_path, monkeypatch, endpoints, fault, seconds):
    clock, post = Clock(), transport.Transport._post

    def slow(self, url, form, login, timeout, **options):
        clock.sleep(min(seconds, timeout))
        return post(self, url, form, login, timeout, **options)

    monkeypatch.setattr(transport.Transport, "_post", slow)
    monkeypatch.setattr(transport, "is_public", lambda url: True)
    with FaultServer(TRIPLES) as other:
        server.rule = other.rule = lambda request: fault
        with pytest.raises(SourceError) as failure:
            ask_in_order([server, other][:endpoints], clock.access(tmp_path))
    assert str(failure.value).count("no complete answer") == endpoints
    assert 100 < clock.now - clock.start < 300


def test_a_recipes_endpoints_need_a_contact_and_are_asked_in_order(cli, server, tmp_path, monkeypatch):
    monkeypatch.setattr(contact, "is_public", lambda url: True)
    with FaultServer(world.wikidata(10, 1)[0]) as second:
        (tmp_path / "own.toml").write_text(
            f'extends = "wikidata"\nendpoints = ["{server.url}", "{second.url}"]'
        )
        refused = cli("extract", tmp_path / "own.toml")
        assert refused.code == 2 and "export CINETAXA_CONTACT=" in refused.err
        assert not server.requests and not second.requests
        monkeypatch.setenv("CINETAXA_CONTACT", "me@example.org")
        server.rule = lambda request: "403"
        assert cli("extract", tmp_path / "own.toml").code == 0
    assert len(server.requests) == 1 and "me@example.org" in second.requests[0].headers["User-Agent"]
    assert [url.split("/")[2] for url in load_recipe("wikidata").endpoints] == [
        "query-next.wikidata.org",
        "query.wikidata.org",
    ]


@pytest.mark.parametrize(
    ("name", "more", "version"),
    [
        ("categories.nt", "", "3.0"),
        ("dump_partition=skos.nt", "", "4.0"),
        ("slice.nt", film("Up") + fact(DBR + "Up", DBO + "description", "2009 animated film", "@en"), "4.0"),
    ],
)
def test_the_licence_follows_the_release(tmp_path, name, more, version):
    (tmp_path / name).write_text(world.dbpedia(12, 1)[0] + more)
    with open_source([tmp_path / name], access(tmp_path)) as source:
        assert extract(load_recipe("dbpedia"), source).licence.endswith(f"/by-sa/{version}/")


@pytest.mark.parametrize("engine", ["virtuoso", "oxigraph"])
@pytest.mark.parametrize("name", ["dbpedia", "freebase"])
def test_the_check_passes_on_a_real_server(cli, request, tmp_path, engine, name):
    write_sample(tmp_path)
    url = request.getfixturevalue(engine).load(*rdf_files(tmp_path / name))
    done = cli("check-source", name, "--source", url, "--json")
    steps = {row["step"]: row["detail"] for row in json.loads(done.out)}
    assert done.code == 0 and steps["links"] == "6 of 6 well-known films"
    assert (
        "studio" in steps["facts"].partition("; lacks")[0]
        and "language" in steps["facts"].partition("; lacks")[2]
    )


def test_the_check_names_what_is_wrong(cli, server, monkeypatch):
    empty = cli("check-source", "dbpedia", "--source", server.url)
    assert empty.code == 1 and "gives no rows" in empty.out
    server.rule = lambda request: "404"
    assert cli("check-source", "dbpedia", "--source", server.url).code == 3
    monkeypatch.setattr(source_check, "TIME_LIMIT", 0)
    assert "time ran out" in cli("check-source", "dbpedia", "--source", server.url).out
