"""Whatever text a source gives as an IRI or a literal, what we write is valid RDF."""

import gzip
import tempfile
from pathlib import Path

import pyoxigraph
import pytest
import rdflib
from hypothesis import example, given, strategies as st

from cinetaxa.errors import InputError
from cinetaxa.rdf import escape_iri, iri_term, is_iri, literal_term, name_of, prefixes, split_iri, write_rdf

R = "http://dbpedia.org/resource/"
SKOS = "http://www.w3.org/2004/02/skos/core#"
AWKWARD = [
    *"%#?[]<>\"\\^`{|} /:.@&'-_~\n\r\t\0\x7f\x85\xa0\u2028\u3000\ud800\ue000\ufffe\U0001fffe\U000e0001é😀"
]
TEXT = st.lists(
    st.sampled_from([*AWKWARD, "%41", "/../", "\\u0041", "\\n", "]]>", "a"]) | st.characters(), max_size=6
).map("".join)
IRIS = st.builds(
    str.__add__, st.sampled_from([R, SKOS, "", "urn:", "http://", "skos:", "_:", "http://[::1]/"]), TEXT
)
RDFLIB_FORMATS = {"nt": "nt", "ttl": "turtle", "rdf": "xml", "xml": "xml", "jsonld": "json-ld"}


@given(IRIS)
def test_escaping_gives_a_valid_iri_and_keeps_one(text):
    escaped = escape_iri(text)
    assert pyoxigraph.NamedNode(escaped).value == escaped == escape_iri(escaped)
    assert (escaped == text) == is_iri(text)
    assert "".join(split_iri(text)) == text


@given(TEXT)
@example("\U0001fffe\U000e0001\U000f0000")
def test_escaping_keeps_the_namespace(name):
    assert escape_iri(R + name).startswith(R)


@pytest.mark.parametrize(
    ("name", "escaped", "words"),
    [
        ("100%_Love", "100%25_Love", "100% Love"),
        ("[REC]", "%5BREC%5D", "[REC]"),
        ("Face/Off", "Face/Off", "Face/Off"),
        ("Amélie_%3F", "Amélie_%3F", "Amélie ?"),
    ],
)
def test_film_names(name, escaped, words):
    assert escape_iri(R + name) == R + escaped and name_of(R + escaped) == words


def as_xml_allows(text):
    def allowed(code):
        return code in (9, 10, 13) or 0x20 <= code <= 0xD7FF or 0xE000 <= code <= 0xFFFD or code > 0xFFFF

    return "".join(character if allowed(ord(character)) else " " for character in text)


@pytest.mark.parametrize("extension", ["nt", "ttl", "rdf", "xml.gz", "jsonld"])
@given(st.lists(st.tuples(IRIS, IRIS, TEXT, st.sampled_from(["", "en"])), max_size=4))
@example([(R + name, SKOS + name, name, "") for name in AWKWARD])
@example([("skos:a", R + "a/../b", " a\r\n\\n\\u0041 ", "en"), (SKOS + "a.", SKOS + "-a", "", "")])
def test_both_parsers_read_every_triple_that_is_written(extension, rows):
    lines, expected = [], set()
    for subject, target, text, language in rows:
        lines.append(f"{iri_term(subject)} <{SKOS}related> {iri_term(target)} .\n")
        lines.append(f"{iri_term(subject)} <{SKOS}note> {literal_term(text, language=language)} .\n")
        expected.add((escape_iri(subject), f"{SKOS}related", escape_iri(target), ""))
        expected.add((escape_iri(subject), f"{SKOS}note", as_xml_allows(text), language))
    with tempfile.TemporaryDirectory() as folder:
        write_rdf(lines, file := Path(folder, f"graph.{extension}"), prefixes("skos") | {"dbr": R})
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    syntax = extension.removesuffix(".gz")

    def language_of(term):
        return getattr(term, "language", None) or ""

    quads = pyoxigraph.parse(content, pyoxigraph.RdfFormat.from_extension(syntax))
    assert {(s.value, p.value, o.value, language_of(o)) for s, p, o, _ in quads} == expected
    graph = rdflib.Graph().parse(data=content, format=RDFLIB_FORMATS[syntax])
    assert {(str(s), str(p), str(o), language_of(o)) for s, p, o in graph} == expected


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"end the name in \.nt"):
        write_rdf([], tmp_path / "graph.csv", {})
    assert not list(tmp_path.iterdir())
