"""Checks of nested files before Oxigraph reads them.

It takes RDF/XML that is cut short for a whole file, bounds no entities, and crashes on deep JSON-LD.
"""

import json
from pathlib import Path
from xml.parsers import expat

from cinetaxa.errors import InputError
from cinetaxa.sparql.reading import unpacked

MAX_NESTING = 200
_TOO_DEEP = f"nested more than {MAX_NESTING} deep."


def check_xml(file: Path) -> None:
    parser, depth = expat.ParserCreate("utf-8"), 0

    def move(step: int) -> None:
        nonlocal depth
        depth += step
        if depth > MAX_NESTING:
            raise InputError.at(file, parser.CurrentLineNumber, _TOO_DEEP)

    parser.StartElementHandler = lambda name, attributes: move(1)
    parser.EndElementHandler = lambda name: move(-1)
    with file.open("rb") as raw, unpacked(raw, file) as stream:
        try:
            parser.ParseFile(stream)
        except expat.ExpatError as error:
            cause = f"not well-formed XML in UTF-8 ({expat.ErrorString(error.code)})."
            raise InputError.at(file, error.lineno, cause) from None


def check_json(file: Path) -> None:
    with file.open("rb") as raw, unpacked(raw, file) as stream:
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
