"""Gathers what the report shows: what is in service, the last changes and the latest evaluations."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from cinetaxa import curation, evaluation, report
from cinetaxa.curation import CURATED
from cinetaxa.errors import InputError
from cinetaxa.workspace.changes import compare
from cinetaxa.workspace.history import History
from cinetaxa.workspace.sample import SIMULATED, is_sample
from cinetaxa.workspace.service import Service

if TYPE_CHECKING:
    from cinetaxa.report import LastChange

log = logging.getLogger(__name__)


def report_html(history: History, service: Service, model: str | None) -> str:
    """The report of a workspace. `model` makes the sample lists, in place of the model in service."""
    corpus, deployment, graphs = service.corpus, service.deployment, history.store.state.graphs
    names = [CURATED, *graphs] if corpus.curated else list(graphs)
    served = evaluation.ModelSpec.of(deployment.model, deployment.settings) if deployment.model else None
    contents = report.ReportContents(
        corpus,
        service.corpus_key,
        snapshots={name: history.describe(event) for name, event in graphs.items()},
        linkings={name: service.linking(name) for name in graphs},
        changes=[change for name in names if (change := _last_change(history, name))],
        evaluations=evaluation.latest(history.store.evaluations),
        model=service.model(model) if served else None,
        served=served.describe() if served else None,
        since=deployment.time,
        note=SIMULATED if is_sample(corpus.dataset) else "",
    )
    return report.render(contents)


def _last_change(history: History, name: str) -> LastChange | None:
    """The latest change to a taxonomy, or None if there is none or its snapshots cannot be read."""
    events = reversed(history.events_for(name, "run"))
    event = next((each for each in events if each.previous not in (None, each.snapshot)), None)
    if event is None or event.previous is None:
        return None
    old, new = (history.store.snapshots[key] for key in (event.previous, event.snapshot))
    if old.damaged or new.damaged:  # as when pruned
        return None
    try:
        changes = compare(old, new, curation.read_edits(history.store.edits))
    except InputError as error:  # what is in service can be shown all the same
        log.warning("The report leaves out the last change of %s: %s", name, error)
        return None
    kinds = "added", "removed", "moved", "relabelled", "films"
    records = {kind: getattr(changes, kind) or () for kind in kinds}
    if not (event.reasons or any(records.values())):  # as when only abstracts changed
        return None
    return report.LastChange(name, event.time, event.outcome, event.reasons, changes.headline, records)
