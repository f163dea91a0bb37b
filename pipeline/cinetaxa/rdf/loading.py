"""Loading RDF files into an Oxigraph store, with errors that name the file, the line and the cause.

Nested syntaxes are checked first, because Oxigraph takes RDF/XML that is cut short for a whole file, sets
no limit on entities, and crashes on deep JSON-LD.
"""

import codecs
import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.parsers import expat

from pyoxigraph import DefaultGraph, Literal, NamedNode, Quad, RdfFormat, Store, parse

from cinetaxa.errors import InputError
from cinetaxa.rdf.iris import escape_iri, is_iri
from cinetaxa.rdf.reading import (
    READ_WHOLE_BYTES,
    decompressed,
    estimate_size,
    first_bytes,
    is_sliceable,
    syntax_error_cause,
)
from cinetaxa.rdf.syntaxes import input_syntax
from cinetaxa.text import counted, one_line

log = logging.getLogger(__name__)

MAX_NESTING = 200
_TOO_DEEP = f"nested more than {MAX_NESTING} deep."
_LISTED = 10

_XML = re.compile(rb"\s*<(\?xml|!|[\w:.-]+\s+[\w:]+\s*=|html>|\w+><\w+>)")
_XML_ENCODING = re.compile(rb"""<\?xml[^>]*?( encoding\s*=\s*["']([\w.-]+)["'])""")
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')
# The syntaxes that Protégé offers besides RDF. It gives them the extension .owl too.
_NOT_RDF = {
    "OWL/XML": re.compile(rb"\A(\s|<[?!][^<>]*+>?|\]>)*+<(\w+:)?Ontology\s(?![^>]*rdf:about)"),
    "OWL's functional syntax": re.compile(rb"^(Prefix|Ontology)\(", re.MULTILINE),
    "Manchester syntax": re.compile(rb"^(Prefix: +[\w-]*: +<|Ontology: +<)", re.MULTILINE),
    "the OBO format": re.compile(rb"\Aformat-version:"),
}


def load_rdf(store: Store, file: Path) -> None:
    """Add a file's triples, from all of its graphs, to a store's default graph.

    Illegal IRIs are percent-encoded, as in a slice, and listed in a warning.

    Raises:
        InputError: The file is damaged or malformed.
    """
    syntax = _syntax(file)
    if syntax == RdfFormat.RDF_XML:
        _check_xml(file)
    elif syntax == RdfFormat.JSON_LD:
        _check_json(file)
    # Relative IRIs, such as `<>`, resolve against the name alone, so the file's place changes no result.
    base = None if input_syntax(file) in ("nt", "nq") else f"file:///{quote(file.name, errors='replace')}"
    try:
        with _opened(file) as text:
            if syntax in (RdfFormat.N_QUADS, RdfFormat.TRIG, RdfFormat.JSON_LD):
                quads = parse(text, syntax, base_iri=base, rename_blank_nodes=True)
                store.bulk_extend(Quad(quad.subject, quad.predicate, quad.object) for quad in quads)
            else:
                # On bytes the parser never waits for the GIL, and so can run beside other work.
                is_small = not isinstance(text, bytes) and estimate_size(file).size <= READ_WHOLE_BYTES
                store.bulk_load(text.read() if is_small else text, syntax, base_iri=base)
    except SyntaxError as error:
        _load_mended(store, file, syntax, base, error)


def _syntax(file: Path) -> RdfFormat:
    """A file's syntax. Its start outweighs its name, since editors save any syntax under any extension."""
    named, start = input_syntax(file) or "", first_bytes(file)
    for name, pattern in _NOT_RDF.items() if named == "rdf" else ():
        if pattern.search(start):
            raise InputError(f"{file} is in {name}, which is not RDF. Save it as RDF/XML or Turtle.")
    if _XML.match(start) or (named == "rdf" and not start.strip()):
        return RdfFormat.RDF_XML
    if _JSON.match(start):
        return RdfFormat.JSON_LD
    # Turtle includes N-Triples, and also reads Freebase's bare numbers.
    return (named not in ("nt", "rdf") and RdfFormat.from_extension(named)) or RdfFormat.TURTLE


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    """Yield a file's text in UTF-8, as a stream or as bytes. XML may declare another encoding."""
    declared = _XML_ENCODING.match(first_bytes(file))
    with file.open("rb") as raw, decompressed(raw, file) as stream:
        try:
            if declared and (encoding := codecs.lookup(declared[2].decode()).name) != "utf-8":
                yield stream.read().replace(declared[1], b"", 1).decode(encoding).encode()
            else:
                yield stream
        except (LookupError, UnicodeError):
            raise InputError(f"{file} is not in the encoding that it declares. Save it as UTF-8.") from None
        except MemoryError:  # how the parser says that its buffer is full
            raise InputError(f"{file}: a term is over 16 MiB long; is a quote left open?") from None


