"""The reading side of a workspace: what the last good `run` or `extract` left in service."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import datasets, linking, recommenders, sparql
from cinetaxa.errors import CinetaxaError, InputError
from cinetaxa.storage import digest
from cinetaxa.workspace.artefacts import Artefact, Artefacts, code_digest
from cinetaxa.workspace.snapshots import Snapshot, Snapshots
from cinetaxa.workspace.stages import Stages
from cinetaxa.workspace.state import Command, Event, State

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.datasets import Dataset
    from cinetaxa.features import Corpus
    from cinetaxa.linking import Linking
    from cinetaxa.recommenders import Recommender
    from cinetaxa.sparql import Access
    from cinetaxa.taxonomy import Taxonomy
    from cinetaxa.workspace.changes import Changes

log = logging.getLogger(__name__)


class Service:
    """Reads the state once, so that all its answers agree, even while another process promotes."""

    def __init__(self, path: str | PathLike[str] = "cinetaxa-workspace") -> None:
        self.path = Path(path).expanduser()
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file; a workspace is a folder.")
        self.artefacts = Artefacts(self.path / "artefacts")
        self.snapshots = Snapshots(self.path / "snapshots")
        self.stages = Stages(self.artefacts, self.snapshots, self.path / "downloads")
        self._opened: dict[str, Any] = {}
        self.state = State()
        self.reload()

    def __repr__(self) -> str:
        return f"Workspace({str(self.path)!r})"

    def reload(self) -> None:
        """See what other processes have put in service since."""
        self._serve(State.read(self.path / "state.json"))

    def _serve(self, state: State) -> None:
        self.state = state
        self._opened.clear()

    def _once(self, key: str, opener: Callable[[], Any]) -> Any:
        if key not in self._opened:
            self._opened[key] = opener()
        return self._opened[key]

    def access(self, *, offline: bool = False, refresh: bool = False) -> Access:
        """How sources use this workspace's cache."""
        return sparql.Access(self.path / "cache", offline=offline, refresh=refresh)

    def folder(self, kind: str) -> Path:
        """A place for a command's own files."""
        (self.path / kind).mkdir(parents=True, exist_ok=True)
        return self.path / kind

    def artefact(self, kind: str, inputs: object, build: Callable[[Path], object]) -> Path:
        """A folder that `build` fills, unless it has done so for the same inputs and the same code."""

        def fill(folder: Path) -> None:
            build(folder)

        return self.artefacts.get(kind, {"inputs": digest(inputs), "code": code_digest("")}, fill).folder

    @property
    def overrides(self) -> Path:
        """The file of links that the user has fixed or forbidden. It need not exist."""
        return Path(self.state.overrides) if self.state.overrides else self.path / "overrides.tsv"

    @property
    def has_run(self) -> bool:
        """Whether a dataset is in service."""
        return self.state.dataset is not None

    def _stored(self, kind: str, key: str | None) -> Artefact:
        found = self.artefacts.find(kind, key) if key else None
        if found is None:
            raise InputError(
                f"{self.path} holds no finished run. Start with `cinetaxa run DATA` or `cinetaxa demo`, "
                "or name another workspace with -w."
            )
        return found

    @property
    def dataset(self) -> Dataset:
        """The films, ratings and tags of the last good run."""
        return self._once(
            "dataset", lambda: datasets.Dataset.open(self._stored("datasets", self.state.dataset).folder)
        )

    @property
    def served(self) -> dict[str, str]:
        """The id of the snapshot behind each film graph."""
        return {name: event.snapshot for name, event in self.state.graphs.items()}

    @property
    def corpus(self) -> Corpus:
        """The dataset with its film graphs: all that a model learns from."""
        return self._once("corpus", lambda: self.stages.corpus(self.dataset, self.served))

    @property
    def corpus_key(self) -> str:
        """A hash that changes whenever the corpus does."""
        return digest([self._stored("datasets", self.state.dataset).key, self.served])[:20]

    def line(self, name: str | None = None, command: Command | None = None) -> list[Event]:
        """The history of one taxonomy under one command, oldest first.

        By default that of the last run's first taxonomy, and failing that, of the last `extract`.
        """
        lines: dict[tuple[str, str], list[Event]] = {(known, "run"): [] for known in self.state.taxonomies}
        for event in reversed(self.state.history):
            lines.setdefault((event.name, event.command), []).insert(0, event)
        for (known, made_by), events in lines.items():
            if name in (None, known) and command in (None, made_by):
                return events
        held = ", ".join(f"{known} (from {made_by})" for known, made_by in lines)
        raise InputError(
            f"{self.path} holds no taxonomy{f' named {name!r}' if name else ''}"
            f"{f' from {command}' if command else ''}. "
            + (f"It has {held}." if held else "Make one with `cinetaxa run` or `cinetaxa extract`.")
        )

    def describe(self, event: Event) -> dict[str, Any]:
        """An event's outcome and source, with its snapshot's counts."""
        manifest = self.snapshots[event.snapshot].manifest
        # Ages and counts of requests were true when the snapshot was made, which may be days ago.
        endpoints = [
            {key: endpoint[key] for key in ("url", "default_graphs", "oldest_answer")}
            for endpoint in event.origin["source"]["endpoints"]
        ]
        return {
            "snapshot": event.snapshot,
            "outcome": event.outcome,
            **manifest["counts"],
            "complete": manifest["complete"],
            "stopped": manifest["stopped"],
            "source": {**event.origin["source"], "endpoints": endpoints},
            "licence": event.origin["licence"],
        }

    def history(self, name: str | None = None) -> pd.DataFrame:
        """One row for each thing that happened to a snapshot, oldest first."""
        import pandas as pd

        self.line(name)
        current = {(e.name, e.command): e for e in self.state.history if e.outcome != "rejected"}
        rows = []
        for event in self.state.history:
            if name not in (None, event.name):
                continue
            serving = event is current.get((event.name, event.command))
            manifest = self.snapshots[event.snapshot].manifest
            rows.append(
                {
                    "time": event.time,
                    "taxonomy": event.name,
                    "command": event.command,
                    "snapshot": event.snapshot,
                    "outcome": event.outcome,
                    "in_service": serving and (event.command == "extract" or event.name in self.served),
                    "concepts": manifest["counts"]["concepts"],
                    "linked_films": manifest["counts"].get("linked_films"),
                    "complete": manifest["complete"],
                    "source": " ".join(event.origin["source"]["locations"]),
                    "note": "; ".join(filter(None, [*event.reasons, manifest["stopped"]])),
                }
            )
        return pd.DataFrame(rows).astype({"linked_films": "Int64"})

    def find(self, line: list[Event], prefix: str) -> Event:
        """The last event in a taxonomy's history whose snapshot's id starts with `prefix`."""
        found = {event.snapshot: event for event in line if event.snapshot.startswith(prefix.lower())}
        if len(found) != 1:
            raise InputError(
                f"{'Several snapshots' if found else 'No snapshot'} of {line[0].name} "
                f"start{'' if found else 's'} with {prefix!r}; see `cinetaxa taxonomy history`."
            )
        return found.popitem()[1]

    def snapshot(self, name: str | None = None, command: Command | None = None) -> Snapshot:
        """The snapshot in service for a taxonomy."""
        last = self.line(name, command)[-1]
        served = self.state.served(last.name, last.command)
        if not served:
            raise InputError(
                f"No snapshot of {last.name} has passed the gates; see `cinetaxa taxonomy history`."
            )
        return self.snapshots[served[-1].snapshot]

    def taxonomy(self, name: str | None = None, command: Command | None = None) -> Taxonomy:
        """A taxonomy in service. It opens as a graph with `to_networkx()` or `to_rdflib()`."""
        return self.snapshot(name, command).taxonomy

    def diff(
        self,
        name: str | None = None,
        *,
        old: str | None = None,
        new: str | None = None,
        command: Command | None = None,
        model: str | None = None,
        users: bool = True,
    ) -> Changes:
        """Compare two snapshots, by default the latest change, whether or not it passed the gates.

        `old` and `new` are ids or their starts. `users` compares every user's top ten under `model`,
        which is fitted on the present ratings with each of the two snapshots.
        """
        from cinetaxa.workspace.changes import compare, compare_top_tens

        line = self.line(name, command)
        after = self.find(line, new).snapshot if new else line[-1].snapshot
        replaced = [e.previous for e in line if e.snapshot == after and e.previous not in (None, after)]
        before = self.find(line, old).snapshot if old else replaced[-1] if replaced else None
        if before is None:
            log.info("Snapshot %s replaced no other, so it is compared with itself.", after)
        pair = self.snapshots[before or after], self.snapshots[after]
        changes = compare(*pair)
        if before and not (old or new) and line[-1].outcome == "unchanged":
            changes = replace(changes, unchanged_at=line[-1].time)
        if users and before and changes.films is not None and self.state.model:
            fitted = (
                self.model_on({**self.served, changes.name: snapshot.id}, model, {}) for snapshot in pair
            )
            changes = replace(changes, users=compare_top_tens(*fitted))
        return changes

    def linked(self, name: str | None = None, *, ratings: bool = True) -> tuple[str, Dataset, Linking]:
        """A source's name, a dataset and its links, from the last `link` or `run`, whichever was later."""
        names = [*reversed(list(self.state.links)), *self.state.taxonomies]
        if name not in names and (name or not names):
            raise InputError(
                f"{self.path} holds no links{f' to {name}' if name else ''}. "
                "Make them with `cinetaxa link` or `cinetaxa run`."
            )
        name = name or names[0]
        if keys := self.state.links.get(name):
            stored = self._stored("datasets", keys["dataset"])
            if ratings and keys["data"]:
                # `link` skips the ratings. They are read now, unless the data has moved or changed.
                with suppress(CinetaxaError):
                    rated = self.stages.dataset(keys["data"], None, offline=True)
                    stored = rated if rated.facts["catalogue"] == stored.facts["catalogue"] else stored
            dataset = datasets.Dataset.open(stored.folder)
            return name, dataset, linking.Linking.open(self._stored(f"links-{name}", keys["links"]).folder)
        return name, self.dataset, self.snapshots[self.served[name]].linking

    def linking(self, name: str | None = None) -> Linking:
        """The links and the unlinked films behind a film graph in service."""
        return self.snapshot(name, "run").linking

    def model(self, name: str | None = None, **settings: Any) -> Recommender[Any]:
        """A fitted model, by default the run's. It is fitted and stored first if need be."""
        return self._once(digest([name, settings]), lambda: self.model_on(self.served, name, settings))

    def model_on(
        self, snapshots: Mapping[str, str], name: str | None, settings: Mapping[str, Any]
    ) -> Recommender[Any]:
        """The same for any snapshots, in service or not."""
        dataset = self._stored("datasets", self.state.dataset)
        name = name or self.state.model
        if name is None:
            raise InputError(
                f"The data in {self.path} has no ratings, so there is no model. Run with ratings."
            )
        if name == self.state.model:
            settings = {**self.state.settings, **settings}
        stored = self.stages.model(name, settings, dataset, snapshots)
        return recommenders.model_class(name).open(stored.folder, self.dataset)
