"""The one gate before service: gathers the checks, gives the verdict, and records a rejection."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cinetaxa.workspace.gate.data_checks import check_data
from cinetaxa.workspace.gate.holds import broken_holds
from cinetaxa.workspace.gate.results import DATA, GateError, GateResult
from cinetaxa.workspace.gate.snapshot_checks import check_snapshot
from cinetaxa.workspace.store.state import Deployment, Event, Hold, Outcome, State
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    from cinetaxa.taxonomy import Recipe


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


def admit(
    store: Store, proposed: Sequence[tuple[Recipe, Event]], deployment: Deployment | None, *, force: bool
) -> Verdict:
    """Judge new snapshots and, but for `extract`, their deployment. The caller holds the workspace's lock.

    Raises:
        GateError: A check failed and `force` is off. The rejection is recorded in the history.
    """
    state = store.state
    results = check_data(store, deployment) if deployment else []
    for recipe, event in proposed:
        results += check_snapshot(store, recipe, event, deployment)
    broken = broken_holds(store, [event for _, event in proposed], deployment)
    results += [GateResult(hold.name or DATA, "rollback", False, why) for hold, why in broken.items()]

    failed = [result for result in results if not result.passed]
    rejected = bool(failed) and not force
    events = [_judged_event(state, event, failed, rejected) for _, event in proposed]
    deployment = deployment and _judged_deployment(state, deployment, failed, rejected)
    if rejected:
        news = [event for event in events if event.reasons or event.previous != event.snapshot]
        store.commit(state.extended(news, [deployment] if deployment else []))
        raise GateError(_rejection(state, events, failed), results)

    holds = [hold for hold in state.holds if hold not in broken]
    if deployment and deployment.outcome != "unchanged":  # it is no longer the data that was rolled back
        holds = [hold for hold in holds if hold.name is not None]
    return Verdict(events, deployment, results, holds)


def _judged_event(state: State, event: Event, failed: Sequence[GateResult], rejected: bool) -> Event:
    # In the history, runs and extracts follow their own kind, while an update follows whatever was served.
    earlier = (
        state.predecessors(event)
        if event.command == "update"
        else state.promotions(event.name, event.command)
    )
    previous = earlier[-1].snapshot if earlier else None
    reasons = [result.message for result in failed if result.subject == event.name]
    outcome = _outcome(rejected, reasons, changed=previous != event.snapshot)
    return replace(event, previous=previous, reasons=reasons, outcome=outcome)


def _judged_deployment(
    state: State, new: Deployment, failed: Sequence[GateResult], rejected: bool
) -> Deployment:
    previous = state.current.id if state.current else None
    reasons = [f"{result.subject}: {result.message}" for result in failed]
    outcome = _outcome(rejected, reasons, changed=previous != new.id)
    # Losses that the user has accepted must not stop the next night's update.
    accepted = new.id if new.base and outcome == "forced" else new.accepted
    return replace(new, previous=previous, reasons=reasons, outcome=outcome, accepted=accepted)


def _outcome(rejected: bool, reasons: Sequence[str], *, changed: bool) -> Outcome:
    if rejected:
        return "rejected"
    if reasons:
        return "forced"
    return "promoted" if changed else "unchanged"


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
