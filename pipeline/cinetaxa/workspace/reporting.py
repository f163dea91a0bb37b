"""Gathers what the report shows from a workspace."""

from typing import Any

from cinetaxa import evaluation
from cinetaxa.report import ReportContents
from cinetaxa.workspace.sample import SIMULATED, is_sample
from cinetaxa.workspace.service import Service

CHANGES_LISTED = 200


def _last_change(service: Service, name: str) -> dict[str, Any] | None:
    event = next(
        (e for e in reversed(service.line(name, "run")) if e.previous not in (None, e.snapshot)), None
    )
    if event is None:
        return None
    # The top tens would need another fit, which `taxonomy diff` does on request.
    changes = service.diff(name, old=event.previous, new=event.snapshot, command="run", users=False)
    gates = [f"Failed a gate: {'; '.join(event.reasons)}."] if event.reasons else []
    return {
        "title": f"{name}: {changes.old} → {changes.new} ({event.outcome}, {event.time})",
        "headline": [*gates, *changes.headline],
        "sections": list(changes.sections(CHANGES_LISTED)),
    }


def contents(service: Service, model: str | None) -> ReportContents:
    """What is in service, the last change to each taxonomy, and the latest evaluations."""
    corpus, graphs = service.corpus, service.state.graphs
    return ReportContents(
        corpus,
        service.corpus_key,
        snapshots={name: service.describe(event) for name, event in graphs.items()},
        linkings={name: service.linking(name) for name in graphs},
        changes=[change for name in graphs if (change := _last_change(service, name))],
        evaluations=evaluation.latest(service.path / evaluation.FOLDER),
        model=service.model(model) if service.state.model else None,
        note=SIMULATED if is_sample(corpus.dataset) else "",
    )
