"""What is in service, and how it got there. One file holds both, so one rename changes both."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self

from cinetaxa.storage import RecordFormat, digest
from cinetaxa.text import counted
from cinetaxa.workspace.store.migrations import state_from_format_1

_FORMAT = RecordFormat(2, "Restore it, or use a new workspace.", migrations={1: state_from_format_1})

RESTORABLE = 10
"""How many of the latest deployments keep their data, so that `rollback` can restore them."""

DATA_COUNTS = "films", "users", "ratings", "taggings"
"""What `Deployment.data` counts."""

Command = Literal["run", "update", "extract"]
Outcome = Literal["promoted", "forced", "unchanged", "rejected", "rollback"]


@dataclass(frozen=True)
class Event:
    """What happened to one snapshot of a taxonomy: its promotion, its rejection or a rollback to it.

    Attributes:
        command: `run` makes taxonomies pruned to the films, `update` extends those, and `extract` makes
            whole ones.
        options: Those that change the taxonomy on purpose. The gate compares hierarchies with equal options.
        origin: The source, the queries and the time of the answers behind this event.
        previous: The snapshot that it replaced, or would have replaced.
        reasons: The checks that it failed.
        counts: The snapshot's counts, which outlive its folder.
    """

    time: str
    name: str
    command: Command
    snapshot: str
    options: Mapping[str, Any]
    origin: Mapping[str, Any]
    outcome: Outcome = "promoted"
    previous: str | None = None
    reasons: list[str] = field(default_factory=list)
    counts: Mapping[str, int] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self.snapshot

    def has_options(self, options: Mapping[str, Any]) -> bool:
        """Whether it was made with these options. One that an earlier release did not record matches."""
        return all(self.options.get(key, value) == value for key, value in options.items())


@dataclass(frozen=True)
class Deployment:
    """A dataset, snapshots and a model that entered service together, or were rejected together.

    Attributes:
        dataset: The key of the dataset's artefact.
        data: The dataset's counts, and a hash of its `content`.
        snapshots: The snapshot's id for each source, in the order of linking.
        model: The model's name; None if the data has no ratings.
        settings: The settings that were given for the model.
        inputs: The keys of a project file that repeat the run, with absolute paths and no secrets.
        curated: The id of the snapshot of `curated`, if there is a source.
        overrides: A hash of the overrides `file`, and of each overridden film's lines under `films`.
        unfiltered: If a filter was applied, the `dataset` and `data` as they were read.
        base: For an update, the id of the deployment whose taxonomies and fitted model it extends.
        accepted: For an update, the id of the last update since that run which the user forced.
        previous: The id of the deployment that it replaced, or would have replaced.
        reasons: The checks that it failed.
    """

    time: str
    command: Command
    dataset: str
    data: Mapping[str, Any]
    snapshots: Mapping[str, str]
    model: str | None
    settings: Mapping[str, Any]
    inputs: Mapping[str, Any]
    curated: str | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    unfiltered: Mapping[str, Any] = field(default_factory=dict)
    base: str | None = None
    accepted: str | None = None
    outcome: Outcome = "promoted"
    previous: str | None = None
    reasons: list[str] = field(default_factory=list)

    @property
    def id(self) -> str:
        """A hash of what is served, so that equal deployments have equal ids."""
        settings = {key: str(value) for key, value in self.settings.items()}
        return digest([self.corpus_key, self.model, settings, self.base])[:12]

    @property
    def corpus_key(self) -> str:
        """A hash of all that a model learns from."""
        # What is not set is left out, so that the first release's evaluations still match their corpus.
        more = filter(None, [self.curated, self.inputs.get("min_attribute_films")])
        return digest([self.data["content"], self.snapshots, *more])[:20]

    @property
    def snapshot_ids(self) -> list[str]:
        """Those of the sources, and of `curated`."""
        return [*self.snapshots.values(), *filter(None, [self.curated])]

    def as_read(self) -> Self:
        """The same with the data as it was before any filter."""
        return replace(self, **self.unfiltered)

    def __str__(self) -> str:
        counts = [
            counted(self.data[f"{noun}s"], noun)
            for noun in ("film", "user", "rating")
            if f"{noun}s" in self.data
        ]
        snapshots = [f"{name} snapshot {key}" for name, key in self.snapshots.items()]
        return f"deployment {self.id}, with {', '.join([*counts, *snapshots, self.model or 'no model'])}."


def changed_overrides(old: Mapping[str, Any], new: Mapping[str, Any]) -> set[str]:
    """The films whose overrides differ between two values of `Deployment.overrides`."""
    return {film for film, _ in old.get("films", {}).items() ^ new.get("films", {}).items()}


@dataclass(frozen=True)
class Hold:
    """A change that a rollback undid. The gate keeps it out until the user forces it.

    Attributes:
        name: The taxonomy, for a change between snapshots; None for one between deployments.
        restored: The id of what the rollback put in service.
        withdrawn: The id of what it took out.
        whole: Whether the data was rolled back too.
    """

    time: str
    name: str | None
    command: Command
    restored: str
    withdrawn: str
    whole: bool = False


@dataclass(frozen=True)
class State:
    """The content of `state.json`.

    Attributes:
        deployments: Oldest first. The last that was not rejected is in service.
        history: The events of all taxonomies, oldest first.
        holds: The rollbacks that are still in force.
        overrides: The file of link overrides that a run named, if not the workspace's own.
        home: Where the workspace lay when this was written, by which a copy finds the files beside it.
        links: By recipe name, the artefacts and the data of a `link` that came after the last run.
        answers: The endpoints' provisional answers that passed the gate with this state.
    """

    deployments: list[Deployment] = field(default_factory=list)
    history: list[Event] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)
    overrides: str | None = None
    home: str | None = None
    links: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    answers: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> Self:
        """The state in a file; empty if there is no file."""
        if not path.is_file():
            return cls()
        with _FORMAT.read(path) as record:
            for key, kind in ("deployments", Deployment), ("history", Event), ("holds", Hold):
                record[key] = [kind(**values) for values in record[key]]
            return cls(**record)

    def write(self, path: Path) -> None:
        _FORMAT.write(path, asdict(self))

    def extended(self, events: Iterable[Event] = (), deployments: Iterable[Deployment] = ()) -> Self:
        """A copy with more events and deployments."""
        return replace(self, history=[*self.history, *events], deployments=[*self.deployments, *deployments])

    @property
    def served(self) -> list[Deployment]:
        """The deployments that entered service, oldest first."""
        return [deployment for deployment in self.deployments if deployment.outcome != "rejected"]

    @property
    def current(self) -> Deployment | None:
        """The deployment in service."""
        return next((d for d in reversed(self.deployments) if d.outcome != "rejected"), None)

    def deployment(self, deployment_id: str) -> Deployment:
        """The latest record of a deployment that has been in service."""
        return next(d for d in reversed(self.served) if d.id == deployment_id)

    def base_of(self, deployment: Deployment) -> Deployment:
        """The run that a deployment extends, which for a run is itself."""
        return self.deployment(deployment.base) if deployment.base else deployment

    def baseline_of(self, deployment: Deployment) -> Deployment:
        """What the losses of updates are counted from: the last run, or a later update that was forced."""
        return self.deployment(deployment.accepted) if deployment.accepted else self.base_of(deployment)

    def last_serving(self, name: str, snapshot: str) -> Deployment | None:
        """The last deployment that served this snapshot of a source, if one is recorded."""
        return next((each for each in reversed(self.served) if each.snapshots.get(name) == snapshot), None)

    @property
    def days_since_run(self) -> int:
        """The whole days since a run last passed the gate; 0 if its time is not known."""
        runs = [each for each in self.served if each.command == "run" and each.outcome != "rollback"]
        if not runs or not runs[-1].time:
            return 0
        return int((time.time() - datetime.fromisoformat(runs[-1].time).timestamp()) // 86400)

    def predecessors(self, event: Event) -> list[Event]:
        """The promotions that an event follows: those of `extract`, or those of `run` and `update`."""
        if event.command == "extract":
            return self.promotions(event.name, "extract")
        return self.promotions(event.name, "run", "update")

    def promotions(self, name: str, *commands: Command) -> list[Event]:
        """The events of these commands that put a snapshot of a taxonomy in service, oldest first."""
        return [
            e for e in self.history if e.name == name and e.command in commands and e.outcome != "rejected"
        ]

    def event_of(self, name: str, snapshot: str) -> Event:
        """The last event that put this snapshot of a film graph in service."""
        return [event for event in self.promotions(name, "run", "update") if event.snapshot == snapshot][-1]

    @property
    def graphs(self) -> dict[str, Event]:
        """The event behind each film graph in service."""
        snapshots = self.current.snapshots if self.current else {}
        return {name: self.event_of(name, snapshot) for name, snapshot in snapshots.items()}

    def latest(self, count: int) -> list[Deployment]:
        """The last `count` distinct deployments, those that holds name, and their runs and baselines."""
        ids = list(dict.fromkeys(deployment.id for deployment in reversed(self.served)))[:count]
        ids += [end for hold in self.holds if hold.name is None for end in (hold.restored, hold.withdrawn)]
        found = list(map(self.deployment, ids))
        return [*found, *map(self.base_of, found), *map(self.baseline_of, found)]

    def artefacts_in_use(self, deployments: int = RESTORABLE) -> set[str]:
        """The keys of the artefacts that must not be evicted."""
        linked = {key for keys in self.links.values() for key in keys.values()}
        return linked | {
            each.dataset for latest in self.latest(deployments) for each in (latest, latest.as_read())
        }
