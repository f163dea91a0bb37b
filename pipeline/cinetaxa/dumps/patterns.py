"""The triple patterns that a query can match, read from rdflib's algebra of it.

The result errs only towards keeping too much: filters are ignored, apart from plain tests of a language.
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
    """The only languages in which the object is of use."""


Branch = tuple[TriplePattern, ...]
"""Patterns that must all match."""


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
    branches = [branch for branch in dict.fromkeys(reader.shape.branches) if branch]
    reader.shape.branches = [fixed for branch in branches for fixed in reader.with_constants(branch)]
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


def _language_tests(test: Any) -> dict[str, frozenset[str]]:
    """The languages to which a filter confines each variable, by their primary subtags."""
    if not isinstance(test, CompValue):
        return {}
    if test.name in ("ConditionalAndExpression", "ConditionalOrExpression"):
        parts = [_language_tests(part) for part in [test.expr, *test.other]]
        if test.name == "ConditionalAndExpression":
            return {name: tags for part in parts for name, tags in part.items()}
        common = set(parts[0]).intersection(*parts)
        return {name: frozenset().union(*(part[name] for part in parts)) for name in common}
    if test.name == "Builtin_LANGMATCHES":
        call, tags = test.arg1, [test.arg2]
    elif test.name == "RelationalExpression" and test.op in ("=", "IN"):
        call, tags = test.expr, test.other if isinstance(test.other, list) else [test.other]
    else:
        return {}
    is_lang = isinstance(call, CompValue) and call.name == "Builtin_LANG" and isinstance(call.arg, Variable)
    if not is_lang or not all(isinstance(tag, Literal) and str(tag) != "*" for tag in tags):
        return {}
    return {f"?{call.arg}": frozenset(tag.lower().partition("-")[0] for tag in tags)}


class _AlgebraReader:
    """Walks a query's algebra and collects its `QueryShape`."""

    def __init__(self, name: str):
        self.shape = QueryShape()
        self._name = name
        self._fresh = (f"?.{number}" for number in count())
        self._constants: defaultdict[str, set[str]] = defaultdict(set)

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
            extra = self._restrict_languages(self.read(node.p2), node.expr)
            self._add_exists_branches(self._join(required, extra), node.expr)
            self.shape.branches += self._join(required, extra)
            return required
        if node.name == "values":
            for row in node.res:
                for variable, value in row.items():
                    self._constants[f"?{variable}"].add(self._term(value))
                    self.shape.sources[f"?{variable}"].add(self._term(value))
            return [()]
        if node.name == "ToMultiSet" and not isinstance(node.p, CompValue):
            return [()]
        branches = self.read(node.p)
        if node.name in ("Slice", "Group"):  # it depends on rows that the rest of the query never sees
            self.shape.branches += branches
        if node.name == "Filter":
            branches = self._restrict_languages(branches, node.expr)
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

    def with_constants(self, branch: Branch) -> list[Branch]:
        """Spell out the predicates that a VALUES block lists."""
        choices = []
        for pattern in branch:
            predicates = self._constants.get(pattern.predicate) or {pattern.predicate}
            if not all(predicate.startswith("<") for predicate in predicates):
                raise self._too_wide()
            choices.append([pattern._replace(predicate=predicate) for predicate in sorted(predicates)])
        return list(product(*choices))

    def _add_exists_branches(self, context: list[Branch], expression: Any) -> None:
        for part in _subexpressions(expression):
            if isinstance(part, CompValue) and part.name.endswith("EXISTS"):
                inner = self.read(translateGroupGraphPattern(part.graph))
                self.shape.branches += self._join(context, inner)

    def _restrict_languages(self, branches: list[Branch], test: Any) -> list[Branch]:
        tags = _language_tests(test)
        return [
            tuple(
                pattern._replace(languages=tags.get(pattern.object, pattern.languages)) for pattern in branch
            )
            for branch in branches
        ]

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
        raise self._too_wide()

    def _too_wide(self) -> InputError:
        return InputError(
            f"The query {self._name} can match any predicate, so no dump can be cut down for it. "
            "Name the predicates, in the pattern or in a VALUES block."
        )
