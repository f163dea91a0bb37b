"""The history of a workspace's taxonomies: which snapshot served when, and why."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cinetaxa.errors import InputError
from cinetaxa.workspace.store.snapshots import Snapshot
from cinetaxa.workspace.store.state import Command, Event
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class History:
    """Look-ups in the events of a store's state."""

    store: Store

    def events_for(self, name: str | None = None, command: Command | None = None) -> list[Event]:
        """The events of one taxonomy under one command, oldest first.

        The default is the last run's first taxonomy, and failing that, the last `extract`'s.
        """
        state = self.store.state
        groups: dict[tuple[str, str], list[Event]] = {(known, "run"): [] for known in state.taxonomies}
        for event in reversed(state.history):
            groups.setdefault((event.name, event.command), []).insert(0, event)
        for (known, made_by), events in groups.items():
            if name in (None, known) and command in (None, made_by):
                return events
        held = ", ".join(f"{known} (from {made_by})" for known, made_by in groups)
        raise InputError(
            f"{self.store.path} holds no taxonomy{f' named {name!r}' if name else ''}"
            f"{f' from {command}' if command else ''}. "
            + (f"It has {held}." if held else "Make one with `cinetaxa run` or `cinetaxa extract`.")
        )

    def snapshot(self, name: str | None = None, command: Command | None = None) -> Snapshot:
        """The snapshot in service for a taxonomy."""
        last = self.events_for(name, command)[-1]
        promoted = self.store.state.promotions(last.name, last.command)
        if not promoted:
            raise InputError(
                f"No snapshot of {last.name} has passed the gates; see `cinetaxa taxonomy history`."
            )
        return self.store.snapshots[promoted[-1].snapshot]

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
            "complete": manifest["complete"],
            "stopped": manifest["stopped"],
            "source": {**event.origin["source"], "endpoints": endpoints},
            "licence": event.origin["licence"],
        }

    def table(self, name: str | None = None) -> pd.DataFrame:
        """One row for each event of a taxonomy, or of all, oldest first."""
        import pandas as pd

        self.events_for(name)
        state = self.store.state
        current = {(e.name, e.command): e for e in state.history if e.outcome != "rejected"}
        rows = []
        for event in state.history:
            if name not in (None, event.name):
                continue
            serving = event is current.get((event.name, event.command))
            manifest = self.store.snapshots[event.snapshot].manifest
            rows.append(
                {
                    "time": event.time,
                    "taxonomy": event.name,
                    "command": event.command,
                    "snapshot": event.snapshot,
                    "outcome": event.outcome,
                    "in_service": serving and (event.command == "extract" or event.name in state.taxonomies),
                    "concepts": manifest["counts"]["concepts"],
                    "linked_films": manifest["counts"].get("linked_films"),
                    "complete": manifest["complete"],
                    "source": " ".join(event.origin["source"]["locations"]),
                    "note": "; ".join(filter(None, [*event.reasons, manifest["stopped"]])),
                }
            )
        return pd.DataFrame(rows).astype({"linked_films": "Int64"})


def find_event(events: Sequence[Event], prefix: str) -> Event:
    """The last of a taxonomy's events whose snapshot's id starts with `prefix`."""
    found = {event.snapshot: event for event in events if event.snapshot.startswith(prefix.lower())}
    if len(found) != 1:
        raise InputError(
            f"{'Several snapshots' if found else 'No snapshot'} of {events[0].name} "
            f"start{'' if found else 's'} with {prefix!r}; see `cinetaxa taxonomy history`."
        )
    return found.popitem()[1]


def previous_event(promotions: Sequence[Event]) -> Event:
    """The event that a rollback returns to. Two rollbacks in a row go two promotions back."""
    stack: list[Event] = []
    for event in promotions:
        held = [earlier.snapshot for earlier in stack]
        if event.snapshot in held and (event.outcome == "rollback" or held[-1] == event.snapshot):
            del stack[len(held) - 1 - held[::-1].index(event.snapshot) :]
        stack.append(event)
    if len(stack) < 2:
        raise InputError("There is no earlier snapshot to go back to; see `cinetaxa taxonomy history`.")
    return stack[-2]
