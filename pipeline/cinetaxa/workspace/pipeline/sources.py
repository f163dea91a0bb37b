"""A recipe together with the source that its queries are put to."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import sparql
from cinetaxa.errors import InputError
from cinetaxa.storage import digest, digest_file
from cinetaxa.workspace.store.artefacts import Metadata

if TYPE_CHECKING:
    from cinetaxa.sparql import Access, Source
    from cinetaxa.taxonomy import Recipe

SourceLocations = str | PathLike[str] | Sequence[str | PathLike[str]] | None
"""One or several endpoint URLs, RDF files or folders."""


def as_locations(locations: SourceLocations) -> list[str]:
    """One location or several, as a list of text."""
    return [str(locations)] if isinstance(locations, str | PathLike) else list(map(str, locations or ()))


@dataclass(frozen=True)
class RecipeSource:
    """A recipe and its source: the `given` locations, or else the recipe's own endpoint."""

    recipe: Recipe
    given: Sequence[str]
    access: Access

    def __post_init__(self) -> None:
        for location in self.locations:  # a missing file is refused before any long work
            sparql.rdf_files(location)

    @property
    def name(self) -> str:
        return self.recipe.name

    @cached_property
    def locations(self) -> list[str]:
        if not self.given and not self.recipe.endpoint:
            raise InputError(f"The recipe {self.name} has no endpoint of its own; name a source for it.")
        return list(self.given) or [str(self.recipe.endpoint)]

    @property
    def default_graphs(self) -> dict[str, str]:
        """The graph to ask at each URL. A recipe with an endpoint of its own names a graph only there."""
        graph, home = self.recipe.default_graph, self.recipe.endpoint
        return {url: graph for url in self.locations if graph and home in (None, url)}

    @property
    def files(self) -> list[Path]:
        return [file for location in self.locations for file in sparql.rdf_files(location)]

    @cached_property
    def fingerprint(self) -> list[str]:
        """A hash of each file and of each address, whose parameters may hold a secret."""
        urls = filter(sparql.is_endpoint, self.locations)
        addresses = [digest([sparql.without_login(url), self.default_graphs.get(url)]) for url in urls]
        return sorted([*map(digest_file, self.files), *addresses])

    def open(self) -> AbstractContextManager[Source]:
        return sparql.open_source(self.locations, self.access, default_graph=self.default_graphs)

    def is_stale(self, source: Source, result: Metadata) -> bool:
        """Whether a stage's result rests on answers that have expired, or are not the ones in the cache."""
        if result["expires"] is None:
            return False
        expired = result["expires"] <= time.time() and not self.access.offline
        return expired or result["generations"] != source.generations

    def provenance(self, source: Source, earlier: Metadata | None = None) -> dict[str, Any]:
        """Where a stage's answers came from, joined with those of the `earlier` stage that it builds on."""
        expiries = [when for when in (source.expires, earlier and earlier["expires"]) if when]
        queries = {**(earlier["origin"]["queries"] if earlier else {}), **source.queries}
        origin = {"source": source.describe(), "licence": self.recipe.licence, "recipe": self.recipe.digest}
        return {
            "expires": min(expiries, default=None),
            "generations": source.generations,
            "origin": origin | {"queries": dict(sorted(queries.items()))},
        }
