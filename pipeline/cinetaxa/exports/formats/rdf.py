"""The RDF format: taxonomies as SKOS, films with their links and facts, and PROV provenance."""

from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path

import pandas as pd

from cinetaxa import __version__
from cinetaxa.curation import CURATED, Curated, curation_inputs
from cinetaxa.exports.contents import ExportContents, LoaderNote, Provenance
from cinetaxa.exports.licences import editions_in
from cinetaxa.files import write_text
from cinetaxa.linking import item_iri
from cinetaxa.rdf import (
    CINETAXA,
    DCTERMS,
    OWL,
    PROV,
    RDF,
    RDFS,
    SDO,
    XSD,
    iri_term,
    literal_term,
    prefixes,
    urn,
    write_rdf,
)
from cinetaxa.storage import digest, digest_table
from cinetaxa.taxonomy import ntriples

HOLDS_RATINGS = False

_PREFIXES = prefixes("skos", "dct", "cinetaxa", "owl", "prov", "rdf", "rdfs", "schema", "xsd")
_AGENT = iri_term(urn("software", __version__))


def notes(contents: ExportContents) -> Iterator[LoaderNote]:
    """What the RDF file leaves out."""
    yield LoaderNote("It describes the films: ratings, tags and weights are not in it.")


def _about(subject: str, *statements: tuple[str, str]) -> str:
    """N-Triples about one subject. A statement is a predicate's IRI and an object in N-Triples."""
    return "".join(f"{subject} <{predicate}> {value} .\n" for predicate, value in statements)


def _is_a(rdf_class: str) -> tuple[str, str]:
    return RDF.type, iri_term(rdf_class)


