"""Finding a source's films by id, title or IRI, and fetching their facts."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from urllib.parse import quote

from cinetaxa import progress
from cinetaxa.errors import InputError
from cinetaxa.linking.candidates.lookups import MAX_SIZE, SELECTIVE_SIZE, likely_names, lookup_terms, searches
from cinetaxa.linking.candidates.title_index import TitleIndex
from cinetaxa.linking.reading.candidate_film import CandidateFilm
from cinetaxa.linking.reading.catalogue import CatalogueFilm, normalise_id
from cinetaxa.linking.reading.iri_rules import IriRules, as_name
from cinetaxa.linking.reading.queries import LinkQueries, declared_hosts
from cinetaxa.rdf import host_of, is_absolute, name_of
from cinetaxa.sparql import Source
from cinetaxa.taxonomy import Recipe

_ID_ADDRESSES = {"imdb": "https://www.imdb.com/title/tt{:0>7}", "tmdb": "https://www.themoviedb.org/movie/{}"}
_MAY_BE_RESPELLED = re.compile(r"[%\[\]\x80-\U0010ffff]")
_MAX_REDIRECTS = 8
_MANY_FILMS = 20
_NAME_ROLES = ("names", "addresses")
_UNESCAPED_IN_OLD_IRIS = ("%*/:,&", "%*/:,&()'!$+;=@")
SMALL_SOURCE = 1000
"""A source with no more titles than this is listed whole."""


class CandidateFinder:
    """A source's films as candidates, fetched on demand.

    Films are looked up by id and by likely names, and then searched for by year. All titles are listed only
    if the source is small, or if its recipe has no other way to find them.
    """

    def __init__(self, recipe: Recipe, source: Source) -> None:
        self.recipe = recipe
        self.rules = IriRules(recipe)
        self.queries = LinkQueries(recipe, source)
        self.candidates: dict[str, CandidateFilm] = {}
        """The candidates fetched so far."""
        self.index = TitleIndex()
        """The labels and aliases that have been seen so far."""
        self.is_complete = False
        """Whether the index holds every title that the recipe can find."""
        self._disambiguations: set[str] = set()
        self._pages: dict[str, CandidateFilm] = {}
        self._labels: dict[str, list[str]] = defaultdict(list)
        self._redirects: dict[str, str] = {}
        self._exists: dict[str, bool] = {}
        self._listed: set[str] = set()
        self._respelled: dict[str, str] = {}
        self._hosts = declared_hosts(recipe)
        self._asked: dict[str, set[str]] = defaultdict(set)
        if self.queries.by_role.keys().isdisjoint(_NAME_ROLES):
            self._list_films()

    @cached_property
    def size(self) -> int:
        """The number of the source's titles. Counting stops just above the size of a small source."""
        return self.queries.count("films", SMALL_SOURCE + 1)

    def list_if_small(self) -> None:
        """List all titles, if that costs no more than a search."""
        if not self.is_complete and "films" in self.queries.by_role and self.size <= SMALL_SOURCE:
            self._list_films()

    def _list_films(self) -> None:
        with progress.task(f"Listing the films of {self.recipe.name}"):
            for iri, label in self.queries.pairs("films"):
                self._add_title(iri, label or name_of(iri))
            self.read_aliases(self._listed)
        self.is_complete = True

    @property
    def is_empty(self) -> bool:
        """Whether the source has turned out to list no films, and no other way has led to one."""
        return self.is_complete and not self._listed and not self.candidates

    def require_films(self) -> None:
        """Raise if the recipe can list films, but the source has none."""
        if self.is_empty and (query := self.recipe.query_files.get("link/films")):
            raise InputError(
                f"{', '.join(self.queries.source.locations)} holds no films that the recipe "
                f"{self.recipe.name} can find: {query} gave no rows. Check the source and its default graph."
            )

    def _page(self, iri: str) -> CandidateFilm:
        if iri not in self._pages:
            self._pages[iri] = CandidateFilm(iri, list(dict.fromkeys(self._labels.pop(iri, ()))))
        return self._pages[iri]

    def _add_title(self, iri: str, label: str) -> None:
        """Note a film that a query on titles has found."""
        self._listed.add(iri)
        self._hosts.add(host_of(iri))
        if _MAY_BE_RESPELLED.search(iri):
            canonical = self.rules.canonical(iri)
            self._respelled[canonical] = max(iri, self._respelled.get(canonical, iri))
        if iri in self._pages:
            self._pages[iri].add_label(label)
        else:  # most never become candidates
            self._labels[iri].append(label)
        self.index.add(iri, label)

    def _add_alias(self, iri: str, alias: str) -> None:
        self._page(iri).add_alias(alias)
        self.index.add(iri, alias)

    def owns(self, iri: str) -> bool:
        """Whether the IRI belongs to this source: its films or its recipe have the IRI's host."""
        return host_of(iri) in self._hosts

    def source_spelling(self, iri: str) -> str:
        """The source's own spelling of an IRI, as far as it is known."""
        if iri in self._listed:
            return iri
        iri = self.rules.canonical(iri)
        return iri if iri in self._listed else self._respelled.get(iri, iri)

    def by_id(self, films: Sequence[CatalogueFilm]) -> dict[tuple[str, str], list[str]]:
        """The IRIs that carry each of the films' ids, by scheme and id."""
        found = defaultdict(list)
        for scheme, address in _ID_ADDRESSES.items():
            wanted = {film.ids[scheme] for film in films if scheme in film.ids}
            if wanted and (query := self.queries.by_role.get(scheme)):
                rows = [{"id": number.zfill(7), "number": number} for number in wanted]
                values = self._values(scheme, rows) or map(address.format, wanted)
                for iri, text in self.queries.pairs(scheme, values if query.slot else None):
                    if value := normalise_id(text):
                        found[scheme, value].append(iri)
                        self._page(iri).ids.setdefault(scheme, set()).add(value)
                        self._exists[iri] = True
        return dict(found)

    def look_up(self, films: Sequence[CatalogueFilm], others: Iterable[str]) -> None:
        """Index the source's films that have these films' likely names. Fetches the pages of `others` too."""
        if self.is_complete:
            return
        names = likely_names(films)
        found = [
            (iri, as_name(name))
            for role in _NAME_ROLES
            if role in self.queries.by_role
            for iri, name in self.queries.pairs(role, self._values(role, names))
        ]
        self._fetch_pages({iri for iri, _ in found}.union(others))
        for iri, name in found:
            if target := self._target(iri):
                for label in self._page(target).labels[:] or [name]:
                    self._add_title(target, label)
                self._add_alias(target, name)

    def widen(self, films: Sequence[CatalogueFilm]) -> None:
        """Index the source's films of about these films' years whose titles resemble theirs."""
        if films:
            self.list_if_small()
        if films and not self.is_complete and (query := self.queries.by_role.get("search")):
            # A year that is a node is found by index. Dates are scanned, so such requests should be few.
            indexed = any(template.startswith("<") for template in query.value_templates)
            for years, pattern in searches(films, SELECTIVE_SIZE if indexed else MAX_SIZE):
                values = self._values("search", [{"year": str(year)} for year in years])
                for iri, label in self.queries.pairs("search", values, pattern=pattern):
                    self._add_title(iri, label or name_of(iri))
        # With so many misses, the source names its pages and years in ways that the lookups do not know.
        if len(films) >= _MANY_FILMS and not self._listed and not self.is_complete:
            self._list_films()

    def _values(self, role: str, rows: Collection[dict[str, str]]) -> set[str]:
        return lookup_terms(self.queries.by_role[role].value_templates, rows, self.recipe.link)

    def fetch(self, iris: Collection[str]) -> dict[str, CandidateFilm]:
        """The candidate at each IRI, after redirects. Missing and disambiguation pages are left out."""
        self._fetch_pages(iris)
        if not self.is_complete:
            self._try_old_spellings(iri for iri in iris if not self._exists.get(iri))
        targets = {iri: target for iri in iris if (target := self._target(iri))}
        new = {iri: self._page(iri) for iri in set(targets.values()) - self.candidates.keys()}
        self.candidates.update(new)
        for iri, date in self.queries.pairs("dates", new):
            new[iri].read_date(date)
        self.read_genres(candidate for candidate in new.values() if not candidate.dates)
        self.read_abstracts(candidate for candidate in new.values() if not candidate.years)
        return {iri: self.candidates[target] for iri, target in targets.items()}

    def _unasked(self, role: str, iris: Iterable[str]) -> set[str]:
        """Those of the IRIs that a query has not been asked about. From now on they count as asked."""
        wanted = set(iris) - self._asked[role]
        self._asked[role] |= wanted
        return wanted

    def read_aliases(self, iris: Iterable[str]) -> None:
        """Fetch these films' other names, each film's once. Every column beside `?film` holds one."""
        query = self.queries.by_role.get("aliases")
        if query and (wanted := self._unasked("aliases", iris)):
            for row in self.queries.rows("aliases", wanted if query.slot else None):
                if (iri := row.pop("film")) in wanted:
                    for alias in row.values():
                        self._add_alias(iri, as_name(alias))

    def read_genres(self, candidates: Iterable[CandidateFilm]) -> None:
        """Fetch the candidates' genres, each once. `fetch` asks only for those without a date."""
        wanted = self._unasked("genres", (candidate.iri for candidate in candidates))
        for iri, genre in self.queries.pairs("genres", wanted):
            self.candidates[iri].read_genre(genre)

    def read_abstracts(self, candidates: Iterable[CandidateFilm]) -> None:
        """Read the candidates' abstracts, each once. `fetch` asks only for those without a year."""
        wanted = self._unasked("abstracts", (candidate.iri for candidate in candidates))
        for row in self.queries.rows("abstracts", wanted):
            self.candidates[row["film"]].read_description(row.get("description", ""))
            self.candidates[row["film"]].read_abstract(row.get("text", ""))

    def _fetch_pages(self, iris: Iterable[str]) -> None:
        """Learn which IRIs exist, redirect or disambiguate, and their first facts, following redirects."""
        for _ in range(_MAX_REDIRECTS):
            asked = self._unasked("pages", filter(is_absolute, iris))
            self._exists.update(dict.fromkeys(asked & self._listed, True))
            rows = self.queries.rows("pages", asked)
            for row in rows:
                self._read_page(row)
            if not (iris := [row["redirect"] for row in rows if "redirect" in row]):
                break

    def _read_page(self, row: dict[str, str]) -> None:
        iri = row["film"]
        page, self._exists[iri] = self._page(iri), True
        if "title" in row and not (self.is_complete and iri in self._listed):
            page.add_label(row["title"])
        if "date" in row:
            page.read_date(row["date"])
        for scheme in _ID_ADDRESSES.keys() & row.keys():
            if value := normalise_id(row[scheme]):
                page.ids.setdefault(scheme, set()).add(value)
        if row.get("redirect", iri) != iri:
            self._redirects.setdefault(iri, row["redirect"])
        if "meaning" in row or row.get("title", "").endswith("(disambiguation)"):
            self._disambiguations.add(iri)

    def _try_old_spellings(self, missing: Iterable[str]) -> None:
        """Treat a missing IRI as a redirect to its more fully percent-encoded form, if that exists."""
        if self.recipe.link.escaped is None:
            return
        spellings = {quote(iri, safe=kept): iri for iri in missing for kept in _UNESCAPED_IN_OLD_IRIS}
        self._fetch_pages(spellings)
        self._redirects |= {iri: old for old, iri in spellings.items() if self._exists.get(old)}

    def follow(self, iri: str) -> str:
        """Where the redirects from a fetched IRI end; the IRI itself if they go round in a circle."""
        end = iri
        for _ in range(_MAX_REDIRECTS):
            if end not in self._redirects:
                return end
            end = self._redirects[end]
        return iri

    def _target(self, iri: str) -> str | None:
        """The IRI of the film at the end of any redirects; None if there is no film."""
        end = self.follow(iri)
        if not self._exists.get(end) or self.is_disambiguation(end):
            return None
        if end in self._listed and _MAY_BE_RESPELLED.search(end):
            return self.source_spelling(self.rules.canonical(end))
        return end

    def is_disambiguation(self, iri: str) -> bool:
        """Whether a fetched IRI is a disambiguation page."""
        return iri in self._disambiguations or (
            "disambiguation" in iri and name_of(iri).endswith("(disambiguation)")
        )
