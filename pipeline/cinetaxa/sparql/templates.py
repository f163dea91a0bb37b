"""Building the SPARQL text for an engine, from a query's pattern and a template in `queries/paging`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from string import Template

from cinetaxa.bundled import QUERIES
from cinetaxa.rdf import is_iri
from cinetaxa.settings import read_toml
from cinetaxa.sparql.query import LiteralTerm, Query

END = "cinetaxa_end"
"""The variable that is bound only in the row that closes an answer."""

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})


@dataclass(frozen=True)
class Cursor:
    """The start of a page: at `key`, just past it, or `offset` rows into that key's own rows."""

    key: tuple[str, ...] = ()
    passed: bool = False
    offset: int | None = None
    iris_only: bool = False
    """Skip the rows whose key is no IRI. Until they fill a page they are let through, to be reported."""


@cache
def _templates() -> dict[str, Template]:
    folder = QUERIES / "paging"
    texts = read_toml(folder / "fragments.toml")
    for file in folder.glob("*.rq"):
        lines = file.read_text(encoding="utf-8").splitlines()
        texts[file.stem] = "\n".join(line for line in lines if not line.startswith("#"))
    return {name: Template(text) for name, text in texts.items()}


def _fill(template: str, **values: object) -> str:
    return _templates()[template].substitute(values)


def _string(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def is_writable(value: str) -> bool:
    """Whether a value can stand in a VALUES block as it is: a literal, or a valid IRI."""
    return type(value) is LiteralTerm or is_iri(value)


def _pattern(query: Query, iris: Sequence[str]) -> str:
    variable = f"?{query.slot}"
    if iris and not is_writable(iris[0]):
        return query.pattern(_fill("odd_values", variable=variable, texts=" ".join(map(_string, iris))))
    terms = [iri if type(iri) is LiteralTerm else f"<{iri}>" for iri in iris]
    return query.pattern(_fill("values", variable=variable, iris=" ".join(terms)))


def _columns(query: Query) -> str:
    return " ".join(f"?{name}" for name in query.columns)


def _conjunction(conditions: Sequence[str]) -> str:
    return reduce(lambda first, second: _fill("both", first=first, second=second), conditions)


def _filter(query: Query, cursor: Cursor) -> str:
    if cursor == Cursor():
        return ""
    conditions = [_fill("is_iri", variable=f"?{name}") for name in query.key if cursor.iris_only]
    if cursor.key:
        pairs = [
            {
                "variable": f"?{name}",
                "iri": f"<{iri}>" if is_iri(iri) else _fill("odd_iri", text=_string(iri)),
            }
            for name, iri in zip(query.key, cursor.key, strict=True)
        ]
        if cursor.offset is not None:
            conditions += [_fill("same", **pair) for pair in pairs]
        else:
            later = _fill("after" if cursor.passed else "from", **pairs[-1])
            for pair in reversed(pairs[:-1]):
                tie = _conjunction([_fill("from", **pair), later])
                later = _fill("either", first=_fill("after", **pair), second=tie)
            conditions.append(later)
    return _fill("filter", condition=_conjunction(conditions))


def unpaged_query(query: Query, iris: Sequence[str]) -> str:
    """The SPARQL text that asks for all of a query's rows about these valid IRIs at once."""
    return query.prologue + "\n" + _fill("whole", columns=_columns(query), pattern=_pattern(query, iris))


def count_query(query: Query, limit: int) -> Query:
    """The query whose one row ends in the number of another's rows, or in `limit` if it has more."""
    body = _fill("count", columns=_columns(query), pattern=query.pattern(), limit=limit)
    return Query.parse(f"# key: ?all\n{body}", f"{query.name} (count)")


def page_query(query: Query, iris: Sequence[str], cursor: Cursor, limit: int) -> str:
    """The SPARQL text for one page of a query about these IRIs, which are all valid or all invalid."""
    if cursor.offset is None:
        template, order = "page", [_fill("by_key", variable=f"?{name}") for name in query.key]
    else:
        others = [name for name in query.columns if name not in query.key]
        template, order = "one_key", [_fill("by_value", variable=f"?{name}") for name in others]
    body = _fill(
        template,
        columns=_columns(query),
        pattern=_pattern(query, iris),
        filter=_filter(query, cursor),
        order=" ".join(order),
        offset=cursor.offset,
        limit=limit,
    )
    return f"{query.prologue}\n{body}"
