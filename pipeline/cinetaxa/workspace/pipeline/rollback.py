"""Going back: to an earlier deployment whole, or to an earlier snapshot of one taxonomy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cinetaxa.curation import CURATED
from cinetaxa.errors import InputError
from cinetaxa.text import now
from cinetaxa.workspace.gate.graph_losses import same_catalogue
from cinetaxa.workspace.gate.holds import has_changes
from cinetaxa.workspace.history import Entry, History, find_event, step_back
from cinetaxa.workspace.pipeline.stages import Stages
from cinetaxa.workspace.store.snapshots import Snapshot
from cinetaxa.workspace.store.state import RESTORABLE, Command, Deployment, Event, Hold
from cinetaxa.workspace.store.store import Store


def _returning_to(entry: Entry, previous: str | None) -> Entry:
    """The record of a rollback, now, from `previous` to an earlier event or deployment."""
    return replace(entry, time=now(), outcome="rollback", previous=previous, reasons=[])


@dataclass(frozen=True)
class Rollbacks:
    """Both kinds of rollback. Each leaves a hold, so that the next scheduled job cannot undo it."""

    store: Store
    stages: Stages
    history: History

    def restore(self, to: str | None) -> Deployment:
        """Put an earlier deployment back in service: its data, links, taxonomies and model."""
        self.store.require_run()
        with self.store.locked():
            state, current = self.store.state, self.store.current
            target = self.history.find_deployment(to) if to else step_back(state.served)
            if target is None:
                raise InputError("There is no earlier deployment to go back to; see `cinetaxa history`.")
            if target.id == current.id:
                return current
            self._make_ready(target)
            events = [e for name, key in target.snapshots.items() for e in self._events_back_to(name, key)]
            holds = [
                Hold(now(), event.name, "run", event.snapshot, event.previous, whole=True)
                for event in events
                if event.command == "run" and event.previous and self._differ(event.snapshot, event.previous)
            ]
            # If no source said anything else, it was the data or the model that the user rejected.
            holds = holds or [Hold(now(), None, current.command, target.id, current.id, whole=True)]
            restored = _returning_to(target, current.id)
            self._commit(events, [restored], holds)
            return restored

    def taxonomy(self, name: str | None, command: Command | None, to: str | None) -> Snapshot:
        """Put an earlier snapshot of one taxonomy back in service, with today's data."""
        if name == CURATED:
            raise InputError(
                "`curated` is made from the sources and your edits. Roll a source back, or everything with "
                "`cinetaxa rollback`, or change the edits file."
            )
        self.history.events_for(name, command)  # fails before an empty workspace is created
        with self.store.locked():
            events = self.history.events_for(name, command)
            promotions = [event for event in events if event.outcome != "rejected"]
            target = find_event(events, to) if to else step_back(promotions)
            if target is None:
                raise InputError(
                    "There is no earlier snapshot to go back to; see `cinetaxa taxonomy history`."
                )
            snapshot = self.store.snapshots[target.snapshot]
            snapshot.checked()
            deployments = [self._with_snapshot(target.name, snapshot)] if target.command == "run" else []
            previous = promotions[-1].snapshot if promotions else None
            if previous != snapshot.id:
                holds = [Hold(now(), target.name, target.command, snapshot.id, previous)] if previous else []
                self._commit([_returning_to(target, previous)], deployments, holds)
        return snapshot

    def _make_ready(self, target: Deployment) -> None:
        """Check that a deployment's data and snapshots are still whole, and fit its model if that is gone."""
        if self.store.artefacts.find("datasets", target.dataset) is None:
            raise InputError(
                f"The data of deployment {target.id} is no longer stored, or is damaged. Only the last "
                f"{RESTORABLE} keep theirs; `cinetaxa taxonomy rollback` goes back with today's data."
            )
        for snapshot in target.snapshot_ids:
            self.store.snapshots[snapshot].checked()
        if target.model:
            self.stages.model(target)

    def _with_snapshot(self, name: str, snapshot: Snapshot) -> Deployment:
        """The deployment in service with one snapshot replaced. Its model is fitted when it is next used."""
        current = self.store.state.current
        if current is None or name not in current.snapshots:
            raise InputError(f"The run in service does not use {name}; run with it first.")
        items = self.store.dataset(current.dataset).items
        if not same_catalogue(snapshot, items):
            raise InputError(f"Snapshot {snapshot.id} describes another catalogue than the one in service.")
        # The next update links again whichever films had other overrides when the snapshot was made.
        deployed = self.store.state.last_serving(name, snapshot.id)
        changed = replace(
            current,
            command="run",
            snapshots={**current.snapshots, name: snapshot.id},
            overrides=deployed.overrides if deployed else {},
            base=None,
            accepted=None,
        )
        changed = replace(changed, curated=self.stages.curated(changed).metadata["snapshot"])
        return _returning_to(changed, current.id)

    def _events_back_to(self, name: str, snapshot: str) -> list[Event]:
        """The events that return a taxonomy to a snapshot, by way of the run that an update extended."""
        promotions = self.store.state.promotions(name, "run", "update")
        position = max(at for at, event in enumerate(promotions) if event.snapshot == snapshot)
        target, latest = promotions[position], promotions[-1]
        if target is latest:
            return []
        its_run = [event for event in promotions[: position + 1] if event.command == "run"][-1]
        latest_run = self.store.state.promotions(name, "run")[-1]
        steps = []
        if target is its_run or its_run.snapshot != latest_run.snapshot:
            steps.append(_returning_to(its_run, latest_run.snapshot))
        if target is not its_run:
            steps.append(_returning_to(target, latest.snapshot))
        return steps

    def _differ(self, restored: str, withdrawn: str) -> bool:
        pair = self.store.snapshots[restored], self.store.snapshots[withdrawn]
        return restored != withdrawn and (any(each.damaged for each in pair) or has_changes(*pair))

    def _commit(
        self, events: Sequence[Event], deployments: Sequence[Deployment], holds: Sequence[Hold]
    ) -> None:
        """Going forward again to what was held lifts its hold."""
        state, chosen = self.store.state, {e.snapshot for e in events} | {d.id for d in deployments}
        kept = [hold for hold in state.holds if hold.withdrawn not in chosen]
        self.store.commit(replace(state.extended(events, deployments), holds=[*kept, *holds]))
