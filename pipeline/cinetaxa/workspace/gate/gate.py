"""Chooses what a new result is compared with, runs the checks, and records a rejection."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from cinetaxa import linking
from cinetaxa.errors import InputError
from cinetaxa.workspace.gate.data_losses import data_losses, is_other_data
from cinetaxa.workspace.gate.graph_losses import SnapshotPair, loss_limit, same_catalogue
from cinetaxa.workspace.gate.holds import repeats_ratings, returning_changes
from cinetaxa.workspace.gate.results import DATA, GateError, GateResult, LossLimit
from cinetaxa.workspace.store.snapshots import Snapshot
from cinetaxa.workspace.store.state import Deployment, Event, Hold, Outcome, State
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    from cinetaxa.datasets import Dataset
    from cinetaxa.taxonomy import Recipe

NOTHING_FOUND = "films with attributes"
"""The check that a source which says nothing about the films fails."""


@dataclass(frozen=True)
class Verdict:
    """What passed the gate: the events and the deployment with their outcomes, and every check's figures.

    Attributes:
        holds: The holds that stay in force.
    """

    events: list[Event]
    deployment: Deployment | None
    results: list[GateResult]
    holds: list[Hold]


@dataclass(frozen=True)
class Gate:
    """The one gate before service. Its caller holds the workspace's lock."""

    store: Store

    def admit(
        self, made: Sequence[tuple[Recipe, Event]], deployment: Deployment | None = None, *, force: bool
    ) -> Verdict:
        """Judge new snapshots and, but for `extract`, the deployment that they are part of.

        Raises:
            GateError: A check failed and `force` is off. The rejection is recorded in the history.
        """
        state = self.store.state
        results = self._check_data(deployment) if deployment else []
        for recipe, event in made:
            results += self._check_snapshot(recipe, event, deployment)
        broken = self._broken_holds([event for _, event in made], deployment)
        results += [GateResult(hold.name or DATA, "rollback", False, why) for hold, why in broken.items()]
        failed = [result for result in results if not result.passed]

        def outcome(changed: bool, reasons: Sequence[str]) -> Outcome:
            if failed and not force:
                return "rejected"
            return "forced" if reasons else "promoted" if changed else "unchanged"

        events = []
        for _, event in made:
            previous = next((e.snapshot for e in reversed(self._promotions(event, for_history=True))), None)
            reasons = [result.message for result in failed if result.subject == event.name]
            changed = previous != event.snapshot
            events.append(
                replace(event, previous=previous, reasons=reasons, outcome=outcome(changed, reasons))
            )
        if deployment:
            previous = state.current.id if state.current else None
            reasons = [f"{result.subject}: {result.message}" for result in failed]
            judged = outcome(previous != deployment.id, reasons)
            deployment = replace(deployment, previous=previous, reasons=reasons, outcome=judged)
        if failed and not force:
            news = [event for event in events if event.reasons or event.previous != event.snapshot]
            self.store.commit(state.extended(news, [deployment] if deployment else []))
            raise GateError(_rejection(state, events, failed), results)
        # Data that has changed and passed is no longer the data that was rolled back.
        moved_on = deployment is not None and deployment.outcome != "unchanged"
        holds = [hold for hold in state.holds if hold not in broken and not (moved_on and hold.name is None)]
        return Verdict(events, deployment, results, holds)

    def _check_data(self, new: Deployment) -> list[GateResult]:
        """Compare the data with what is in service and, for an update, also with the last run's."""
        state, current = self.store.state, self.store.state.current
        if current is None:
            return []
        limit = LossLimit(DATA, "max_data_loss", new.inputs["max_data_loss"])
        results = self._data_losses(current, new, limit)
        if new.command == "update" and current.base:
            results += _since_last_run(self._data_losses(state.base_of(current), new, limit))
        if current.inputs.get("tags") and not new.inputs.get("tags"):  # they were left out on purpose
            results = [result for result in results if result.check != "taggings"]
        return results

    def _data_losses(self, old: Deployment, new: Deployment, limit: LossLimit) -> list[GateResult]:
        old, new = old.as_read(), new.as_read()  # what a filter leaves out is no loss
        extending, place = new.command == "update", old.inputs.get("data")
        moved = not place or self.store.relocated(place, old.inputs["workspace"]) != new.inputs["data"]
        before = None if old.data["content"] == new.data["content"] else self._dataset(old)
        if before is None:  # it is the same, or only its counts are left
            kinds = ("films", "users", "ratings", "taggings") if extending or not moved else ()
            return _count_losses(old.data, new.data, dict.fromkeys(kinds, limit))
        after = self.store.dataset(new.dataset)
        results = data_losses(before, after, limit, extending=extending)
        if extending or all(result.passed for result in results):
            return results
        return [] if is_other_data(before, after, moved=moved) else results

    def _dataset(self, deployment: Deployment) -> Dataset | None:
        with suppress(InputError):
            return self.store.dataset(deployment.dataset)
        return None

    def _promotions(self, event: Event, *, for_history: bool = False) -> list[Event]:
        """The earlier events that `event` follows. In the history, a run follows the last run."""
        alone = event.command == "extract" or (for_history and event.command == "run")
        return self.store.state.promotions(event.name, *([event.command] if alone else ["run", "update"]))

    def _check_snapshot(
        self, recipe: Recipe, event: Event, deployment: Deployment | None
    ) -> list[GateResult]:
        snapshots, state = self.store.snapshots, self.store.state
        new, promotions = snapshots[event.snapshot], self._promotions(event)
        results = list(_coverage(recipe, new)) if deployment else []
        if event.name in state.graphs and state.graphs[event.name].counts.get("direct_attributes") == 0:
            results = [result for result in results if result.check != NOTHING_FOUND]  # that was forced
        if not promotions:
            return results
        served = state.graphs.get(event.name, promotions[-1]) if deployment else promotions[-1]
        if served.snapshot == new.id:
            return results
        if snapshots[served.snapshot].damaged:  # only its counts are left
            if _same_options(served, event) and served.counts.get("films", 0) <= new.counts.get("films", 0):
                keys = {
                    "concepts": "max_concept_loss",
                    "edges": "max_edge_loss",
                    "linked_films": "max_link_loss",
                }
                limits = {kind: loss_limit(recipe, key) for kind, key in keys.items()}
                results += _count_losses(served.counts, new.counts, limits)
            return results

        def pair(old: Event) -> SnapshotPair:
            excused = self._excused(old, deployment) if deployment else ()
            return SnapshotPair(recipe, snapshots[old.snapshot], new, excused)

        if event.command == "update":  # it copies the hierarchy and the other films' facts
            last_run = state.event_of(event.name, state.base_of(self.store.current).snapshots[event.name])
            results += pair(served).link_losses()
            if last_run is not served and not snapshots[last_run.snapshot].damaged:
                results += _since_last_run(pair(last_run).link_losses())
            return results
        latest = pair(served)
        if deployment:
            if not same_catalogue(latest.old, new.table("catalogue")):
                return results + _garbled(recipe, latest.old, new)
            results += latest.link_losses()
            if _same_options(served, event, only="recipe"):
                results += latest.fact_losses()
        alike = (e for e in [served, *reversed(promotions)] if _same_options(e, event))
        if old := next((e for e in alike if e is served or not snapshots[e.snapshot].damaged), None):
            results += (latest if old is served else pair(old)).hierarchy_losses()
        return results

    def _excused(self, old: Event, new: Deployment) -> set[str]:
        """The films whose link may be lost because the user changed an override or left a source out."""
        made = [d for d in self.store.state.served if d.snapshots.get(old.name) == old.snapshot]
        before, after = made[-1].overrides.get("films", {}) if made else {}, new.overrides.get("films", {})
        excused = {film for film in {*before, *after} if before.get(film) != after.get(film)}
        links = self.store.snapshots[old.snapshot].linking.links
        excused.update(set(links["item"][links["evidence"] == "override"]) - after.keys())
        order = list(made[-1].snapshots) if made else [old.name]
        if not new.snapshots.keys() >= set(order[: order.index(old.name)]):
            excused.update(links["item"][links["evidence"].str.contains("owl:sameAs")])
        return excused

    def _broken_holds(self, events: Sequence[Event], deployment: Deployment | None) -> dict[Hold, str]:
        """The holds whose changes would come back, each with the reason in words."""
        found = {}
        for hold in self.store.state.holds:
            if hold.name is None:
                found[hold] = self._returning_data(hold, deployment) if deployment else ""
            for event in events:
                if (event.name, event.command) == (hold.name, hold.command):
                    found[hold] = self._returning_changes(hold, event, deployment)
        return {hold: why for hold, why in found.items() if why}

    def _returning_changes(self, hold: Hold, event: Event, deployment: Deployment | None) -> str:
        snapshots, served = self.store.snapshots, self._promotions(event)[-1]
        if served.snapshot == event.snapshot:
            return ""
        excused: Collection[str] = deployment.overrides.get("films", ()) if deployment else ()
        return returning_changes(
            hold, snapshots, snapshots[served.snapshot], snapshots[event.snapshot], excused
        )

    def _returning_data(self, hold: Hold, new: Deployment) -> str:
        if new.id == self.store.current.id:
            return ""
        if new.id == hold.withdrawn:
            return f"it was taken out of service by a rollback at {hold.time}"
        ends = [*map(self.store.state.deployment, (hold.restored, hold.withdrawn)), new]
        restored, withdrawn, coming = (self._dataset(each.as_read()) for each in ends)
        if restored and withdrawn and coming and repeats_ratings(restored, withdrawn, coming):
            return f"it brings back all the changes to ratings that a rollback at {hold.time} undid"
        return ""


