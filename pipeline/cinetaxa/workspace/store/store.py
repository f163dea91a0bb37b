"""A workspace's folder: where each thing lies in it, its lock, and the one file that says what is served."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cinetaxa import curation, datasets, sparql
from cinetaxa.errors import InputError
from cinetaxa.storage import Lease
from cinetaxa.workspace.store.artefacts import Artefact, Artefacts
from cinetaxa.workspace.store.snapshots import Snapshots
from cinetaxa.workspace.store.state import Deployment, State

if TYPE_CHECKING:
    from cinetaxa.datasets import Dataset
    from cinetaxa.sparql import Access
    from cinetaxa.workspace.project import Project

log = logging.getLogger(__name__)

STATE = "state.json"
EDITS_FILE = "taxonomy-edits.txt"
OWN_NAMES = (
    STATE,
    "lock",
    "overrides.tsv",
    EDITS_FILE,
    "artefacts",
    "cache",
    "downloads",
    "evaluations",
    "snapshots",
)
"""The files and folders that cinetaxa keeps in a workspace."""


class Store:
    """The files of one workspace.

    `state` is read once, so that a reader's answers agree even while another process commits. What that
    state serves is leased, and so is not deleted while this object lives.
    """

    def __init__(self, path: Path, project: Project | None = None) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file; a workspace is a folder.")
        self.path = path
        self.project = project
        self.cache = path / "cache"
        self.downloads = path / "downloads"
        self.evaluations = path / "evaluations"
        self.artefacts = Artefacts(path / "artefacts")
        self.reload()

    def reload(self) -> None:
        """Read the state again, to see what other processes have committed."""
        self.snapshots = Snapshots(self.path / "snapshots")
        self.artefacts.forget_checks()
        self._adopt(State.read(self.path / STATE))

    def _adopt(self, state: State) -> None:
        self.state = state
        self._leases = list(map(Lease, self.folders_of(state.current))) if state.current else []

    def folders_of(self, deployment: Deployment) -> set[Path]:
        """The folders of a deployment's dataset and snapshots, and those of the run that it extends."""
        both = deployment, self.state.base_of(deployment)
        folders = {self.artefacts.root / "datasets" / each.dataset for each in both}
        return folders | {self.snapshots.root / key for each in both for key in each.snapshot_ids}

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the writers' lock, with the state freshly read. Readers never take it."""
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
            if self.state.answers:  # the last writer may have been killed between its commit and this step
                sparql.accept_answers(self.cache, self.state.answers)
            yield
        finally:
            lock.release()

    def commit(self, state: State) -> None:
        """Put a state in force with one rename, then evict the artefacts that it does not need."""
        if state != self.state or list(state.links) != list(self.state.links):  # the last is the latest
            named = state.overrides if state.overrides != self.state.overrides else self.named_overrides
            state = replace(state, overrides=named, home=str(self.path.resolve()))
            state.write(self.path / STATE)
            self._adopt(state)
        with suppress(OSError):  # the commit stands, and the next one cleans up
            self.artefacts.evict(pinned=state.artefacts_in_use())

    def access(self, *, offline: bool = False, refresh: bool = False, force: bool = False) -> Access:
        """How a command's sources use the cache. A project's `offline` holds unless `refresh` is set."""
        offline = offline or (not refresh and bool(self.project and self.project.offline))
        return sparql.Access(self.cache, offline=offline, refresh=refresh, reuse_rejected=force)

    @property
    def current(self) -> Deployment:
        """The deployment in service. Raises InputError if there is none."""
        if self.state.current is None:
            raise InputError(
                f"{self.path} holds no finished run. Start with `cinetaxa run DATA` or `cinetaxa demo`, "
                "or name another workspace with -w."
            )
        return self.state.current

    def require_run(self) -> None:
        """Raise InputError if nothing is in service. Taking the lock first would create the folder."""
        _ = self.current

    def artefact(self, kind: str, key: str) -> Artefact:
        """An artefact that the state names. Raises InputError if it is missing or damaged."""
        found = self.artefacts.find(kind, key)
        if found is None:
            folder = self.artefacts.root / kind / key
            raise InputError(
                f"{folder} is missing or damaged. Repeat the last `cinetaxa run` or `link` to mend it."
            )
        return found

    def dataset(self, key: str) -> Dataset:
        """A dataset that the state names. Raises InputError if it is missing or damaged."""
        return datasets.Dataset.open(self.artefact("datasets", key).folder)

    def dataset_if_stored(self, key: str) -> Dataset | None:
        """A dataset that the state names, unless it is missing or damaged."""
        with suppress(InputError):
            return self.dataset(key)
        return None

    def relocated(self, location: str, home: str | None) -> str:
        """A path that was recorded while the workspace lay at `home`, as it applies now.

        If the workspace was moved or copied together with the file, that is the file's copy.
        """
        here = self.path.resolve()
        if home in (None, str(here)) or not Path(location).is_absolute():
            return location
        copy = Path(os.path.normpath(here / os.path.relpath(location, home)))
        # A file that is missing for now must be looked for where its folder has gone.
        moved_with_its_folder = copy.parent.exists() and not Path(location).parent.exists()
        return str(copy) if copy.exists() or moved_with_its_folder else location

    @property
    def named_overrides(self) -> str | None:
        """The file of link overrides that a run named, if any."""
        if self.state.home is None and self.project and self.project.overrides:
            return str(Path(self.project.overrides).resolve())
        return self.state.overrides and self.relocated(self.state.overrides, self.state.home)

    @property
    def overrides(self) -> Path:
        """The file of link overrides. It need not exist."""
        return Path(self.named_overrides or self.path / "overrides.tsv")

    @property
    def edits(self) -> Path:
        """The file of edits to `curated`. It need not exist, unless a run named it."""
        inputs = self.state.current.inputs if self.state.current else {}
        if not inputs.get("edits"):
            return self.path / EDITS_FILE
        path = Path(self.relocated(inputs["edits"], inputs["workspace"]))
        if not path.is_file():
            raise InputError(
                f"{path}, the edits file of the last run, is gone. Restore it, or run with --edits."
            )
        return path

    def check_edits(self, named: str | None = None) -> None:
        """Refuse a faulty edits file, the `named` one or else the workspace's, before anything is changed."""
        if named and not Path(named).is_file():
            raise InputError(f"{named}: no such edits file. An empty one will do to start with.")
        if (file := Path(named) if named else self.edits).is_file():
            curation.read_edits(file)

    def overrides_to_apply(self, named: str | Path | None = None) -> Path | None:
        """The overrides for a command that links: the `named` file, or else the workspace's, if any."""
        if named and not Path(named).is_file():
            raise InputError(f"{named}: no such overrides file.")
        path = Path(named) if named else self.overrides
        if not path.is_file() and self.named_overrides:
            raise InputError(
                f"{path}, the overrides file of the last run, is gone. Name one with --overrides."
            )
        return path.resolve() if path.is_file() else None
