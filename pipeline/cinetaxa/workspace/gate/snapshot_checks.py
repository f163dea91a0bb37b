"""The gate's checks on a snapshot: chooses the earlier snapshots that it is compared with."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cinetaxa import linking
from cinetaxa.workspace.gate.graph_losses import SnapshotPair, loss_limit
from cinetaxa.workspace.gate.results import GateResult, count_losses, since
from cinetaxa.workspace.store.snapshots import Snapshot
from cinetaxa.workspace.store.state import Deployment, Event, changed_overrides
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    from cinetaxa.taxonomy import Recipe

NOTHING_FOUND = "films with attributes"
"""The check that a source which says nothing about the films fails."""

_COUNTED = {"concepts": "max_concept_loss", "edges": "max_edge_loss", "linked_films": "max_link_loss"}


def check_snapshot(
    store: Store, recipe: Recipe, event: Event, deployment: Deployment | None
) -> list[GateResult]:
    """The checks on the snapshot that an event proposes. Only one from `extract` has no `deployment`."""
    state, new = store.state, store.snapshots[event.snapshot]
    in_service = state.graphs.get(event.name) if deployment else None
    results = _coverage(recipe, new, in_service) if deployment else []
    earlier = [*state.predecessors(event), *filter(None, [in_service])]
    if not earlier or earlier[-1].snapshot == new.id:
        return results
    served = earlier[-1]
    if store.snapshots[served.snapshot].damaged:
        return results + _counted_losses(recipe, served, event)

    def compared_with(old: Event) -> SnapshotPair:
        excused = _excused_films(store, old, deployment) if deployment else ()
        return SnapshotPair(recipe, store.snapshots[old.snapshot], new, excused)

    pair = compared_with(served)
    if event.command == "update":  # it copies the hierarchy and the other films' facts
        results += pair.link_losses()
        baseline = state.baseline_of(store.current)
        first = state.event_of(event.name, baseline.snapshots[event.name])
        if first.snapshot != served.snapshot and not store.snapshots[first.snapshot].damaged:
            results += since(baseline, compared_with(first).link_losses())
        return results
    if event.command == "run":
        if not pair.same_catalogue:
            return [*results, _coverage_of_new_titles(recipe, pair.old, new)]
        results += pair.link_losses()
        if served.has_options({"recipe": event.options["recipe"]}):
            results += pair.fact_losses()
    # Another option changes the hierarchy on purpose, so that is compared with the last one made alike.
    for old in reversed(earlier):
        if old.has_options(event.options) and not store.snapshots[old.snapshot].damaged:
            return results + (pair if old is served else compared_with(old)).hierarchy_losses()
    return results


def _coverage(recipe: Recipe, new: Snapshot, in_service: Event | None) -> list[GateResult]:
    """The checks that need no earlier snapshot, and so also hold for a first run."""
    share, least = _linked_share(new), recipe.gates.min_link_coverage
    message = f"{share:.1%} of the films are linked (min_link_coverage is {least:g})"
    results = [GateResult(recipe.name, "coverage", share >= least, message, share, least)]
    accepted_before = in_service is not None and in_service.counts.get("direct_attributes") == 0
    if new.counts["direct_attributes"] or accepted_before:
        return results
    if not share and (new.linking.unlinked["reason"] == linking.NEVER_LINK).all():
        return results
    message = "no linked film has an attribute in the source" if share else "no film is linked to the source"
    return [*results, GateResult(recipe.name, NOTHING_FOUND, False, message, 0.0)]


def _coverage_of_new_titles(recipe: Recipe, old: Snapshot, new: Snapshot) -> GateResult:
    """Tell another catalogue from a garbled export of the same one, which few links betray."""
    was, share = _linked_share(old), _linked_share(new)
    least = was * min(0.5, 1 - recipe.gates.max_link_loss)
    message = f"most titles are new, and {share:.1%} of them are linked, down from {was:.1%}"
    return GateResult(recipe.name, "coverage of new titles", share >= least, message, share, least)


def _linked_share(snapshot: Snapshot) -> float:
    return snapshot.counts["linked_films"] / max(snapshot.counts["films"], 1)


def _counted_losses(recipe: Recipe, old: Event, new: Event) -> list[GateResult]:
    """The losses since a snapshot of which only the counts are left, unless less was asked for."""
    if not old.has_options(new.options) or old.counts.get("films", 0) > new.counts.get("films", 0):
        return []
    limits = {kind: loss_limit(recipe, key) for kind, key in _COUNTED.items()}
    return count_losses(old.counts, new.counts, limits)


def _excused_films(store: Store, old: Event, new: Deployment) -> set[str]:
    """The films whose link may be lost because the user changed an override or left a source out."""
    deployed = store.state.last_serving(old.name, old.snapshot)
    links = store.snapshots[old.snapshot].linking.links
    excused = changed_overrides(deployed.overrides if deployed else {}, new.overrides)
    # The first release did not record the overrides, but its links show them.
    excused |= set(links["item"][links["evidence"] == "override"]) - new.overrides.get("films", {}).keys()
    order = list(deployed.snapshots) if deployed else [old.name]
    if any(name not in new.snapshots for name in order[: order.index(old.name)]):
        excused.update(links["item"][links["evidence"].str.contains("owl:sameAs")])
    return excused
