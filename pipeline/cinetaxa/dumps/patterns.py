"""The triple patterns that a query can match, read from rdflib's algebra of it.

The result errs only towards keeping too much: filters are ignored, apart from plain tests of a term.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, product
from typing import Any, NamedTuple

from rdflib import BNode, Literal, URIRef, Variable
from rdflib.paths import AlternativePath, InvPath, MulPath, SequencePath
from rdflib.plugins.sparql.algebra import translateGroupGraphPattern, translateQuery
from rdflib.plugins.sparql.parser import parseQuery
from rdflib.plugins.sparql.parserutils import CompValue

from cinetaxa.errors import InputError
from cinetaxa.sparql import Query, unpaged_query

MAX_BRANCHES = 1000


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

Limits = dict[tuple[str, str], frozenset[str]]
"""What a filter allows of a variable, by its name and the kind of test: `iris`, `languages` or `starts`."""

_LISTED = "VALUES"
"""The predicate of a stand-in pattern, which says that its subject is one of its `objects`."""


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
    reader = _AlgebraReader(query.name)
    # The empty block leaves its variable free; the caller knows what fills it.
    text = unpaged_query(query, ())
    reader.shape.branches += reader.read(translateQuery(parseQuery(text)).algebra["p"])
    branches = [
        tuple(p for p in branch if p.predicate != _LISTED) for branch in _filtered(reader.shape.branches)
    ]
    reader.shape.branches = [branch for branch in dict.fromkeys(branches) if branch]
    if not all(pattern.predicate.startswith("<") for branch in branches for pattern in branch):
        raise reader.too_wide()
    return reader.shape


def _subexpressions(node: Any) -> Iterator[Any]:
    """Yield all parts of an expression, without entering the pattern of an EXISTS."""
    stack = [node]
    while stack:
        yield (part := stack.pop())
        if isinstance(part, CompValue) and not part.name.endswith("EXISTS"):
            stack += part.values()
        elif isinstance(part, list):
            stack += part


def _limits(test: Any, known: dict[str, str]) -> Limits | None:
    """What a filter allows, given the IRIs of some variables. None if it then allows nothing."""
    if not isinstance(test, CompValue):
        return {}
    if test.name not in ("ConditionalAndExpression", "ConditionalOrExpression"):
        return _simple_limits(test, known)
    parts = [_limits(part, known) for part in [test.expr, *test.other]]
    possible = [part for part in parts if part is not None]
    if test.name == "ConditionalAndExpression":
        return None if None in parts else {key: values for part in possible for key, values in part.items()}
    if not possible:
        return None
    common = set(possible[0]).intersection(*possible)
    return {key: frozenset().union(*(part[key] for part in possible)) for key in common}


def _simple_limits(test: CompValue, known: dict[str, str]) -> Limits | None:
    """The same for one comparison of a variable, its language or its start with constants."""
    if test.name == "RelationalExpression" and test.op in ("=", "!=", "IN"):
        left, others = test.expr, test.other if isinstance(test.other, list) else [test.other]
    elif test.name in ("Builtin_LANGMATCHES", "Builtin_STRSTARTS"):
        left, others = test.arg1, [test.arg2]
    else:
        return {}
    call, variable = (left.name, left.arg) if isinstance(left, CompValue) else ("", left)
    name, negated = f"?{variable}", test.op == "!="
    if not isinstance(variable, Variable):
        return {}
    if not call and all(isinstance(other, URIRef) for other in others):
        iris = frozenset(f"<{other}>" for other in others)
        if name in known:
            return None if (known[name] in iris) == negated else {}
        return {} if negated else {(name, "iris"): iris}
    if negated or not all(isinstance(other, Literal) and str(other) != "*" for other in others):
        return {}
    if test.name == "Builtin_STRSTARTS":
        plain = call in ("", "Builtin_STR") and others[0].isascii() and not set(others[0]) & set('"\\\n\r\t')
        return {(name, "starts"): frozenset(map(str, others))} if plain else {}
    tags = {tag.lower() for tag in others}
    ranges = {f"{tag}-" for tag in tags if test.name == "Builtin_LANGMATCHES"}
    return {(name, "languages"): frozenset(tags | ranges)} if call == "Builtin_LANG" else {}


def _filtered(branches: list[Branch], test: Any = None) -> list[Branch]:
    """The branches with the limits of a filter and of their VALUES, one for each choice of predicates."""
    found = []
    for branch in branches:
        listed = {(p.subject, "iris"): p.objects or frozenset() for p in branch if p.predicate == _LISTED}
        listed |= _limits(test, {}) or {}
        names = sorted({p.predicate for p in branch if (p.predicate, "iris") in listed})
        for choice in product(*(sorted(listed[name, "iris"]) for name in names)):
            known = dict(zip(names, choice, strict=True))
            if (limits := _limits(test, known)) is not None:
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


class _AlgebraReader:
    """Walks a query's algebra and collects its `QueryShape`."""

    def __init__(self, name: str):
        self.shape = QueryShape()
        self._name = name
        self._fresh = (f"?.{number}" for number in count())

    def read(self, node: Any) -> list[Branch]:
        """The branches that a node requires. Those that it merely consults go straight into the shape."""
        if node.name == "BGP":
            branches: list[Branch] = [()]
            for subject, path, value in node.triples:
                branches = self._join(branches, self._path(self._term(subject), path, self._term(value)))
            return branches
        if node.name == "Union":
            return self.read(node.p1) + self.read(node.p2)
        if node.name == "Join":
            return self._join(self.read(node.p1), self.read(node.p2))
        if node.name in ("LeftJoin", "Minus"):
            required = self.read(node.p1)
            extra = _filtered(self.read(node.p2), node.expr)
            self._add_exists_branches(self._join(required, extra), node.expr)
            self.shape.branches += self._join(required, extra)
            return required
        if node.name == "values":
            listed = []
            for variable in node.res[0] if node.res else ():
                iris = frozenset(self._term(row[variable]) for row in node.res)
                self.shape.sources[f"?{variable}"] |= iris
                if all(term.startswith("<") for term in iris):
                    listed.append(TriplePattern(f"?{variable}", _LISTED, "", objects=iris))
            return [tuple(listed)]
        if node.name == "ToMultiSet" and not isinstance(node.p, CompValue):
            return [()]
        branches = self.read(node.p)
        if node.name in ("Slice", "Group"):  # it depends on rows that the rest of the query never sees
            self.shape.branches += branches
        if node.name == "Filter":
            branches = _filtered(branches, node.expr)
        made = (
            [(node.var, node.expr)]
            if node.name == "Extend"
            else [(part.res, part.vars) for part in node.A or ()]
        )
        for variable, expression in made:
            terms = [part for part in _subexpressions(expression) if isinstance(part, Variable | URIRef)]
            self.shape.sources[f"?{variable}"].update(map(self._term, terms))
        self._add_exists_branches(branches, node.expr)
        return branches

    def _add_exists_branches(self, context: list[Branch], expression: Any) -> None:
        for part in _subexpressions(expression):
            if isinstance(part, CompValue) and part.name.endswith("EXISTS"):
                inner = self.read(translateGroupGraphPattern(part.graph))
                self.shape.branches += self._join(context, inner)

    def _join(self, left: list[Branch], right: list[Branch]) -> list[Branch]:
        if len(left) * len(right) > MAX_BRANCHES:
            raise InputError(
                f"The query {self._name} has over {MAX_BRANCHES:,} alternatives, too many to slice by."
            )
        return [first + second for first in left for second in right]

    def _term(self, term: Any) -> str:
        if isinstance(term, URIRef):
            return f"<{term}>"
        return f"?{term}" if isinstance(term, Variable | BNode) else next(self._fresh)

    def _path(self, start: str, path: Any, end: str) -> list[Branch]:
        if isinstance(path, URIRef | Variable):
            return [(TriplePattern(start, self._term(path), end),)]
        if isinstance(path, InvPath):
            return self._path(end, path.arg, start)
        if isinstance(path, AlternativePath):
            return [branch for each in path.args for branch in self._path(start, each, end)]
        if isinstance(path, SequencePath):
            stops = [start, *(next(self._fresh) for _ in path.args[1:]), end]
            branches: list[Branch] = [()]
            for number, step in enumerate(path.args):
                branches = self._join(branches, self._path(stops[number], step, stops[number + 1]))
            return branches
        if isinstance(path, MulPath):  # any of its edges may lie on the way, and any of their ends be reached
            first, last = next(self._fresh), next(self._fresh)
            self.shape.branches += self._path(first, path.path, last)
            self.shape.sources[start] |= {first, end}
            self.shape.sources[end] |= {last, start}
            return [()]
        raise self.too_wide()

    def too_wide(self) -> InputError:
        return InputError(
            f"The query {self._name} can match any predicate, so no dump can be cut down for it. "
            "Name the predicates, in the pattern or in a VALUES block."
        )
