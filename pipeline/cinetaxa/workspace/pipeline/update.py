"""`update`: takes new ratings and films into what is in service, and leaves the taxonomies' edges alone."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cinetaxa import datasets
from cinetaxa.columns import is_in
from cinetaxa.curation import CURATED
from cinetaxa.errors import CinetaxaError, InputError
from cinetaxa.text import counted, now
from cinetaxa.workspace.history import History
from cinetaxa.workspace.pipeline.extension import Extension
from cinetaxa.workspace.pipeline.job import Job, start_job
from cinetaxa.workspace.pipeline.sources import RecipeSource
from cinetaxa.workspace.pipeline.stages import Stages, data_fields, same_as
from cinetaxa.workspace.pipeline.summary import Summary, summarise
from cinetaxa.workspace.store.snapshots import Snapshot
from cinetaxa.workspace.store.state import DATA_COUNTS, Deployment, State, changed_overrides
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.workspace.pipeline.stages import Data

log = logging.getLogger(__name__)

UNANSWERED = "the source did not answer; the next update tries again"
"""The reason that is recorded for a film which entered while its source was down."""

DUE_AFTER_DAYS = 35
"""A little over a month, so that a monthly run is never said to be due."""
DUE_AFTER_GROWTH = {"films": 0.1, "ratings": 0.2}


def update(stages: Stages, data: Data | None, *, offline: bool, force: bool) -> Summary:
    """Extend the deployment in service with the present data."""
    store = stages.store
    store.require_run()
    with start_job(store, "update", force=force) as job:
        current, project = store.current, History(store).last_project()
        data = project.data if data is None else data
        if data is None:
            raise InputError("No path is recorded for the data in service. Name it: `cinetaxa update DATA`.")
        access = store.access(offline=offline or project.offline)
        sources = [RecipeSource(recipe, places, access) for recipe, places in project.recipe_locations()]
        overrides = store.overrides_to_apply()
        store.check_edits()
        read = stages.dataset(data, project.tags, offline=access.offline)
        computed = ["data"] if read.built else []
        dataset = stages.filtered(read, project)
        items = datasets.Dataset.open(dataset.folder).items
        record = stages.overrides_record(overrides, sources, dataset)
        changed = changed_overrides(current.overrides, record) | _changed_films(store, items)
        for source in sources if changed else ():
            with suppress(CinetaxaError):  # it is reported when the source is asked
                source.preload.start()
        for source in sources:
            if _propose_extension(job, source, items, changed, overrides):
                computed.append(f"{source.name} links")

        served = stages.linked_only(dataset, project, job.snapshots.values())
        deployment = replace(
            current,
            time=now(),
            command="update",
            snapshots=job.snapshots,
            inputs=project.recorded(data, store.path),
            overrides=record,
            **data_fields(served, read),
        )
        if deployment.id != current.id:
            model = project.model_name if served.metadata["ratings"] else None
            deployment = replace(deployment, model=model, base=current.base or current.id)
            if sources and not (current.curated and _same_films(store, deployment, current)):
                curated = stages.curated(deployment, extending=True)
                deployment = replace(deployment, curated=curated.metadata["snapshot"])
                computed += [CURATED] if curated.built else []
        verdict = job.pass_gate(deployment)
        if deployment.model and stages.model(deployment).built:
            computed.append("model")
        job.commit(verdict)
    waiting = {name: len(_unanswered(store.snapshots[key])) for name, key in job.snapshots.items()}
    growth = {
        kind: deployment.data[kind] - current.data[kind] for kind in DATA_COUNTS if kind in current.data
    }
    return replace(
        summarise(store, verdict, served, computed),
        growth={kind: by for kind, by in growth.items() if by},
        run_due=_why_a_run_is_due(store.state, store.current),
        waiting={name: films for name, films in waiting.items() if films},
    )


def _propose_extension(
    job: Job, source: RecipeSource, items: pd.DataFrame, changed: set[str], overrides: Path | None
) -> bool:
    """Extend a source's snapshot to the catalogue `items`. Returns whether the source answered for that."""
    snapshots, served = job.store.snapshots, job.store.state.graphs[source.name]
    old = snapshots[served.snapshot]
    known = is_in(items["item"], old.films_among(items))
    new = items[~known | is_in(items["item"], changed | _unanswered(old))]
    extension = Extension(snapshots, old, items, served.origin)
    result: Mapping[str, object] = {"snapshot": old.id, "origin": served.origin}
    answered = False
    if len(new):
        identities = same_as(snapshots[key].linking for key in job.snapshots.values())
        try:
            source.check()
            with job.asking(source) as answers:
                result = extension.linked(new, source, answers, overrides, identities)
            answered = True
        except CinetaxaError as error:
            log.warning(f"{source.name}: {counted(len(new), 'film')} left for a later update. {error}")
            result = extension.unlinked(new, UNANSWERED)
    elif not old.describes(items):  # films have only been withdrawn
        result = extension.unlinked(new, UNANSWERED)
    job.propose(source.recipe, served.options, result)
    return answered


def _unanswered(snapshot: Snapshot) -> set[str]:
    """The films that entered while the snapshot's source was down."""
    unlinked = snapshot.linking.unlinked
    return set(unlinked["item"][unlinked["reason"] == UNANSWERED].tolist())


def _changed_films(store: Store, items: pd.DataFrame) -> set[str]:
    """The films that are new, or whose year, ids, kind or original title differ from those in service."""
    old = store.dataset_if_stored(store.current.as_read().dataset)
    if old is None:  # a film is then known by its id and title alone
        return set()
    columns = ["item", "year", "imdb", "tmdb", "kind", "original_title"]  # a catalogue may lack the last two
    before, after = (films.reindex(columns=columns, fill_value="") for films in (old.items, items))
    return set(after["item"].tolist()) - set(before.merge(after)["item"].tolist())


def _same_films(store: Store, new: Deployment, old: Deployment) -> bool:
    """Whether two deployments have the same catalogue, and the same facts about it."""
    before, after = (store.artefacts.find("datasets", each.dataset) for each in (old, new))
    same_catalogue = before and after and before.metadata["catalogue"] == after.metadata["catalogue"]
    return bool(same_catalogue and new.snapshots == old.snapshots)


def _why_a_run_is_due(state: State, current: Deployment) -> list[str]:
    reasons, run = [], state.base_of(current)
    if (days := state.days_since_run) >= DUE_AFTER_DAYS:
        reasons.append(f"the last one was {days} days ago")
    for kind, limit in DUE_AFTER_GROWTH.items():
        if run.data.get(kind) and (growth := current.data[kind] / run.data[kind] - 1) > limit:
            reasons.append(f"there are {growth:.0%} more {kind} than at the last one")
    return reasons
