"""The folders that hold one endpoint's cached answers, and the moves between provisional and accepted.

    http/ENDPOINT/accepted/         answers of commands that ended well; all that `--offline` reads
    http/ENDPOINT/run-COMMAND/      provisional answers of a plain command; the next one resumes from them
    http/ENDPOINT/refresh-COMMAND/  the same for `--refresh`, which reads nothing else
    http/ENDPOINT/rejected-COMMAND/ answers whose result a gate rejected; only `reuse_rejected` reads them
    http/ENDPOINT/generation        see `Generation`

A command writes only to its own folder, and moves there the provisional answers that it takes over. So a
killed command needs no cleaning up, and the folder's name stands for all of a command's answers.
"""

import re
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import NamedTuple, Self

from cinetaxa.files import write_text
from cinetaxa.sparql.access import ANSWER_LIFETIME, REFRESH_LIFETIME, RETENTION, Access
from cinetaxa.storage import digest

_ROOT, _ACCEPTED, _GENERATION = "http", "accepted", "generation"
_RUN, _REFRESH, _REJECTED = "run", "refresh", "rejected"
_PROVISIONAL_NAME = re.compile(rf"[0-9a-f]+/({_RUN}|{_REFRESH}|{_REJECTED})-[0-9a-f]+")


def _new_id() -> str:
    return secrets.token_hex(8)


class Generation(NamedTuple):
    """The version stamp of an endpoint's answers. A stage result is stale if it was made under another.

    Before a command holds a provisional answer, it sets `current` to a new value, and labels its results
    with `if_accepted`. Only acceptance makes that current. However else the command ends, even by a kill,
    its results are stale. A command that only adds answers keeps the old stamp as `if_accepted`.
    """

    current: str = ""
    owner: str = ""
    """The folder of the command that `if_accepted` belongs to."""
    if_accepted: str = ""

    @classmethod
    def read(cls, endpoint: Path) -> Self:
        try:
            return cls(*(endpoint / _GENERATION).read_text("utf-8", "replace").split("\n")[:3])
        except FileNotFoundError:
            return cls()

    def write(self, endpoint: Path) -> None:
        write_text(endpoint / _GENERATION, "\n".join(self))


