import pytest

from cinetaxa.bundled import QUERIES
from cinetaxa.errors import InputError
from cinetaxa.sparql import Query


def test_every_bundled_query_is_valid_and_has_its_own_name():
    paths = [path for path in QUERIES.rglob("*.rq") if path.parent.name != "paging"]
    names = {Query.read(path).name for path in paths}
    assert len(names) == len(paths) and "dbpedia/link/films" in names


def test_strings_and_comments_are_not_code(tmp_path):
    text = (
        "\ufeff# LIMIT } isn't code\r\n#key: $a\r\nprefix f: <http://f/#>\r\n"
        "select distinct $a ?b{values ?a{ # here\r\n}"
        ' ?a f:x.y.z ?b; f:it\\\'s f:v. FILTER(?b != "} # f:x VALUES ?b { }")} # end'
    )
    (tmp_path / "mine.rq").write_bytes(text.encode())
    query = Query.read(tmp_path / "mine.rq")
    assert (query.columns, query.key, query.slot) == (("a", "b"), ("a",), "a")
    assert query.pattern("@") == (
        '@ ?a <http://f/#x.y.z> ?b; <http://f/#it\'s> <http://f/#v>. FILTER(?b != "} # f:x VALUES ?b { }")'
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SELECT DISTINCT ?a { ?a ?b ?c } LIMIT 5", "no FROM, GROUP BY, ORDER BY or LIMIT"),
        ("SELECT DISTINCT ?a { ?a ?b ?c } VALUES ?a { <a:b> }", "write the query as"),
        ("SELECT DISTINCT * { ?a ?b ?c }", "plain variables"),
        ("SELECT ?a { SELECT DISTINCT ?a { ?a ?b ?c } }", "write the query as"),
        ("SELECT DISTINCT ?b { ?a ?b ?c }", "`# key: ?b`"),
        ("SELECT DISTINCT ?a {\n?a skos:broader ?c }", "line 3: the prefix skos: is not declared"),
        ("SELECT DISTINCT ?a {\n\n?a ?b ?c ?d }", "line 4: not valid SPARQL"),
        ("SELECT DISTINCT ?a { VALUES ?a {} VALUES ?b {} }", "only one empty VALUES"),
        ("SELECT DISTINCT ?a { SERVICE <urn:other> { ?a ?b ?c } }", "SERVICE"),
        ("SELECT DISTINCT ?a " + "{" * 9000 + "}" * 9000, "nested at most"),
        ("DELETE WHERE { ?a ?b ?c }", "not valid SPARQL"),
    ],
    ids=range(11),
)
def test_a_query_that_cannot_be_paged_is_refused(tmp_path, text, message):
    (tmp_path / "mine.rq").write_text("# key: ?a\n" + text)
    with pytest.raises(InputError) as error:
        Query.read(tmp_path / "mine.rq")
    assert message in str(error.value) and "mine.rq" in str(error.value)
