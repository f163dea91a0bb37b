"""No endpoint is sent VALUES and a UNION to join, since QLever and Blazegraph would scan whole predicates."""

import pytest
from rdflib.plugins.sparql.algebra import translateQuery, traverse
from rdflib.plugins.sparql.parser import parseQuery

from cinetaxa.bundled import QUERIES
from cinetaxa.errors import InputError
from cinetaxa.sparql import Query, open_source
from cinetaxa.sparql.templates import Cursor, page_query
from tests.sparql.fault_server import FaultServer
from tests.sparql.graphs import access

FILES = sorted(file for file in QUERIES.rglob("*.rq") if file.parent.name != "paging")
EITHER_WAY = """# key: ?parent ?child
SELECT DISTINCT ?parent ?child ?label WHERE {
  { VALUES ?parent { } ?parent <urn:down> ?child } union { VALUES ?parent { } ?child <urn:up> ?parent }
  OPTIONAL { ?child <urn:label> ?label FILTER(?label != "} UNION { VALUES ?parent { }") }
}"""
GRAPH = """<urn:a> <urn:down> <urn:b>, <urn:c> . <urn:c> <urn:up> <urn:a> . <urn:d> <urn:up> <urn:a> .
<urn:d> <urn:label> "D" . <urn:e> <urn:up> <urn:b> ."""
ROWS = [("urn:a", "urn:b", None), ("urn:a", "urn:c", None), ("urn:a", "urn:d", "D")]


def parts(algebra, *names):
    found = []
    traverse(algebra, visitPre=found.append)
    return [part for part in found if getattr(part, "name", "") in names]


def is_safe(text):
    """Whether the only UNION is the one that adds the closing row, with the VALUES inside it."""
    algebra = translateQuery(parseQuery(text)).algebra
    unions = parts(algebra, "Union")
    return len(unions) == 1 and len(parts(unions[0].p1, "values")) == len(parts(algebra, "values"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.relative_to(QUERIES).as_posix())
def test_no_bundled_query_joins_its_values_with_a_union(file):
    query = Query.read(file)
    if query.slot:
        for branch in query.branches():
            assert is_safe(page_query(branch, ["urn:x"], Cursor(), 10))
    else:
        assert query.branches() == [query]


def test_later_pages_are_safe_and_the_trap_would_be_seen():
    query = Query.parse(EITHER_WAY, "either")
    for cursor in Cursor(("urn:a", "urn:b")), Cursor(("urn:a", "urn:b"), offset=10):
        assert is_safe(page_query(query.branches()[0], ["urn:a"], cursor, 10))
    trap = "# key: ?a\nSELECT DISTINCT ?a { VALUES ?a { } { ?a <urn:p> ?b } UNION { ?b <urn:q> ?a } }"
    assert not is_safe(page_query(Query.parse(trap, "trap"), ["urn:a"], Cursor(), 10))


def test_branches_give_the_rows_of_the_whole_from_one_endpoint(tmp_path):
    query = Query.parse(EITHER_WAY, "either")
    (tmp_path / "graph.ttl").write_text(GRAPH)
    with open_source([tmp_path / "graph.ttl"], access(tmp_path)) as source:
        assert source.select(query, ["urn:a"]) == ROWS
    with FaultServer("<urn:a> <urn:down> <urn:stray> .") as first, FaultServer(GRAPH) as second:
        first.schedule = [None, "403"]
        for offline in False, True:
            settings = access(tmp_path, offline=offline)
            with open_source([first.url], settings, fallbacks={first.url: [second.url]}) as source:
                assert source.select(query, ["urn:a"]) == ROWS
    assert [is_safe(request.query) for request in second.requests] == [True, True]


@pytest.mark.parametrize(
    "pattern",
    [
        "{ VALUES ?a { } } { VALUES ?a { } }",
        "{ VALUES ?a { } } UNION { VALUES ?b { } }",
        "?a ?p ?b MINUS { { VALUES ?a { } } UNION { VALUES ?a { } } }",
        "VALUES ?a { } { VALUES ?a { } } UNION { VALUES ?a { } }",
    ],
)
def test_blocks_that_cannot_be_asked_apart_are_refused(pattern):
    with pytest.raises(InputError, match="only one empty VALUES"):
        Query.parse(f"# key: ?a\nSELECT DISTINCT ?a {{ {pattern} }}", "query")
