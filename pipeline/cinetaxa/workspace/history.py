"""The history of a workspace: which deployment and which snapshots served when, and why."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from cinetaxa.curation import CURATED
from cinetaxa.errors import InputError
from cinetaxa.workspace.store.snapshots import Snapshot
from cinetaxa.workspace.store.state import Command, Deployment, Event
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.workspace.project import Project

Entry = TypeVar("Entry", Event, Deployment)


@dataclass(frozen=True)
class History:
    """Look-ups in the events and deployments of a store's state."""

    store: Store

    def events_for(self, name: str | None = None, command: Command | None = None) -> list[Event]:
        """The events of one taxonomy under `run` or under `extract`, oldest first. Updates are stepped over.

        The default is the last run's first taxonomy, and failing that, the last `extract`'s.
        """
        state = self.store.state
        groups: dict[tuple[str, str], list[Event]] = {(known, "run"): [] for known in state.graphs}
        for event in reversed(state.history):
            if event.command != "update":
                groups.setdefault((event.name, event.command), []).insert(0, event)
        if curations := self.curations():
            groups[CURATED, "run"] = curations
        for (known, made_by), events in groups.items():
            if name in (None, known) and command in (None, made_by):
                return events
        held = ", ".join(f"{known} (from {made_by})" for known, made_by in groups)
        raise InputError(
            f"{self.store.path} holds no taxonomy{f' named {name!r}' if name else ''}"
            f"{f' from {command}' if command else ''}. "
            + (f"It has {held}." if held else "Make one with `cinetaxa run` or `cinetaxa extract`.")
        )

    def curations(self, *, updates: bool = False) -> list[Event]:
        """The events of `curated`, which follows its deployment and has no record of its own."""
        events: list[Event] = []
        previous = None
        for each in self.store.state.deployments:
            if each.curated and (updates or each.command == "run"):
                same = each.curated == previous and each.outcome != "rejected"
                origin = {"source": {"locations": list(each.snapshots)}}
                outcome = "unchanged" if same else "promoted" if each.outcome == "unchanged" else each.outcome
                events.append(
                    Event(each.time, CURATED, each.command, each.curated, {}, origin, outcome, previous)
                )
                previous = previous if each.outcome == "rejected" else each.curated
        return events

    def snapshot(self, name: str | None = None, command: Command | None = None) -> Snapshot:
        """The snapshot in service for a taxonomy."""
        state, last = self.store.state, self.events_for(name, command)[-1]
        if last.name == CURATED and state.current and state.current.curated:
            return self.store.snapshots[state.current.curated]
        if last.command == "run" and last.name in state.graphs:
            return self.store.snapshots[state.graphs[last.name].snapshot]
        if not (promoted := state.promotions(last.name, last.command)):
            raise InputError(
                f"No snapshot of {last.name} has passed the gates; see `cinetaxa taxonomy history`."
            )
        return self.store.snapshots[promoted[-1].snapshot]

    def find_deployment(self, prefix: str) -> Deployment:
        """The deployment whose id starts with `prefix`, or else the last that served such a snapshot."""
        served, prefix = self.store.state.served, prefix.lower()
        found = {each.id: each for each in served if each.id.startswith(prefix)}
        found = found or {
            key: each for each in served for key in each.snapshots.values() if key.startswith(prefix)
        }
        if len(found) != 1:
            raise InputError(
                f"{'Several deployments start' if found else 'No deployment that was in service starts'} "
                f"with {prefix!r}; see `cinetaxa history`."
            )
        return found.popitem()[1]

    def last_project(self) -> Project:
        """The options of the run in service, with today's paths."""
        from cinetaxa.workspace.project import Project  # only commands that read recipes need pydantic

        inputs = self.store.current.inputs
        place = partial(self.store.relocated, home=inputs.get("workspace"))
        return Project.recalled(inputs, place, self.store.project)

    def describe(self, event: Event) -> dict[str, Any]:
        """An event's outcome and source, with its snapshot's counts."""
        manifest = self.store.snapshots[event.snapshot].manifest
        # Ages and counts of requests were true when the snapshot was made, which may be days ago.
        endpoints = [
            {key: endpoint[key] for key in ("url", "default_graphs", "oldest_answer")}
            for endpoint in event.origin["source"]["endpoints"]
        ]
        return {
            "snapshot": event.snapshot,
            "outcome": event.outcome,
            **manifest["counts"],
            "films_with": dict.fromkeys(event.origin.get("facts", ()), 0) | manifest.get("films_with", {}),
            "complete": manifest["complete"],
            "stopped": manifest["stopped"],
            "source": {**event.origin["source"], "endpoints": endpoints},
            "licence": event.origin["licence"],
        }

    def event_table(self, name: str | None = None) -> pd.DataFrame:
        """One row for each event of a taxonomy, or of all, oldest first."""
        import pandas as pd

        self.events_for(name)
        state = self.store.state
        extracts = {e.name: e for e in state.history if e.command == "extract" and e.outcome != "rejected"}
        serving = {id(event) for event in (*state.graphs.values(), *extracts.values())}
        rows = []
        events = [event for event in state.history if name in (None, event.name)]
        if name == CURATED:
            events = self.curations(updates=True)
            serving = {id(event) for event in [e for e in events if e.outcome != "rejected"][-1:]}
        for event in events:
            try:
                manifest = self.store.snapshots[event.snapshot].manifest
                note = manifest["stopped"]
            except InputError:
                manifest, note = {"counts": event.counts, "complete": None}, "no longer stored"
            rows.append(
                {
                    "time": event.time,
                    "taxonomy": event.name,
                    "command": event.command,
                    "snapshot": event.snapshot,
                    "outcome": event.outcome,
                    "in_service": id(event) in serving,
                    "concepts": manifest["counts"].get("concepts"),
                    "linked_films": manifest["counts"].get("linked_films"),
                    "complete": manifest["complete"],
                    "source": " ".join(event.origin["source"]["locations"]),
                    "note": "; ".join(filter(None, [*event.reasons, note])),
                }
            )
        return pd.DataFrame(rows).astype({"concepts": "Int64", "linked_films": "Int64"})

    def deployment_table(self) -> pd.DataFrame:
        """One row for each run, update and rollback that changed anything or was rejected, oldest first."""
        import pandas as pd

        if not (deployments := self.store.state.deployments):
            raise InputError(f"{self.store.path} holds no run. Start with `cinetaxa run DATA`.")
        counts, current = ["films", "users", "ratings"], self.store.state.current
        rows = [
            {
                "time": each.time,
                "id": each.id,
                "command": each.command,
                "outcome": each.outcome,
                "in_service": each is current,
                "restorable": each.outcome != "rejected"
                and all(map(Path.is_dir, self.store.folders_of(each))),
                **{kind: each.data.get(kind) for kind in counts},
                "snapshots": " ".join(f"{name}={key}" for name, key in each.snapshots.items()),
                "model": each.model or "",
                "note": "; ".join(each.reasons),
            }
            for each in deployments
        ]
        return pd.DataFrame(rows).astype(dict.fromkeys(counts, "Int64"))


def find_event(events: Sequence[Event], prefix: str) -> Event:
    """The last of a taxonomy's events whose snapshot's id starts with `prefix`."""
    found = {event.snapshot: event for event in events if event.snapshot.startswith(prefix.lower())}
    if len(found) != 1:
        raise InputError(
            f"{'Several snapshots' if found else 'No snapshot'} of {events[0].name} "
            f"start{'' if found else 's'} with {prefix!r}; see `cinetaxa taxonomy history`."
        )
    return found.popitem()[1]


def step_back(served: Sequence[Entry]) -> Entry | None:
    """The entry that a rollback returns to, if any. Two rollbacks in a row go two promotions back."""
    stack: list[Entry] = []
    ids: list[str] = []
    for entry in served:
        key = entry.id
        if ids[-1:] == [key] or (entry.outcome == "rollback" and key in ids):
            start = len(ids) - 1 - ids[::-1].index(key)
            del stack[start:], ids[start:]
        stack.append(entry)
        ids.append(key)
    return stack[-2] if len(stack) > 1 else None
