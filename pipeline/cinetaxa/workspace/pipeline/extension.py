"""Extending a snapshot with new or changed films, as `update` does."""

from __future__ import annotations

import random
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import linking, taxonomy
from cinetaxa.columns import is_in
from cinetaxa.errors import InputError
from cinetaxa.workspace.pipeline.sources import RecipeSource
from cinetaxa.workspace.pipeline.stages import read_film_graph
from cinetaxa.workspace.store.artefacts import Metadata
from cinetaxa.workspace.store.snapshots import FACT_TABLES, Snapshot, Snapshots

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.linking import FilmGraph, Linking
    from cinetaxa.sparql import Source

_CONTROL_FILMS = 3


@dataclass(frozen=True)
class Extension:
    """Makes the snapshot of the catalogue `items` from the `old` one, which came from `origin`."""

    snapshots: Snapshots
    old: Snapshot
    items: pd.DataFrame
    origin: Mapping[str, Any]

    def linked(
        self,
        new: pd.DataFrame,
        source: RecipeSource,
        opened: Source,
        overrides: Path | None,
        known: Mapping[str, Mapping[str, float]],
    ) -> Metadata:
        """Link the `new` rows of the catalogue, and add their facts and the concepts that they need.

        Raises:
            InputError: The source no longer knows the films that it knew, so its silence proves nothing.
        """
        recipe, links = source.recipe, self.old.linking.links
        links = links[is_in(links["item"], self.old.films_among(self.items))]
        taken = self.items.merge(links[["item", "iri"]])
        known = {item: known[item] for item in new["item"] if item in known}
        found = linking.link(new, recipe, opened, overrides=overrides, known=known, taken=taken)
        controls = self._control_films(new)
        films = [*found.links["iri"], *controls]
        hierarchy, concepts = taxonomy.extend_taxonomy(self.old.taxonomy, recipe, opened, films)
        if controls and not any(concepts[film] for film in controls):
            raise InputError(
                f"{', '.join(opened.locations)} says nothing of films that it knew at the last run."
            )
        graph = read_film_graph(recipe, opened, found.links, hierarchy, concepts)
        origin = source.provenance(opened, {"expires": None, "origin": self.origin})["origin"]
        return self._add(found, graph, origin)

    def unlinked(self, new: pd.DataFrame, reason: str) -> Metadata:
        """Add the `new` rows without asking the source. Films that have left the catalogue are dropped."""
        found = linking.Linking.unanswered(new, reason)
        no_facts = (self.old.table(name).iloc[:0] for name in FACT_TABLES)
        return self._add(found, linking.FilmGraph(self.old.taxonomy, found.links, *no_facts), self.origin)

    def _control_films(self, new: pd.DataFrame) -> list[str]:
        """The IRIs of a few films that had attributes. They vary with `new`, so that none is cached."""
        described = self.old.table("attributes")["item"].unique().tolist()
        drawn = random.Random(" ".join(new["title"])).sample(described, min(_CONTROL_FILMS, len(described)))
        return [self.old.iris[item] for item in drawn]

    def _add(self, found: Linking, graph: FilmGraph, origin: Mapping[str, Any]) -> Metadata:
        import pandas as pd

        links = self.old.linking.merged(found, self.items)
        kept = set(self.items["item"].tolist()) - {*found.links["item"], *found.unlinked["item"]}
        tables = {}
        for name in FACT_TABLES:
            old = self.old.table(name)
            tables[name] = pd.concat([old[is_in(old["item"], kept)], getattr(graph, name)], ignore_index=True)
        # This drops what only the control films would have added.
        hierarchy = graph.taxonomy
        if hierarchy is not self.old.taxonomy:
            hierarchy = hierarchy.pruned([*self.old.taxonomy.parents, *graph.attributes["concept"]])
        whole = replace(graph, taxonomy=hierarchy, links=links.links, **tables)
        return {
            "snapshot": self.snapshots.add(hierarchy, origin, (self.items, whole, links)).id,
            "origin": origin,
        }