def _load_mended(store: Store, file: Path, syntax: RdfFormat, base: str | None, first: SyntaxError) -> None:
    """Load a file whose only faults are illegal IRIs and language tags. `first` is its first fault."""
    illegal: dict[str, None] = {}

    def mended(term: Any) -> Any:
        if type(term) is NamedNode and not is_iri(term.value):
            if re.search("[<\n]", term.value):  # a bracket was left open, and has swallowed what follows
                raise _malformed(file, first)
            illegal[f"<{term.value}>"] = None
            return NamedNode(escape_iri(term.value))
        if type(term) is Literal and (tag := term.language) is not None and ("_" in tag or not tag):
            illegal[f'the language "{tag}"'] = None
            return Literal(term.value, language=tag.replace("_", "-") or None)
        return term

    with _opened(file) as text:
        quads = parse(text, syntax, base_iri=base, rename_blank_nodes=True, lenient=True)
        try:
            store.bulk_extend(
                Quad(mended(quad.subject), mended(quad.predicate), mended(quad.object))
                for quad in quads
                if syntax != RdfFormat.N3 or type(quad.graph_name) is DefaultGraph  # N3 only quotes the rest
            )
        except SyntaxError as error:
            raise _malformed(file, error if illegal else first) from None
        except ValueError:
            raise _malformed(file, first) from None
    if not illegal:
        raise _malformed(file, first)
    listed = ", ".join(one_line(term)[:200] for term in list(illegal)[:_LISTED])
    place = f"{file}, from line {first.lineno}" if first.lineno else file
    log.warning(
        f"{place}: mended {counted(len(illegal), 'illegal term')}: {listed}"
        + (" and more" if len(illegal) > _LISTED else "")
    )


def _malformed(file: Path, error: SyntaxError) -> InputError:
    cause = syntax_error_cause(error) + "."
    if is_sliceable(file):
        cause += " Correct it, or if this is a dump, use `cinetaxa slice`, which mends or skips bad lines."
    if not error.lineno:
        return InputError(f"{file}: {cause}")
    # A missing dot is noticed only when the next statement starts.
    late = error.offset == 1 and "dot is expected" in cause
    return InputError.at(file, error.lineno - late, cause)


def _check_xml(file: Path) -> None:
    parser, depth = expat.ParserCreate("utf-8"), 0

    def move(step: int) -> None:
        nonlocal depth
        depth += step
        if depth > MAX_NESTING:
            raise InputError.at(file, parser.CurrentLineNumber, _TOO_DEEP)

    parser.StartElementHandler = lambda name, attributes: move(1)
    parser.EndElementHandler = lambda name: move(-1)
    with _opened(file) as text:
        try:
            parser.Parse(text, True) if isinstance(text, bytes) else parser.ParseFile(text)
        except expat.ExpatError as error:
            cause = f"not well-formed XML in UTF-8 ({expat.ErrorString(error.code)})."
            raise InputError.at(file, error.lineno, cause) from None


def _check_json(file: Path) -> None:
    with file.open("rb") as raw, decompressed(raw, file) as stream:
        try:
            level = [json.load(stream)]
        except RecursionError:
            raise InputError(f"{file}: {_TOO_DEEP}") from None
        except ValueError as error:
            raise InputError(f"{file}: not JSON in UTF-8: {error}.") from None
    for _ in range(MAX_NESTING):
        inside = (
            part.values() if isinstance(part, dict) else part
            for part in level
            if isinstance(part, dict | list)
        )
        level = [value for values in inside for value in values]
    if any(isinstance(part, dict | list) for part in level):
        raise InputError(f"{file}: {_TOO_DEEP}")
