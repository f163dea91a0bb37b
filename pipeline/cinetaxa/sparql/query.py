"""Reading and checking `.rq` files, and splitting them into the parts that batching and paging need."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Self

from cinetaxa import rdf
from cinetaxa.bundled import QUERIES
from cinetaxa.errors import InputError
from cinetaxa.text import decode

Row = tuple[str | None, ...]


class LiteralTerm(str):
    """A literal in SPARQL's syntax, such as `"Heat"@en`, for a VALUES block, where text means an IRI."""

    __slots__ = ()


MAX_BYTES = 1 << 20
MAX_NESTING = 50

STRING_PATTERN = (
    r'''"""(?:[^\\]|\\.)*?"""|\'\'\'(?:[^\\]|\\.)*?\'\'\'|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*\''''
)
"""A regular expression for SPARQL's four kinds of string."""

_IN_IRI = r'[^<>"{}|^`()\x00-\x20]'
IRI_PATTERN = rf"<(?:(?:[\w+.-]+://|urn:)(?:{_IN_IRI}|[()])*+|(?:{_IN_IRI}|\({_IN_IRI}*+\))*+)>"
"""One for an IRI. Unless it is a URL or URN, its brackets must pair up: `(?a<1)&&?b>2` holds none."""

# Strings, IRIs, prefixed names and comments, in which keywords and braces mean nothing.
_OPAQUE_TOKEN = re.compile(
    rf"{STRING_PATTERN}|{IRI_PATTERN}|"
    r"(?<![\w?$])(?P<prefix>[^\W\d_][\w.-]*+)?:(?P<local>(?:\.*+(?:[\w:%-]|\\.))++)|#[^\n]*",
    re.DOTALL,
)
_SHAPE = re.compile(
    r"(?<![\w:])SELECT\s+DISTINCT\s*(?P<columns>(?:[?$]\w+\s*)+)(?:WHERE\s*)?\{(?P<pattern>.*)\}\s*\Z",
    re.IGNORECASE | re.DOTALL,
)
_SLOT = re.compile(r"\bVALUES\s*[?$](\w+)\s*\{\s*\}", re.IGNORECASE)
_KEY = re.compile(r"^[ \t]*#[ \t]*key:(.*)$", re.IGNORECASE | re.MULTILINE)
_VALUES = re.compile(r"^[ \t]*#[ \t]*values:[ \t]*([<\"].*?)\s*$", re.MULTILINE)
_PREFIX = re.compile(r"\bPREFIX\s+([\w.-]*):\s*<([^<>]*)>", re.IGNORECASE)
_VARIABLE = re.compile(r"[?$](\w+)")


def _keyword(word: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w:?$.-]){word}(?![\w:.-])", re.IGNORECASE)


@dataclass(frozen=True)
class Query:
    """A pageable SPARQL query: one `SELECT DISTINCT` of plain variables, with a comment `# key: ?a ?b`.

    The key's variables are always bound to IRIs, and endpoints are paged by them.
    One empty `VALUES ?x { }` may stand for the IRIs that the query is asked about. It may instead open
    each branch of a UNION, and an endpoint is then asked for one branch at a time.
    """

    name: str
    text: str
    columns: tuple[str, ...]
    key: tuple[str, ...]
    slot: str | None
    """The variable of the empty VALUES block."""
    prologue: str
    _pattern: str
    _parameters: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        """SHA-256 of the text, and of any parameters that it was given."""
        return hashlib.sha256("\n".join([self.text, *self._parameters]).encode()).hexdigest()

    @property
    def file_digest(self) -> str:
        """SHA-256 of the text alone."""
        return replace(self, _parameters=()).digest

    @property
    def value_templates(self) -> list[str]:
        """The IRIs and literals in its `# values:` comments, with fields in braces for the caller to fill."""
        return _VALUES.findall(self.text)

    def pattern(self, values: str = "") -> str:
        """The graph pattern between the outer braces, with `values` in place of the empty VALUES block."""
        return values.join(_around_slots(self._pattern))

    def branches(self) -> list[Self]:
        """The queries whose rows make up this one's: one for each branch that has the empty VALUES block.

        QLever and Blazegraph scan each branch's whole predicate before they join a UNION with VALUES, and
        VALUES inside each branch does not reliably prevent that.
        """
        spans = _branch_spans(_masked(self._pattern))
        if not spans:
            return [self]
        before, after = self._pattern[: spans[0][0]], self._pattern[spans[-1][1] :]
        return [
            replace(
                self,
                _pattern=before + self._pattern[start:end] + after,
                _parameters=(*self._parameters, f"branch {number}"),
            )
            for number, (start, end) in enumerate(spans)
        ]

    def given(self, **parameters: str | Iterable[str]) -> Self:
        """A copy with text in place of each `$name`, or with IRIs in its block `VALUES $name { UNDEF }`."""
        query = self
        for name, value in parameters.items():
            if isinstance(value, str):
                old, new = rf"\${name}\b", rdf.literal_term(value)
            else:
                old = rf"(?i:VALUES)\s*\${name}\s*\{{\s*UNDEF\s*\}}"
                new = f"VALUES ?{name} {{ {' '.join(map(rdf.iri_term, sorted(value)))} }}"
            pattern = new.join(re.split(old, query._pattern))
            query = replace(query, _pattern=pattern, _parameters=(*query._parameters, name, new))
        return query

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Read and check a file. The query is named after it and its folder, as in `dbpedia/children`."""
        path = Path(path)
        text = read_sparql(path)
        whole = path.resolve()
        base = QUERIES.resolve() if whole.is_relative_to(QUERIES.resolve()) else whole.parent.parent
        return cls.parse(text, whole.relative_to(base).with_suffix("").as_posix(), origin=str(path))

    @classmethod
    def parse(cls, text: str, name: str, *, origin: str | None = None) -> Self:
        """Check a query's text. Errors name `origin`."""
        origin = origin or name
        code = checked_sparql(text, origin)
        bare = _masked(code)
        shape = _SHAPE.search(bare)
        if not shape or "{" in bare[: shape.start()] or min(_depths(shape["pattern"])) < 0:
            raise InputError(
                f"{origin}: write the query as SELECT DISTINCT ?a ?b WHERE {{ ... }}, with plain variables "
                "(use BIND) and no FROM, GROUP BY, ORDER BY or LIMIT. cinetaxa sorts and pages it."
            )
        columns = tuple(_VARIABLE.findall(shape["columns"]))
        comment = _KEY.search(text)
        key = tuple(dict.fromkeys(_VARIABLE.findall(comment[1]))) if comment else ()
        if not key or not set(key) <= set(columns):
            raise InputError(
                f"{origin}: add a comment line such as `# key: ?{columns[0]}`, "
                "naming selected variables that are always bound to IRIs. The query is paged by them."
            )
        slots = _SLOT.findall(shape["pattern"])
        if len(slots) > 1 and (len(set(slots)) > 1 or len(_branch_spans(shape["pattern"])) != len(slots)):
            raise InputError(
                f"{origin}: a query may hold only one empty VALUES block, "
                "or the same one at the start of each branch of one outermost UNION."
            )
        pattern = code[slice(*shape.span("pattern"))]
        if _keyword("SELECT").match(shape["pattern"].lstrip()):  # nothing may stand beside a bare subquery
            pattern = f"{{{pattern}}}"
        return cls(name, text, columns, key, next(iter(slots), None), code[: shape.start()].strip(), pattern)


