"""Finding a source's films by id, title or IRI, and fetching their facts."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from cinetaxa import progress
from cinetaxa.errors import InputError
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


class CandidateFinder:
    """A source's films as candidates. All titles are listed once; other facts are fetched on demand."""

    def __init__(self, recipe: Recipe, source: Source) -> None:
        self.recipe = recipe
        self.rules = IriRules(recipe)
        self.queries = LinkQueries(recipe, source)
        self.candidates: dict[str, CandidateFilm] = {}
        """The candidates fetched so far."""
        self._disambiguations: set[str] = set()
        self._labels: dict[str, list[str]] = defaultdict(list)
        self._aliases: dict[str, list[str]] = defaultdict(list)
        self._ids: dict[str, dict[str, set[str]]] = defaultdict(dict)
        self._redirects: dict[str, str] = {}
        self._exists: dict[str, bool] = {}
        self._with_abstract: set[str] = set()
        with progress.task(f"Listing the films of {recipe.name}"):
            for iri, label in self.queries.pairs("films"):
                self._labels[iri].append(label or name_of(iri))
            if "films" in self.queries.by_role and not self._labels:
                raise InputError(
                    f"{', '.join(source.locations)} holds no films that the recipe {recipe.name} can find: "
                    f"{recipe.link_queries}/films.rq gave no rows. Check the source and its default graph."
                )
            aliases = self.queries.by_role.get("aliases")
            for iri, alias in self.queries.pairs(
                "aliases", self._labels if aliases and aliases.slot else None
            ):
                if alias and iri in self._labels:
                    self._aliases[iri].append(as_name(alias))
        self._listed = frozenset(self._labels)

    @cached_property
    def index(self) -> TitleIndex:
        """The index of every listed film's labels and aliases."""
        tables = self._labels, self._aliases
        return TitleIndex(
            (iri, text) for texts in tables for iri in texts if iri in self._listed for text in texts[iri]
        )

    @cached_property
    def _hosts(self) -> set[str]:
        return set(map(host_of, self._listed)) | declared_hosts(self.recipe)

    @cached_property
    def _respelled(self) -> dict[str, str]:
        """The listed IRIs that may differ from their canonical form, by that form."""
        return {
            self.rules.canonical(iri): iri for iri in sorted(self._listed) if _MAY_BE_RESPELLED.search(iri)
        }

    def owns(self, iri: str) -> bool:
        """Whether the IRI belongs to this source: its films or its recipe have the IRI's host."""
        return host_of(iri) in self._hosts

    def source_spelling(self, iri: str) -> str:
        """The source's own spelling of an IRI."""
        if iri in self._listed:
            return iri
        iri = self.rules.canonical(iri)
        return iri if iri in self._listed else self._respelled.get(iri, iri)

    def by_id(self, films: Sequence[CatalogueFilm]) -> dict[tuple[str, str], list[str]]:
        """The IRIs that carry each of the films' ids, by scheme and id. Call it before `fetch`."""
        found = defaultdict(list)
        for scheme, address in _ID_ADDRESSES.items():
            wanted = {film.ids[scheme] for film in films if scheme in film.ids}
            if wanted and (query := self.queries.by_role.get(scheme)):
                for iri, text in self.queries.pairs(
                    scheme, map(address.format, wanted) if query.slot else None
                ):
                    if value := normalise_id(text):
                        found[scheme, value].append(iri)
                        self._ids[iri].setdefault(scheme, set()).add(value)
        return dict(found)

    def fetch(self, iris: Collection[str]) -> dict[str, CandidateFilm]:
        """The candidate at each IRI, after redirects. Missing and disambiguation pages are left out."""
        self._fetch_pages(iris)
        targets = {iri: target for iri in iris if (target := self._target(iri))}
        new = {
            iri: CandidateFilm(
                iri, self._labels.get(iri, []), self._aliases.get(iri, []), self._ids.get(iri, {})
            )
            for iri in set(targets.values()) - self.candidates.keys()
        }
        for iri, date in self.queries.pairs("dates", new):
            new[iri].read_date(date)
        for iri, genre in self.queries.pairs("genres", new):
            new[iri].read_genre(genre)
        self.candidates.update(new)
        self.read_abstracts(candidate for candidate in new.values() if not candidate.years)
        return {iri: self.candidates[target] for iri, target in targets.items()}

    def read_abstracts(self, candidates: Iterable[CandidateFilm]) -> None:
        """Fetch and parse the candidates' abstracts, each once. They are large, so `fetch` skips most."""
        wanted = {candidate.iri for candidate in candidates} - self._with_abstract
        for row in self.queries.rows("abstracts", wanted):
            self.candidates[row["film"]].read_description(row.get("description", ""))
            self.candidates[row["film"]].read_abstract(row.get("text", ""))
        self._with_abstract |= wanted

    def _fetch_pages(self, iris: Iterable[str]) -> None:
        """Learn which IRIs exist, redirect or disambiguate, following redirects."""
        for _ in range(_MAX_REDIRECTS):
            asked = {iri for iri in iris if iri not in self._exists and is_absolute(iri)}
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
        return self.source_spelling(self.rules.canonical(end)) if end in self._listed else end

    def is_disambiguation(self, iri: str) -> bool:
        """Whether a fetched IRI is a disambiguation page."""
        return iri in self._disambiguations or name_of(iri).endswith("(disambiguation)")
