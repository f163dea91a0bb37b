"""The triple patterns that a query can match.

The result errs only towards keeping too much: filters are ignored, apart from plain tests of a term.
"""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from itertools import count, product
from typing import NamedTuple

from cinetaxa.dumps.filters import Limits, filter_limits
from cinetaxa.dumps.tokens import (
    RDF,
    Group,
    Token,
    flattened,
    is_constant,
    is_variable,
    pattern_tokens,
    split,
    take_group,
    take_mark,
    take_through_group,
)
from cinetaxa.errors import InputError
from cinetaxa.sparql import Query

MAX_BRANCHES = 1000

COMPUTED = "IRI()"
"""Among a variable's sources, it stands for an IRI that the query makes of text, and that may be any."""


class TriplePattern(NamedTuple):
    """A triple pattern. Variables are spelled `?name`, and constants `<iri>`."""

    subject: str
    predicate: str
    object: str
    languages: frozenset[str] | None = None
    """The only language tags with which the object is of use. `en-` stands for all that start so."""
    objects: frozenset[str] | None = None
    """The only IRIs that the object may be."""
    subject_starts: frozenset[str] | None = None
    object_starts: frozenset[str] | None = None
    """The only ways in which the term's text may start."""


Branch = tuple[TriplePattern, ...]
"""Patterns that must all match."""

_LISTED = "VALUES"
"""The predicate of a stand-in pattern, which says that its subject is one of its `objects`."""

_ACROSS_ROWS = ("LIMIT", "OFFSET", "GROUP", "COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT")


@dataclass
class QueryShape:
    """A query as alternative branches. An OPTIONAL, MINUS or EXISTS adds one, with what it depends on."""

    branches: list[Branch] = field(default_factory=list)
    sources: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """For a variable that BIND or VALUES sets: the variables and constants that it may come from."""

    def origins(self, variable: str) -> set[str]:
        """The variable, and every variable or constant from which it may get its value."""
        found = {variable}
        while new := {source for name in found for source in self.sources.get(name, ())} - found:
            found |= new
        return found


def query_shape(query: Query) -> QueryShape:
    """The branches of a query. Raises InputError if any triple at all could match."""
    reader = _PatternReader(query)
    # The variable of the empty VALUES block is left free; the caller knows what fills it.
    try:
        required = reader.group(pattern_tokens(query))
    except RecursionError:
        raise InputError(f"The query {query.name} has a path or a list too long to slice by.") from None
    branches = [
        tuple(p for p in branch if p.predicate != _LISTED)
        for branch in _filtered(reader.shape.branches + required, [])
    ]
    if not all(pattern.predicate.startswith("<") for branch in branches for pattern in branch):
        raise reader.too_wide()
    return QueryShape([branch for branch in dict.fromkeys(branches) if branch], reader.shape.sources)


def _filtered(branches: list[Branch], test: list[Token]) -> list[Branch]:
    """The branches with the limits of a filter and of their VALUES, one for each choice of predicates."""
    found = []
    for branch in branches:
        listed = {(p.subject, "iris"): p.objects or frozenset() for p in branch if p.predicate == _LISTED}
        listed |= filter_limits(test, {}) or {}
        names = sorted({p.predicate for p in branch if (p.predicate, "iris") in listed})
        for choice in product(*(sorted(listed[name, "iris"]) for name in names)):
            known = dict(zip(names, choice, strict=True))
            if (limits := filter_limits(test, known)) is not None:
                found.append(tuple(_limited(pattern, known, listed | limits) for pattern in branch))
    return found


def _limited(pattern: TriplePattern, known: dict[str, str], limits: Limits) -> TriplePattern:
    return pattern._replace(
        predicate=known.get(pattern.predicate, pattern.predicate),
        languages=limits.get((pattern.object, "languages"), pattern.languages),
        objects=limits.get((pattern.object, "iris"), pattern.objects),
        subject_starts=limits.get((pattern.subject, "starts"), pattern.subject_starts),
        object_starts=limits.get((pattern.object, "starts"), pattern.object_starts),
    )


def _starts_path(token: Token) -> bool:
    if isinstance(token, Group):
        return token.bracket == "("
    return is_variable(token) or is_constant(token) or token in ("^", "!")


def _renamed(token: Token, shown: list[Token], suffix: str) -> Token:
    """The token with a suffix on each variable in it that is not `shown`."""
    if isinstance(token, Group):
        return Group(token.bracket, [_renamed(each, shown, suffix) for each in token.tokens])
    return token + suffix if is_variable(token) and token not in shown else token


