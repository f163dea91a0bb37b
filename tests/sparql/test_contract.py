"""What every kind of source must answer, to the byte."""

import pytest

from cinetaxa.errors import InputError
from cinetaxa.sparql import embedded
from tests.sparql.fault_server import FaultServer
from tests.sparql.graphs import BY_PARENT, CHILDREN, EVERYTHING, EX, PARENTS, ROWS, TRIPLES, ask, query

XSD = "http://www.w3.org/2001/XMLSchema#"
VALUES = query("?s", "?s ?o", "?s :value ?o")


@pytest.fixture(params=["memory", "disk", "old literals, silent cap", "virtuoso"])
def serve(request, tmp_path, monkeypatch):
    """Turns N-Triples into a location."""

    def location(text):
        file = tmp_path / "graph.nt"
        file.write_text(text, encoding="utf-8")
        if request.param == "virtuoso":
            return request.getfixturevalue("virtuoso").load(file)
        if request.param == "disk":
            monkeypatch.setattr(embedded, "IN_MEMORY_BYTES", 0)
        if request.param in ("memory", "disk"):
            return file
        server = FaultServer(text, cap=37, announce_cap=False, typed_literals=True).__enter__()
        request.addfinalizer(server.__exit__)
        return server.url

    return location


def test_all_rows_come_sorted_whatever_the_key(serve, tmp_path):
    location = serve(TRIPLES)
    for asked in CHILDREN, BY_PARENT, EVERYTHING:
        assert ask(location, tmp_path, asked) == ROWS
    assert ask(location, tmp_path, iris=PARENTS[1:2] * 2) == [row for row in ROWS if row[0] == PARENTS[1]]
    assert ask(location, tmp_path, iris=[]) == ask(location, tmp_path, iris=[EX + "absent"]) == []


def test_a_key_may_have_more_rows_than_a_page_and_the_sort_limit(serve, tmp_path):
    rows = [(EX + "a", "x"), *((EX + "Été", f"é{n:03}") for n in range(450)), (EX + "日本", "z")]
    text = "".join(f'<{s}> <{EX}value> "{o}"@en .\n' for s, o in rows)
    text += f'<{EX}Été> <{EX}value> "é007"@fr .\n'
    assert ask(serve(text), tmp_path, VALUES) == rows


def test_literals_have_one_spelling(serve, tmp_path):
    typed = [
        ("1995", "gYear", "1995"),
        ("1995-03", "gYearMonth", "1995-03"),
        ("1995-03-04", "date", "1995-03-04"),
        ("1996", "date", "1996-01-01"),
        ("1995-02-31", "date", "1995-02-31"),
        ("-0044-03-15", "date", "-0044-03-15"),
        ("1995-03-04T10:00:00.500+02:00", "dateTime", "1995-03-04T10:00:00.5+02:00"),
        ("1995-03-04T10:00:00+00:00", "dateTime", "1995-03-04T10:00:00Z"),
        ("1995-03-04T10:00", "dateTime", "1995-03-04T10:00:00"),
        ("007", "integer", "7"),
        ("4.50", "decimal", "4.5"),
        ("1.5E3", "double", "1500"),
        ("1", "boolean", "true"),
        ("0114709", "string", "0114709"),
    ]
    cases = [(f'"{text}"^^<{XSD}{datatype}>', spelled) for text, datatype, spelled in typed]
    cases += [
        ('""', ""),
        (r'"é\n\t\"\\ 😀"@en-GB', 'é\n\t"\\ 😀'),
        (f'"{"long é" * 3000}"@en', "long é" * 3000),
    ]
    text = "".join(f"<{EX}{n:02}> <{EX}value> {literal} .\n" for n, (literal, _) in enumerate(cases))
    assert [value for _, value in ask(serve(text), tmp_path, VALUES)] == [spelled for _, spelled in cases]


def test_blank_nodes_are_reported_and_never_named(serve, tmp_path, caplog):
    text = "".join(f'_:b{n} <{EX}value> "{n}" .\n<{EX}z{n:03}> <{EX}value> _:c{n} .\n' for n in range(120))
    assert ask(serve(text), tmp_path, VALUES) == [(f"{EX}z{n:03}", None) for n in range(120)]
    assert "left out the rows whose key (?s)" in caplog.text
    assert "blank nodes were read as missing" in caplog.text


def test_text_that_is_no_iri_matches_nothing(serve, tmp_path):
    odd = ["no scheme", EX + "a> } ?child ?p ?parent } #", EX + 'a" } \\', EX + "100%", EX + "new\nline", ""]
    assert ask(serve(TRIPLES), tmp_path, iris=odd + PARENTS) == ROWS


def test_a_bare_subquery_is_paged(serve, tmp_path):
    counts = query(
        "?child", "?child ?n", "SELECT ?child (COUNT(?p) AS ?n) { ?child :broader ?p } GROUP BY ?child"
    )
    children = [child for _, child, _ in ROWS]
    assert ask(serve(TRIPLES), tmp_path, counts) == sorted({(c, str(children.count(c))) for c in children})


def test_iris_and_the_empty_block_go_together(tmp_path):
    (tmp_path / "graph.nt").touch()
    with pytest.raises(InputError, match="nothing fills it"):
        ask(tmp_path / "graph.nt", tmp_path, iris=None)
