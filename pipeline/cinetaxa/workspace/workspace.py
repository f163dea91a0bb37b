"""The writing side of a workspace: runs the stages in order, and promotes what passes the gates."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import datasets, linking, rdf, recommenders, taxonomy
from cinetaxa.errors import CheckError, InputError
from cinetaxa.workspace.artefacts import Artefact
from cinetaxa.workspace.gates import judge, same_catalogue
from cinetaxa.workspace.products import Products
from cinetaxa.workspace.records import now
from cinetaxa.workspace.stages import SKIPPED, Subject
from cinetaxa.workspace.state import Command, Event, State, event_before
from cinetaxa.workspace.summary import Summary

if TYPE_CHECKING:
    from cinetaxa.linking import Linking
    from cinetaxa.taxonomy import Recipe
    from cinetaxa.workspace.project import Project
    from cinetaxa.workspace.snapshots import Snapshot
    from cinetaxa.workspace.stages import Data

    Locations = str | PathLike[str] | Sequence[str | PathLike[str]] | None

log = logging.getLogger(__name__)


def _listed(locations: Locations) -> list[str]:
    return [str(locations)] if isinstance(locations, str | PathLike) else list(map(str, locations or ()))


class Workspace(Products):
    """A folder of caches, snapshots and models.

    `run`, `extract`, `link` and `rollback` change it, one process at a time. Whatever stops them, what
    was in service stays in service.
    """

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.info("Waiting for another process that is changing %s.", self.path)
            lock.acquire()
        try:
            self.reload()
            yield
        finally:
            lock.release()

    def _commit(self, state: State) -> None:
        if state != self.state or list(state.links) != list(self.state.links):  # the last is the latest
            state.write(self.path / "state.json")
            self._serve(state)
        in_use = {state.dataset or "", *(key for keys in state.links.values() for key in keys.values())}
        self.artefacts.clean(in_use)

    def _gated(
        self, command: Command, made: Sequence[tuple[Recipe, Artefact]], options: dict[str, Any], force: bool
    ) -> list[Event]:
        """An event for each new snapshot. If one fails a gate, records that and raises CheckError."""
        events = []
        for recipe, artefact in made:
            facts = artefact.facts
            event = Event(now(), recipe.name, command, facts["snapshot"], options, facts["origin"])
            events.append(judge(recipe, event, self.state, self.snapshots, force=force))
        if rejected := [event for event in events if event.outcome == "rejected"]:
            self._commit(self.state.with_events(rejected))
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
        last = next(
            (e for e in reversed(self.state.history) if (e.name, e.command) == (event.name, event.command)),
            None,
        )
        same = last and (last.snapshot, last.options, last.origin) == (
            event.snapshot,
            event.options,
            event.origin,
        )
        return artefact.built or event.outcome != "unchanged" or not same

    def _overrides_file(self, named: str | PathLike[str] | None) -> Path | None:
        if named and not Path(named).is_file():
            raise InputError(f"{named}: no such overrides file.")
        path = Path(named) if named else self.overrides
        if not path.is_file() and self.state.overrides:
            raise InputError(
                f"{path}, the overrides file of the last run, is gone. Name one with --overrides."
            )
        return path.resolve() if path.is_file() else None

    def run(
        self, data: Data | None = None, *, project: Project | None = None, force: bool = False, **options: Any
    ) -> Summary:
        """Link the films, extract their taxonomies, fit a model, and put all of it in service at once.

        Args:
            data: A MovieLens folder, zip or edition name, a folder of your own files, or a `Dataset`.
            project: Defaults for `data` and the options, such as `Project.read(path)`.
            force: Promote snapshots that fail a gate.
            options: The fields of `Project`: `dbpedia`, `freebase`, `wikidata`, `tags`, `model` and so on.
        """
        from cinetaxa.workspace.project import Project

        project = (project or Project()).updated(options)
        data = project.data if data is None else data
        if data is None:
            raise InputError("Name the data: `cinetaxa run DATA`, or `data` in a cinetaxa.toml.")
        access = self.access(offline=project.offline, refresh=project.refresh)
        subjects = [Subject(recipe, locations, access) for recipe, locations in project.subjects()]
        model: str | None = project.model or recommenders.DEFAULT_MODEL
        # Mistakes that are quick to find are found before the long work.
        if model not in recommenders.MODELS or project.settings:
            recommenders.model_settings(str(model), project.settings)
        for subject in subjects:
            subject.check()

        with self._locked():
            overrides = self._overrides_file(project.overrides)
            dataset = self.stages.dataset(data, project.tags, offline=project.offline)
            done = {"data": dataset}
            links: list[Artefact] = []
            graphs = []
            # The sources close together, since a refresh is finished only when all of them have answered.
            with ExitStack() as stack:
                for subject in subjects:
                    source = stack.enter_context(subject.open())
                    links.append(
                        self.stages.links(dataset, subject, source, overrides, [a.folder for a in links])
                    )
                    graphs.append(self.stages.graph(dataset, subject, source, links[-1]))
                    source.set_aside()
                    name = subject.recipe.name
                    done |= {f"{name} links": links[-1], f"{name} taxonomy": graphs[-1]}

            made = [(subject.recipe, graph) for subject, graph in zip(subjects, graphs, strict=True)]
            shape = {
                "max_depth": project.max_depth,
                "exclusions": project.exclusions,
                "repair": project.repair,
            }
            events = self._gated("run", made, shape, force)
            if model and dataset.facts["ratings"]:
                snapshots = {event.name: event.snapshot for event in events}
                done["model"] = self.stages.model(model, project.settings, dataset, snapshots)
            else:
                model = None
            state = replace(
                self.state.with_events(
                    e for e, graph in zip(events, graphs, strict=True) if self._is_news(e, graph)
                ),
                dataset=dataset.key,
                taxonomies=[event.name for event in events],
                model=model,
                settings=dict(project.settings),
                overrides=str(overrides) if project.overrides else self.state.overrides,
                links={},
            )
            self._commit(state)
        counts = {key: value for key, value in dataset.facts.items() if key != "catalogue"}
        if counts["skipped"]:
            counts["skipped_file"] = str(dataset.folder / SKIPPED)
        computed = [stage for stage, artefact in done.items() if artefact.built]
        return Summary(counts, {event.name: self.describe(event) for event in events}, model, computed)

    def extract(
        self,
        recipe: str | Path,
        source: Locations = None,
        *,
        roots: Sequence[str] | None = None,
        max_depth: int | None = None,
        exclusions: bool = True,
        offline: bool = False,
        refresh: bool = False,
        force: bool = False,
        output: Path | None = None,
    ) -> Event:
        """Walk one whole taxonomy into a snapshot. `taxonomy(event.name, "extract")` then opens it.

        `output` gets it as SKOS once it has passed the gates, and before it enters service.
        """
        shape: dict[str, Any] = {
            "roots": _listed(roots) or None,
            "max_depth": max_depth,
            "exclusions": exclusions,
        }
        loaded = taxonomy.load_recipe(recipe).with_options(**shape)
        subject = Subject(loaded, _listed(source), self.access(offline=offline, refresh=refresh))
        subject.check()
        if output:
            rdf.output_syntax(output)
            if output.exists() and any(map(output.samefile, subject.files)):
                raise InputError(f"{output} is one of the source's files; write the taxonomy elsewhere.")
        with self._locked():
            with subject.open() as opened:
                walk = self.stages.walk(subject, opened)
            [event] = self._gated("extract", [(loaded, walk)], shape, force)
            if output:
                taxonomy.copy_skos(self.snapshots[event.snapshot].checked(), output)
            self._commit(self.state.with_events([event] if self._is_news(event, walk) else []))
        return event

    def link(
        self,
        data: Data,
        to: str | Path,
        source: Locations = None,
        *,
        overrides: str | PathLike[str] | None = None,
        offline: bool = False,
        refresh: bool = False,
    ) -> Linking:
        """Link a catalogue to one source. Models keep the links of the last `run`."""
        subject = Subject(
            taxonomy.load_recipe(to), _listed(source), self.access(offline=offline, refresh=refresh)
        )
        subject.check()
        with self._locked():
            fixed = self._overrides_file(overrides)
            dataset = self.stages.dataset(data, None, offline=offline, ratings=False)
            with subject.open() as opened:
                links = self.stages.links(
                    dataset, subject, opened, fixed, self._dbpedia_links(dataset, subject.recipe)
                )
            if not links.built:
                for endpoint in links.facts["origin"]["source"]["endpoints"]:
                    url, since = endpoint["url"], endpoint["oldest_answer"]
                    log.info(f"{url}: used answers cached since {since}; --refresh asks again.")
            place = (
                str(Path(data).resolve() if Path(data).exists() else data)
                if isinstance(data, str | Path)
                else ""
            )
            others = {name: keys for name, keys in self.state.links.items() if name != subject.recipe.name}
            latest = {subject.recipe.name: {"data": place, "dataset": dataset.key, "links": links.key}}
            self._commit(replace(self.state, links=others | latest))
            return linking.Linking.open(links.folder)

    def _dbpedia_links(self, dataset: Artefact, recipe: Recipe) -> list[Path]:
        """This catalogue's latest links to DBpedia, whose owl:sameAs is evidence for other sources."""
        if recipe.name == "dbpedia":
            return []
        keys = self.state.links.get("dbpedia")
        if keys and (links := self.artefacts.find("links-dbpedia", keys["links"])):
            same = self._stored("datasets", keys["dataset"]).facts["catalogue"] == dataset.facts["catalogue"]
            return [links.folder] if same else []
        if "dbpedia" not in self.served:
            return []
        snapshot, items = self.snapshots[self.served["dbpedia"]], datasets.Dataset.open(dataset.folder).items
        same = len(snapshot.films_among(items)) == len(items) == snapshot.manifest["counts"]["films"]
        return [snapshot.checked() / "links"] if same else []

    def rollback(
        self, name: str | None = None, *, to: str | None = None, command: Command | None = None
    ) -> Snapshot:
        """Put an earlier snapshot back in service: by default the one that the present one replaced.

        `to` is the start of the id of any snapshot in the taxonomy's history.
        """
        self.line(name, command)  # fails before an empty workspace is created
        with self._locked():
            line = self.line(name, command)
            served = [event for event in line if event.outcome != "rejected"]
            target = self.find(line, to) if to else event_before(served)
            snapshot = self.snapshots[target.snapshot]
            snapshot.checked()
            if target.command == "run" and target.name not in self.served:
                raise InputError(f"The run in service does not use {target.name}; run with it first.")
            if target.command == "run" and not same_catalogue(snapshot, self.dataset.items):
                raise InputError(
                    f"Snapshot {snapshot.id} describes another catalogue than the one in service."
                )
            previous = served[-1].snapshot if served else None
            if previous != snapshot.id:
                event = replace(target, time=now(), outcome="rollback", previous=previous, reasons=[])
                self._commit(self.state.with_events([event]))
        return snapshot
