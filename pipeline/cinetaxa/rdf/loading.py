"""Loading RDF files into an Oxigraph store, with errors that name the file, the line and the cause.

Nested syntaxes are checked first, because Oxigraph takes RDF/XML that is cut short for a whole file, sets
no limit on entities, and crashes on deep JSON-LD.
"""

import json
from pathlib import Path
from xml.parsers import expat

from pyoxigraph import RdfFormat, Store

from cinetaxa.errors import InputError
from cinetaxa.rdf.reading import decompressed, syntax_error_cause
from cinetaxa.rdf.syntaxes import input_syntax

MAX_NESTING = 200
_TOO_DEEP = f"nested more than {MAX_NESTING} deep."

# Turtle includes N-Triples, and also reads Freebase's bare numbers.
_FORMATS = {
    "nt": RdfFormat.TURTLE,
    "ttl": RdfFormat.TURTLE,
    "rdf": RdfFormat.RDF_XML,
    "jsonld": RdfFormat.JSON_LD,
}


def load_rdf(store: Store, file: Path) -> None:
    """Add a file's triples to a store, in the syntax that its name stands for.

    Raises:
        InputError: The file is damaged or malformed.
    """
    syntax = input_syntax(file) or ""
    if syntax == "rdf":
        _check_xml(file)
    elif syntax == "jsonld":
        _check_json(file)
    with file.open("rb") as raw, decompressed(raw, file) as stream:
        try:
            store.bulk_load(stream, _FORMATS[syntax])
        except SyntaxError as error:
            raise _malformed(file, error) from None
        except MemoryError:  # how the parser says that its buffer is full
            raise InputError(f"{file}: a term is over 16 MiB long; is a quote left open?") from None


def _malformed(file: Path, error: SyntaxError) -> InputError:
    cause = syntax_error_cause(error) + "."
    if input_syntax(file) in ("nt", "ttl"):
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
    with file.open("rb") as raw, decompressed(raw, file) as stream:
        try:
            parser.ParseFile(stream)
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
