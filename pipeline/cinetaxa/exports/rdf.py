"""The taxonomies as SKOS, the films with their links and facts, and PROV for all of it."""

from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path

from cinetaxa import __version__
from cinetaxa.exports.bundle import Bundle, Note, Provenance
from cinetaxa.exports.ids import FILM, TYPE
from cinetaxa.exports.terms import editions_in
from cinetaxa.files import write_text
from cinetaxa.linking import item_iri
from cinetaxa.rdf import iri_term, literal_term, urn, write_rdf
from cinetaxa.storage import digest
from cinetaxa.taxonomy import PREFIXES, ntriples

_PREFIXES = PREFIXES | {
    "owl": "http://www.w3.org/2002/07/owl#",
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "schema": "https://schema.org/",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
_AGENT = f"<{urn('software', __version__)}>"


def notes(bundle: Bundle) -> Iterator[Note]:
    yield Note("It describes the films: ratings, tags and weights are not in it.")


def _term(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"<{_PREFIXES[prefix]}{local}>"


def _about(subject: str, *statements: tuple[str, str]) -> str:
    return "".join(f"{subject} {_term(predicate)} {value} .\n" for predicate, value in statements)


def _a(name: str) -> tuple[str, str]:
    return "rdf:type", _term(name)


def _typed(value: object, datatype: str) -> str:
    return f'"{value}"^^{_term(datatype)}'


def _files(owner: str, hashes: Iterable[tuple[str, str]]) -> Iterator[str]:
    for name, sha in hashes:
        file = f"<{urn('sha256', sha)}>"
        yield _about(owner, ("prov:hadMember", file))
        yield _about(
            file,
            _a("prov:Entity"),
            ("rdfs:label", literal_term(name)),
            ("cinetaxa:sha256", literal_term(sha)),
        )


def _source(name: str, origin: Provenance, bundle: Bundle, catalogue: str) -> Iterator[str]:
    """One source, the activity that read it, and the scheme and the links that came of that."""
    graph = bundle.corpus.graphs[name]
    source, activity, links = (f"<{urn(kind, name, origin.snapshot)}>" for kind in ("source", "run", "links"))
    yield _about(source, _a("prov:Entity"), _a("prov:Collection"), ("rdfs:label", literal_term(name)))
    yield _about(source, *(("prov:atLocation", iri_term(url)) for url in origin.endpoints))
    yield from _files(source, origin.files)
    yield _about(
        activity,
        _a("prov:Activity"),
        ("prov:wasAssociatedWith", _AGENT),
        ("prov:used", source),
        ("prov:used", catalogue),
        ("cinetaxa:recipe", literal_term(origin.recipe)),
        ("cinetaxa:snapshot", literal_term(origin.snapshot)),
    )
    made = _a("prov:Entity"), ("prov:wasGeneratedBy", activity), ("prov:wasDerivedFrom", source)
    yield _about(links, *made, ("prov:wasDerivedFrom", catalogue))
    yield _about(f"<{urn('scheme', name)}>", *made)
    yield from ntriples(graph.taxonomy)
    edition = bundle.dataset.edition
    for item, iri, confidence, evidence in graph.links[["item", "iri", "confidence", "evidence"]].to_numpy():
        film = f"<{item_iri(edition, item)}>"
        yield _about(film, ("owl:sameAs", iri_term(iri)))
        yield _about(
            f"<{urn(edition, 'link', name, item)}>",
            _a("rdf:Statement"),
            ("rdf:subject", film),
            ("rdf:predicate", _term("owl:sameAs")),
            ("rdf:object", iri_term(iri)),
            ("cinetaxa:confidence", _typed(f"{confidence:.4f}", "xsd:decimal")),
            ("cinetaxa:evidence", literal_term(evidence)),
            ("dct:isPartOf", links),
        )


def _entities(bundle: Bundle, catalogue: str) -> Iterator[str]:
    """Each entity's number in the other formats, and each film's facts."""
    ids = bundle.ids
    terms = list(map(iri_term, ids.entities["iri"].tolist()))
    relations = list(map(iri_term, ids.relations["iri"].tolist()))
    originals = ids.items["original"].tolist()
    for number, (label, kind) in enumerate(ids.entities[["label", "kind"]].to_numpy().tolist()):
        yield _about(terms[number], ("cinetaxa:id", _typed(number, "xsd:integer")))
        if label and kind in ("item", "genre"):
            yield _about(terms[number], ("rdfs:label", literal_term(label)))
        if kind == "item":
            identifier = "dct:identifier", literal_term(originals[number])
            yield _about(terms[number], ("rdf:type", f"<{FILM}>"), identifier, ("dct:isPartOf", catalogue))
    facts = ids.triples.loc[ids.triples["head"] < len(originals), ["head", "relation", "tail"]]
    for head, relation, tail in zip(*(facts[column].tolist() for column in facts), strict=True):
        if relations[relation] != f"<{TYPE}>":
            yield f"{terms[head]} {relations[relation]} {terms[tail]} .\n"


def _triples(bundle: Bundle) -> Iterator[str]:
    dataset = bundle.dataset
    catalogue = f"<{urn(dataset.edition, 'data', digest(dict(dataset.checksums))[:16])}>"
    yield _about(_AGENT, _a("prov:SoftwareAgent"), ("rdfs:label", literal_term(f"cinetaxa {__version__}")))
    yield _about(catalogue, _a("prov:Entity"), _a("prov:Collection"))
    yield _about(catalogue, ("rdfs:label", literal_term(dataset.edition)))
    for edition in editions_in(dataset):
        yield _about(catalogue, ("dct:rights", literal_term(f"{edition.name}: {edition.licence}")))
    yield from _files(catalogue, sorted(dataset.checksums.items()))
    for name, origin in bundle.origins.items():
        yield from _source(name, origin, bundle, catalogue)
    yield from _entities(bundle, catalogue)


def write(bundle: Bundle, folder: Path) -> None:
    write_rdf(_triples(bundle), folder / f"{bundle.name}.ttl", _PREFIXES)
    write_text(
        folder / "shacl" / "shapes.ttl", files("cinetaxa.exports").joinpath("shapes.ttl").read_text("utf-8")
    )
