"""A source's films, read through a recipe's link queries. Each query's file is named after its role."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from cinetaxa import progress
from cinetaxa.errors import InputError
from cinetaxa.linking.entries import Entry, plain_id
from cinetaxa.linking.iris import canonical_iri, host_of, is_iri, name_of
from cinetaxa.linking.pages import Page
from cinetaxa.linking.shortlist import TitleIndex
from cinetaxa.sparql import Query

if TYPE_CHECKING:
    from cinetaxa.sparql import Source
    from cinetaxa.taxonomy import Recipe

_COLUMNS = {
    "films": ("film", "title"),
    "aliases": ("film", "alias"),
    "imdb": ("film", "id"),
    "tmdb": ("film", "id"),
    "pages": ("film",),
    "dates": ("film", "date"),
    "genres": ("film", "genre"),
    "abstracts": ("film", "text"),
    "people": ("film",),
    "same_as": ("film", "other"),
}
_ADDRESSES = {"imdb": "https://www.imdb.com/title/tt{:0>7}", "tmdb": "https://www.themoviedb.org/movie/{}"}
_LONGEST_CHAIN = 8


class LinkQueries:
    """Runs the queries by role. A role that has no file gives no rows."""

    def __init__(self, recipe: "Recipe", source: "Source") -> None:
        folder = recipe.link_queries
        if folder is None:
            raise InputError(
                f"The recipe {recipe.name} has no [link] queries, so films cannot be linked to it."
            )
        self.source = source
        self.by_role = {
            role: Query.read(path) for role in _COLUMNS if (path := folder / f"{role}.rq").exists()
        }
        if self.by_role.keys().isdisjoint(["films", "imdb", "tmdb", "pages"]):
            raise InputError(
                f"{folder} has no films.rq, imdb.rq, tmdb.rq or pages.rq, so no film can be found."
            )
        for role, query in self.by_role.items():
            if missing := [f"?{column}" for column in _COLUMNS[role] if column not in query.columns]:
                raise InputError(f"{folder / role}.rq must select {' and '.join(missing)}.")

    def rows(self, role: str, iris: Iterable[str] | None = None) -> list[dict[str, str]]:
        """Each row's bound variables by name."""
        if (query := self.by_role.get(role)) is None:
            return []
        rows = self.source.select(query, iris)
        return [{name: cell for name, cell in zip(query.columns, row, strict=True) if cell} for row in rows]

    def pairs(self, role: str, iris: Iterable[str] | None = None) -> list[tuple[str, str]]:
        """Films with the role's one value, which is empty if unbound."""
        if (query := self.by_role.get(role)) is None:
            return []
        film, value = map(query.columns.index, _COLUMNS[role])
        return [(row[film] or "", row[value] or "") for row in self.source.select(query, iris)]


