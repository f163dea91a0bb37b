import gzip
import json
import socket
import threading

import pytest

from cinetaxa.errors import SourceError
from cinetaxa.sparql import open_source, retry_policy, transport
from cinetaxa.sparql.faults import ResultTerm, read_page
from cinetaxa.sparql.templates import END
from tests.sparql.fault_server import JSON, PASSING, PERMANENT
from tests.sparql.graphs import BY_PARENT, CHILDREN, EVERYTHING, EX, PARENTS, ROWS, access, ask, query


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_changes_nothing_and_is_not_replayed(server, tmp_path, fault):
    server.schedule = [fault, None, fault]
    assert ask(server.url, tmp_path) == ROWS
    assert ask(server.url, tmp_path, offline=True) == ROWS


@pytest.mark.parametrize("fault", sorted(PASSING.keys() - {"silently_cut"}))
def test_a_lasting_fault_fails_and_leaves_no_answer(server, tmp_path, fault):
    server.rule = lambda request: fault
    with pytest.raises(SourceError, match="no complete answer to the query test"):
        ask(server.url, tmp_path)
    assert len(server.requests) < 20
    assert not list(tmp_path.rglob("*.json"))


@pytest.mark.parametrize("fault", PERMANENT)
def test_what_is_permanent_is_asked_once(server, tmp_path, fault):
    server.schedule = [fault]
    with pytest.raises(SourceError, match=r"HTTP \d{3}: \w"):
        ask(server.url, tmp_path)
    assert len(server.requests) == 1


@pytest.mark.parametrize("cap", [1, 2, 3, len(ROWS) - 1, len(ROWS), len(ROWS) + 1])
@pytest.mark.parametrize("asked", [CHILDREN, BY_PARENT])
def test_a_cap_need_not_be_announced(server, tmp_path, cap, asked):
    server.cap, server.announce_cap = cap, False
    parents = PARENTS if cap > 3 else PARENTS[:2]
    assert ask(server.url, tmp_path, asked, parents) == [row for row in ROWS if row[0] in parents]
    assert (len(server.requests) == 1) == (cap > len(ROWS))


def test_batches_are_large_and_shrink_to_what_the_server_bears(server, tmp_path):
    server.cap = 10_000
    iris = PARENTS + [f"{EX}absent{n}" for n in range(9991)]
    assert ask(server.url, tmp_path / "a", iris=iris) == ROWS
    assert [request.batch for request in server.requests] == [1000, 1000, 2000, 2000, 2000, 2000]
    server.requests.clear()
    server.rule = lambda request: request.batch > 300 and "S1TAT"
    assert ask(server.url, tmp_path / "b", iris=iris) == ROWS
    assert sum(request.batch > 300 for request in server.requests) <= 7
    assert len(server.requests) <= 50


def test_pages_shrink_where_there_is_no_batch(server, tmp_path):
    server.rule = lambda request: request.limit > 50 and "SR171"
    assert ask(server.url, tmp_path, EVERYTHING) == ROWS


def test_a_batch_may_shrink_in_the_middle_of_a_key(server, tmp_path):
    server.cap = 7
    server.schedule = [None, None, "206", None, None, None, "206"]
    assert ask(server.url, tmp_path, BY_PARENT) == ask(server.url, tmp_path, BY_PARENT, offline=True) == ROWS


def test_a_server_that_mistakes_the_cursor_is_caught(server, tmp_path):
    def skipping(answer):
        del answer["results"]["bindings"][:5]
        return 200, JSON, json.dumps(answer).encode()

    server.schedule, server.rule = [None], lambda request: skipping
    with pytest.raises(SourceError, match="does not start where the last one ended"):
        ask(server.url, tmp_path)


@pytest.mark.parametrize("asked", [CHILDREN, BY_PARENT])
@pytest.mark.parametrize("cap", [5, 100])
def test_a_server_that_repeats_its_first_page_is_caught(server, tmp_path, asked, cap):
    pages = []
    server.cap = cap
    server.rule = lambda request: (
        lambda answer: pages.append(answer) or (200, JSON, json.dumps(pages[0]).encode())
    )
    with pytest.raises(SourceError):
        ask(server.url, tmp_path, asked)
    assert len(pages) < 20


