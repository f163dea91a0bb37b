"""Results that can be made again, each in a folder named after the hash of its inputs."""

import hashlib
import os
import shutil
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cinetaxa
from cinetaxa.files import PARTIAL, atomic_folder
from cinetaxa.storage import digest
from cinetaxa.workspace.records import now, read_record, write_record

Facts = Mapping[str, Any]
Build = Callable[[Path], Facts | None]
"""Fills a folder, and may return facts about the result that are read without opening it."""

KEPT = 3
"""How many of each kind, the most recently used, outlive a clean-up."""

_RECORD = "artefact.json"
_ABANDONED_AFTER = 24 * 3600


@cache
def code_digest(*packages: str) -> str:
    """A hash of the code that makes an artefact, so that an upgrade never meets a stale one."""
    root = Path(cinetaxa.__file__).parent
    sources = sorted(file for package in packages for file in (root / package).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()


@dataclass(frozen=True)
class Artefact:
    """A finished folder. `built` tells whether this call had to make it."""

    folder: Path
    facts: Facts
    built: bool

    @property
    def key(self) -> str:
        return self.folder.name


@dataclass(frozen=True)
class Artefacts:
    """The artefacts of one workspace."""

    root: Path

    def find(self, kind: str, key: str) -> Artefact | None:
        """The artefact with this key, if it is there."""
        folder = self.root / kind / key
        if not (folder / _RECORD).is_file():
            return None
        with suppress(OSError):  # a workspace may be served read-only
            os.utime(folder)
        return Artefact(folder, read_record(folder / _RECORD)["facts"], built=False)

    def get(
        self, kind: str, inputs: object, build: Build, *, stale: Callable[[Facts], bool] = lambda _: False
    ) -> Artefact:
        """The artefact for these inputs, built if it is missing or `stale`."""
        folder = self.root / kind / digest(inputs)[:20]
        found = self.find(kind, folder.name)
        if found and not stale(found.facts):
            return found
        with atomic_folder(folder) as partial:
            facts = build(partial) or {}
            write_record(partial / _RECORD, {"made": now(), "inputs": inputs, "facts": facts})
            if found or (folder.is_dir() and not (folder / _RECORD).is_file()):
                _discard(folder)
        return Artefact(folder, facts, built=True)

    def clean(self, in_use: Collection[str]) -> None:
        """Delete what killed processes left, and all but the last few artefacts of each kind."""
        for kind in filter(Path.is_dir, self.root.glob("*")):
            kept = 0
            for folder in sorted(kind.iterdir(), key=_last_used, reverse=True):
                if folder.name.startswith(PARTIAL):
                    # Models are fitted without the lock, so a young one may be at work.
                    if time.time() - _last_used(folder) > _ABANDONED_AFTER:
                        shutil.rmtree(folder, ignore_errors=True)
                elif (folder / _RECORD).is_file():
                    kept += 1
                    if kept > KEPT and folder.name not in in_use:
                        _discard(folder)


def _last_used(folder: Path) -> float:
    try:
        return folder.stat().st_mtime
    except FileNotFoundError:  # another process has just finished it under its final name
        return time.time()


def _discard(folder: Path) -> None:
    # Renamed first, so that half a folder is never taken for an artefact.
    doomed = folder.rename(folder.with_name(f"{PARTIAL}{os.getpid()}-{time.time_ns()}"))
    shutil.rmtree(doomed, ignore_errors=True)