def _same_options(old: Event, new: Event, *, only: str | None = None) -> bool:
    """Whether two events agree in the options that both recorded."""
    shared = old.options.keys() & new.options.keys() & ({only} if only else new.options.keys())
    return all(old.options[key] == new.options[key] for key in shared)


def _count_losses(
    old: Mapping[str, Any], new: Mapping[str, Any], limits: Mapping[str, LossLimit]
) -> list[GateResult]:
    return [
        result
        for kind, limit in limits.items()
        if kind in old
        for result in limit.measure(kind.replace("_", " "), max(old[kind] - new[kind], 0), old[kind])
    ]


def _since_last_run(results: Sequence[GateResult]) -> list[GateResult]:
    return [
        replace(
            result,
            check=f"{result.check} since the last run",
            message=f"since the last run, {result.message}",
        )
        for result in results
    ]


def _linked_share(snapshot: Snapshot) -> float:
    return snapshot.counts["linked_films"] / max(snapshot.counts["films"], 1)


def _coverage(recipe: Recipe, snapshot: Snapshot) -> Iterator[GateResult]:
    """The checks that need no earlier snapshot, and so also hold for a first run."""
    share, least = _linked_share(snapshot), recipe.gates.min_link_coverage
    message = f"{share:.1%} of the films are linked (min_link_coverage is {least:g})"
    yield GateResult(recipe.name, "coverage", share >= least, message, share, least)
    if snapshot.counts["direct_attributes"]:
        return
    if share:
        yield GateResult(
            recipe.name, NOTHING_FOUND, False, "no linked film has an attribute in the source", 0.0
        )
    elif not (snapshot.linking.unlinked["reason"] == linking.NEVER_LINK).all():
        yield GateResult(recipe.name, NOTHING_FOUND, False, "no film is linked to the source", 0.0)


