"""Whether a new result brings back what a rollback undid."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from cinetaxa.text import counted, one_line
from cinetaxa.workspace.gate.data_losses import rating_hashes
from cinetaxa.workspace.store.snapshots import Snapshot, Snapshots
from cinetaxa.workspace.store.state import Hold

if TYPE_CHECKING:
    from cinetaxa.datasets import Dataset

Statement = tuple[str, str, str]
"""The kind of thing that a snapshot states, the concept or film that it is about, and its value."""


def returning_changes(
    hold: Hold, snapshots: Snapshots, served: Snapshot, new: Snapshot, excused: Collection[str]
) -> str:
    """In words, the held changes that `new` would bring back to `served`; empty if there is none.

    A rollback does not say which of its changes was the bad one, so any of them counts. Changes that come
    with new films count only if the taxonomy alone was rolled back, and nothing else had changed.
    """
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
    back = sorted(
        statement
        for statement in undone
        if statement[1] in considered
        and (statement in coming) == (statement in bad) != (statement in present)
    )
    if not back:
        return ""
    example = _in_words(back[0], gained=back[0] in coming, snapshot=new)
    return f"it brings back {counted(len(back), 'change')} that a rollback at {hold.time} undid: {example}"


def has_changes(restored: Snapshot, withdrawn: Snapshot) -> bool:
    """Whether two snapshots differ in anything that both describe."""
    subjects = _subjects(restored, withdrawn) & _subjects(withdrawn, withdrawn)
    changed = _statements(restored, withdrawn) ^ _statements(withdrawn, withdrawn)
    return any(statement[1] in subjects for statement in changed)


def repeats_ratings(restored: Dataset, withdrawn: Dataset, new: Dataset) -> bool:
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