def _files(owner: str, hashes: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Triples that list the input files of `owner`, with their hashes."""
    for name, sha in hashes:
        file = iri_term(urn("sha256", sha))
        yield _about(owner, (PROV.hadMember, file))
        yield _about(
            file,
            _is_a(PROV.Entity),
            (RDFS.label, literal_term(name)),
            (CINETAXA.sha256, literal_term(sha)),
        )


def _source(name: str, provenance: Provenance, contents: ExportContents, catalogue: str) -> Iterator[str]:
    """Triples for one source: its provenance, its concept scheme and its links."""
    graph = contents.graphs[name]
    source, activity, links = (
        iri_term(urn(kind, name, provenance.snapshot)) for kind in ("source", "run", "links")
    )
    yield _about(source, _is_a(PROV.Entity), _is_a(PROV.Collection), (RDFS.label, literal_term(name)))
    yield _about(source, *((PROV.atLocation, iri_term(url)) for url in provenance.endpoints))
    yield from _files(source, provenance.files)
    yield _about(
        activity,
        _is_a(PROV.Activity),
        (PROV.wasAssociatedWith, _AGENT),
        (PROV.used, source),
        (PROV.used, catalogue),
        (CINETAXA.recipe, literal_term(provenance.recipe)),
        (CINETAXA.snapshot, literal_term(provenance.snapshot)),
    )
    made = _is_a(PROV.Entity), (PROV.wasGeneratedBy, activity), (PROV.wasDerivedFrom, source)
    yield _about(links, *made, (PROV.wasDerivedFrom, catalogue))
    yield _about(iri_term(urn("scheme", name)), *made)
    yield from ntriples(graph.taxonomy)
    edition = contents.dataset.edition
    for item, iri, confidence, evidence in graph.links[["item", "iri", "confidence", "evidence"]].to_numpy():
        film = iri_term(item_iri(edition, item))
        yield _about(film, (OWL.sameAs, iri_term(iri)))
        yield _about(
            iri_term(urn(edition, "link", name, item)),
            _is_a(RDF.Statement),
            (RDF.subject, film),
            (RDF.predicate, iri_term(OWL.sameAs)),
            (RDF.object, iri_term(iri)),
            (CINETAXA.confidence, literal_term(f"{confidence:.4f}", datatype=XSD.decimal)),
            (CINETAXA.evidence, literal_term(evidence)),
            (DCTERMS.isPartOf, links),
        )


def _curated(curated: Curated, contents: ExportContents, catalogue: str) -> Iterator[str]:
    """Triples for `curated`: its scheme with alternative labels and mappings, and what it was made from."""
    lines, recipe = list(curated.ntriples()), curation_inputs()
    snapshot = digest([lines, digest_table(curated.attributes)])
    activity, rules = iri_term(urn("run", CURATED, snapshot)), iri_term(urn("rules", recipe))
    inputs = [catalogue, *(iri_term(urn("scheme", name)) for name in contents.provenance)]
    yield _about(rules, _is_a(PROV.Entity), (RDFS.label, literal_term("cinetaxa's curation rules")))
    yield _about(
        activity,
        _is_a(PROV.Activity),
        (PROV.wasAssociatedWith, _AGENT),
        *((PROV.used, entity) for entity in (rules, *inputs)),
        (CINETAXA.recipe, literal_term(recipe)),
        (CINETAXA.snapshot, literal_term(snapshot)),
    )
    derived = ((PROV.wasDerivedFrom, entity) for entity in inputs)
    yield _about(
        iri_term(urn("scheme", CURATED)), _is_a(PROV.Entity), (PROV.wasGeneratedBy, activity), *derived
    )
    yield from lines


def _entities(contents: ExportContents, catalogue: str) -> Iterator[str]:
    """Triples for each entity's export id, label and kind, and for each film's facts."""
    ids = contents.ids
    terms = list(map(iri_term, ids.entities["iri"].tolist()))
    relations = list(map(iri_term, ids.relations["iri"].tolist()))
    originals = ids.items["original"].tolist()
    for number, (label, kind) in enumerate(ids.entities[["label", "kind"]].to_numpy().tolist()):
        yield _about(terms[number], (CINETAXA.id, literal_term(str(number), datatype=XSD.integer)))
        if label and kind not in ("concept", "class"):
            yield _about(terms[number], (RDFS.label, literal_term(label)))
        if kind not in ("item", "concept", "class"):
            yield _about(terms[number], (CINETAXA.kind, literal_term(kind)))
        if kind == "item":
            identifier = DCTERMS.identifier, literal_term(originals[number])
            yield _about(terms[number], _is_a(SDO.Movie), identifier, (DCTERMS.isPartOf, catalogue))
    facts = ids.triples.loc[ids.triples["head"] < len(originals), ["head", "relation", "tail"]]
    rdf_type = iri_term(RDF.type)  # each film's type is written above
    for head, relation, tail in zip(*(facts[column].tolist() for column in facts), strict=True):
        if relations[relation] != rdf_type:
            yield f"{terms[head]} {relations[relation]} {terms[tail]} .\n"


def _catalogue_fields(contents: ExportContents) -> Iterator[str]:
    """Triples for each film's year and its ids on other sites."""
    films = contents.dataset.items
    for iri, year, imdb, tmdb in zip(
        contents.ids.items["iri"], films["year"], films["imdb"], films["tmdb"], strict=True
    ):
        if pd.notna(year):
            yield _about(iri_term(iri), (CINETAXA.year, literal_term(str(year), datatype=XSD.integer)))
        for site, id_ in ("imdb", imdb), ("tmdb", tmdb):
            if id_:
                yield _about(iri_term(iri), (CINETAXA[site], literal_term(id_)))


def triples(contents: ExportContents) -> Iterator[str]:
    """The whole graph as N-Triples, in a fixed order."""
    dataset = contents.dataset
    catalogue = iri_term(urn(dataset.edition, "data", digest(dict(dataset.checksums))[:16]))
    yield _about(_AGENT, _is_a(PROV.SoftwareAgent), (RDFS.label, literal_term(f"cinetaxa {__version__}")))
    yield _about(catalogue, _is_a(PROV.Entity), _is_a(PROV.Collection))
    yield _about(catalogue, (RDFS.label, literal_term(dataset.edition)))
    for edition in editions_in(dataset):
        yield _about(catalogue, (DCTERMS.rights, literal_term(f"{edition.name}: {edition.licence}")))
    yield from _files(catalogue, sorted(dataset.checksums.items()))
    for name, provenance in contents.provenance.items():
        yield from _source(name, provenance, contents, catalogue)
    if contents.corpus.curated is not None:
        yield from _curated(contents.corpus.curated, contents, catalogue)
    yield from _entities(contents, catalogue)
    yield from _catalogue_fields(contents)


def write(contents: ExportContents, folder: Path) -> None:
    """Write one Turtle file, and the SHACL shapes that it conforms to."""
    write_rdf(triples(contents), folder / f"{contents.name}.ttl", _PREFIXES)
    write_text(
        folder / "shacl" / "shapes.ttl",
        files("cinetaxa.exports.formats").joinpath("shapes.ttl").read_text("utf-8"),
    )
