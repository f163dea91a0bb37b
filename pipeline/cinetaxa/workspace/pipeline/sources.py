"""A recipe together with the source that its queries are put to."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import sparql, taxonomy
from cinetaxa.bundled import bundled_recipes
from cinetaxa.errors import InputError
from cinetaxa.storage import digest, digest_file
from cinetaxa.workspace.locations import WITHHELD, storable
from cinetaxa.workspace.store.artefacts import Metadata

if TYPE_CHECKING:
    from cinetaxa.sparql import Access, Preload, Source
    from cinetaxa.taxonomy import Recipe


def _rules(recipe: Recipe) -> dict[str, Any]:
    """What a recipe asks of its source, wherever that source and the query files lie."""
    apart = {"default", "default_graph", "endpoints", "needs_contact", "licence", "releases"}
    apart |= {"gates", "link", "queries"}
    return recipe.model_dump(exclude=apart) | {
        role: digest_file(file) for role, file in recipe.query_files.items()
    }


@dataclass(frozen=True)
class RecipeSource:
    """A recipe and its source: the `given` locations, or else the recipe's own endpoint."""

    recipe: Recipe
    given: Sequence[str]
    access: Access

    def check(self) -> None:
        """Refuse a file that is missing or too large, or an incomplete address, before any long work."""
        for url in (location for location in self.locations if WITHHELD in location):
            raise InputError(
                f"The parameters of {sparql.without_secrets(url)} were not stored, since they may be secret. "
                "Put the whole address in the cinetaxa.toml."
            )
        sparql.check_source(self.locations)
        self._check_contact()

    def _check_contact(self) -> None:
        if self.recipe.needs_contact and not self.access.offline:
            sparql.require_contact(self._addresses)

    @property
    def name(self) -> str:
        return self.recipe.name

    @cached_property
    def locations(self) -> list[str]:
        if not self.given and not self.recipe.endpoint:
            raise InputError(f"The recipe {self.name} has no endpoint of its own; name a source for it.")
        return list(self.given) or [str(self.recipe.endpoint)]

    @property
    def _addresses(self) -> list[str]:
        """The URLs that may be asked, with those that stand in for the first."""
        return list(filter(sparql.is_endpoint, self.given or self.recipe.endpoints))

    @property
    def default_graphs(self) -> dict[str, str]:
        """The graph to ask at each URL. A recipe with an endpoint of its own names a graph only there."""
        graph, own = self.recipe.default_graph, self.recipe.endpoints
        return {url: graph for url in self._addresses if graph and (url in own or not own)}

    @property
    def files(self) -> list[Path]:
        return [file for location in self.locations for file in sparql.rdf_files(location)]

    def fingerprint(self, opened: Source) -> list[str]:
        """A hash of each file, and of each endpoint's address, graphs and login."""
        addresses = [sparql.endpoint_identity(url, self.default_graphs.get(url)) for url in self._addresses]
        return sorted([*opened.file_hashes.values(), *addresses])

    def matches(self, described: Mapping[str, Any]) -> bool:
        """Whether this is the source that a manifest describes: the same files, and the same addresses."""
        urls = {sparql.without_secrets(url) for url in self._addresses}
        hashes = {file["sha256"] for file in described["files"]}
        return urls >= {each["url"] for each in described["endpoints"]} and hashes == set(
            map(digest_file, self.files)
        )

    def options(self, walk_options: Mapping[str, Any]) -> dict[str, Any]:
        """What the user chose for this taxonomy: the walk's options, and a hash of their own rules."""
        rules = _rules(self.recipe)
        if self.name in bundled_recipes():
            bundled = _rules(taxonomy.load_recipe(self.name).with_options(**walk_options))
            rules = {key: value for key, value in rules.items() if value != bundled.get(key)}
        if self.recipe.thesaurus:  # another place holds another thesaurus, which the gate must not compare
            rules["locations"] = sorted(map(storable, self.locations))
        return {**walk_options, "recipe": digest(rules)[:16] if rules else ""}

    @cached_property
    def preload(self) -> Preload:
        """The source's files. `start` loads them in the background, for a command that will need them."""
        return sparql.Preload(self.locations, self.access)

    def open(self) -> AbstractContextManager[Source]:
        self._check_contact()
        fallbacks = {} if self.given else {self.locations[0]: self.recipe.endpoints[1:]}
        return sparql.open_source(
            self.locations,
            self.access,
            default_graph=self.default_graphs,
            fallbacks=fallbacks,
            preload=self.preload,
        )

    def is_stale(self, source: Source, result: Metadata) -> bool:
        """Whether a stage's result rests on answers that have expired, or are not the ones in the cache."""
        if result["expires"] is None:
            return False
        expired = result["expires"] <= time.time() and not self.access.offline
        return expired or result["generations"] != source.generations

    def provenance(
        self, source: Source, earlier: Metadata | None = None, *, licence: str | None = None
    ) -> dict[str, Any]:
        """Where a stage's answers came from, joined with those of the `earlier` stage that it builds on."""
        expiries = [when for when in (source.expires, earlier and earlier["expires"]) if when]
        queries = {**(earlier["origin"]["queries"] if earlier else {}), **source.queries}
        origin: dict[str, Any] = {
            "source": source.describe(),
            "licence": licence or (earlier["origin"]["licence"] if earlier else self.recipe.licence),
            "recipe": self.recipe.digest,
        }
        origin["facts"] = ["attribute", "abstract", *self.recipe.people, *self.recipe.facts]
        return {
            "expires": min(expiries, default=None),
            "generations": source.generations,
            "origin": origin | {"queries": dict(sorted(queries.items()))},
        }
