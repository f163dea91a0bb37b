"""The call behind `cinetaxa taxonomy diff`: picks two snapshots from the history, and compares them."""

import logging
from dataclasses import replace

from cinetaxa.workspace.changes import Changes, compare, compare_top_tens
from cinetaxa.workspace.history import History, find_event
from cinetaxa.workspace.service import Service
from cinetaxa.workspace.store.state import Command

log = logging.getLogger(__name__)


def diff(
    history: History,
    service: Service,
    name: str | None,
    command: Command | None,
    *,
    old: str | None,
    new: str | None,
    model: str | None,
    users: bool,
) -> Changes:
    """The changes between two snapshots of a taxonomy. The arguments are those of `Workspace.diff`."""
    events = history.events_for(name, command)
    after = find_event(events, new).snapshot if new else events[-1].snapshot
    replaced = [e.previous for e in events if e.snapshot == after and e.previous not in (None, after)]
    before = find_event(events, old).snapshot if old else replaced[-1] if replaced else None
    if before is None:
        log.info("Snapshot %s replaced no other, so it is compared with itself.", after)
    pair = history.store.snapshots[before or after], history.store.snapshots[after]
    changes = compare(*pair)
    if before and not (old or new) and events[-1].outcome == "unchanged":
        changes = replace(changes, unchanged_at=events[-1].time)
    if users and before and changes.films is not None and service.model_name:
        fitted = (service.model_on({**service.snapshot_ids, changes.name: each.id}, model) for each in pair)
        changes = replace(changes, users=compare_top_tens(*fitted))
    return changes