def _garbled(recipe: Recipe, old: Snapshot, new: Snapshot) -> list[GateResult]:
    """Tell another catalogue from a garbled export of the same one, which few links betray."""
    was, share = _linked_share(old), _linked_share(new)
    least = was * min(0.5, 1 - recipe.gates.max_link_loss)
    message = f"most titles are new, and {share:.1%} of them are linked, down from {was:.1%}"
    return [GateResult(recipe.name, "coverage of new titles", share >= least, message, share, least)]


def _rejection(state: State, events: Sequence[Event], failed: Sequence[GateResult]) -> str:
    subjects = {DATA: "the data"} | {e.name: f"{e.name} snapshot {e.snapshot}" for e in events}
    causes = [
        f"{subjects[subject]}: {'; '.join(result.message for result in failed if result.subject == subject)}"
        for subject in dict.fromkeys(result.subject for result in failed)
    ]
    blamed = [event for event in events if event.reasons]
    review = ""
    if blamed and blamed[0].previous:
        whole = " --whole" if blamed[0].command == "extract" else ""
        review = f"Review it with `cinetaxa taxonomy diff {blamed[0].name}{whole}`. "
    elif state.current and not blamed:
        review = "Review it with `cinetaxa taxonomy diff`. "
    asked = any(event.origin["source"]["endpoints"] for event in blamed)
    return (
        f"A gate stopped {'; '.join(causes)}. What is in service is unchanged. {review}--force accepts it"
        + ("; --refresh asks the source again." if asked else ".")
    )
