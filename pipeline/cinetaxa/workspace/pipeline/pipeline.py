"""`run` and `extract`: the stages in order, then the gate, then one commit."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import curation, datasets, linking, rdf, recommenders, sparql, taxonomy
from cinetaxa.errors import InputError
from cinetaxa.storage import digest, digest_file
from cinetaxa.text import now
from cinetaxa.workspace.gate.gate import NOTHING_FOUND, Gate, Verdict
from cinetaxa.workspace.gate.results import GateError
from cinetaxa.workspace.history import History
from cinetaxa.workspace.pipeline.sources import RecipeSource
from cinetaxa.workspace.pipeline.stages import Stages, data_fields, links_digest
from cinetaxa.workspace.pipeline.summary import Extraction, Summary, summarise
from cinetaxa.workspace.store.artefacts import Artefact, Metadata
from cinetaxa.workspace.store.snapshots import CURATED
from cinetaxa.workspace.store.state import Command, Deployment, Event
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    from cinetaxa.sparql import Source
    from cinetaxa.taxonomy import Recipe
    from cinetaxa.workspace.pipeline.stages import Data
    from cinetaxa.workspace.project import Project

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pipeline:
    """Makes what is to be served. Whatever stops it, what was in service stays in service.

    Sources stay open until the commit, because their answers count only once they have passed the gate.
    """

    store: Store
    stages: Stages
    history: History
    gate: Gate

    def run(self, data: Data, project: Project, *, force: bool) -> Summary:
        """Run every stage, and put the data, the snapshots and the model in service together."""
        model = project.model_name
        # Mistakes that are quick to find are found before the long work.
        if model not in recommenders.MODELS or project.settings:
            recommenders.model_settings(model, project.settings)
        access = self.store.access(offline=project.offline, refresh=project.refresh, force=force)
        sources = [
            RecipeSource(recipe, locations, access) for recipe, locations in project.recipe_locations()
        ]
        for source in sources:
            source.check()
        with self.store.locked(), ExitStack() as stack:
            overrides = self.store.overrides_to_apply(project.overrides)
            project = self._with_curation_options(project)
            read = self.stages.dataset(data, project.tags, offline=access.offline)
            dataset = self.stages.filtered(read, project)
            done = {"data": read}
            opened: dict[str, Source] = {}
            earlier: list[Path] = []
            made = []
            for source in sources:
                options = source.options(project.walk_options)
                try:
                    with ExitStack() as attempt:
                        answers = attempt.enter_context(source.open())
                        links = self.stages.links(dataset, source, answers, overrides, earlier)
                        graph = self.stages.graph(dataset, source, answers, links)
                        answers.set_aside()
                        stack.enter_context(attempt.pop_all())
                except sparql.NotCachedError:
                    if not (event := self._carried_on(source, options, dataset, overrides)):
                        raise
                else:
                    opened[source.name] = answers
                    done |= {f"{source.name} links": links, f"{source.name} taxonomy": graph}
                    event = self.event(source.name, "run", options, graph.metadata)
                made.append((source.recipe, event))
                earlier.append(self.store.snapshots[event.snapshot].folder / "links")

            snapshots = {event.name: event.snapshot for _, event in made}
            served = self.stages.linked_only(dataset, project, snapshots.values())
            if served is not read:
                done["filters"] = served
            deployment = Deployment(
                now(),
                "run",
                snapshots=snapshots,
                model=model if served.metadata["ratings"] else None,
                settings=dict(project.settings),
                inputs=project.recorded(data, self.store.path),
                overrides=self.overrides_record(overrides, [source.recipe for source in sources], dataset),
                **data_fields(served, read),
            )
            if snapshots:
                done[CURATED] = self.stages.curated(deployment)
                deployment = replace(deployment, curated=done[CURATED].metadata["snapshot"])
            verdict = self.admit(made, deployment, opened, force=force)
            if deployment.model:
                done["model"] = self.stages.model(deployment)
            computed = [stage for stage, artefact in done.items() if artefact.built]
            remade = [name for name in opened if f"{name} taxonomy" in computed]
            named = str(overrides) if project.overrides else self.store.state.overrides
            self.commit(verdict, opened, remade, overrides=named, links={})
        return summarise(verdict, self.history, served, computed)

    def extract(
        self, source: RecipeSource, options: Mapping[str, Any], output: Path | None, *, force: bool
    ) -> Extraction:
        """Walk a whole taxonomy. `output` is written after the gate and before the commit."""
        source.check()
        if output:
            rdf.output_syntax(output)
        with self.store.locked(), source.open() as answers:
            walk = self.stages.walk(source, answers)
            answers.set_aside()
            event = self.event(source.name, "extract", source.options(options), walk.metadata)
            verdict = self.admit([(source.recipe, event)], None, {source.name: answers}, force=force)
            if output:
                taxonomy.copy_skos(self.store.snapshots[event.snapshot].checked(), output)
            self.commit(verdict, {source.name: answers}, [source.name] if walk.built else [])
        return Extraction(
            event.name, event.snapshot, self.history.describe(verdict.events[0]), verdict.results
        )

    def event(self, name: str, command: Command, options: Mapping[str, Any], result: Metadata) -> Event:
        """The event for a stage's snapshot, before the gate has judged it."""
        snapshot = self.store.snapshots[result["snapshot"]]
        return Event(now(), name, command, snapshot.id, options, result["origin"], counts=snapshot.counts)

    def admit(
        self,
        made: Sequence[tuple[Recipe, Event]],
        deployment: Deployment | None,
        opened: Mapping[str, Source],
        *,
        force: bool,
    ) -> Verdict:
        """Ask the gate. The answers of a source that said nothing are dropped, and not held for review."""
        try:
            return self.gate.admit(made, deployment, force=force)
        except GateError as error:
            for result in error.results:
                if result.check == NOTHING_FOUND and result.subject in opened:
                    opened[result.subject].discard_answers()
            raise

    def commit(
        self, verdict: Verdict, opened: Mapping[str, Source], remade: Collection[str], **changes: Any
    ) -> None:
        """Put in service what passed the gate. A command that was answered from the cache leaves no record.

        Args:
            remade: The names of the taxonomies that were made anew, whether or not they changed.
            changes: Other fields of the state.
        """
        state, new = self.store.state, verdict.deployment
        events = [event for event in verdict.events if event.name in remade or not self._repeats(event)]
        last = state.deployments[-1] if state.deployments else None
        repeated = (
            new
            and last
            and last.outcome != "rejected"
            and replace(
                new, time=last.time, outcome=last.outcome, previous=last.previous, reasons=last.reasons
            )
            == last
        )
        answers = sorted({name for source in opened.values() for name in source.provisional})
        extended = state.extended(events, [new] if new and (events or not repeated) else [])
        self.store.commit(replace(extended, holds=verdict.holds, answers=answers, **changes))

    def overrides_record(
        self, file: Path | None, recipes: Sequence[Recipe], dataset: Artefact
    ) -> dict[str, Any]:
        """`Deployment.overrides`, by which the gate and `update` know the films whose overrides changed."""
        if file is None:
            return {}
        key = digest([digest_file(file), [recipe.name for recipe in recipes], dataset.metadata["catalogue"]])
        if (current := self.store.state.current) and current.overrides.get("file") == key:
            return dict(current.overrides)
        items = datasets.Dataset.open(dataset.folder).items
        found = [linking.overridden_items(file, recipe, items) for recipe in recipes]
        films = sorted(set().union(*found))
        return {
            "file": key,
            "films": {film: digest([each[film] for each in found if film in each])[:8] for film in films},
        }

    def _with_curation_options(self, project: Project) -> Project:
        """The project with the last run's edits file and base IRI, unless it names others."""
        inputs = self.store.state.current.inputs if self.store.state.current else {}
        if project.edits and not Path(project.edits).is_file():
            raise InputError(f"{project.edits}: no such edits file. An empty one will do to start with.")
        edits = project.edits or (inputs.get("edits") and str(self.store.edits))
        if (file := Path(edits or self.store.path / curation.EDITS_FILE)).is_file():
            curation.read_edits(file)
        base = curation.check_base(project.base_iri) if project.base_iri else inputs.get("base_iri")
        return project.model_copy(update={"edits": edits, "base_iri": base})

    def _repeats(self, event: Event) -> bool:
        alike = [e for e in self.store.state.history if (e.name, e.command) == (event.name, event.command)]
        return event.outcome == "unchanged" and any(
            (last.snapshot, last.options, last.origin) == (event.snapshot, event.options, event.origin)
            for last in alike[-1:]
        )

    def _carried_on(
        self, source: RecipeSource, options: Mapping[str, Any], dataset: Artefact, overrides: Path | None
    ) -> Event | None:
        """The snapshot in service, for an offline run that cannot replay it but asks for just the same.

        An upgrade that changes the queries leaves the cached answers useless, and there may be no network.
        """
        served = self.store.state.graphs.get(source.name)
        if served is None or any(served.options.get(key, value) != value for key, value in options.items()):
            return None
        snapshot = self.store.snapshots[served.snapshot]
        if snapshot.damaged or not snapshot.describes(datasets.Dataset.open(dataset.folder).items):
            return None
        inputs = {"overrides": overrides and digest_file(overrides)}
        same_overrides = any(
            links_digest(links.folder) == links_digest(snapshot.folder / "links")
            for links in self.store.artefacts.find_by_any_code(f"links-{source.name}", inputs)
        )
        if not source.matches(served.origin["source"]) or not (
            same_overrides or not (overrides or snapshot.is_overridden)
        ):
            return None
        log.warning(
            f"--offline: the cache cannot replay {source.name}, so the run carries on from the snapshot in "
            f"service, {snapshot.id} of {served.time}. A run without --offline makes it anew."
        )
        return replace(served, time=now(), command="run", options=options, counts=snapshot.counts)
