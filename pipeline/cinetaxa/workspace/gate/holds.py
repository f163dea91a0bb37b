"""Whether a new result brings back what a rollback undid."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from cinetaxa.text import counted, one_line
from cinetaxa.workspace.gate.data_losses import rating_hashes
from cinetaxa.workspace.store.snapshots import Snapshot
from cinetaxa.workspace.store.state import Deployment, Event, Hold
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    from cinetaxa.datasets import Dataset

Statement = tuple[str, str, str]
"""The kind of thing that a snapshot states, the concept or film that it is about, and its value."""


def broken_holds(store: Store, events: Sequence[Event], deployment: Deployment | None) -> dict[Hold, str]:
    """The holds whose changes would come back, each with the reason in words."""
    overridden = deployment.overrides.get("films", ()) if deployment else ()
    found = {}
    for hold in store.state.holds:
        if hold.name is None and deployment:
            found[hold] = _returning_data(store, hold, deployment)
        for event in events:
            if (event.name, event.command) == (hold.name, hold.command):
                found[hold] = _returning_changes(store, hold, event, overridden)
    return {hold: why for hold, why in found.items() if why}


def _returning_data(store: Store, hold: Hold, new: Deployment) -> str:
    """In words, how `new` repeats the deployment that a rollback withdrew; empty if it does not."""
    if new.id == store.current.id:
        return ""
    if new.id == hold.withdrawn:
        return f"it was taken out of service by a rollback at {hold.time}"
    deployments = *map(store.state.deployment, (hold.restored, hold.withdrawn)), new
    restored, withdrawn, coming = (store.dataset_if_stored(each.as_read().dataset) for each in deployments)
    if restored and withdrawn and coming and _repeats_ratings(restored, withdrawn, coming):
        return f"it brings back all the changes to ratings that a rollback at {hold.time} undid"
    return ""


def _returning_changes(store: Store, hold: Hold, event: Event, excused: Collection[str]) -> str:
    """In words, the held changes that the event's snapshot would bring back; empty if there is none.

    A rollback does not say which of its changes was the bad one, so any of them counts. Changes that come
    with new films count only if the taxonomy alone was rolled back, and nothing else had changed.
    """
    snapshots = store.snapshots
    served, new = snapshots[store.state.predecessors(event)[-1].snapshot], snapshots[event.snapshot]
    if new.id == served.id:
        return ""
    if new.id == hold.withdrawn:
        return f"it was taken out of service by a rollback at {hold.time}"
    restored, withdrawn = snapshots[hold.restored], snapshots[hold.withdrawn]
    if restored.damaged or withdrawn.damaged or served.damaged:
        return ""
    good, bad, present, coming = (_statements(each, new) for each in (restored, withdrawn, served, new))
    subjects = _subjects(restored, new) & _subjects(withdrawn, new)
    undone = {statement for statement in good ^ bad if statement[1] in subjects or "films" not in new.counts}
    if not undone and not hold.whole:
        undone = {statement for statement in bad - good if statement[0] == "parent"}
    considered = _subjects(new, new).difference(excused)
    added_again, removed_again = (coming - present) & bad, (present - coming) - bad
    back = sorted(each for each in undone & (added_again | removed_again) if each[1] in considered)
    if not back:
        return ""
    example = _in_words(back[0], gained=back[0] in coming, snapshot=new)
    return f"it brings back {counted(len(back), 'change')} that a rollback at {hold.time} undid: {example}"


def has_changes(restored: Snapshot, withdrawn: Snapshot) -> bool:
    """Whether two snapshots differ in anything that both describe."""
    subjects = _subjects(restored, withdrawn) & _subjects(withdrawn, withdrawn)
    changed = _statements(restored, withdrawn) ^ _statements(withdrawn, withdrawn)
    return any(statement[1] in subjects for statement in changed)


def _repeats_ratings(restored: Dataset, withdrawn: Dataset, new: Dataset) -> bool:
    """Whether `new` has all the changes to ratings that a rollback undid, so that none was mended."""
    good, bad, coming = (
        rating_hashes(each, ["user", "item", "rating"]) for each in (restored, withdrawn, new)
    )
    added, removed = bad[~bad.isin(good)], good[~good.isin(bad)]
    return bool(len(added) + len(removed) and added.isin(coming).all() and not removed.isin(coming).any())


def _films(snapshot: Snapshot, among: Snapshot) -> set[str]:
    return (
        set(snapshot.films_among(among.table("catalogue")).tolist()) if "films" in snapshot.counts else set()
    )


def _subjects(snapshot: Snapshot, among: Snapshot) -> set[str]:
    """A snapshot's concepts, and those of its films that are also in the catalogue of `among`."""
    return _films(snapshot, among).union(snapshot.taxonomy.parents)


def _statements(snapshot: Snapshot, among: Snapshot) -> set[Statement]:
    graph = snapshot.taxonomy
    found = {("parent", child, parent) for child, parents in graph.parents.items() for parent in parents}
    found |= {("label", concept, label) for concept, label in graph.labels.items()}
    if films := _films(snapshot, among):
        found |= {("link", film, iri) for film, iri in snapshot.iris.items() if film in films}
        found |= {(kind, *fact) for kind, facts in snapshot.facts(films).items() for fact in facts}
    return found


def _in_words(statement: Statement, *, gained: bool, snapshot: Snapshot) -> str:
    kind, subject, value = statement
    label, verb = snapshot.taxonomy.label, "gains" if gained else "loses"
    if kind in ("parent", "label"):
        return one_line(f"{label(subject)} {verb} the {kind} {label(value) if kind == 'parent' else value}")
    return one_line(f"film {subject} {verb} {value or 'its text'} ({kind})")
