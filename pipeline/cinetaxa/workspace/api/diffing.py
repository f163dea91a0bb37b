"""The call behind `cinetaxa taxonomy diff`: picks what to compare from the history, and compares it."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cinetaxa import curation
from cinetaxa.workspace.changes import Changes, compare, compare_top_tens
from cinetaxa.workspace.gate.results import DATA
from cinetaxa.workspace.history import History, find_event
from cinetaxa.workspace.service import Service
from cinetaxa.workspace.store.state import DATA_COUNTS, Command, Deployment, Event, State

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
    """The changes between two snapshots, and to the data. The arguments are those of `Workspace.diff`."""
    state = history.store.state
    latest = _latest_deployment(state)
    if latest and not (name or command or state.graphs):  # a run without sources has only its data
        return Changes(DATA, latest.previous or latest.id, latest.id, data=_data_change(state, latest))
    events = history.events_for(name, command)
    is_curated = events[0].name == curation.CURATED
    named = _with_updates(history, events)
    after = find_event(named, new).snapshot if new else events[-1].snapshot
    replaced = [e.previous for e in named if e.snapshot == after and e.previous not in (None, after)]
    before = find_event(named, old).snapshot if old else replaced[-1] if replaced else None
    if before is None:
        log.info("Snapshot %s replaced no other, so it is compared with itself.", after)
    pair = history.store.snapshots[before or after], history.store.snapshots[after]
    changes = compare(*pair, curation.read_edits(history.store.edits) if is_curated else ())
    if not (old or new):
        last = events[-1]
        if last.command == "run" and latest:
            others = [] if name else [each for each in latest.snapshots if each != last.name]
            changed = [each for each in others if _changed_by(history, latest, each)]
            changes = replace(changes, data=_data_change(state, latest), also_changed=changed)
            if state.deployments[-1].command == "update" and state.deployments[-1] is not latest:
                log.info(
                    "Updates are stepped over. To see what one changed, give --from and --to the snapshots "
                    "that `cinetaxa history` lists."
                )
        if before and last.outcome == "unchanged":
            changes = replace(changes, unchanged_at=last.time)
        elif before and last.command == "run" and latest and _served_before(state, latest, last.name, after):
            changes = replace(changes, unchanged_at=latest.time)
    users = users and not is_curated  # no model is fitted on it
    if users and before and changes.films is not None and state.current and state.current.model:
        fitted = (service.model_with({changes.name: each.id}, model) for each in pair)
        changes = replace(changes, users=compare_top_tens(*fitted))
    return changes


def _with_updates(history: History, events: list[Event]) -> list[Event]:
    """A taxonomy's events and its updates, whose snapshots the user may name too."""
    name, command = events[0].name, events[0].command
    if name == curation.CURATED:  # the runs come last, so that a run is compared with the run before it
        return [each for each in history.curations(updates=True) if each.command == "update"] + events
    recorded = history.store.state.history
    return [each for each in recorded if each.name == name and each.command in (command, "update")] or events


def _latest_deployment(state: State) -> Deployment | None:
    """The last run, or a later update that was rejected and so calls for a review."""
    last = state.deployments[-1:]
    if last and last[0].outcome == "rejected":
        return last[0]
    return next((each for each in reversed(state.deployments) if each.command == "run"), None)


def _served_before(state: State, latest: Deployment, name: str, snapshot: str) -> bool:
    """Whether a snapshot was in service before the `latest` deployment, which then did not change it."""
    previous = (each for each in state.deployments if each.id == latest.previous)
    return any(each.snapshots.get(name) == snapshot for each in previous)


def _changed_by(history: History, latest: Deployment, name: str) -> bool:
    """Whether the `latest` deployment brought another snapshot of a source than the run before it."""
    last = history.events_for(name, "run")[-1]
    return last.previous not in (None, last.snapshot) and not _served_before(
        history.store.state, latest, name, latest.snapshots[name]
    )


def _data_change(state: State, new: Deployment) -> Mapping[str, Any] | None:
    """`Changes.data` for a deployment; None if its data is that of the one before."""
    old = state.deployment(new.previous) if new.previous else None
    if old is None or old.data["content"] == new.data["content"]:
        return None
    counts = {kind: {"old": old.data.get(kind), "new": new.data.get(kind)} for kind in DATA_COUNTS}
    failed = [reason.removeprefix("data: ") for reason in new.reasons if reason.startswith("data: ")]
    return {"time": new.time, "command": new.command, "outcome": new.outcome, **counts, "failed": failed}
