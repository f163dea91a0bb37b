"""`run`: every stage in order, then the gate, then one commit."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import curation, datasets, recommenders, sparql
from cinetaxa.curation import CURATED
from cinetaxa.storage import digest_file
from cinetaxa.text import now
from cinetaxa.workspace.pipeline.job import Job, start_job
from cinetaxa.workspace.pipeline.sources import RecipeSource
from cinetaxa.workspace.pipeline.stages import Stages, data_fields, links_digest
from cinetaxa.workspace.pipeline.summary import Summary, summarise
from cinetaxa.workspace.store.artefacts import Artefact, Metadata
from cinetaxa.workspace.store.snapshots import Snapshot
from cinetaxa.workspace.store.state import Deployment
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    from cinetaxa.workspace.pipeline.stages import Data
    from cinetaxa.workspace.project import Project

log = logging.getLogger(__name__)


def run(
    stages: Stages, data: Data, project: Project, *, force: bool, on_read: Callable[[Artefact], None]
) -> Summary:
    """Run every stage, and put the data, the snapshots and the model in service together.

    `on_read` is given the dataset as soon as it is read.
    """
    store, model = stages.store, project.model_name
    # Mistakes that are quick to find are found before the long work.
    if model not in recommenders.MODELS or project.settings:
        recommenders.model_settings(model, project.settings)
    access = store.access(offline=project.offline, refresh=project.refresh, force=force)
    sources = [RecipeSource(recipe, locations, access) for recipe, locations in project.recipe_locations()]
    for source in sources:
        source.check()

    with start_job(store, "run", force=force) as job:
        overrides = store.overrides_to_apply(project.overrides)
        project = _with_curation_options(store, project)
        stages.preload(sources[:1])  # the others would only take its core
        read = stages.dataset(data, project.tags, offline=access.offline)
        on_read(read)
        dataset = stages.filtered(read, project)
        done = {"data": read}
        stages.preload(sources, dataset)
        for source in sources:
            done |= _propose_graph(job, stages, source, project, dataset, overrides)
        served = stages.linked_only(dataset, project, job.snapshots.values())
        if served is not read:
            done["filters"] = served
        deployment = Deployment(
            now(),
            "run",
            snapshots=job.snapshots,
            model=model if served.metadata["ratings"] else None,
            settings=dict(project.settings),
            inputs=project.recorded(data, store.path),
            overrides=stages.overrides_record(overrides, sources, dataset),
            **data_fields(served, read),
        )
        if sources:
            done[CURATED] = stages.curated(deployment)
            deployment = replace(deployment, curated=done[CURATED].metadata["snapshot"])
        verdict = job.pass_gate(deployment)
        if deployment.model:
            done["model"] = stages.model(deployment)
        computed = [stage for stage, artefact in done.items() if artefact.built]
        job.commit(
            verdict,
            remade=[source.name for source in sources if f"{source.name} taxonomy" in computed],
            overrides=str(overrides) if project.overrides else store.state.overrides,
            links={},
        )
    return summarise(store, verdict, served, computed)


def _with_curation_options(store: Store, project: Project) -> Project:
    """The project with the last run's edits file and base IRI, unless it names others."""
    store.check_edits(project.edits)
    last = store.state.current.inputs if store.state.current else {}
    edits = project.edits or (str(store.edits) if last.get("edits") else None)
    base = curation.check_base(project.base_iri) if project.base_iri else last.get("base_iri")
    return project.model_copy(update={"edits": edits, "base_iri": base})


def _propose_graph(
    job: Job,
    stages: Stages,
    source: RecipeSource,
    project: Project,
    dataset: Artefact,
    overrides: Path | None,
) -> dict[str, Artefact]:
    """Link the films to one source and read their graph. Returns each stage's result by its name."""
    options = source.options(project.walk_options)
    earlier = [job.store.snapshots[key].folder / "links" for key in job.snapshots.values()]
    try:
        with job.asking(source) as answers:
            links = stages.links(dataset, source, answers, overrides, earlier)
            graph = stages.graph(dataset, source, answers, links)
    except sparql.NotCachedError:
        if not (served := _stand_in(job.store, source, options, dataset, overrides)):
            raise
        job.propose(source.recipe, options, served)
        return {}
    job.propose(source.recipe, options, graph.metadata)
    return {f"{source.name} links": links, f"{source.name} taxonomy": graph}


def _stand_in(
    store: Store, source: RecipeSource, options: Mapping[str, Any], dataset: Artefact, overrides: Path | None
) -> Metadata | None:
    """The snapshot in service, for an offline run that cannot replay it but asks for just the same.

    An upgrade that changes the queries leaves the cached answers useless, and there may be no network.
    """
    if (served := store.state.graphs.get(source.name)) is None:
        return None
    snapshot = store.snapshots[served.snapshot]
    if not (
        served.has_options(options)
        and not snapshot.damaged
        and snapshot.describes(datasets.Dataset.open(dataset.folder).items)
        and source.matches(served.origin["source"])
        and _was_linked_with(store, snapshot, source.name, overrides)
    ):
        return None
    log.warning(
        f"--offline: the cache cannot replay {source.name}, so the run carries on from the snapshot in "
        f"service, {snapshot.id} of {served.time}. A run without --offline makes it anew."
    )
    return {"snapshot": snapshot.id, "origin": served.origin}


def _was_linked_with(store: Store, snapshot: Snapshot, name: str, overrides: Path | None) -> bool:
    """Whether a snapshot's links are the ones that this overrides file, or the lack of one, gave."""
    if not overrides and not snapshot.is_overridden:
        return True
    inputs = {"overrides": overrides and digest_file(overrides)}
    stored = store.artefacts.find_by_any_code(f"links-{name}", inputs)
    return links_digest(snapshot.folder / "links") in (links_digest(links.folder) for links in stored)
