"""A workspace's folder: where each thing lies in it, its lock, and the one file that says what is served."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cinetaxa import sparql
from cinetaxa.errors import InputError
from cinetaxa.workspace.store.artefacts import Artefact, Artefacts
from cinetaxa.workspace.store.snapshots import Snapshots
from cinetaxa.workspace.store.state import State

log = logging.getLogger(__name__)


class Store:
    """The files of one workspace.

    `state` is read once, so that a reader's answers agree even while another process commits.
    """

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file; a workspace is a folder.")
        self.path = path
        self.cache = path / "cache"
        self.downloads = path / "downloads"
        self.evaluations = path / "evaluations"
        self.artefacts = Artefacts(path / "artefacts")
        self.snapshots = Snapshots(path / "snapshots")
        self._state_file = path / "state.json"
        self.reload()

    def reload(self) -> None:
        """Read the state again, to see what other processes have committed."""
        self.state = State.read(self._state_file)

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
            yield
        finally:
            lock.release()

    def commit(self, state: State) -> None:
        """Put a state in force with one rename, then evict the artefacts that it does not need."""
        if state != self.state or list(state.links) != list(self.state.links):  # the last is the latest
            state.write(self._state_file)
            self.state = state
        self.artefacts.evict(pinned=state.artefacts_in_use)

    def access(self, *, offline: bool = False, refresh: bool = False) -> "sparql.Access":
        """How one command's sources use this workspace's cache."""
        return sparql.Access(self.cache, offline=offline, refresh=refresh)

    def artefact(self, kind: str, key: str | None) -> Artefact:
        """An artefact that the state names. Raises InputError if there is none."""
        found = self.artefacts.find(kind, key) if key else None
        if found is None:
            raise InputError(
                f"{self.path} holds no finished run. Start with `cinetaxa run DATA` or `cinetaxa demo`, "
                "or name another workspace with -w."
            )
        return found

    @property
    def overrides(self) -> Path:
        """The file of link overrides. It need not exist."""
        return Path(self.state.overrides) if self.state.overrides else self.path / "overrides.tsv"