class FilmReader:
    """Lists the light facts of all films once, and fetches the rest for the pages that are asked about."""

    def __init__(self, recipe: "Recipe", source: "Source") -> None:
        self.name = recipe.name
        self.queries = LinkQueries(recipe, source)
        self.pages: dict[str, Page] = {}
        """The candidates fetched so far."""
        self._disambiguations: set[str] = set()
        self._labels: dict[str, list[str]] = defaultdict(list)
        self._aliases: dict[str, list[str]] = defaultdict(list)
        self._ids: dict[str, dict[str, set[str]]] = defaultdict(dict)
        self._redirects: dict[str, str] = {}
        self._exists: dict[str, bool] = {}
        self._with_abstract: set[str] = set()
        with progress.task(f"Listing the films of {self.name}"):
            for iri, label in self.queries.pairs("films"):
                self._labels[iri].append(label or name_of(iri))
            if "films" in self.queries.by_role and not self._labels:
                raise InputError(
                    f"{', '.join(source.locations)} holds no films that the recipe {self.name} can find: "
                    f"{recipe.link_queries}/films.rq gave no rows. Check the source and its default graph."
                )
            aliases = self.queries.by_role.get("aliases")
            for iri, alias in self.queries.pairs(
                "aliases", self._labels if aliases and aliases.slot else None
            ):
                if alias and iri in self._labels:
                    self._aliases[iri].append(name_of(alias))
        self._listed = frozenset(self._labels)

    @cached_property
    def index(self) -> TitleIndex:
        """Every listed film by its labels and aliases."""
        tables = self._labels, self._aliases
        return TitleIndex(
            (iri, text) for table in tables for iri in table if iri in self._listed for text in table[iri]
        )

    @cached_property
    def _hosts(self) -> set[str]:
        return set(map(host_of, self._listed))

    @cached_property
    def _respelled(self) -> dict[str, str]:
        return {canonical_iri(iri): iri for iri in sorted(self._listed) if "%" in iri or not iri.isascii()}

    def owns(self, iri: str) -> bool:
        """Whether the IRI is on the host of this source's films, or of the vocabulary that describes them."""
        host, pages = host_of(iri), self.queries.by_role.get("pages")
        return host in self._hosts or (pages is not None and f"://{host}/" in pages.prologue)

    def spelled(self, iri: str) -> str:
        """The source's own spelling of an IRI."""
        if iri in self._listed:
            return iri
        iri = canonical_iri(iri)
        return iri if iri in self._listed else self._respelled.get(iri, iri)

    def by_id(self, entries: Sequence[Entry]) -> dict[tuple[str, str], list[str]]:
        """The pages that carry each id, by scheme and id. Call it before `fetch`."""
        found = defaultdict(list)
        for scheme, address in _ADDRESSES.items():
            wanted = {entry.ids[scheme] for entry in entries if scheme in entry.ids}
            if wanted and (query := self.queries.by_role.get(scheme)):
                for iri, text in self.queries.pairs(
                    scheme, map(address.format, wanted) if query.slot else None
                ):
                    if value := plain_id(text):
                        found[scheme, value].append(iri)
                        self._ids[iri].setdefault(scheme, set()).add(value)
        return dict(found)

    def fetch(self, iris: Collection[str]) -> dict[str, Page]:
        """The page that each IRI leads to through any redirects, unless it is absent or disambiguates."""
        self._describe(iris)
        targets = {iri: target for iri in iris if (target := self._target(iri))}
        new = {
            iri: Page(iri, self._labels.get(iri, []), self._aliases.get(iri, []), self._ids.get(iri, {}))
            for iri in set(targets.values()) - self.pages.keys()
        }
        for iri, date in self.queries.pairs("dates", new):
            new[iri].read_date(date)
        for iri, genre in self.queries.pairs("genres", new):
            new[iri].read_genre(genre)
        self.pages.update(new)
        self.read_abstracts(page for page in new.values() if not page.years)
        return {iri: self.pages[target] for iri, target in targets.items()}

    def read_abstracts(self, pages: Iterable[Page]) -> None:
        """Add what the abstracts say. They are the heaviest facts, so each is fetched only when needed."""
        wanted = {page.iri for page in pages} - self._with_abstract
        for iri, text in self.queries.pairs("abstracts", wanted):
            self.pages[iri].read_abstract(text)
        self._with_abstract |= wanted

    def _describe(self, iris: Iterable[str]) -> None:
        for _ in range(_LONGEST_CHAIN):
            asked = {iri for iri in iris if iri not in self._exists and is_iri(iri)}
            self._exists.update({iri: iri in self._listed or iri in self._ids for iri in asked})
            rows = self.queries.rows("pages", asked)
            for row in rows:
                iri = row["film"]
                self._exists[iri] = True
                if "title" in row and iri not in self._listed:
                    self._labels[iri].append(row["title"])
                if row.get("redirect", iri) != iri:
                    self._redirects.setdefault(iri, row["redirect"])
                if "meaning" in row or row.get("title", "").endswith("(disambiguation)"):
                    self._disambiguations.add(iri)
            if not (iris := [row["redirect"] for row in rows if "redirect" in row]):
                break

    def follow(self, iri: str) -> str:
        """Where the redirects from a fetched IRI end; the IRI itself if they go round in a circle."""
        end = iri
        for _ in range(_LONGEST_CHAIN):
            if end not in self._redirects:
                return end
            end = self._redirects[end]
        return iri

    def _target(self, iri: str) -> str | None:
        end = self.follow(iri)
        if not self._exists.get(end) or self.is_disambiguation(end):
            return None
        return self.spelled(canonical_iri(end)) if end in self._listed else end

    def is_disambiguation(self, iri: str) -> bool:
        """Whether a fetched page only lists namesakes."""
        return iri in self._disambiguations or name_of(iri).endswith("(disambiguation)")