class AnswerStore:
    """One command's view of the cached answers of one endpoint and login: a file for each key."""

    def __init__(self, identity: str, access: Access):
        self._access = access
        self._endpoint = access.cache / _ROOT / identity
        self._accepted = self._endpoint / _ACCEPTED
        self._mode = _REFRESH if access.refresh else _RUN
        if self._mode == _RUN and access.reuse_rejected and any(self._endpoint.glob(f"{_REJECTED}-*/*")):
            self._mode = _REJECTED  # and so they stay rejected if this command is interrupted
        self._own = self._endpoint / f"{self._mode}-{access.command_id}"
        self._used: set[str] = set()
        self._empty: set[str] = set()

    @property
    def generation(self) -> str:
        """The stamp for the results of this command. See `Generation`."""
        stored = Generation.read(self._endpoint)
        if stored.owner == self._own.name:
            return stored.if_accepted
        return stored.current if self._mode == _RUN else digest([stored.current, self._own.name])[:16]

    @property
    def provisional(self) -> list[str]:
        """The name of this command's provisional answers for `accept_answers`, if it has any."""
        return [f"{self._endpoint.name}/{self._own.name}"] if self._holds_answers else []

    @property
    def _holds_answers(self) -> bool:
        return self._own.is_dir()

    def candidates(self, key: str) -> Iterator[tuple[Path, float]]:
        """The files that may hold an answer, best first, each with the age in seconds at which it expires."""
        lifetimes = {_RUN: ANSWER_LIFETIME, _REFRESH: REFRESH_LIFETIME, _REJECTED: inf}
        lifetime = inf if self._access.offline else lifetimes[self._mode]
        if self._mode == _REJECTED or not self._access.offline:
            yield from ((file, lifetime) for file in self._copies(key, self._mode))
        if self._mode != _REFRESH:
            yield _file(self._accepted, key), lifetime

    def use(self, key: str, file: Path) -> None:
        """Record that a candidate is used. An earlier command's provisional answer becomes this one's."""
        self._used.add(key)
        if file.parent != self._accepted:
            own = self._claim(key)
            with suppress(FileNotFoundError):  # an overlapping command has taken it
                file.replace(own)

    def write(self, key: str, text: str) -> None:
        """Store a provisional answer atomically, in place of any that an interrupted command left."""
        self._used.add(key)
        own = self._claim(key)
        write_text(own, text)
        _delete(file for file in self._copies(key, self._mode) if file != own)

    def delete(self, key: str) -> None:
        """Delete this command's own answer. Accepted answers are only ever replaced."""
        _delete([_file(self._own, key)])

    def keys(self) -> set[str]:
        """The keys of the answers that this command has read or written."""
        return set(self._used)

    def mark_empty(self, key: str) -> None:
        """Record that an answer has no rows, which may mean that the server was still loading."""
        self._empty.add(key)

    def accept(self) -> None:
        """Accept this command's answers, and delete the rejected and the very old ones."""
        if self._holds_answers:
            _accept(self._own)
        if not self._access.offline:
            _delete_folders(self._endpoint, _REJECTED)
            if self._used:
                self._delete_old_answers()

    def reject(self) -> None:
        """Hold this command's answers apart, for a command with `reuse_rejected`."""
        if self._access.offline and self._mode != _REJECTED:
            return
        ours = f"{_REJECTED}-{self._access.command_id}"
        for key in self._used:  # what an earlier rejection left must not pass for this one's
            _delete(file for file in self._copies(key, _REJECTED) if not file.parent.name.startswith(ours))
        if self._holds_answers:
            self._disown()
            self._own.rename(self._endpoint / (ours + _new_id()))

    def discard(self) -> None:
        """Delete this command's provisional answers."""
        if self._holds_answers:
            self._disown()
            shutil.rmtree(self._own)

    def discard_empty(self) -> None:
        """Delete the accepted answers without rows that a plain, online command has used."""
        files = [file for key in self._empty if (file := _file(self._accepted, key)).exists()]
        if files and self._mode == _RUN and not self._access.offline:
            self._disown()
            _delete(files)

    def _copies(self, key: str, mode: str) -> list[Path]:
        return sorted(self._endpoint.glob(f"{mode}-*/{key}.json"), key=lambda file: file.parent != self._own)

    def _claim(self, key: str) -> Path:
        """The path for a provisional answer, once the stamp shows that this command has some."""
        stored = Generation.read(self._endpoint)
        stamp = self.generation
        command = self._access.command_id
        if self._mode == _RUN and _file(self._accepted, key).exists():  # it replaces an accepted answer
            already_new = stored.owner == self._own.name and stamp.startswith(command)
            stamp = stamp if already_new else command + _new_id()
        if (stored.owner, stored.if_accepted) != (self._own.name, stamp):
            Generation(_new_id(), self._own.name, stamp).write(self._endpoint)
        self._own.mkdir(exist_ok=True)
        return _file(self._own, key)

    def _disown(self) -> None:
        Generation(_new_id()).write(self._endpoint)

    def _delete_old_answers(self) -> None:
        for pattern, age in (
            (_ACCEPTED, RETENTION),
            (f"{_RUN}-*", ANSWER_LIFETIME),
            (f"{_REFRESH}-*", REFRESH_LIFETIME),
        ):
            for folder in self._endpoint.glob(pattern):
                for path in [*folder.glob("*"), folder]:
                    with suppress(OSError):  # it has just been moved, or is a folder that is not empty
                        if time.time() - path.stat().st_mtime > age:
                            path.rmdir() if path == folder else path.unlink()


def accept_answers(cache_folder: Path, names: Iterable[str]) -> None:
    """Accept the answers that `Source.provisional` named, for a command that was killed before it could.

    Names that are already accepted or gone are ignored, so this may be called any number of times.
    """
    for name in filter(_PROVISIONAL_NAME.fullmatch, names):
        if (folder := cache_folder / _ROOT / name).is_dir():
            _accept(folder)


def _accept(folder: Path) -> None:
    """Move a command's answers to `accepted`. The folder goes last, so that a kill can be made good."""
    endpoint = folder.parent
    (endpoint / _ACCEPTED).mkdir(exist_ok=True)
    for file in list(folder.glob("[!.]*.json")):
        with suppress(FileNotFoundError):  # another process is doing the same
            file.replace(endpoint / _ACCEPTED / file.name)
    stored = Generation.read(endpoint)
    Generation(stored.if_accepted if stored.owner == folder.name else _new_id()).write(endpoint)
    _delete_folders(endpoint, _REJECTED)
    if not folder.name.startswith(_RUN):  # an interrupted run's answers would hide the newer ones
        _delete_folders(endpoint, _RUN)
    shutil.rmtree(folder, ignore_errors=True)


def _file(folder: Path, key: str) -> Path:
    return folder / f"{key}.json"


def _delete(files: Iterable[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)


def _delete_folders(endpoint: Path, mode: str) -> None:
    for folder in list(endpoint.glob(f"{mode}-*")):
        shutil.rmtree(folder, ignore_errors=True)
