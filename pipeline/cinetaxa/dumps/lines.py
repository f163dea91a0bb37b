"""Single lines of a dump: taking odd ones apart, checking them, and mending what can be mended."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from pyoxigraph import RdfFormat, parse, serialize

from cinetaxa.sparql import cause_of

_TRIPLE = re.compile(
    rb"(?>\s*(?P<subject><.*?>|_:[^\s<]++)\s*+(?P<predicate><[^<>\s]*+>)\s*)"
    rb'(?P<object><.*?>|_:\S*?[^\s.]|"(?:[^"\\]|\\.)*+"(?:@[\w-]+|\^\^<[^>]*>)?|[\w+.-]+?)\s*\.\s*(?:#.*)?',
    re.DOTALL,
)
_ESCAPE = re.compile(rb"\\u([0-9A-Fa-f]{4})|\\U(000[0-9A-Fa-f]{5})")
_ILLEGAL = re.compile(
    r'[\x00-\x20\x7f-\x9f"<>\\^`{|}\[\]\ue000-\uf8ff\ufff0-\uffff]|%(?![0-9A-Fa-f]{2})|#(?=.*#)'
)


def terms(line: bytes) -> tuple[bytes, bytes, bytes] | None:
    """Subject, predicate and object as spelled, if the line has the outline of a triple."""
    found = _TRIPLE.fullmatch(line)
    return (found["subject"], found["predicate"], found["object"]) if found else None


def unescaped(term: bytes) -> bytes:
    """An IRI with its `\\u` escapes spelled out, since one dump may write it both ways."""
    return _ESCAPE.sub(lambda code: chr(int(code[1] or code[2], 16)).encode(errors="replace"), term)


def with_own_blanks(line: bytes, dump: int) -> bytes:
    """Blank nodes of different dumps are different nodes, whatever their labels."""
    if b"_:" not in line or not (parts := terms(line)) or not any(part.startswith(b"_:") for part in parts):
        return line
    return b" ".join([b"_:d%d_%s" % (dump, p[2:]) if p.startswith(b"_:") else p for p in parts] + [b".\n"])


def fault(lines: Sequence[bytes]) -> str | None:
    """Why these lines are not one N-Triples statement each; None if they are."""
    try:
        triples = len(list(parse(b"".join(lines), RdfFormat.N_TRIPLES)))
    except SyntaxError as error:
        return cause_of(error)
    return None if triples == len(lines) else "not one triple"


def _legal(term: bytes) -> bytes:
    if not term.startswith(b"<"):
        return term
    iri = unescaped(term[1:-1]).decode()
    return f"<{_ILLEGAL.sub(lambda character: quote(character[0]), iri)}>".encode()


def mended(line: bytes) -> tuple[bytes, bool] | None:
    """A legal line, and whether an IRI had to change; None if there is no safe way to mend it.

    Bare numbers get datatypes, as in Turtle. What is illegal in an IRI is percent-encoded, as DBpedia does.
    """
    if not (parts := terms(line)) or re.search(rb">\s*<", parts[0] + b"." + parts[2]):
        return None
    try:
        legal = [_legal(part) for part in parts]
        triples = list(parse(b" ".join([*legal, b"."]), RdfFormat.TURTLE))
    except (SyntaxError, UnicodeDecodeError):
        return None
    text = serialize(triples, format=RdfFormat.N_TRIPLES)
    return (text, legal != [unescaped(p) if p.startswith(b"<") else p for p in parts]) if text else None
