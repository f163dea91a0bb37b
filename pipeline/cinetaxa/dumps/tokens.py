"""A query's pattern as nested tokens.

rdflib's algebra would serve too, but loading its parser and parsing a recipe take as long as unpacking most
of a gigabyte. Little is needed in its place: `Query` has checked the syntax and written the IRIs in full.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple, TypeAlias, cast
from urllib.parse import urljoin

from cinetaxa.dumps.lines import unescaped
from cinetaxa.sparql import IRI_PATTERN, STRING_PATTERN, Query

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"

_PREFIX = r"(?:\w[\w.-]*)?:"
_TOKEN = re.compile(
    rf"(?P<literal>(?:{STRING_PATTERN})(?:\s*@[\w-]+|\s*\^\^\s*(?:{IRI_PATTERN}|{_PREFIX}))?"
    r"|[+-]?\d*\.?\d+(?:\.?[eE][+-]?\d+)?)"
    r"|(?P<variable>[?$][\w\u00b7-\U000effff]+|_:[\w.-]*[\w-])"
    rf"|(?P<iri>{IRI_PATTERN})|(?P<prefix>{_PREFIX})|\w+|&&|\|\||!=|\S",
    re.DOTALL,
)
_DECLARATION = re.compile(rf"(?:BASE|PREFIX\s*([\w.-]*:))\s*({IRI_PATTERN})", re.IGNORECASE)


class Group(NamedTuple):
    """An opening bracket, and the tokens up to the one that closes it."""

    bracket: str
    tokens: "list[Token]"


Token: TypeAlias = str | Group
"""A variable or blank node is `?name`, an IRI is `<iri>`, and a keyword is in upper case."""


def pattern_tokens(query: Query) -> list[Token]:
    """The tokens of a query's pattern, with a dot in place of its empty VALUES block."""
    declared = {"": "<>"}  # the base, and each prefix with its colon

    def absolute(iri: str) -> str:
        iri = unescaped(iri.encode()).decode()
        return iri if re.match(r"<[\w+.-]+:", iri) else f"<{urljoin(declared[''][1:-1], iri[1:-1])}>"

    for prefix, iri in _DECLARATION.findall(query.prologue):
        declared[prefix] = absolute(iri)
    groups = [Group("{", [])]
    for found in _TOKEN.finditer(query.pattern(".")):
        token, inside = found[0], groups[-1].tokens
        if token in ("{", "(", "["):
            groups.append(Group(token, []))
            inside.append(groups[-1])
        elif token in ("}", ")", "]"):
            groups.pop()
        elif found["iri"] or found["prefix"]:
            inside.append(declared.get(token) or absolute(token))
        elif found["variable"]:
            inside.append("?" + token.lstrip("?$"))
        else:
            inside.append(f"<{RDF}type>" if token == "a" else token if found["literal"] else token.upper())
    return groups[0].tokens


def is_variable(token: Token) -> bool:
    """Whether a token is a variable or a blank node."""
    return isinstance(token, str) and token.startswith("?") and token != "?"


def is_constant(token: Token) -> bool:
    """Whether a token is an IRI."""
    return isinstance(token, str) and token.startswith("<") and token.endswith(">")


def split(tokens: list[Token], separator: str) -> list[list[Token]]:
    """The runs of tokens between the separators."""
    return [list(run) for is_separator, run in groupby(tokens, lambda t: t == separator) if not is_separator]


def flattened(expression: list[Token]) -> Iterator[Token]:
    """Yield an expression's tokens at every depth. The pattern of an EXISTS stays whole."""
    for token in expression:
        yield token
        if isinstance(token, Group) and token.bracket == "(":
            yield from flattened(token.tokens)


def take_through_group(rest: deque[Token]) -> list[Token]:
    """Take the tokens up to and with the next group."""
    taken = [rest.popleft()]
    while not isinstance(taken[-1], Group):
        taken.append(rest.popleft())
    return taken


def take_group(rest: deque[Token]) -> list[Token]:
    """Take the tokens up to and with the next group, and return what it holds."""
    return cast(Group, take_through_group(rest)[-1]).tokens


def take_mark(rest: deque[Token], mark: str) -> bool:
    """Take this mark, if it comes next, and say whether it did."""
    found = False
    while rest and rest[0] == mark:
        found = bool(rest.popleft())
    return found
