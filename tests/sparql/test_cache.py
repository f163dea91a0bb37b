"""Replay, expiry, resuming and refreshing."""

import errno
import json
import os
import time

import pytest

from cinetaxa.errors import InputError, SourceError
from cinetaxa.sparql import NotCachedError, open_source
from cinetaxa.sparql.access import ANSWER_LIFETIME, HOUR, RETENTION
from tests.sparql.fault_server import JSON
from tests.sparql.graphs import CHILDREN, EVERYTHING, EX, PARENTS, ROWS, TRIPLES, access, ask

PAGES = 3
MONTH = 30 * 24 * HOUR


def later(seconds):
    return lambda: time.time() + seconds


def relabel(server, mark):
    """Change every page of the answer, and return the new rows."""
    server.load(TRIPLES.replace(' é"', f' {mark}"'))
    server.requests.clear()
    return [(parent, child, label and label[:-1] + mark) for parent, child, label in ROWS]


def interrupt(server, cache, **options):
    server.schedule = [None, None, "400"]
    with pytest.raises(SourceError):
        ask(server.url, cache, **options)
    server.requests.clear()


def test_answers_are_reused_until_they_expire(server, tmp_path, caplog):
    caplog.set_level("INFO")
    start = time.time()
    ask(server.url, tmp_path, clock=lambda: start)
    new = relabel(server, "new")
    with open_source([server.url], access(tmp_path, clock=lambda: start + HOUR)) as source:
        assert source.select(CHILDREN, PARENTS) == ROWS
        assert source.requests == 0 and source.expires == pytest.approx(start + ANSWER_LIFETIME, abs=1)
        assert source.describe()["endpoints"][0]["age_seconds"] == HOUR
    assert "used 3 answers cached since" in caplog.text
    assert ask(server.url, tmp_path, clock=later(MONTH), offline=True) == ROWS
    assert ask(server.url, tmp_path, clock=later(ANSWER_LIFETIME)) == new


def test_another_default_graph_is_another_source(server, tmp_path):
    ask(server.url, tmp_path)
    with open_source([server.url], access(tmp_path), default_graph="urn:g") as source:
        source.select(CHILDREN, PARENTS)
        assert source.requests == PAGES


def test_offline_names_what_is_missing(server, tmp_path):
    ask(server.url, tmp_path)
    server.requests.clear()
    messages = set()
    for page in list(tmp_path.rglob("*.json")):
        content = page.read_bytes()
        page.unlink()
        with pytest.raises(
            NotCachedError, match=f"--offline: .* the query test about {EX}.* 8 more"
        ) as error:
            ask(server.url, tmp_path, offline=True)
        messages.add(str(error.value))
        page.write_bytes(content)
    assert len(messages) == PAGES and sum(f"more, from {EX}" in text for text in messages) == PAGES - 1
    assert not server.requests
    with pytest.raises(InputError, match="choose one"):
        access(tmp_path, offline=True, refresh=True)


@pytest.mark.parametrize("refresh", [False, True])
def test_an_interrupted_run_resumes(server, tmp_path, refresh):
    interrupt(server, tmp_path, refresh=refresh)
    assert ask(server.url, tmp_path, refresh=refresh) == ROWS
    assert len(server.requests) == 1


@pytest.mark.parametrize("refresh", [False, True])
def test_a_query_starts_again_if_its_cached_pages_no_longer_fit(server, tmp_path, refresh):
    interrupt(server, tmp_path, refresh=refresh)
    server.load(TRIPLES.replace("_", "-"))
    rows = ask(server.url, tmp_path / "fresh", EVERYTHING)
    assert ask(server.url, tmp_path, refresh=refresh) == [row for row in rows if row[0] in PARENTS] != []


def test_each_refresh_asks_again_and_then_serves(server, tmp_path):
    ask(server.url, tmp_path, EVERYTHING)
    for mark in "ab":
        new = relabel(server, mark)
        server.schedule = ["206"] * (mark == "b")  # so that the batches differ too
        assert ask(server.url, tmp_path, refresh=True) == new
        assert ask(server.url, tmp_path) == ask(server.url, tmp_path, offline=True) == new
    assert ask(server.url, tmp_path, EVERYTHING, offline=True) == ROWS


def test_an_interrupted_refresh_mixes_with_nothing_older(server, tmp_path):
    ask(server.url, tmp_path)
    new = relabel(server, "new")
    interrupt(server, tmp_path, refresh=True)
    assert ask(server.url, tmp_path) == ask(server.url, tmp_path, offline=True) == ROWS
    assert ask(server.url, tmp_path, refresh=True) == new
    assert len(server.requests) == 1


@pytest.mark.parametrize("pause", [23 * HOUR, MONTH])
def test_an_abandoned_refresh_does_not_pass_as_the_next(server, tmp_path, pause):
    interrupt(server, tmp_path, refresh=True)
    new = relabel(server, "new")
    assert ask(server.url, tmp_path, refresh=True, clock=later(pause)) == new


@pytest.mark.parametrize("refresh", [False, True])
def test_useless_answers_are_asked_for_again(server, tmp_path, refresh):
    server.load("")
    with pytest.raises(InputError), open_source([server.url], access(tmp_path, refresh=refresh)) as source:
        assert source.select(CHILDREN, PARENTS) == []
        raise InputError("The root has no children.")
    server.load(TRIPLES)
    assert ask(server.url, tmp_path, refresh=refresh) == ROWS


@pytest.mark.parametrize(
    "damage", [b"", b"{}", b"[1]", b"null", b"\xff\0", b'{"_content": "AAAA", "created_at": 1}']
)
def test_a_damaged_entry_is_asked_for_again(server, tmp_path, damage):
    ask(server.url, tmp_path)
    next(tmp_path.rglob("*.json")).write_bytes(damage)
    assert ask(server.url, tmp_path) == ROWS
    assert len(server.requests) == PAGES + 1


def test_a_full_disk_is_reported_and_leaves_no_entry(server, tmp_path, monkeypatch):
    def fill_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    ask(server.url, tmp_path, EVERYTHING)
    before = set(tmp_path.rglob("*.json"))
    server.rule = lambda request: (
        len(server.requests) > PAGES + 1 and monkeypatch.setattr(os, "fsync", fill_disk)
    )
    with pytest.raises(OSError, match="No space left"):
        ask(server.url, tmp_path)
    assert len(set(tmp_path.rglob("*.json")) - before) == 1


def test_very_old_answers_are_deleted_by_an_online_run(server, tmp_path):
    ask(server.url, tmp_path, EVERYTHING)
    for page in tmp_path.rglob("*.json"):
        os.utime(page, (0, time.time() - RETENTION - HOUR))
    assert ask(server.url, tmp_path, EVERYTHING, offline=True) == ROWS
    ask(server.url, tmp_path)
    with pytest.raises(NotCachedError):
        ask(server.url, tmp_path, EVERYTHING, offline=True)


def test_the_servers_caching_headers_change_nothing(server, tmp_path):
    headers = JSON | {"Vary": "*", "Cache-Control": "no-store", "ETag": '"1"', "Set-Cookie": "node=s3cr3t"}
    server.rule = lambda request: lambda answer: (200, headers, json.dumps(answer).encode())
    assert ask(server.url, tmp_path) == ask(server.url, tmp_path, offline=True) == ROWS
    assert server.requests[1].headers["Cookie"] == "node=s3cr3t"
    assert "Cache-Control" not in server.requests[1].headers
    assert not any("s3cr3t" in page.read_text() for page in tmp_path.rglob("*.json"))
