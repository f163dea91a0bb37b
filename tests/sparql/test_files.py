import bz2
import gzip
import hashlib
import os
import subprocess
import sys
import time

import pyoxigraph
import pytest

from cinetaxa.errors import InputError
from cinetaxa.sparql import check_source, disk_stores, embedded, open_source
from tests.sparql.graphs import CHILDREN, EX, PARENTS, ROWS, TRIPLES, access, ask, query

PACK = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".bzip2": bz2.compress}


@pytest.mark.parametrize("packing", PACK)
@pytest.mark.parametrize("syntax", ["nt", "ttl", "rdf", "jsonld"])
def test_every_syntax_and_packing(tmp_path, syntax, packing):
    triples = pyoxigraph.parse(TRIPLES, pyoxigraph.RdfFormat.N_TRIPLES)
    text = pyoxigraph.serialize(triples, format=pyoxigraph.RdfFormat.from_extension(syntax))
    file = tmp_path / f"Graph.{syntax.upper()}{packing}"
    file.write_bytes(PACK[packing](b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")))
    assert ask(file, tmp_path) == ROWS


def test_a_folder_is_one_graph(tmp_path, caplog):
    caplog.set_level("INFO")
    lines = TRIPLES.splitlines(keepends=True)
    (tmp_path / "a.nt").write_text("".join(lines[::2]))
    (tmp_path / "b.ttl").write_text("".join(lines[1::2]))
    (tmp_path / "._a.nt").write_bytes(b"\0\5")
    (tmp_path / "c.nt.xz").touch()
    with open_source([tmp_path, tmp_path / "a.nt"], access(tmp_path)) as source:
        assert source.select(CHILDREN, PARENTS) == ROWS
        assert (source.requests, source.expires, source.queries) == (0, None, {"test": CHILDREN.digest})
        [first, _] = source.describe()["files"]
    assert first == {"name": "a.nt", "sha256": hashlib.sha256((tmp_path / "a.nt").read_bytes()).hexdigest()}
    assert "not read: c.nt.xz" in caplog.text


def test_blank_nodes_of_two_files_are_two_nodes(tmp_path):
    (tmp_path / "a.nt").write_text(f"<{EX}a> <{EX}p> _:b .")
    (tmp_path / "b.nt").write_text(f"_:b <{EX}p> <{EX}c> .")
    assert ask(tmp_path, tmp_path, query("?a", "?a ?c", "?a :p [ :p ?c ]")) == []


def test_files_and_an_endpoint_together(tmp_path, server):
    (tmp_path / "more.nt").write_text(f"<{EX}extra> <{EX}broader> <{PARENTS[0]}> .")
    with open_source([server.url, tmp_path / "more.nt"], access(tmp_path)) as source:
        assert set(source.select(CHILDREN, PARENTS)) == {*ROWS, (PARENTS[0], EX + "extra", None)}


def test_bare_numbers_load(tmp_path):
    (tmp_path / "a.nt").write_text(f"<{EX}a>\t<{EX}p>\t4.5\t.\n")
    assert ask(tmp_path, tmp_path, query("?a", "?a ?n", "?a :p ?n")) == [(EX + "a", "4.5")]


GOOD = b"<a:a> <a:b> <a:c> .\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.nt", GOOD * 2 + b"<a:a> <a:b> c d .\n" + GOOD, r"a\.nt, line 3: .*cinetaxa slice"),
        ("a.nt", GOOD + b'<a:a> <a:b> "open .\n' + GOOD, r"a\.nt, line 2: "),
        ("a.nt", GOOD + b'<a:a> <a:b> "caf\xe9" .\n', r"a\.nt, line 2: .*UTF-8"),
        ("a.nt", GOOD + b"<a:a> <a:b> <a:c>\n" + GOOD, r"a\.nt, line 2: "),
        ("a.nt", GOOD + b"<a:a> <a:b> .\n" + GOOD, r"a\.nt, line 2: "),
        ("a.nt", GOOD + b"<a:a> <a:b>", r"a\.nt, line 2: "),
        ("a.nt", GOOD.decode().encode("utf-16"), "UTF-16"),
        ("a.nt.gz", gzip.compress(TRIPLES.encode())[:-40], r"a\.nt\.gz is damaged or cut short"),
        ("a.nt.bz2", bz2.compress(TRIPLES.encode())[:-40], r"a\.nt\.bz2 is damaged or cut short"),
        ("a.rdf", b"<html><p>Not found</html>", r"a\.rdf"),
        ("a.rdf", b'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description>', r"a\.rdf"),
        ("a.rdf", b'<?xml version="1.0" encoding="Unheard-of"?><a/>', r"a\.rdf.*UTF-8"),
        ("a.rdf", b"<a>" * 201 + b"</a>" * 201, "line 1: nested more than 200 deep"),
        ("a.jsonld", b'{"a:b":' * 201 + b"1" + b"}" * 201, "nested more than 200 deep"),
        ("a.jsonld", b'{"a:b":' * 20_000 + b"1" + b"}" * 20_000, "nested more than 200 deep"),
        ("a.jsonld", b'[{"a:b": 1},', "not JSON.*line 1"),
        ("a.nt", b'<a:a> <a:b> "' + b"x" * (17 << 20) + b'" .', "over 16 MiB"),
        ("freebase-rdf-latest.gz", gzip.compress(GOOD), "cinetaxa slice"),
    ],
    ids=range(18),
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr("cinetaxa.rdf.loading.READ_WHOLE_BYTES", 1 << 20)  # only a stream limits its terms
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        ask(tmp_path / name, tmp_path)


