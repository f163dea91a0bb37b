"""What is in service, and how it got there. One file holds both, so one rename changes both."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from cinetaxa.storage import RecordFormat

_FORMAT = RecordFormat(1, "Restore it, or use a new workspace.")

Command = Literal["run", "extract"]
Outcome = Literal["promoted", "forced", "unchanged", "rejected", "rollback"]


@dataclass(frozen=True)
class Event:
    """What happened to one snapshot of a taxonomy: its promotion, its rejection or a rollback to it.

    Attributes:
        command: `run` makes taxonomies pruned to the films; `extract` makes whole ones.
        options: Those that change the taxonomy on purpose. Gates compare events with equal options.
        origin: The source, the queries and the time of the answers behind this event.
        previous: The snapshot that it replaced, or would have replaced.
        reasons: The gates that it failed.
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


@dataclass(frozen=True)
class State:
    """A workspace's state.

    Attributes:
        dataset: The key of the dataset that the last good `run` read.
        taxonomies: The names of the recipes that it used.
        model: The name of the model that it fitted.
        settings: The settings that it was given for that model.
        overrides: The file of link overrides that it named, if not the workspace's own.
        links: By recipe name, the artefacts and the data of a `link` that came after that run.
        history: Oldest first.
    """

    dataset: str | None = None
    taxonomies: list[str] = field(default_factory=list)
    model: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    overrides: str | None = None
    links: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    history: list[Event] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> Self:
        """The state in a file; empty if there is no file."""
        if not path.is_file():
            return cls()
        with _FORMAT.read(path) as record:
            record["history"] = [Event(**event) for event in record["history"]]
            return cls(**record)

    def write(self, path: Path) -> None:
        _FORMAT.write(path, asdict(self))

    def with_events(self, events: Iterable[Event]) -> Self:
        return replace(self, history=[*self.history, *events])

    def promotions(self, name: str, command: Command) -> list[Event]:
        """The events that put a snapshot in service, oldest first. The last one holds now."""
        return [e for e in self.history if (e.name, e.command) == (name, command) and e.outcome != "rejected"]

    @property
    def graphs(self) -> dict[str, Event]:
        """The event behind each film graph in service."""
        return {name: self.promotions(name, "run")[-1] for name in self.taxonomies}

    @property
    def artefacts_in_use(self) -> set[str]:
        """The keys of the artefacts that must not be evicted."""
        return {self.dataset or "", *(key for keys in self.links.values() for key in keys.values())}
