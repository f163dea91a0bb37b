"""The real walk and the real linker, on Virtuoso and under faults."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from cinetaxa.errors import SourceError
from cinetaxa.sparql import open_source
from cinetaxa.taxonomy import extract, load_recipe
from tests.sparql.fault_server import FAULTS, PASSING, FaultServer, RdflibServer
from tests.sparql.graphs import BY_PARENT, EX, access, ask, query
from tests.sparql.world import BROADER, WD, R, dbpedia, freebase, products, wikidata


def both_ways(name, file, items, url, tmp_path):
    results = []
    for side, locations in ("embedded", [file]), ("endpoint", [url]):
        with open_source(locations, access(tmp_path)) as source:
            results.append(products(load_recipe(name), source, items, tmp_path / side))
    assert results[0] == results[1]
    return results[0]


def test_dbpedia_gives_the_same_bytes_on_virtuoso(virtuoso, tmp_path):
    text, items = dbpedia()
    file = tmp_path / "dbpedia.nt"
    file.write_text(text)
    found = both_ways("dbpedia", file, items, virtuoso.load(file), tmp_path)
    assert found["linked"] == len(found["abstracts"]) == len(found["people"]) == len(items)


def test_freebase_gives_the_same_bytes_on_virtuoso(virtuoso, tmp_path):
    text, items = freebase()
    file = tmp_path / "freebase.nt"
    file.write_text(text)
    assert both_ways("freebase", file, items, virtuoso.load(file), tmp_path)["linked"] == len(items)


def test_wikidata_gives_the_same_bytes_on_virtuoso(virtuoso, tmp_path):
    text, items = wikidata()
    file = tmp_path / "wikidata.nt"
    file.write_text(text)
    assert both_ways("wikidata", file, items, virtuoso.load(file), tmp_path)["linked"] == len(items)
    with open_source([file], access(tmp_path)) as source:
        genres = extract(load_recipe("wikidata"), source)
    assert [genres.label(f"{WD}Q{n}") for n in (1, 2)] == ["genre é 1", "tous 2"]


@pytest.mark.parametrize("world", [dbpedia, freebase, wikidata])
def test_rdflib_gives_the_same_bytes(world, tmp_path):
    text, items = world(12, 8)
    file = tmp_path / "graph.nt"
    file.write_text(text)
    with RdflibServer(text, cap=15, announce_cap=False) as server:
        assert both_ways(world.__name__, file, items, server.url, tmp_path)["linked"] == len(items)


def test_rdflib_pages_through_one_key_with_unbound_cells(tmp_path):
    rows = [(f"{EX}a", f"{EX}é{n}", f"label {n}" if n % 2 else None) for n in range(8)]
    text = "".join(f"<{child}> <{EX}broader> <{parent}> .\n" for parent, child, _ in rows)
    text += "".join(f'<{child}> <{EX}label> "{label}" .\n' for _, child, label in rows if label)
    with RdflibServer(text, cap=3) as server:
        assert ask(server.url, tmp_path, BY_PARENT, [f"{EX}a"]) == rows


def test_illegal_iris_are_paged_past_and_asked_about(virtuoso, tmp_path):
    nodes = sorted(f'{EX}é "{n}" ^' for n in range(150))
    (tmp_path / "odd.nt").write_text("".join(f"<{node}> <{EX}p> <{EX}o> .\n" for node in nodes))
    url, rows = virtuoso.load(tmp_path / "odd.nt"), [(node,) for node in nodes]
    assert ask(url, tmp_path, query("?s", "?s", "?s :p ?o")) == rows
    assert ask(url, tmp_path, query("?s", "?s", "VALUES ?s { } ?s :p ?o"), nodes[1:]) == rows[1:]


def walked(location, cache, **options):
    with open_source([location], access(cache, **options)) as source:
        return extract(load_recipe("dbpedia"), source)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A server, and the taxonomy that the embedded store finds in its data."""
    file = tmp_path_factory.mktemp("walk") / "graph.nt"
    file.write_text(dbpedia(concepts=40, films=0)[0])
    with FaultServer([file]) as server:
        yield server, walked(file, file.parent)


@given(
    schedule=st.lists(st.none() | st.sampled_from(sorted(FAULTS)), max_size=25),
    cap=st.integers(8, 60),
    announced=st.booleans(),
    refresh=st.booleans(),
)
def test_any_schedule_of_faults_ends_in_the_right_graph_or_exit_code_3(
    small, schedule, cap, announced, refresh
):
    server, right = small
    server.cap, server.announce_cap, server.schedule = cap, announced, list(schedule)
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder)
        try:
            assert walked(server.url, cache, refresh=refresh) == right
        except SourceError as error:
            assert error.exit_code == 3
            assert sum(map(bool, schedule)) > 5 or not set(schedule) <= {None, *PASSING}
            server.schedule = []
            assert walked(server.url, cache, refresh=refresh) == right
        assert walked(server.url, cache, offline=True) == right


def test_the_command_line_fails_with_3_then_resumes_then_replays(cli, server, tmp_path):
    server.load(f"<{R}Category:A> {BROADER} <{R}Category:Film> . <{R}Category:É> {BROADER} <{R}Category:A> .")
    command = ["extract", "dbpedia", "--source", server.url.replace("//", "//ann:s3cr3t@"), "-o", "out.nt"]
    server.schedule = [None, "400"]
    failed = cli(*command)
    assert failed.code == 3 and "HTTP 400" in failed.err and not Path("out.nt").exists()
    assert cli(*command, "--offline").code == 3
    done = cli(*command)
    assert done.code == 0 and f"<{R}Category:É> {BROADER}" in Path("out.nt").read_text()
    queries = [request.query for request in server.requests]
    assert queries.count(queries[0]) == 1
    assert cli(*command, "--offline").code == 0 and len(server.requests) == len(queries)
    assert cli(*command, "--refresh").code == 0 and len(server.requests) == 2 * len(queries) - 1
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert "s3cr3t" not in f"{failed}{done}{written}"