def test_missing_sources(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        ask(tmp_path / "absent.nt", tmp_path)
    with pytest.raises(InputError, match="holds no RDF file"):
        ask(tmp_path, tmp_path)


def test_a_huge_dump_is_refused_unread(tmp_path):
    with (tmp_path / "dump.nt").open("wb") as dump:
        dump.write(GOOD * 1000)
        dump.truncate(1 << 30)
    with pytest.raises(InputError, match=r"about 1,024 MiB.*cinetaxa slice"):
        ask(tmp_path / "dump.nt", tmp_path)


@pytest.fixture
def large(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "IN_MEMORY_BYTES", 0)
    (tmp_path / "graph.nt").write_text(TRIPLES)
    return tmp_path / "graph.nt"


def kept(cache):
    return [path for path in (cache / "stores").iterdir() if path.is_dir()]


def test_a_large_source_is_loaded_once_for_each_content(large, tmp_path, monkeypatch):
    assert ask(large, tmp_path) == ROWS
    with monkeypatch.context() as patch:
        patch.setattr(embedded, "load_rdf", pytest.fail)
        assert ask(large.rename(tmp_path / "renamed.nt"), tmp_path) == ROWS
    large.write_text(f"<{EX}only> <{EX}broader> <{PARENTS[0]}> .")
    assert ask(large, tmp_path) == [(PARENTS[0], EX + "only", None)]


def test_a_damaged_store_is_made_again(large, tmp_path):
    ask(large, tmp_path)
    for table in kept(tmp_path)[0].glob("*.sst"):
        table.write_bytes(b"")
    assert ask(large, tmp_path) == ROWS


def test_old_stores_go(large, tmp_path):
    for version in range(disk_stores.KEPT_STORES + 1):
        large.write_text(f"{TRIPLES}# {version}")
        ask(large, tmp_path)
    assert len(kept(tmp_path)) == disk_stores.KEPT_STORES + 1  # any of them may still be in use
    for store in kept(tmp_path):
        os.utime(store, (0, 0))
    assert ask(large, tmp_path) == ROWS
    assert len(kept(tmp_path)) == disk_stores.KEPT_STORES


ASK = """
import os, pathlib, sys
from cinetaxa.sparql import embedded
from tests.sparql.graphs import ROWS, ask
embedded.IN_MEMORY_BYTES = 0
if sys.argv[3:]:
    load = embedded.load_rdf
    embedded.load_rdf = lambda *arguments: (load(*arguments), os.kill(os.getpid(), 9))
assert ask(sys.argv[1], pathlib.Path(sys.argv[2])) == ROWS
"""


def test_a_killed_load_then_overlapping_processes(large, tmp_path, request):
    command, root = [sys.executable, "-c", ASK, large, tmp_path], request.config.rootpath
    assert subprocess.run([*command, "die"], cwd=root).returncode == -9
    assert [path.name[0] for path in kept(tmp_path)] == ["."]
    assert [process.wait() for process in [subprocess.Popen(command, cwd=root) for _ in range(3)]] == [0] * 3
    assert [path.name[0] != "." for path in kept(tmp_path)] == [True]


def test_a_source_is_checked_without_hashing(tmp_path, monkeypatch):
    monkeypatch.setattr(hashlib, "file_digest", pytest.fail)
    (tmp_path / "small.nt").write_bytes(GOOD)
    check_source([tmp_path, "http://127.0.0.1/sparql"])
    with pytest.raises(InputError, match="no such file"):
        check_source([tmp_path / "absent.nt"])
    with (tmp_path / "dump.nt").open("wb") as dump:
        dump.write(GOOD * 1000)
        dump.truncate(1 << 30)
    with pytest.raises(InputError, match="too much to load"):
        check_source([tmp_path])


def test_a_file_is_hashed_once_for_each_version(large, tmp_path, monkeypatch):
    hashed, file_digest, now = [], hashlib.file_digest, time.time_ns
    monkeypatch.setattr(hashlib, "file_digest", lambda *given: hashed.append(1) or file_digest(*given))
    monkeypatch.setattr(time, "time_ns", lambda: now() + 10**9)  # the file was not written just now
    for text in TRIPLES, TRIPLES + "# more":
        large.write_text(text)
        for _ in range(2):
            with open_source([large], access(tmp_path)) as source:
                assert source.file_hashes == {large: hashlib.sha256(text.encode()).hexdigest()}
                assert source.select(CHILDREN, PARENTS) == ROWS and source.describe()["files"]
    assert len(hashed) == 2


def test_a_file_may_not_change_between_hashing_and_loading(large, tmp_path):
    with pytest.raises(InputError, match="changed while"), open_source([large], access(tmp_path)) as source:
        assert source.file_hashes
        large.write_bytes(GOOD)
        source.select(CHILDREN, PARENTS)
