"""Writing a taxonomy as a SKOS concept scheme."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from cinetaxa.rdf import CINETAXA, DCTERMS, RDF, SKOS, iri_term, literal_term, prefixes, urn, write_rdf
from cinetaxa.taxonomy.traversal import Edge

PREFIXES = prefixes("skos", "dct", "cinetaxa")
"""The namespaces that a taxonomy's triples use, by prefix."""

SKOS_FILE = "taxonomy.nt"
"""The name of the N-Triples file in a saved taxonomy's folder."""


class ConceptScheme(Protocol):
    """The members of a `Taxonomy` that SKOS records."""

    @property
    def name(self) -> str: ...
    @property
    def roots(self) -> Sequence[str]: ...
    @property
    def parents(self) -> Mapping[str, Sequence[str]]: ...
    @property
    def cut(self) -> Collection[Edge]: ...
    @property
    def inferred(self) -> Collection[Edge]: ...
    @property
    def stopped(self) -> str: ...
    @property
    def language(self) -> str: ...
    @property
    def label_languages(self) -> Mapping[str, str]: ...
    @property
    def licence(self) -> str: ...
    def label(self, iri: str) -> str: ...


def ntriples(taxonomy: ConceptScheme) -> Iterator[str]:
    """A taxonomy as lines of N-Triples, in a fixed order: the scheme's triples, then each concept's."""
    scheme = iri_term(urn("scheme", taxonomy.name))
    term = {concept: iri_term(concept) for concept in taxonomy.parents}
    yield f"{scheme} {RDF.type.n3()} {SKOS.ConceptScheme.n3()} .\n"
    yield f"{scheme} {DCTERMS.title.n3()} {literal_term(taxonomy.name)} .\n"
    if taxonomy.licence:
        yield licence_triple(taxonomy.name, taxonomy.licence)
    if taxonomy.stopped:
        yield f"{scheme} {CINETAXA.stopped.n3()} {literal_term(taxonomy.stopped)} .\n"
    annotations: dict[str, list[str]] = {}  # by concept: a predicate and its object
    for root in taxonomy.roots:
        yield f"{scheme} {SKOS.hasTopConcept.n3()} {term[root]} .\n"
        annotations[root] = [f"{SKOS.topConceptOf.n3()} {scheme}"]
    for edges, predicate in (taxonomy.inferred, CINETAXA.inferredParent), (taxonomy.cut, CINETAXA.cutParent):
        for child, parent in sorted(edges):
            annotations.setdefault(child, []).append(f"{predicate.n3()} {iri_term(parent)}")

    # rdflib makes a new term at each look-up, so those of the long loop are made once.
    is_concept, in_scheme = f"{RDF.type.n3()} {SKOS.Concept.n3()}", f"{SKOS.inScheme.n3()} {scheme}"
    pref_label, broader = SKOS.prefLabel.n3(), SKOS.broader.n3()
    for concept, subject in sorted(term.items()):
        language = taxonomy.label_languages.get(concept, taxonomy.language)
        label = literal_term(taxonomy.label(concept), language=language)
        yield f"{subject} {is_concept} .\n{subject} {in_scheme} .\n{subject} {pref_label} {label} .\n"
        for parent in taxonomy.parents[concept]:
            yield f"{subject} {broader} {term[parent]} .\n"
        for annotation in annotations.get(concept, ()):
            yield f"{subject} {annotation} .\n"


def licence_triple(name: str, licence: str) -> str:
    """The line of N-Triples that gives the scheme of this name a licence, which is a URL or a text."""
    value = iri_term(licence) if "://" in licence else literal_term(licence)
    return f"{iri_term(urn('scheme', name))} {DCTERMS.license.n3()} {value} .\n"


def write_skos(taxonomy: ConceptScheme, path: str | Path) -> None:
    """Write a taxonomy as SKOS, atomically. Equal taxonomies give equal bytes.

    The extension chooses N-Triples, Turtle, RDF/XML or JSON-LD, and may be followed by `.gz`.
    """
    write_rdf(ntriples(taxonomy), path, PREFIXES)


def copy_skos(folder: Path, path: str | Path) -> None:
    """Write the taxonomy saved in `folder` as `write_skos` would, without loading it."""
    with (folder / SKOS_FILE).open(encoding="utf-8", newline="\n") as lines:
        write_rdf(lines, path, PREFIXES)
