"""Runs the stages in order, and commits what passes the gate."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import datasets, linking, rdf, recommenders, taxonomy
from cinetaxa.errors import CheckError, InputError
from cinetaxa.text import now
from cinetaxa.workspace.history import History, find_event, previous_event
from cinetaxa.workspace.pipeline.gate import judge, same_catalogue
from cinetaxa.workspace.pipeline.sources import RecipeSource
from cinetaxa.workspace.pipeline.stages import SKIPPED, Stages
from cinetaxa.workspace.pipeline.summary import Extraction, Summary
from cinetaxa.workspace.store.artefacts import Artefact
from cinetaxa.workspace.store.state import Command, Event
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    from cinetaxa.linking import Linking
    from cinetaxa.taxonomy import Recipe
    from cinetaxa.workspace.pipeline.stages import Data
    from cinetaxa.workspace.project import Project
    from cinetaxa.workspace.store.snapshots import Snapshot

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pipeline:
    """The commands that change a workspace. Whatever stops one, what was in service stays in service."""

    store: Store
    stages: Stages
    history: History

    def run(self, data: Data, project: Project, *, force: bool) -> Summary:
        """Run every stage, and put the data, the snapshots and the model in service together."""
        model: str | None = project.model or recommenders.DEFAULT_MODEL
        # Mistakes that are quick to find are found before the long work.
        if model not in recommenders.MODELS or project.settings:
            recommenders.model_settings(str(model), project.settings)
        access = self.store.access(offline=project.offline, refresh=project.refresh)
        sources = [
            RecipeSource(recipe, locations, access) for recipe, locations in project.recipe_locations()
        ]
        with self.store.locked():
            overrides = self._overrides_file(project.overrides)
            dataset = self.stages.dataset(data, project.tags, offline=project.offline)
            done = {"data": dataset}
            links: list[Artefact] = []
            graphs = []
            # The sources close together, since a refresh is finished only when all of them have answered.
            with ExitStack() as stack:
                for source in sources:
                    opened = stack.enter_context(source.open())
                    earlier = [artefact.folder for artefact in links]
                    links.append(self.stages.links(dataset, source, opened, overrides, earlier))
                    graphs.append(self.stages.graph(dataset, source, opened, links[-1]))
                    opened.set_aside()
                    done |= {f"{source.name} links": links[-1], f"{source.name} taxonomy": graphs[-1]}
            made = [(source.recipe, graph) for source, graph in zip(sources, graphs, strict=True)]
            events = self._gated("run", made, project.walk_options, force)
            if model and dataset.metadata["ratings"]:
                snapshots = {event.name: event.snapshot for event in events}
                done["model"] = self.stages.model(model, project.settings, dataset, snapshots)
            else:
                model = None
            news = (e for e, graph in zip(events, graphs, strict=True) if self._is_news(e, graph))
            state = replace(
                self.store.state.with_events(news),
                dataset=dataset.key,
                taxonomies=[event.name for event in events],
                model=model,
                settings=dict(project.settings),
                overrides=str(overrides) if project.overrides else self.store.state.overrides,
                links={},
            )
            self.store.commit(state)
        counts = {key: value for key, value in dataset.metadata.items() if key != "catalogue"}
        if counts["skipped"]:
            counts["skipped_file"] = str(dataset.folder / SKIPPED)
        computed = [stage for stage, artefact in done.items() if artefact.built]
        return Summary(counts, {e.name: self.history.describe(e) for e in events}, model, computed)

    def extract(
        self, source: RecipeSource, options: Mapping[str, Any], output: Path | None, *, force: bool
    ) -> Extraction:
        """Walk a whole taxonomy. `output` is written after the gate and before the commit."""
        if output:
            rdf.output_syntax(output)
        with self.store.locked():
            with source.open() as opened:
                walk = self.stages.walk(source, opened)
            [event] = self._gated("extract", [(source.recipe, walk)], options, force)
            if output:
                taxonomy.copy_skos(self.store.snapshots[event.snapshot].checked(), output)
            self.store.commit(self.store.state.with_events([event] if self._is_news(event, walk) else []))
        return Extraction(event.name, event.snapshot, self.history.describe(event))

    def link(
        self, data: Data, source: RecipeSource, overrides: str | Path | None, output: Path | None
    ) -> Linking:
        """Link a catalogue to one source, and keep the links for review. Nothing enters service."""
        with self.store.locked():
            fixed = self._overrides_file(overrides)
            dataset = self.stages.dataset(data, None, offline=source.access.offline, ratings=False)
            with source.open() as opened:
                earlier = self._earlier_links(dataset, source.recipe)
                links = self.stages.links(dataset, source, opened, fixed, earlier)
            if not links.built:
                for endpoint in links.metadata["origin"]["source"]["endpoints"]:
                    url, since = endpoint["url"], endpoint["oldest_answer"]
                    log.info(f"{url}: used answers cached since {since}; --refresh asks again.")
            place = (
                str(Path(data).resolve() if Path(data).exists() else data)
                if isinstance(data, str | Path)
                else ""
            )
            state = self.store.state
            others = {name: keys for name, keys in state.links.items() if name != source.name}
            latest = {source.name: {"data": place, "dataset": dataset.key, "links": links.key}}
            self.store.commit(replace(state, links=others | latest))
            found = linking.Linking.open(links.folder)
            if output:
                items = datasets.Dataset.open(dataset.folder).items
                linking.write_links(found, items, source.name, output, edition=dataset.metadata["edition"])
        log.info(
            f"Linked {len(found.links):,} of {dataset.metadata['films']:,} films to {source.name}. "
            "`cinetaxa links review` lists the doubtful and the missing."
        )
        return found

    def rollback(self, name: str | None, command: Command | None, to: str | None) -> Snapshot:
        """Put an earlier snapshot of one taxonomy back in service."""
        self.history.events_for(name, command)  # fails before an empty workspace is created
        with self.store.locked():
            state, events = self.store.state, self.history.events_for(name, command)
            promotions = [event for event in events if event.outcome != "rejected"]
            target = find_event(events, to) if to else previous_event(promotions)
            snapshot = self.store.snapshots[target.snapshot]
            snapshot.checked()
            if target.command == "run":
                if target.name not in state.taxonomies:
                    raise InputError(f"The run in service does not use {target.name}; run with it first.")
                items = datasets.Dataset.open(self.store.artefact("datasets", state.dataset).folder).items
                if not same_catalogue(snapshot, items):
                    raise InputError(
                        f"Snapshot {snapshot.id} describes another catalogue than the one in service."
                    )
            previous = promotions[-1].snapshot if promotions else None
            if previous != snapshot.id:
                event = replace(target, time=now(), outcome="rollback", previous=previous, reasons=[])
                self.store.commit(state.with_events([event]))
        return snapshot

    def _gated(
        self,
        command: Command,
        made: Sequence[tuple[Recipe, Artefact]],
        options: Mapping[str, Any],
        force: bool,
    ) -> list[Event]:
        """An event for each new snapshot. If one fails a gate, records that and raises CheckError."""
        events = []
        for recipe, artefact in made:
            result = artefact.metadata
            event = Event(now(), recipe.name, command, result["snapshot"], options, result["origin"])
            events.append(judge(recipe, event, self.store.state, self.store.snapshots, force=force))
        if rejected := [event for event in events if event.outcome == "rejected"]:
            self.store.commit(self.store.state.with_events(rejected))
            causes = "; ".join(f"{e.name} snapshot {e.snapshot}: {'; '.join(e.reasons)}" for e in rejected)
            which = rejected[0].name + (" --whole" if command == "extract" else "")
            review = f"Review it with `cinetaxa taxonomy diff {which}`. " if rejected[0].previous else ""
            asked = any(event.origin["source"]["endpoints"] for event in rejected)
            raise CheckError(
                f"A gate stopped {causes}. What is in service is unchanged. {review}--force accepts it"
                + ("; --refresh asks the source again." if asked else ".")
            )
        return events

    def _is_news(self, event: Event, artefact: Artefact) -> bool:
        """Whether an event belongs in the history. A run that was answered from the cache leaves none."""
        alike = [e for e in self.store.state.history if (e.name, e.command) == (event.name, event.command)]
        repeated = any(
            (last.snapshot, last.options, last.origin) == (event.snapshot, event.options, event.origin)
            for last in alike[-1:]
        )
        return artefact.built or event.outcome != "unchanged" or not repeated

    def _overrides_file(self, named: str | Path | None) -> Path | None:
        if named and not Path(named).is_file():
            raise InputError(f"{named}: no such overrides file.")
        path = Path(named) if named else self.store.overrides
        if not path.is_file() and self.store.state.overrides:
            raise InputError(
                f"{path}, the overrides file of the last run, is gone. Name one with --overrides."
            )
        return path.resolve() if path.is_file() else None

    def _earlier_links(self, dataset: Artefact, recipe: Recipe) -> list[Path]:
        """The folders of this catalogue's latest links to the sources that are linked before `recipe`."""
        state = self.store.state
        linked = {*state.links, *state.taxonomies}.intersection(taxonomy.bundled_recipes()) - {recipe.name}
        order = [each.name for each in taxonomy.in_link_order([*map(taxonomy.load_recipe, linked), recipe])]
        found = (self._latest_links(dataset, name) for name in order[: order.index(recipe.name)])
        return [folder for folder in found if folder]

    def _latest_links(self, dataset: Artefact, name: str) -> Path | None:
        state = self.store.state
        keys = state.links.get(name)
        if keys and (links := self.store.artefacts.find(f"links-{name}", keys["links"])):
            catalogue = self.store.artefact("datasets", keys["dataset"]).metadata["catalogue"]
            return links.folder if catalogue == dataset.metadata["catalogue"] else None
        if name not in state.taxonomies:
            return None
        snapshot = self.store.snapshots[state.graphs[name].snapshot]
        whole = snapshot.describes(datasets.Dataset.open(dataset.folder).items)
        return snapshot.checked() / "links" if whole else None
