"""Decides whether a new snapshot may replace the one in service."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import replace
from typing import TYPE_CHECKING

from cinetaxa import linking
from cinetaxa.workspace.store.snapshots import Snapshot, Snapshots
from cinetaxa.workspace.store.state import Event, State

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.linking import Linking
    from cinetaxa.taxonomy import Recipe


def same_catalogue(snapshot: Snapshot, items: pd.DataFrame) -> bool:
    """Whether `items` is a later or earlier state of the snapshot's catalogue, and not another one."""
    return 2 * len(snapshot.films_among(items)) >= min(len(items), snapshot.manifest["counts"]["films"])


def _coverage(snapshot: Snapshot) -> float:
    counts = snapshot.manifest["counts"]
    return counts["linked_films"] / max(counts["films"], 1)


def _loss(what: str, old: Set[object], new: Set[object], gate: str, limit: float) -> list[str]:
    lost = len(old - new)
    if lost <= limit * len(old):
        return []
    return [f"{lost:,} of {len(old):,} {what} are gone ({lost / len(old):.1%}; {gate} is {limit:g})"]


def _concepts_used(snapshot: Snapshot, films: pd.Series) -> set[str]:
    attributes = snapshot.table("attributes")
    carried = attributes["concept"][attributes["item"].isin(films)]
    return snapshot.taxonomy.at_or_above(carried)


def _overridden(old: Linking, new: Linking) -> set[str]:
    """The films whose link the user has moved or forbidden since."""
    fixed = new.links[new.links["evidence"] == "override"]
    moved = set(fixed["item"]) - set(fixed.merge(old.links, on=["item", "iri"])["item"])
    return moved.union(new.unlinked["item"][new.unlinked["reason"] == linking.NEVER_LINK])


def _film_losses(recipe: Recipe, old: Snapshot, new: Snapshot) -> list[str]:
    # Only films in both catalogues count: a film that the user withdrew or relinked is no loss by the source.
    catalogue = new.table("catalogue")
    if not same_catalogue(old, catalogue):
        # It may be another catalogue, or a garbled export of this one, which few links would betray.
        was, now = _coverage(old), _coverage(new)
        fell = now < was * min(0.5, 1 - recipe.gates.max_link_loss)
        return [f"most titles are new, and {now:.1%} of them are linked, down from {was:.1%}"] if fell else []
    films = old.films_among(catalogue)
    films = films[~films.isin(_overridden(old.linking, new.linking))]
    kept = set(films)
    gates = recipe.gates
    before, after = (_concepts_used(snapshot, films) for snapshot in (old, new))
    linked, relinked = (kept.intersection(snapshot.linking.links["item"]) for snapshot in (old, new))
    described, redescribed = (
        kept.intersection(snapshot.table("attributes")["item"]) for snapshot in (old, new)
    )
    return _loss("concepts", before, after, "max_concept_loss", gates.max_concept_loss) + (
        _loss("links", linked, relinked, "max_link_loss", gates.max_link_loss)
        or _loss("films' attribute sets", described, redescribed, "max_link_loss", gates.max_link_loss)
    )


def _failures(recipe: Recipe, event: Event, served: list[Event], snapshots: Snapshots) -> list[str]:
    new = snapshots[event.snapshot]
    reasons = []
    if event.command == "run":
        coverage, least = _coverage(new), recipe.gates.min_link_coverage
        if coverage < least:
            reasons.append(f"{coverage:.1%} of the films are linked (min_link_coverage is {least:g})")
    if not served or served[-1].snapshot == new.id:
        return reasons
    # Without this, the next scheduled run would quietly undo a rollback.
    left_by = [later for later in served if later.previous == new.id != later.snapshot]
    if left_by and left_by[-1].outcome == "rollback":
        reasons.append(f"it was taken out of service by a rollback at {left_by[-1].time}")
    alike = [snapshots[e.snapshot] for e in served if e.options == event.options]
    old = next((snapshot for snapshot in reversed(alike) if not snapshot.damaged), None)
    if old is None:
        return reasons
    if event.command == "run":
        return reasons + _film_losses(recipe, old, new)
    before, after = old.taxonomy.parents.keys(), new.taxonomy.parents.keys()
    return reasons + _loss("concepts", before, after, "max_concept_loss", recipe.gates.max_concept_loss)


def judge(recipe: Recipe, event: Event, state: State, snapshots: Snapshots, *, force: bool) -> Event:
    """The event with its outcome, the snapshot before it, and the gates that it failed."""
    served = state.promotions(event.name, event.command)
    previous = served[-1].snapshot if served else None
    reasons = _failures(recipe, event, served, snapshots)
    event = replace(event, previous=previous, reasons=reasons)
    if reasons:
        return replace(event, outcome="forced" if force else "rejected")
    return replace(event, outcome="unchanged" if previous == event.snapshot else "promoted")