class _PatternReader:
    """Walks a query's tokens and collects its `QueryShape`.

    Methods return the branches that a part requires. Those that it only consults go straight into the shape.
    """

    def __init__(self, query: Query):
        self.shape = QueryShape()
        self._query = query
        self._fresh = (f"?.{number}" for number in count())

    def group(self, tokens: list[Token], outer: list[Branch] | None = None) -> list[Branch]:
        """Read what stands between braces. An OPTIONAL's filter also sees the `outer` branches before it."""
        if tokens[:1] == ["SELECT"]:
            return self._subquery(tokens)
        branches: list[Branch] = [()]
        test: list[Token] = []
        rest = deque(tokens)
        while rest:
            match rest.popleft():
                case ".":
                    pass
                case "GRAPH":
                    rest.popleft()
                case "FILTER":
                    test += ["&&", *take_through_group(rest)]
                case "BIND":
                    self._read_expressions(branches, take_through_group(rest))
                case "VALUES":
                    branches = self._join(branches, self._values(rest))
                case "OPTIONAL" | "MINUS" as keyword:
                    extra = self.group(take_group(rest), branches if keyword == "OPTIONAL" else None)
                    self.shape.branches += self._join(branches, extra)
                case Group("{", inner):
                    alternatives = self.group(inner)
                    while rest and rest[0] == "UNION":
                        alternatives += self.group(take_group(rest))
                    branches = self._join(branches, alternatives)
                case subject:
                    start, about = self._node(subject)
                    branches = self._join(branches, self._join(about, self._properties(start, rest)))
        branches = _filtered(branches, test) if test else branches
        self._read_expressions(self._join(outer or [()], branches), test)
        return branches

    def _subquery(self, tokens: list[Token]) -> list[Branch]:
        at = next(at for at, token in enumerate(tokens) if isinstance(token, Group) and token.bracket == "{")
        if "*" not in tokens[:at]:  # a variable that is not selected is not the one of that name outside
            shown = [token.tokens[-1] if isinstance(token, Group) else token for token in tokens[:at]]
            suffix = next(self._fresh)
            tokens = [_renamed(token, [*shown, f"?{self._query.slot}"], suffix) for token in tokens]
        branches = self.group(take_group(deque(tokens[at:])))
        clauses = [*tokens[:at], *tokens[at + 1 :]]
        if "VALUES" in clauses:
            at = clauses.index("VALUES")
            self._values(deque(clauses[at + 1 :]))
            del clauses[at:]
        if any(token in _ACROSS_ROWS for token in flattened(clauses)):
            self.shape.branches += branches  # it depends on rows that the rest of the query never sees
        self._read_expressions(branches, clauses)
        return branches

    def _read_expressions(self, context: list[Branch], tokens: list[Token]) -> None:
        """Note the branches of each EXISTS, and the sources of each variable that AS sets."""
        for token in flattened(tokens):
            match token:
                case Group("{", inner):
                    extra = self.group(inner)
                    self.shape.branches += self._join(context, extra)
                case Group("(", [*expression, "AS", str(variable)]):
                    for part in flattened(expression):
                        if part in ("IRI", "URI"):
                            self.shape.sources[variable].add(COMPUTED)
                        elif is_variable(part) or is_constant(part):
                            self.shape.sources[variable].add(str(part))

    def _values(self, rest: deque[Token]) -> list[Branch]:
        head, *rows = [
            token.tokens if isinstance(token, Group) else [token]
            for token in (rest.popleft(), *take_group(rest))
        ]
        listed = []
        for variable, *values in zip(head, *rows, strict=False):
            iris = frozenset(map(str, filter(is_constant, values)))
            self.shape.sources[str(variable)] |= iris
            if values and all(map(is_constant, values)):
                listed.append(TriplePattern(str(variable), _LISTED, "", objects=iris))
        return [tuple(listed)]

    def _node(self, token: Token) -> tuple[str, list[Branch]]:
        """The term for a subject or object, and what its brackets say of it. A literal may be anything."""
        match token:
            case Group("(", []):
                return f"<{RDF}nil>", [()]
            case Group("(", [first, *others]):
                return self._node(
                    Group("[", [f"<{RDF}first>", first, ";", f"<{RDF}rest>", Group("(", others)])
                )
            case Group("[", inner):
                return (term := next(self._fresh)), self._properties(term, deque(inner))
            case str() if is_variable(token) or is_constant(token):
                return token, [()]
            case str() if token in ("TRUE", "FALSE") or token[0] in "\"'" or token[-1].isdigit():
                return next(self._fresh), [()]
        raise InputError(
            f"The query {self._query.name} goes beyond SPARQL 1.1, so no dump can be cut down for it."
        )

    def _properties(self, subject: str, rest: deque[Token]) -> list[Branch]:
        """Take a subject's predicates and objects from the tokens."""
        branches: list[Branch] = [()]
        while rest and _starts_path(rest[0]):
            path = [rest.popleft()]
            while path[-1] in ("^", "!", "/", "|") or rest[0] in ("/", "|", "*", "+", "?"):
                path.append(rest.popleft())
            more = True
            while more:
                end, about = self._node(rest.popleft())
                branches = self._join(branches, self._join(self._path(subject, path, end), about))
                more = take_mark(rest, ",")
            if not take_mark(rest, ";"):
                break
        return branches

    def _path(self, start: str, path: list[Token], end: str) -> list[Branch]:
        if "|" in path:
            return [branch for each in split(path, "|") for branch in self._path(start, each, end)]
        if "/" in path:
            at, stop = path.index("/"), next(self._fresh)
            return self._join(self._path(start, path[:at], stop), self._path(stop, path[at + 1 :], end))
        match path:
            case [str(predicate)]:
                return [(TriplePattern(start, predicate, end),)]
            case [Group("(", inner)]:
                return self._path(start, inner, end)
            case ["^", *inverted]:
                return self._path(end, inverted, start)
            case [repeated, "*" | "+" | "?"]:
                # Any of its edges may lie on the way, and any of their ends be reached.
                first, last = next(self._fresh), next(self._fresh)
                edges = self._path(first, [repeated], last)
                self.shape.branches += edges
                self.shape.sources[start] |= {first, end}
                self.shape.sources[end] |= {last, start}
                return [()]
        raise self.too_wide()

    def _join(self, left: list[Branch], right: list[Branch]) -> list[Branch]:
        if len(left) * len(right) > MAX_BRANCHES:
            raise InputError(
                f"The query {self._query.name} has over {MAX_BRANCHES:,} alternatives, too many to slice by."
            )
        return [first + second for first in left for second in right]

    def too_wide(self) -> InputError:
        return InputError(
            f"The query {self._query.name} can match any predicate, so no dump can be cut down for it. "
            "Name the predicates, in the pattern or in a VALUES block."
        )
