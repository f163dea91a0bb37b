import pandas as pd
import pyoxigraph
import pytest
import rdflib
from hypothesis import example, given, settings, strategies as st

from cinetaxa.errors import InputError
from cinetaxa.linking import Linking, item_iri, write_links
from cinetaxa.linking.reading.iri_rules import IriRules
from cinetaxa.linking.reading.mapping_file import read_mapping
from cinetaxa.rdf import escape_iri
from tests.linking.graphs import DBR, catalogue, film, linked

PAGES = {
    "Amélie (2001)": "Amélie",
    '"Crocodile" Dundee (1986)': "%22Crocodile%22_Dundee",
    "L'Été (1968)": "L'Été",
    "#Alive (2020)": "%23Alive",
    "Face/Off (1997)": "Face/Off",
    "Kill Bill: Vol. 1 (2003)": "Kill_Bill:_Vol._1_(2003_film)",
}
FILMS = [{"item": f"id {title}", "title": title} for title in PAGES]
EXPECTED = {(item_iri("mine", f"id {title}"), DBR + page) for title, page in PAGES.items()}


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    graph = "".join(film(page, int(title[-5:-1]), label=title[:-7]) for title, page in PAGES.items())
    linking = linked(folder, graph, *FILMS)

    def run(name):
        write_links(linking, catalogue(*FILMS), "dbpedia", folder / name, edition="mine")
        return folder / name

    return run


@pytest.mark.parametrize("name", ["links.nt", "links.ttl"])
def test_rdflib_reads_same_as(write, name):
    pairs = rdflib.Graph().parse(write(name)).subject_objects(rdflib.OWL.sameAs)
    assert {(str(item), str(page)) for item, page in pairs} == EXPECTED


def test_sssom_py_reads_every_row(write):
    from sssom.parsers import parse_sssom_table

    read = parse_sssom_table(write("links.sssom.tsv"))
    pairs = read.df[["subject_id", "object_id"]].map(read.converter.expand).to_numpy()
    assert set(map(tuple, pairs)) == EXPECTED
    assert set(read.df["subject_label"]) == set(PAGES)
    assert read.df["confidence"].between(0.9, 1).all()


@pytest.mark.parametrize("name", ["links.tsv", "links.sssom.tsv"])
def test_the_audit_reads_our_own_files(write, name):
    assert {
        (item_iri("mine", claim.item), claim.iri) for claim in read_mapping(write(name), IriRules())
    } == EXPECTED


def test_an_unknown_format_is_refused(write):
    with pytest.raises(InputError, match="written as"):
        write("links.xlsx")


ODD_TEXT = st.text(
    st.sampled_from('%#/:[]<>" \\\t\n\xa0\x85\u2028\ufeffé_a2') | st.characters(codec="utf-8"), max_size=6
)
ODD_IRI = st.tuples(st.sampled_from([DBR, "http://example.org/", "urn:x:", ""]), ODD_TEXT).map("".join)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(ODD_IRI, min_size=15, max_size=30))
@example([DBR + name for name in ("100%_Love", "[REC]", "//x", "é//x", "a\u2028 b", "a\xa0", "", "a#b#c")])
def test_every_file_parses_whatever_iris_a_source_gave(tmp_path_factory, iris):
    from sssom.parsers import parse_sssom_table

    folder, items = tmp_path_factory.mktemp("odd"), catalogue(*["Film"] * len(iris))
    links = items.assign(iri=iris, confidence=0.9, evidence="title", warning="")
    expected = {
        (item_iri("custom", item), escape_iri(iri)) for item, iri in zip(items["item"], iris, strict=True)
    }
    for name in "links.nt", "links.ttl", "links.sssom.tsv":
        write_links(Linking(links, pd.DataFrame()), items, "mine", folder / name)
    for path in folder / "links.nt", folder / "links.ttl":
        assert {(quad.subject.value, quad.object.value) for quad in pyoxigraph.parse(path=path)} == expected
        assert {(str(item), str(iri)) for item, _, iri in rdflib.Graph().parse(path)} == expected
    read = parse_sssom_table(folder / "links.sssom.tsv")
    assert (
        set(map(tuple, read.df[["subject_id", "object_id"]].map(read.converter.expand).to_numpy()))
        == expected
    )
