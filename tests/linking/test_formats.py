import pytest
import rdflib

from cinetaxa.errors import InputError
from cinetaxa.linking import item_iri, write_links
from cinetaxa.linking.mappings import read_mapping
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
    assert {(item_iri("mine", claim.item), claim.iri) for claim in read_mapping(write(name))} == EXPECTED


def test_an_unknown_format_is_refused(write):
    with pytest.raises(InputError, match="written as"):
        write("links.xlsx")
