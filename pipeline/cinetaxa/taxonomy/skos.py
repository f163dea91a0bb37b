"""A taxonomy as SKOS, in the syntax that a file's extension names."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from cinetaxa.rdf import CINETAXA, DCTERMS, RDF, SKOS, iri_term, literal_term, prefixes, urn, write_rdf

if TYPE_CHECKING:
    from cinetaxa.taxonomy.graph import Taxonomy

PREFIXES = prefixes("skos", "dct", "cinetaxa")
SAVED = "taxonomy.nt"
_TYPE = RDF.type.n3()


def ntriples(taxonomy: "Taxonomy") -> Iterator[str]:
    """N-Triples in a fixed order: the scheme's, then each concept's."""
    scheme = f"<{urn('scheme', taxonomy.name)}>"
    term = {concept: iri_term(concept) for concept in taxonomy.parents}
    language = f"@{taxonomy.language}" if taxonomy.language else ""
    yield f"{scheme} {_TYPE} <{SKOS}ConceptScheme> .\n"
    yield f"{scheme} <{DCTERMS}title> {literal_term(taxonomy.name)} .\n"
    if licence := taxonomy.licence:
        terms = iri_term(licence) if "://" in licence else literal_term(licence)
        yield f"{scheme} <{DCTERMS}license> {terms} .\n"
    if taxonomy.stopped:
        yield f"{scheme} <{CINETAXA}stopped> {literal_term(taxonomy.stopped)} .\n"
    notes: dict[str, list[str]] = {}
    for root in taxonomy.roots:
        yield f"{scheme} <{SKOS}hasTopConcept> {term[root]} .\n"
        notes[root] = [f"<{SKOS}topConceptOf> {scheme}"]
    for name, edges in (("inferredParent", taxonomy.inferred), ("cutParent", taxonomy.cut)):
        for child, parent in sorted(edges):
            notes.setdefault(child, []).append(f"<{CINETAXA}{name}> {iri_term(parent)}")
    for concept in sorted(term):
        subject = term[concept]
        yield (
            f"{subject} {_TYPE} <{SKOS}Concept> .\n"
            f"{subject} <{SKOS}inScheme> {scheme} .\n"
            f"{subject} <{SKOS}prefLabel> {literal_term(taxonomy.label(concept))}{language} .\n"
        )
        for parent in taxonomy.parents[concept]:
            yield f"{subject} <{SKOS}broader> {term[parent]} .\n"
        for note in notes.get(concept, ()):
            yield f"{subject} {note} .\n"


def write_skos(taxonomy: "Taxonomy", path: str | Path) -> None:
    """Write N-Triples, Turtle, RDF/XML or JSON-LD, atomically. Equal taxonomies give equal bytes."""
    write_rdf(ntriples(taxonomy), path, PREFIXES)


def copy_skos(folder: Path, path: str | Path) -> None:
    """What `write_skos` writes, from a folder that `Taxonomy.save` filled."""
    with (folder / SAVED).open(encoding="utf-8", newline="\n") as lines:
        write_rdf(lines, path, PREFIXES)
