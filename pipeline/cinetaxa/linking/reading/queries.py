"""A recipe's link queries. Each query's file is named after its role."""

import re
from collections.abc import Iterable
from operator import itemgetter
from pathlib import Path

from cinetaxa.errors import InputError
from cinetaxa.rdf import host_of
from cinetaxa.sparql import Query, Source, count_query
from cinetaxa.taxonomy import Recipe

_COLUMNS = {
    "films": ("film", "title"),
    "names": ("film", "name"),
    "addresses": ("film", "name"),
    "search": ("film", "title"),
    "aliases": ("film", "alias"),
    "imdb": ("film", "id"),
    "tmdb": ("film", "id"),
    "pages": ("film",),
    "dates": ("film", "date"),
    "genres": ("film", "genre"),
    "abstracts": ("film",),
    "facts": ("subject", "predicate", "value", "label"),
    "people": ("film",),
    "same_as": ("film", "other"),
}
_FIELDS = {
    "names": ("title", "year"),
    "addresses": ("title", "year"),
    "search": ("year",),
    "imdb": ("id", "number"),
    "tmdb": ("id", "number"),
}
_TERM = re.compile(r'<[^<>"{}\s]+>|"[^"{}\\]*"(?:@[A-Za-z0-9-]+|\^\^<[^<>"{}\s]+>)?')


def _check_values(query: Query, fields: tuple[str, ...], path: Path) -> None:
    """Raise unless a lookup's `# values:` comments say how to fill its VALUES block."""
    if not fields:
        return
    choices = " and ".join(f"{{{field}}}" for field in fields)
    if query.slot and not query.value_templates and "id" not in fields:
        raise InputError(
            f'{path}: add a comment such as `# values: "{{{fields[0]}}}"@en`, which may use {choices}.'
        )
    for template in query.value_templates:
        if not _TERM.fullmatch(re.sub(rf"\{{(?:{'|'.join(fields)})\}}", "x", template)):
            raise InputError(
                f"{path}: `# values: {template}` must be one <IRI> or literal, and may use {choices}."
            )


def declared_hosts(recipe: Recipe) -> set[str]:
    """The hosts that a recipe names for its source, in its namespace and in the prefixes of `pages.rq`."""
    pages = recipe.query_files.get("link/pages")
    if pages and pages in recipe.link.inherited and pages.parent != recipe.link.queries:
        pages = None  # its hosts are those of the recipe that this one extends
    hosts = set(re.findall(r"://([^/>]*)/", Query.read(pages).prologue)) if pages else set()
    return hosts | {host_of(recipe.link.namespace)} if recipe.link.namespace else hosts


class LinkQueries:
    """A recipe's link queries, run on a source by role. A role that has no file gives no rows."""

    def __init__(self, recipe: Recipe, source: Source) -> None:
        folder = recipe.link_queries
        if folder is None:
            raise InputError(
                f"The recipe {recipe.name} has no [link] queries, so films cannot be linked to it."
            )
        self.source = source
        self._language = recipe.language or "en"
        files = {role.removeprefix("link/"): path for role, path in recipe.query_files.items() if "/" in role}
        self.by_role = {role: Query.read(files[role]) for role in _COLUMNS if role in files}
        if self.by_role.keys().isdisjoint(["films", "names", "imdb", "tmdb", "pages"]):
            raise InputError(
                f"{folder} has no films.rq, imdb.rq, tmdb.rq or pages.rq, so no film can be found."
            )
        for role, query in self.by_role.items():
            if missing := [f"?{column}" for column in _COLUMNS[role] if column not in query.columns]:
                raise InputError(f"{files[role]} must select {' and '.join(missing)}.")
            if role == "abstracts" and {"text", "description"}.isdisjoint(query.columns):
                raise InputError(f"{files[role]} must select ?text or ?description.")
            _check_values(query, _FIELDS.get(role, ()), files[role])

    def facts(self, subjects: Iterable[str], predicates: Iterable[str]) -> Iterable[tuple[str, ...]]:
        """The subject, predicate, value and label of each triple with these subjects and predicates."""
        query = self.by_role["facts"].given(predicate=predicates, language=self._language)
        cells = itemgetter(*map(query.columns.index, _COLUMNS["facts"]))
        return map(cells, self.source.select(query, subjects))

    def rows(self, role: str, iris: Iterable[str] | None = None) -> list[dict[str, str]]:
        """A query's rows, each as its bound variables by name."""
        if (query := self.by_role.get(role)) is None:
            return []
        rows = self.source.select(query, iris)
        return [{name: cell for name, cell in zip(query.columns, row, strict=True) if cell} for row in rows]

    def count(self, role: str, limit: int) -> int:
        """The number of a query's rows, or at least `limit` if it has as many. It is 0 without a file."""
        if (query := self.by_role.get(role)) is None:
            return 0
        return sum(int(rows or 0) for _, rows in self.source.select(count_query(query, limit)))

    def pairs(self, role: str, iris: Iterable[str] | None = None, **given: str) -> list[tuple[str, str]]:
        """A two-column query's rows as pairs of a film's IRI and a value, which is empty if unbound."""
        if (query := self.by_role.get(role)) is None:
            return []
        film, value = map(query.columns.index, _COLUMNS[role])
        return [(row[film] or "", row[value] or "") for row in self.source.select(query.given(**given), iris)]
