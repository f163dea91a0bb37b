"""The RDF graph behind `query`: the RDF export, plus abstracts and rating summaries."""

from collections.abc import Iterator, Mapping

import numpy as np

from cinetaxa.exports.contents import ExportContents, Provenance
from cinetaxa.exports.formats import rdf
from cinetaxa.features import Corpus
from cinetaxa.linking import item_iri
from cinetaxa.rdf import CINETAXA, DCTERMS, RDFS, XSD, iri_term, literal_term
from cinetaxa.tags import HIERARCHY_INFLUENCE


def query_triples(corpus: Corpus, provenance: Mapping[str, Provenance]) -> Iterator[str]:
    """A corpus as N-Triples, without its single ratings and taggings. A triple may come twice."""
    contents = ExportContents("", corpus, provenance, None, HIERARCHY_INFLUENCE)
    yield from rdf.triples(contents)
    yield from _rating_summaries(contents)
    for graph in contents.graphs.values():
        # With no language tag, so that a concept is named in a query as a film or a person is.
        for concept in graph.taxonomy.parents:
            yield f"{iri_term(concept)} <{RDFS.label}> {literal_term(graph.taxonomy.label(concept))} .\n"
        for item, text in graph.abstracts[["item", "text"]].to_numpy().tolist():
            film = iri_term(item_iri(corpus.dataset.edition, item))
            yield f"{film} <{DCTERMS.abstract}> {literal_term(text)} .\n"


def _rating_summaries(contents: ExportContents) -> Iterator[str]:
    counts = contents.ratings_per_film.tolist()
    sums = np.bincount(contents.items, contents.dataset.ratings["rating"], len(counts)).tolist()
    for film, count, total in zip(map(iri_term, contents.ids.items["iri"]), counts, sums, strict=True):
        yield f"{film} <{CINETAXA.ratingCount}> {literal_term(str(count), datatype=XSD.integer)} .\n"
        if count:
            mean = literal_term(f"{total / count:.4f}", datatype=XSD.decimal)
            yield f"{film} <{CINETAXA.meanRating}> {mean} .\n"