def read_sparql(path: Path) -> str:
    """The text of an `.rq` file."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: a query may be at most 1 MiB long.")
        return re.sub("\r\n?", "\n", decode(path.read_bytes(), path))
    except OSError as error:
        raise InputError(f"{path}: cannot read the query: {error.strerror}.") from None


def checked_sparql(text: str, origin: str) -> str:
    """Any query with full IRIs, once it is known to be valid and to call no other endpoint."""
    code = _expand_prefixes(text, origin)
    _check_syntax(code, origin)
    return code


def _masked(code: str) -> str:
    """The code with tildes in place of its strings, IRIs and comments."""
    return _OPAQUE_TOKEN.sub(lambda part: "~" * len(part[0]), code)


def _around_slots(pattern: str) -> list[str]:
    """The text before, between and after the empty VALUES blocks."""
    cuts = [0, *(at for slot in _SLOT.finditer(_masked(pattern)) for at in slot.span()), len(pattern)]
    return [pattern[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True)]


def _branch_spans(bare: str) -> list[tuple[int, int]]:
    """Where the outermost groups that open with an empty VALUES block lie, if UNION joins them."""
    spans, depth, start = [], 0, 0
    for brace in re.finditer("[{}]", bare):
        start = start if depth else brace.start()
        depth += 1 if brace[0] == "{" else -1
        if not depth and _SLOT.match(bare[start + 1 : brace.start()].lstrip()):
            spans.append((start, brace.end()))
    between = {bare[first[1] : second[0]].strip().upper() for first, second in pairwise(spans)}
    return spans if between == {"UNION"} else []


def _expand_prefixes(text: str, origin: str) -> str:
    """The query without comments, and with full IRIs.

    Engines disagree on prefixed names: Oxigraph refuses `fb:film.film.genre`, Virtuoso any escape.
    """
    text = _OPAQUE_TOKEN.sub(lambda part: "" if part[0][0] == "#" else part[0], text)
    namespaces = dict(_PREFIX.findall(text))

    def expand(part: re.Match[str]) -> str:
        if not part["local"]:
            return part[0]
        prefix = part["prefix"] or ""
        if prefix not in namespaces:
            line = text.count("\n", 0, part.start()) + 1
            raise InputError.at(origin, line, f"the prefix {prefix}: is not declared.")
        return "<" + namespaces[prefix] + part["local"].replace("\\", "") + ">"

    return _OPAQUE_TOKEN.sub(expand, text)


def _depths(bare: str) -> list[int]:
    """The depth of nesting at the start, and after each bracket."""
    return list(accumulate((1 if mark in "{[(" else -1 for mark in re.findall(r"[][{}()]", bare)), initial=0))


def _check_syntax(text: str, origin: str) -> None:
    import pyoxigraph  # here, so that a command that reads no query starts quickly

    bare = _masked(text)
    if _keyword("SERVICE").search(bare):
        raise InputError(f"{origin}: SERVICE is not portable, and would bypass the cache and --offline.")
    if _keyword("(?:INSERT|DELETE|LOAD|CLEAR|DROP|CREATE)").search(bare):
        raise InputError(f"{origin}: not valid SPARQL for a query, and cinetaxa runs no updates.")
    if max(_depths(bare)) > MAX_NESTING:
        raise InputError(f"{origin}: brackets may be nested at most {MAX_NESTING} deep.")
    try:
        # Misspelt, the word still parses in names and strings, but no longer as a keyword, wherever it hides.
        pyoxigraph.Store().query(re.sub("(?i)(servic)e", r"\1x", text))
    except SyntaxError as error:
        place = re.match(r"error at (\d+):", error.msg)
        if not place:
            raise InputError(f"{origin}: not valid SPARQL: {error.msg}") from None
        if "variable that is unbound" in error.msg:
            raise InputError.at(origin, int(place[1]), "a selected variable is not in GROUP BY.") from None
        raise InputError.at(origin, int(place[1]), "not valid SPARQL, here or just before.") from None
    except RuntimeError:
        pass  # valid, but it calls a function that only its endpoint knows
