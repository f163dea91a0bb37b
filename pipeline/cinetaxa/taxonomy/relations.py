"""A recipe's `[facts]` and `[people]`: relations, each a name and a path of predicates from the film."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from cinetaxa.rdf import is_absolute

Hops = tuple[tuple[str, ...], ...]
"""A path from a film. Each hop lists the IRIs of the predicates that it may take."""

MAX_HOPS = 4
_NAME = re.compile(r"[^\W\d_][\w-]*(?:\.[\w-]+)*")
_TOKEN = re.compile(r"<[^<>]*>|(?:\w+://|urn:)[^\s|]+|[^\s|/]+|[|/]")


def flattened(table: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    """A table's entries, with dots in place of nesting, which is what TOML makes of `director.country`."""
    for name, entry in table.items():
        if isinstance(entry, Mapping):
            yield from flattened(entry, f"{above}{name}.")
        else:
            yield above + name, entry


def read_relations(table: Any, prefixes: Mapping[str, str]) -> dict[str, Hops]:
    """Each relation's hops, by its name. One that is set to `false` is left out."""
    if not isinstance(table, Mapping):
        raise ValueError('write a table of names and predicates, such as studio = "dbo:productionCompany"')
    relations = {}
    for name, path in table.items():
        if not _NAME.fullmatch(name):
            raise ValueError(f"{name!r} cannot name a relation; use letters, digits, - and .")
        if path is not False:
            try:
                relations[name] = _hops(path, prefixes)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
    return relations


def _hops(path: Any, prefixes: Mapping[str, str]) -> Hops:
    """Parse a path such as `dbo:director / dbo:nationality | dbo:citizenship`, or a list of its hops."""
    hops = []
    for part in path if isinstance(path, list | tuple) else [path]:
        text = " | ".join(part) if isinstance(part, tuple) else part  # as `Recipe.model_dump` gives it
        tokens = _TOKEN.findall(text) if isinstance(text, str) else []
        if len(tokens) % 2 == 0 or not set(tokens[1::2]) <= {"|", "/"}:
            raise ValueError(
                "write a predicate, with ` / ` before a further hop or ` | ` before another choice"
            )
        for separator, token in zip(["/", *tokens[1::2]], tokens[::2], strict=True):
            if separator == "/":
                hops.append(list[str]())
            hops[-1].append(_predicate(token, prefixes))
    if not 1 <= len(hops) <= MAX_HOPS:
        raise ValueError(f"a relation has 1 to {MAX_HOPS} hops")
    return tuple(map(tuple, hops))


def _predicate(token: str, prefixes: Mapping[str, str]) -> str:
    iri = token.removeprefix("<").removesuffix(">")
    prefix, colon, local = token.partition(":")
    if colon and prefix in prefixes:
        iri = prefixes[prefix] + local
    elif iri == token and "://" not in token and prefix != "urn":
        raise ValueError(f"{token!r} is no full IRI, and has none of the prefixes under [prefixes]")
    if not is_absolute(iri):
        raise ValueError(f"{token!r} is not a valid IRI")
    return iri
