"""Checking and mending the lines of a dump."""

import re

import pyarrow as pa
import pyarrow.compute as pc
from pyoxigraph import RdfFormat, parse, serialize

from cinetaxa.rdf import escape_iri, split_triple, syntax_error_cause, urn

_ESCAPE = re.compile(rb"\\u([0-9A-Fa-f]{4})|\\U(000[0-9A-Fa-f]{5})")
_PLAIN_IRI = r"<https?://[a-z0-9.-]+/[!$&-;=@-Z_a-z~]*(#[A-Za-z]+)?>"
_PLAIN_LITERAL = r'"[ !#-\[\]-~]*"(@[a-z]{2}|\^\^<http://www\.w3\.org/2001/XMLSchema#[A-Za-z]+>)?'
_PLAIN_LINE = rf"^{_PLAIN_IRI}[ \t]{_PLAIN_IRI}[ \t]({_PLAIN_IRI}|{_PLAIN_LITERAL})[ \t]\.\n$"


def unescaped(term: bytes) -> bytes:
    """An IRI with its `\\u` escapes spelled out, since one dump may write it both ways."""
    return _ESCAPE.sub(lambda code: chr(int(code[1] or code[2], 16)).encode(errors="replace"), term)


def spellings(iri: str) -> set[str]:
    """The ways in which dumps write an IRI: as it is, and in ASCII with escapes of either case."""

    def escaped(character: str, case: str) -> str:
        code = ord(character)
        return character if code < 128 else f"\\u{code:04{case}}" if code < 1 << 16 else f"\\U{code:08{case}}"

    return {iri, *("".join(escaped(character, case) for character in iri) for case in "xX")}


def with_scoped_blank_nodes(line: bytes, dump: int) -> bytes:
    """Prefix a line's blank node labels with its dump's number, since labels are local to a file."""
    if (
        b"_:" not in line
        or not (parts := split_triple(line))
        or not any(part.startswith(b"_:") for part in parts)
    ):
        return line
    return b" ".join([b"_:d%d_%s" % (dump, p[2:]) if p.startswith(b"_:") else p for p in parts] + [b".\n"])


def unusual_lines(lines: pa.LargeBinaryArray) -> dict[int, bytes]:
    """The lines that need a parser's check, by row. Most are so plain that they are surely valid."""
    rows = pc.indices_nonzero(pc.invert(pc.match_substring_regex(lines, _PLAIN_LINE)))
    return dict(zip(rows.to_pylist(), lines.take(rows).to_pylist(), strict=True))


def syntax_fault(*lines: bytes) -> str | None:
    """The syntax error in these lines; None if each is one N-Triples statement."""
    try:
        triples = len(list(parse(b"".join(lines), RdfFormat.N_TRIPLES)))
    except SyntaxError as error:
        return syntax_error_cause(error)
    return None if triples == len(lines) else "not one triple"


def _escaped_term(term: bytes) -> bytes:
    if not term.startswith(b"<"):
        return term
    iri = unescaped(term[1:-1]).decode()
    escaped = escape_iri(iri)
    # Text that escaping cannot turn into an IRI gets no invented one. Its line is skipped.
    return term if escaped == urn("iri", iri) else f"<{escaped}>".encode()


def mend_line(line: bytes) -> tuple[bytes, bool] | None:
    """Repair a line. Returns it and whether an IRI had to change, or None if there is no safe repair.

    Bare numbers get datatypes, as in Turtle. What is illegal in an IRI is percent-encoded, as DBpedia does.
    """
    if not (parts := split_triple(line)) or re.search(rb">\s*<", parts[0] + b"." + parts[2]):
        return None
    try:
        legal = [_escaped_term(part) for part in parts]
        triples = list(parse(b" ".join([*legal, b"."]), RdfFormat.TURTLE))
    except (SyntaxError, UnicodeDecodeError):
        return None
    text = serialize(triples, format=RdfFormat.N_TRIPLES)
    return (text, legal != [unescaped(p) if p.startswith(b"<") else p for p in parts]) if text else None
