"""The cache of stage results. Each is a folder, named after the hash of its inputs."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cinetaxa
from cinetaxa.files import atomic_folder
from cinetaxa.storage import RecordFormat, digest, digest_file, discard, evict, mark_used
from cinetaxa.text import now

Metadata = Mapping[str, Any]
"""What a stage says about its result, such as counts. It is read without opening the result."""

KEPT = 3
"""How many artefacts of each kind, the most recently used, are kept."""

_RECORD = "artefact.json"
_FORMAT = RecordFormat(1, "Delete its folder, and run again.")


@cache
def code_digest() -> str:
    """A hash of all of cinetaxa's code. It is part of every key, so other code never meets a stale result."""
    return digest(list(map(digest_file, sorted(Path(cinetaxa.__file__).parent.rglob("*.py")))))


@dataclass(frozen=True)
class Artefact:
    """One stage's stored result. `built` tells whether this call had to compute it."""

    folder: Path
    metadata: Metadata
    built: bool

    @property
    def key(self) -> str:
        return self.folder.name


@dataclass(frozen=True)
class Artefacts:
    """The artefacts of one workspace, by kind and key."""

    root: Path

    def find(self, kind: str, key: str) -> Artefact | None:
        """The artefact with this key, if it is there."""
        folder = self.root / kind / key
        if not (folder / _RECORD).is_file():
            return None
        mark_used(folder)
        with _FORMAT.read(folder / _RECORD) as record:
            return Artefact(folder, record["facts"], built=False)

    def get(
        self,
        kind: str,
        inputs: Mapping[str, object],
        build: Callable[[Path], Metadata | None],
        *,
        stale: Callable[[Metadata], bool] = lambda _: False,
    ) -> Artefact:
        """The artefact for these inputs. If it is missing or `stale`, `build` first fills a folder."""
        folder = self.root / kind / digest([inputs, code_digest()])[:20]
        found = self.find(kind, folder.name)
        if found and not stale(found.metadata):
            return found
        with atomic_folder(folder) as partial:
            metadata = build(partial) or {}
            _FORMAT.write(partial / _RECORD, {"made": now(), "inputs": inputs, "facts": metadata})
            if found or (folder.is_dir() and not (folder / _RECORD).is_file()):
                discard(folder)
        return Artefact(folder, metadata, built=True)

    def evict(self, pinned: Collection[str]) -> None:
        """Delete all but the `pinned` keys and the last few artefacts of each kind."""
        for kind in filter(Path.is_dir, self.root.glob("*")):
            evict(kind, KEPT, pinned=pinned)