def test_waits_follow_retry_after_and_grow(server, tmp_path):
    waits = []
    server.schedule = ["429", "503", "503", "503"]
    assert ask(server.url, tmp_path, sleep=waits.append) == ROWS
    assert waits == [7, 0.2, 0.4, 0.8]
    first, retry = server.requests[:2]
    assert retry.query != first.query and retry.headers["Cache-Control"] == "no-cache"


def test_a_long_ban_is_not_sat_out(server, tmp_path):
    server.schedule = [lambda answer: (429, {"Retry-After": "86400"}, b"")]
    with pytest.raises(SourceError, match=r"pause of \d{5} s"):
        ask(server.url, tmp_path, sleep=pytest.fail)


def test_a_public_host_is_asked_politely(server, tmp_path, monkeypatch):
    assert transport.is_public("https://dbpedia.org/sparql") and not transport.is_public(server.url)
    monkeypatch.setattr(transport, "is_public", lambda url: True)
    monkeypatch.setattr(transport, "POLITE_INTERVAL", 1000)
    monkeypatch.setenv("CINETAXA_CONTACT", "data@example.org")
    waits = []
    server.schedule = [lambda answer: (429, {}, b"")]
    assert ask(server.url, tmp_path, sleep=waits.append) == ROWS
    assert waits[0] == 60 and len(waits) == len(server.requests) and min(waits[1:]) > 900
    assert server.requests[0].headers["User-Agent"].startswith("cinetaxa/")
    assert "(data@example.org;" in server.requests[0].headers["User-Agent"]


def test_a_redirect_keeps_the_post_and_is_remembered(server, tmp_path):
    server.schedule = ["303"]
    with open_source([server.url], access(tmp_path), default_graph="urn:g") as source:
        assert source.select(CHILDREN, PARENTS) == ROWS
        assert source.requests == len(server.requests)
    assert [request.path for request in server.requests] == ["/sparql"] + ["/moved"] * 3
    assert all(request.form["default-graph-uri"] == ["urn:g"] for request in server.requests)


def test_a_silent_server_times_out(server, tmp_path):
    release = threading.Event()
    server.rule = lambda request: release.wait() and "503"
    with pytest.raises(
        SourceError, match=rf"no whole answer within 0.05 s. Tries: {retry_policy.TIMEOUT_TRIES}"
    ):
        ask(server.url, tmp_path, timeout=0.05)
    release.set()


def test_an_unreachable_endpoint_fails_at_once(tmp_path):
    waits = []
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(
            SourceError, match=r"is unreachable: cannot connect \(Connection refused\)"
        ) as error:
            ask(f"http://127.0.0.1:{closed.getsockname()[1]}/sparql", tmp_path, sleep=waits.append)
    assert error.value.exit_code == 3 and sum(waits) < 1


def test_both_recorded_spellings_of_a_literal(real_data):
    for file in "recorded-1.json", "recorded-2.json":
        answer = json.loads(json.loads((real_data / "sparql" / file).read_text())["content"])
        answer["head"]["vars"].append(END)
        page = read_page(json.dumps(answer).encode(), query("?birthPlace", "?date ?birthPlace", ""))
        assert page.rows[0][0] == ResultTerm(
            "literal", "1921-02-01", "http://www.w3.org/2001/XMLSchema#date", ""
        )


def test_a_compressed_reply_is_read_and_limited_by_its_full_size(server, tmp_path, monkeypatch):
    packed = JSON | {"Content-Encoding": "gzip"}
    server.rule = lambda request: lambda answer: (200, packed, gzip.compress(json.dumps(answer).encode()))
    assert ask(server.url, tmp_path) == ask(server.url, tmp_path, offline=True) == ROWS
    monkeypatch.setattr(transport, "MAX_ANSWER_BYTES", 1000)
    with pytest.raises(SourceError, match="the answer is longer than"):
        ask(server.url, tmp_path, refresh=True)
