"""What `run`, `update` and `extract` share: one lock, open sources, the gate, and one commit."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from cinetaxa.text import now
from cinetaxa.workspace.gate import gate
from cinetaxa.workspace.gate.results import GateError
from cinetaxa.workspace.gate.snapshot_checks import NOTHING_FOUND
from cinetaxa.workspace.pipeline.sources import RecipeSource
from cinetaxa.workspace.store.artefacts import Metadata
from cinetaxa.workspace.store.state import Command, Deployment, Event, State
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    from cinetaxa.sparql import Source
    from cinetaxa.taxonomy import Recipe


@contextmanager
def start_job(store: Store, command: Command, *, force: bool) -> Iterator[Job]:
    """Hold the workspace's lock for a job. Whatever ends it before its commit leaves the service as it is."""
    with store.locked(), ExitStack() as until_the_end:
        yield Job(store, command, force, until_the_end)


@dataclass
class Job:
    """One command's way into service: it asks sources, proposes snapshots, passes the gate and commits."""

    store: Store
    command: Command
    force: bool
    _until_the_end: ExitStack
    _asked: dict[str, Source] = field(default_factory=dict)
    _proposed: list[tuple[Recipe, Event]] = field(default_factory=list)

    @contextmanager
    def asking(self, source: RecipeSource) -> Iterator[Source]:
        """Open a source for the block's queries.

        If the block fails, the source is closed at once. Otherwise it stays open until the job ends, since
        its answers are cached only if the job's result enters service.
        """
        with ExitStack() as block:
            answers = block.enter_context(source.open())
            yield answers
            answers.set_aside()
            self._until_the_end.enter_context(block.pop_all())
        self._asked[source.name] = answers

    def propose(self, recipe: Recipe, options: Mapping[str, Any], result: Metadata) -> None:
        """Put a stage's `snapshot`, which came from its `origin`, forward for the gate."""
        snapshot = self.store.snapshots[result["snapshot"]]
        event = Event(
            now(), recipe.name, self.command, snapshot.id, options, result["origin"], counts=snapshot.counts
        )
        self._proposed.append((recipe, event))

    @property
    def snapshots(self) -> dict[str, str]:
        """The ids of the snapshots proposed so far, by their recipes' names."""
        return {event.name: event.snapshot for _, event in self._proposed}

    def pass_gate(self, deployment: Deployment | None = None) -> gate.Verdict:
        """Ask the gate. The answers of a source that said nothing are dropped, and not held for review."""
        try:
            return gate.admit(self.store, self._proposed, deployment, force=self.force)
        except GateError as error:
            for result in error.results:
                if result.check == NOTHING_FOUND and result.subject in self._asked:
                    self._asked[result.subject].discard_answers()
            raise

    def commit(self, verdict: gate.Verdict, remade: Collection[str] = (), **changes: Any) -> None:
        """Put in service what passed the gate. What only repeats the last record is not recorded again.

        Args:
            remade: The names of the taxonomies that were made anew, whether or not they changed.
            changes: Other fields of the state.
        """
        state, new = self.store.state, verdict.deployment
        events = [event for event in verdict.events if event.name in remade or _is_new_event(state, event)]
        deployments = [new] if new and (events or _is_new_deployment(state, new)) else []
        answers = sorted({name for source in self._asked.values() for name in source.provisional})
        self.store.commit(
            replace(state.extended(events, deployments), holds=verdict.holds, answers=answers, **changes)
        )


def _is_new_event(state: State, event: Event) -> bool:
    if event.outcome != "unchanged":
        return True
    if event.command == "update":
        return False
    alike = [each for each in state.history if (each.name, each.command) == (event.name, event.command)]
    last = alike[-1]
    return (last.snapshot, last.options, last.origin) != (event.snapshot, event.options, event.origin)


def _is_new_deployment(state: State, new: Deployment) -> bool:
    if not state.deployments or (last := state.deployments[-1]).outcome == "rejected":
        return True
    # A run is recorded once a day even if it changes nothing, or `update` would go on asking for one.
    if new.command == "run" and state.days_since_run > 0:
        return True
    record = {key: getattr(last, key) for key in ("time", "command", "outcome", "previous", "reasons")}
    return replace(new, **record) != last
