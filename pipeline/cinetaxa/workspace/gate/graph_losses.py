"""What a snapshot has lost since an earlier one: concepts, edges, links and each kind of fact."""

from __future__ import annotations

from collections.abc import Collection, Set
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from cinetaxa.columns import is_in
from cinetaxa.workspace.gate.results import GateResult, LossLimit
from cinetaxa.workspace.store.snapshots import Snapshot

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.taxonomy import Recipe


def same_catalogue(snapshot: Snapshot, items: pd.DataFrame) -> bool:
    """Whether `items` is a later or earlier state of the snapshot's catalogue, and not another one."""
    return 2 * len(snapshot.films_among(items)) >= min(len(items), snapshot.counts["films"])


def loss_limit(recipe: Recipe, key: str) -> LossLimit:
    """One of a recipe's limits, by its key under `[gates]`."""
    return LossLimit(recipe.name, key, recipe.gates.limit(key))


@dataclass(frozen=True)
class SnapshotPair:
    """An old and a new snapshot, compared over the films that both should describe.

    Attributes:
        excused: Films whose link may have changed because the user asked for it.
    """

    recipe: Recipe
    old: Snapshot
    new: Snapshot
    excused: Collection[str] = ()

    @cached_property
    def _same_films(self) -> set[str]:
        """The ids that name the same film in both, as its title or else its link shows."""
        same_link = {film for film, iri in self.old.iris.items() if self.new.iris.get(film) == iri}
        return same_link.union(self.old.films_among(self.new.table("catalogue")).tolist())

    @property
    def same_catalogue(self) -> bool:
        """Whether the two describe states of one catalogue, however its titles are spelled."""
        return 2 * len(self._same_films) >= min(self.old.counts["films"], self.new.counts["films"])

    @cached_property
    def films(self) -> set[str]:
        """The films in both catalogues, less the excused ones whose link has changed.

        A film whose new title links to nothing is among them, since that is what garbling does.
        """
        old, new = self.old.iris, self.new.iris
        catalogue = self.new.table("catalogue")
        unlinked = set(catalogue["item"][catalogue["title"] != ""].tolist()) - new.keys()
        relinked = {film for film in self.excused if old.get(film) != new.get(film)}
        return (self._same_films | (unlinked & old.keys())) - relinked

    def link_losses(self) -> list[GateResult]:
        """The loss of links."""
        return self._measure(
            "max_link_loss", "links", self.films & self.old.iris.keys(), self.new.iris.keys()
        )

    def hierarchy_losses(self) -> list[GateResult]:
        """The losses of concepts, of the source's edges, of ways to the root, and of labels."""
        old, new = self.old.taxonomy, self.new.taxonomy
        before, after = self._concepts(self.old), self._concepts(self.new)
        # An inferred edge is our own guess, so it neither counts as lost nor makes up for a loss.
        edges = [
            {(child, parent) for child in concepts for parent in graph.parents[child]} - graph.inferred
            for graph, concepts in ((old, before), (new, after))
        ]
        kept = before & after
        return [
            *self._measure("max_concept_loss", "concepts", before, after),
            *self._measure("max_edge_loss", "edges", edges[0], edges[1].union(new.cut)),
            *self._measure("max_edge_loss", "ways to the root", kept & old.depths.keys(), new.depths.keys()),
            *self._measure("max_fact_loss", "labels", kept & old.labels.keys(), new.labels.keys()),
        ]

    def fact_losses(self) -> list[GateResult]:
        """The losses of each kind of fact, among the films that are still linked."""
        films = self.films & self.new.iris.keys()
        before, after = (snapshot.facts(films) for snapshot in (self.old, self.new))
        described = [{film for film, _ in facts["attributes"]} for facts in (before, after)]
        results = self._measure("max_link_loss", "films' attribute sets", *described)
        for kind, facts in before.items():
            results += self._measure("max_fact_loss", kind, facts, after.get(kind, set()))
        return results

    def _concepts(self, snapshot: Snapshot) -> set[str]:
        """The concepts at or above the films' attributes; all of them in a snapshot from `extract`."""
        if "films" not in snapshot.counts:
            return set(snapshot.taxonomy.parents)
        attributes = snapshot.table("attributes")
        return snapshot.taxonomy.at_or_above(
            attributes["concept"][is_in(attributes["item"], self.films)].tolist()
        )

    def _measure(self, key: str, what: str, old: Set[object], new: Set[object]) -> list[GateResult]:
        limit = loss_limit(self.recipe, key)
        return limit.measure(what, len(old - new), len(old), spare_few=key == "max_fact_loss")
