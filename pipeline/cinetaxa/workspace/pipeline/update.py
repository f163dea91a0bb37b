"""`update`: takes new ratings and films into what is in service, and leaves the taxonomies' edges alone."""

from __future__ import annotations

import logging
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from cinetaxa import datasets
from cinetaxa.errors import CinetaxaError, InputError
from cinetaxa.text import counted, now
from cinetaxa.workspace.pipeline.extension import Extension
from cinetaxa.workspace.pipeline.pipeline import Pipeline
from cinetaxa.workspace.pipeline.sources import RecipeSource
from cinetaxa.workspace.pipeline.stages import data_fields
from cinetaxa.workspace.pipeline.summary import Summary, summarise
from cinetaxa.workspace.store.snapshots import CURATED, Snapshot
from cinetaxa.workspace.store.state import Deployment
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.sparql import Source
    from cinetaxa.workspace.pipeline.stages import Data
    from cinetaxa.workspace.project import Project

log = logging.getLogger(__name__)

UNANSWERED = "the source did not answer; the next update tries again"
"""The reason that is recorded for a film which entered while its source was down."""

DUE_AFTER_DAYS = 35
"""A little over a month, so that a monthly run is never said to be due."""
DUE_AFTER_GROWTH = {"films": 0.1, "ratings": 0.2}


def update(pipeline: Pipeline, data: Data | None, *, offline: bool, force: bool) -> Summary:
    """Extend the deployment in service with the present data."""
    _ = pipeline.store.current  # fails before an empty workspace is created
    with pipeline.store.locked():
        return _update(pipeline, data, pipeline.history.last_project(), offline=offline, force=force)


def _update(
    pipeline: Pipeline, data: Data | None, project: Project, *, offline: bool, force: bool
) -> Summary:
    store, stages = pipeline.store, pipeline.stages
    current = store.current
    data = project.data if data is None else data
    if data is None:
        raise InputError("The last run did not record a path for its data. Name it: `cinetaxa update DATA`.")
    access = store.access(offline=offline or project.offline)
    sources = [RecipeSource(recipe, locations, access) for recipe, locations in project.recipe_locations()]
    overrides = store.overrides_to_apply()
    read = stages.dataset(data, project.tags, offline=access.offline)
    dataset = stages.filtered(read, project)
    items = datasets.Dataset.open(dataset.folder).items
    record = pipeline.overrides_record(overrides, [source.recipe for source in sources], dataset)
    changed = _changed_films(store, items, record.get("films", {}))

    with ExitStack() as stack:
        computed = ["data"] if read.built else []
        snapshots, made = dict(current.snapshots), []
        opened: dict[str, Source] = {}
        known: dict[str, dict[str, float]] = {}
        for source in sources:
            served = store.state.graphs[source.name]
            snapshot = store.snapshots[served.snapshot]
            new = _films_to_link(snapshot, items, changed)
            extension = Extension(store.snapshots, snapshot, items, served.origin)
            if len(new):
                try:
                    with ExitStack() as attempt:
                        source.check()
                        answers = attempt.enter_context(source.open())
                        result = extension.linked(new, source, answers, overrides, known)
                        answers.set_aside()
                        stack.enter_context(attempt.pop_all())
                    opened[source.name] = answers
                    computed.append(f"{source.name} links")
                except CinetaxaError as error:
                    log.warning(
                        f"{source.name}: {counted(len(new), 'film')} left for a later update. {error}"
                    )
                    result = extension.unlinked(new, UNANSWERED)
            elif not snapshot.describes(items):  # films have only been withdrawn
                result = extension.unlinked(new, UNANSWERED)
            else:
                result = {"snapshot": snapshot.id, "origin": served.origin}
            made.append((source.recipe, pipeline.event(source.name, "update", served.options, result)))
            snapshots[source.name] = result["snapshot"]
            for item, iris in store.snapshots[result["snapshot"]].linking.same_as.items():
                known.setdefault(item, {}).update(iris)

        dataset = stages.linked_only(dataset, project, snapshots.values())
        deployment = replace(
            current,
            time=now(),
            **data_fields(dataset, read),
            snapshots=snapshots,
            inputs=project.recorded(data, store.path),
            overrides=record,
        )
        if deployment.id != current.id:
            if snapshots and not (current.curated and _same_films(store, deployment, current)):
                curated = stages.curated(deployment, extending=True)
                deployment = replace(deployment, curated=curated.metadata["snapshot"])
                computed += [CURATED] if curated.built else []
            model = project.model_name if dataset.metadata["ratings"] else None
            deployment = replace(deployment, command="update", model=model, base=current.base or current.id)
        verdict = pipeline.admit(made, deployment, opened, force=force)
        if deployment.model and stages.model(deployment).built:
            computed.append("model")
        news = [event for event in verdict.events if event.outcome != "unchanged"]
        pipeline.commit(replace(verdict, events=news), opened, ())
    due = _why_a_run_is_due(store.state.base_of(store.current), store.current)
    return replace(summarise(verdict, pipeline.history, dataset, computed), run_due=due)


def _same_films(store: Store, new: Deployment, old: Deployment) -> bool:
    """Whether two deployments have the same catalogue, and the same facts about it."""
    before, after = (store.artefacts.find("datasets", each.dataset) for each in (old, new))
    same_catalogue = before and after and before.metadata["catalogue"] == after.metadata["catalogue"]
    return bool(same_catalogue and new.snapshots == old.snapshots)


def _changed_films(store: Store, items: pd.DataFrame, overrides: Mapping[str, str]) -> set[str]:
    """The films whose overrides, year or ids differ from those in service."""
    before = store.current.overrides.get("films", {})
    changed = {film for film in {*before, *overrides} if before.get(film) != overrides.get(film)}
    with suppress(InputError):  # without the data in service, a film is known by its id and title
        columns = ["item", "year", "imdb", "tmdb"]
        old = store.dataset(store.current.as_read().dataset).items[columns]
        changed.update(set(items["item"].tolist()) - set(old.merge(items[columns])["item"].tolist()))
    return changed


def _films_to_link(snapshot: Snapshot, items: pd.DataFrame, changed: set[str]) -> pd.DataFrame:
    """The catalogue's rows that the snapshot lacks, that have changed, or that its source never answered."""
    unlinked = snapshot.linking.unlinked
    again = changed.union(unlinked["item"][unlinked["reason"] == UNANSWERED].tolist())
    return items[~items["item"].isin(snapshot.films_among(items)) | items["item"].isin(again)]


def _why_a_run_is_due(run: Deployment, current: Deployment) -> list[str]:
    reasons = []
    days = (time.time() - datetime.fromisoformat(run.time).timestamp()) // 86400 if run.time else 0
    if days >= DUE_AFTER_DAYS:
        reasons.append(f"the last one was {days:.0f} days ago")
    for kind, limit in DUE_AFTER_GROWTH.items():
        if run.data.get(kind) and (growth := current.data[kind] / run.data[kind] - 1) > limit:
            reasons.append(f"there are {growth:.0%} more {kind} than at the last one")
    return reasons
