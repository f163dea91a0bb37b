"""A taxonomy as SKOS, in the syntax that a file's extension names."""

import gzip
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import quote

from cinetaxa.errors import InputError
from cinetaxa.files import atomic_file

if TYPE_CHECKING:
    from cinetaxa.taxonomy.graph import Taxonomy

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_TERMS = "http://purl.org/dc/terms/"
_OURS = "urn:cinetaxa:terms#"
_TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
PREFIXES = {"skos": _SKOS, "dct": _TERMS, "cinetaxa": _OURS}

SAVED = "taxonomy.nt"

_EXTENSIONS = (".nt", ".ttl", ".rdf", ".xml", ".jsonld")
_FORBIDDEN = r'\x00-\x20<>"{}|^`\\\x7f-\x9f'
_ILLEGAL = re.compile(rf"[{_FORBIDDEN}]|%(?![0-9A-Fa-f]{{2}})")
_SUSPECT = re.compile(f"[{_FORBIDDEN}%]")  # one class is searched several times as fast


def iri_term(iri: str) -> str:
    """An IRI in N-Triples. Endpoints hold some that no RDF syntax allows, which are percent-encoded."""
    if _SUSPECT.search(iri):
        iri = _ILLEGAL.sub(lambda found: quote(found[0]), iri)
    return f"<{iri}>"


def literal_term(text: str) -> str:
    """A plain literal in N-Triples."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "\\r")
    return f'"{escaped}"'


def ntriples(taxonomy: "Taxonomy") -> Iterator[str]:
    """N-Triples in a fixed order: the scheme's, then each concept's."""
    scheme = f"<urn:cinetaxa:scheme:{quote(taxonomy.name)}>"
    term = {concept: iri_term(concept) for concept in taxonomy.parents}
    language = f"@{taxonomy.language}" if taxonomy.language else ""
    yield f"{scheme} {_TYPE} <{_SKOS}ConceptScheme> .\n"
    yield f"{scheme} <{_TERMS}title> {literal_term(taxonomy.name)} .\n"
    if licence := taxonomy.licence:
        terms = iri_term(licence) if "://" in licence else literal_term(licence)
        yield f"{scheme} <{_TERMS}license> {terms} .\n"
    if taxonomy.stopped:
        yield f"{scheme} <{_OURS}stopped> {literal_term(taxonomy.stopped)} .\n"
    notes: dict[str, list[str]] = {}
    for root in taxonomy.roots:
        yield f"{scheme} <{_SKOS}hasTopConcept> {term[root]} .\n"
        notes[root] = [f"<{_SKOS}topConceptOf> {scheme}"]
    for name, edges in (("inferredParent", taxonomy.inferred), ("cutParent", taxonomy.cut)):
        for child, parent in sorted(edges):
            notes.setdefault(child, []).append(f"<{_OURS}{name}> {iri_term(parent)}")
    for concept in sorted(term):
        subject = term[concept]
        yield (
            f"{subject} {_TYPE} <{_SKOS}Concept> .\n"
            f"{subject} <{_SKOS}inScheme> {scheme} .\n"
            f"{subject} <{_SKOS}prefLabel> {literal_term(taxonomy.label(concept))}{language} .\n"
        )
        for parent in taxonomy.parents[concept]:
            yield f"{subject} <{_SKOS}broader> {term[parent]} .\n"
        for note in notes.get(concept, ()):
            yield f"{subject} {note} .\n"


def skos_syntax(path: Path) -> str:
    """The extension that names the syntax, less any `.gz`. Call it early to refuse before a long walk."""
    extension = Path(path.name.lower().removesuffix(".gz")).suffix
    if extension not in _EXTENSIONS:
        raise InputError(f"{path}: end the name in {', '.join(_EXTENSIONS)}, with or without .gz.")
    return extension


def write_skos(taxonomy: "Taxonomy", path: str | Path) -> None:
    """Write N-Triples, Turtle, RDF/XML or JSON-LD, atomically. Equal taxonomies give equal bytes."""
    write_rdf(ntriples(taxonomy), path, PREFIXES)


def copy_skos(folder: Path, path: str | Path) -> None:
    """What `write_skos` writes, from a folder that `Taxonomy.save` filled."""
    with (folder / SAVED).open(encoding="utf-8", newline="\n") as lines:
        write_rdf(lines, path, PREFIXES)


def write_rdf(lines: Iterable[str], path: str | Path, prefixes: Mapping[str, str]) -> None:
    """Write lines of N-Triples, each with its line end, in their order and in the extension's syntax."""
    path = Path(path)
    extension = skos_syntax(path)
    unwritten = iter(lines)
    blocks = iter(lambda: "".join(islice(unwritten, 10_000)).encode(), b"")
    with atomic_file(path) as partial, ExitStack() as stack:
        stream: IO[bytes] | Any = stack.enter_context(partial.open("wb"))
        if path.suffix.lower() == ".gz":
            # With no name and no time in its header, the archive is reproducible too.
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
        if extension == ".nt":
            stream.writelines(blocks)
            return

        from pyoxigraph import RdfFormat, parse, serialize

        quads = (quad for block in blocks for quad in parse(block, RdfFormat.N_TRIPLES, lenient=True))
        serialize(quads, stream, RdfFormat.from_extension(extension[1:]), prefixes=dict(prefixes))
