"""The taggings' RDF parses in every syntax, whatever the data holds."""

from dataclasses import replace

import pyoxigraph
import pytest
import rdflib
from hypothesis import example, given, settings, strategies as st

from cinetaxa.features import Corpus, FilmGraph
from cinetaxa.rdf import MUTO, OWL
from cinetaxa.tags import tagging_triples, write_taggings
from cinetaxa.taxonomy import Taxonomy
from tests.recommenders.corpora import text_frame
from tests.tags import films

TEXT = st.text(
    st.sampled_from('%[]<>"\\#: \n\x00\xa0\uffff') | st.characters(codec="utf-8"), min_size=1, max_size=8
)
IRIS = TEXT | TEXT.map("http://example.org/".__add__)


@pytest.mark.parametrize("extension", ["nt", "ttl", "rdf", "jsonld"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@settings(max_examples=15)
@given(names=st.tuples(TEXT, TEXT, TEXT, TEXT, TEXT), page=IRIS, concept=IRIS)
@example(names=("a b", "#1", "<u>", 'say "hi"', "\x00"), page="http://x/100%_Love", concept="http://x/[REC]")
def test_any_taggings_parse(tmp_path_factory, extension, names, page, concept):
    edition, item, user, tag, title = names
    plain = films.dataset(titles=["Alien"])
    taggings = text_frame([(user, item, tag), (user + "2", item, "space")], ["user", "item", "tag"])
    items = plain.items.assign(item=item, title=title)
    dataset = replace(plain, edition=edition, items=items, taggings=taggings.assign(timestamp=10**9))
    graph = FilmGraph(
        Taxonomy("topics", ("urn:root",), {"urn:root": (), concept: ("urn:root",)}, {concept: "Space"}),
        text_frame([(item, page)], ["item", "iri"]),
        text_frame([(item, concept)], ["item", "concept"]),
        text_frame([], ["item", "role", "person"]),
        text_frame([], ["item", "text"]),
    )
    path = tmp_path_factory.mktemp("muto") / f"taggings.{extension}"
    corpus = Corpus(dataset, {"topics": graph})
    write_taggings(corpus, path)

    predicates = [quad.predicate.value for quad in pyoxigraph.parse(path=path)]
    assert [predicates.count(str(term)) for term in (MUTO.tagLabel, OWL.sameAs)] == [2, 1]
    assert str(MUTO.autoMeaning) in predicates
    assert len(rdflib.Graph().parse(path)) == len(predicates)
    if extension == "ttl":
        triples = pyoxigraph.parse("".join(tagging_triples(corpus)), pyoxigraph.RdfFormat.N_TRIPLES)
        assert list(pyoxigraph.parse(path=path)) == list(triples)
