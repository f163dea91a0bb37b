import pytest
from pyshacl import validate
from rdflib import DCTERMS, OWL, PROV, RDF, RDFS, SKOS, Graph, Literal, Namespace, URIRef

from cinetaxa.linking import item_iri
from cinetaxa.storage import digest_file
from tests.exports.loaders import id_map
from tests.workspace.world import category

# pyshacl calls what rdflib has deprecated, for every node.
pytestmark = pytest.mark.filterwarnings("ignore:Dataset\\.:DeprecationWarning")

OURS = Namespace("urn:cinetaxa:terms#")
FILM = URIRef(item_iri("custom", "NA"))
LINK = URIRef("urn:cinetaxa:custom:link:dbpedia:NA")
ROOT, DUNE = URIRef(category("Film")), URIRef(category("Dune_films"))
NOWHERE = URIRef("urn:nowhere")


@pytest.fixture
def graph(exported):
    return Graph().parse(exported().path / "rdf" / "mine.ttl")


@pytest.fixture
def check(exported):
    return lambda graph: validate(graph, shacl_graph=str(exported().path / "rdf/shacl/shapes.ttl"))


def test_the_export_has_its_shapes(graph, check):
    conforms, _, report = check(graph)
    assert conforms, report


FAULTS = {
    "cycle": lambda g: g.add((ROOT, SKOS.broader, DUNE)),
    "dangling parent": lambda g: g.add((DUNE, SKOS.broader, NOWHERE)),
    "no label": lambda g: g.remove((DUNE, SKOS.prefLabel, None)),
    "unknown attribute": lambda g: g.add((FILM, DCTERMS.subject, NOWHERE)),
    "link without evidence": lambda g: g.add((FILM, OWL.sameAs, NOWHERE)),
    "confidence above 1": lambda g: g.set((LINK, OURS.confidence, Literal(1.5))),
    "film without id": lambda g: g.remove((FILM, OURS.id, None)),
    "no provenance": lambda g: g.remove((None, PROV.wasGeneratedBy, None)),
    "no checksum": lambda g: g.remove((None, OURS.sha256, None)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_shapes_can_fail(graph, check, fault):
    FAULTS[fault](graph)
    assert not check(graph)[0]


def test_it_holds_the_taxonomy_the_links_and_the_titles(workspace, exported, graph):
    films = workspace.corpus.graphs["dbpedia"]
    assert set(films.taxonomy.to_rdflib()) <= set(graph)
    for predicate, table in (
        (OWL.sameAs, films.links[["item", "iri"]]),
        (DCTERMS.subject, films.attributes),
    ):
        wanted = {(item_iri("custom", item), iri) for item, iri in table.to_numpy()}
        assert {(str(s), str(o)) for s, o in graph.subject_objects(predicate)} == wanted
    for item, title in workspace.dataset.items[["item", "title"]].to_numpy():
        assert str(graph.value(URIRef(item_iri("custom", item)), RDFS.label)) == title
    numbers = {int(number): str(entity) for entity, number in graph.subject_objects(OURS.id)}
    assert numbers == dict(enumerate(id_map(exported().path, "entities")["iri"]))


def test_provenance_leads_to_the_sources_hash(workspace, graph):
    scheme = graph.value(None, RDF.type, SKOS.ConceptScheme)
    hashes = graph.objects(scheme, PROV.wasGeneratedBy / PROV.used / PROV.hadMember / OURS.sha256)
    assert list(map(str, hashes)) == [digest_file(workspace.path.parent / "world" / "dbpedia.nt")]
