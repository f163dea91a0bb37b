from dataclasses import replace

import pandas as pd
import pyoxigraph
import pytest
from hypothesis import example, given, strategies as st
from pyshacl import validate
from rdflib import DCTERMS, OWL, PROV, RDFS, SKOS, Graph, Literal, Namespace, URIRef

from cinetaxa import Dataset
from cinetaxa.exports import Provenance, export
from cinetaxa.features import Corpus, FilmGraph
from cinetaxa.linking import Linking, item_iri
from cinetaxa.storage import digest_file
from cinetaxa.taxonomy import Taxonomy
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
        (DCTERMS.subject, pd.concat([films.attributes, workspace.curated.attributes])),
    ):
        wanted = {(item_iri("custom", item), iri) for item, iri in table.to_numpy()}
        assert {(str(s), str(o)) for s, o in graph.subject_objects(predicate)} == wanted
    for item, title in workspace.dataset.items[["item", "title"]].to_numpy():
        assert str(graph.value(URIRef(item_iri("custom", item)), RDFS.label)) == title
    numbers = {int(number): str(entity) for entity, number in graph.subject_objects(OURS.id)}
    assert numbers == dict(enumerate(id_map(exported().path, "entities")["iri"]))


def test_provenance_leads_to_the_sources_hash(workspace, graph):
    scheme = URIRef("urn:cinetaxa:scheme:dbpedia")
    hashes = graph.objects(scheme, PROV.wasGeneratedBy / PROV.used / PROV.hadMember / OURS.sha256)
    assert list(map(str, hashes)) == [digest_file(workspace.path.parent / "world" / "dbpedia.nt")]


AWKWARD = st.sampled_from([*'%[]#<>"\\^`{|} .-_~:/?@\n\r\t\x00\x85\xa0\u2028\ufffeé', "%2", "%41", ".."])
TEXT = st.lists(AWKWARD | st.characters(codec="utf-8"), max_size=5).map("".join)
# A name in a namespace that has a prefix is written in Turtle's short form, which has rules of its own.
STARTS = st.sampled_from(
    ["http://dbpedia.org/resource/", "https://schema.org/", str(SKOS), "http://", "x:", ""]
)
IRIS = st.tuples(STARTS, TEXT).map("".join).filter(bool)
NAMES = "100%_Love", "[REC]", "a#b#c", "Face/Off", "a b", "Mr."


@given(iris=st.lists(IRIS, min_size=6, max_size=6, unique=True), item=TEXT, text=TEXT)
@example(iris=[f"http://dbpedia.org/resource/{name}" for name in NAMES], item="a>b", text='"\\\n')
@example(iris=[f"https://schema.org/{name}" for name in NAMES], item="%", text="\x00")
def test_it_parses_whatever_the_source_and_the_catalogue_gave(tmp_path_factory, iris, item, text):
    root, concept, cut, page, person, endpoint = iris
    films = pd.DataFrame({"item": ["1"], "title": ["Film"], "genres": [f"g{text}"]})
    dataset = Dataset.from_frames(films)
    item = f"i{item}"
    # Past the reader, which would tidy some of this text.
    dataset = replace(dataset, items=dataset.items.assign(item=item, title=f"t{text}"), edition=f"e{text}")
    links = pd.DataFrame({"item": [item], "iri": [page], "confidence": [0.5], "evidence": [text]})
    taxonomy = Taxonomy(
        f"s{text}",
        (root,),
        {root: (), concept: (root,)},
        {concept: text},
        cut=((concept, cut),),
        licence=page,
    )
    graph = FilmGraph(
        taxonomy,
        links,
        attributes=pd.DataFrame({"item": [item], "concept": [concept]}),
        people=pd.DataFrame({"item": [item], "role": ["director"], "person": [person]}),
        abstracts=pd.DataFrame({"item": [item], "text": [text]}),
    )
    provenance = Provenance(Linking(links, links[:0]), "0", "0", files=[(text, "0")], endpoints=[endpoint])
    folder = tmp_path_factory.mktemp("rdf")
    export(Corpus(dataset, {taxonomy.name: graph}), {taxonomy.name: provenance}, folder, "rdf", name="any")

    strict = {quad.triple for quad in pyoxigraph.parse(path=folder / "rdf/any.ttl")}
    parsed = Graph().parse(folder / "rdf/any.ttl")
    assert len(parsed) == len(strict)
    film = URIRef(item_iri(dataset.edition, item))
    for predicate in OWL.sameAs, DCTERMS.subject, OURS.director:
        [value] = parsed.objects(film, predicate)
        assert (str(predicate), str(value)) in {(t.predicate.value, t.object.value) for t in strict}
