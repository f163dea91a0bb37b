"""The cache of stage results. Each is a folder, named after a hash of its inputs and of the code."""

import logging
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cinetaxa.errors import InputError
from cinetaxa.files import PARTIAL, atomic_folder
from cinetaxa.fingerprint import code_digest
from cinetaxa.storage import RecordFormat, checksum_file, digest, discard, evict, mark_used
from cinetaxa.text import now

log = logging.getLogger(__name__)

Metadata = Mapping[str, Any]
"""What a stage says about its result, such as counts. It is read without opening the result."""

KEPT = 3
"""How many artefacts of each kind, the most recently used, are kept."""

_RECORD = "artefact.json"
_FORMAT = RecordFormat(1, "Run again to remake it.")


@dataclass(frozen=True)
class Artefact:
    """One stage's stored result.

    Attributes:
        built: Whether this call had to compute it.
    """

    folder: Path
    metadata: Metadata
    built: bool = False

    @property
    def key(self) -> str:
        return self.folder.name


@dataclass(frozen=True)
class Artefacts:
    """The artefacts of one workspace, by kind and key."""

    root: Path
    _verified: set[Path] = field(default_factory=set, init=False, repr=False, compare=False)

    @property
    def read_only(self) -> bool:
        """Whether results cannot be stored here. They then last only as long as this object."""
        return not os.access(next(filter(Path.exists, [self.root, *self.root.resolve().parents])), os.W_OK)

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="cinetaxa-", ignore_cleanup_errors=True)

    def find(self, kind: str, key: str) -> Artefact | None:
        """The artefact with this key, if it is there and undamaged."""
        return self._open(self.root / kind / key)

    def find_by_any_code(self, kind: str, inputs: Mapping[str, object]) -> Iterator[Artefact]:
        """The artefacts whose inputs include these, whichever release of cinetaxa made them."""
        for file in sorted((self.root / kind).glob(f"[!{PARTIAL[0]}]*/{_RECORD}")):
            with suppress(InputError), _FORMAT.read(file) as record:
                if all(record["inputs"][name] == value for name, value in inputs.items()):
                    yield from filter(None, [self._open(file.parent)])

    def get(
        self,
        kind: str,
        inputs: Mapping[str, object],
        build: Callable[[Path], Metadata | None],
        *,
        stale: Callable[[Metadata], bool] = lambda _: False,
    ) -> Artefact:
        """The artefact for these inputs. If it is missing, damaged or `stale`, `build` fills a folder."""
        folder = self.root / kind / digest([inputs, code_digest()])[:20]
        found, occupied = self._open(folder), folder.is_dir()
        if found and not stale(found.metadata):
            return found
        if occupied and not found:
            log.warning("%s is damaged, and is being made again.", folder)
        if self.read_only:
            folder = Path(self._scratch.name, kind, folder.name)
            if found := self._open(folder):
                return found
            occupied = folder.is_dir()
        with atomic_folder(folder) as partial:
            metadata = build(partial) or {}
            checksums = {file.name: checksum_file(file) for file in sorted(partial.iterdir())}
            record = {"made": now(), "inputs": inputs, "facts": metadata, "checksums": checksums}
            _FORMAT.write(partial / _RECORD, record)
            if occupied:
                discard(folder)
        self._verified.add(folder)
        return Artefact(folder, metadata, built=True)

    def evict(self, pinned: Collection[str], keep: int = KEPT) -> None:
        """Delete all but the `pinned` keys and the `keep` most recently used artefacts of each kind."""
        for kind in filter(Path.is_dir, self.root.glob("*")):
            evict(kind, keep, pinned=pinned)

    def forget_checks(self) -> None:
        """Verify each artefact's checksums again when it is next opened."""
        self._verified.clear()

    def _open(self, folder: Path) -> Artefact | None:
        with suppress(InputError, OSError), _FORMAT.read(folder / _RECORD) as record:
            # The first release recorded none. One `update` opens its dataset many times, and checks it once.
            checksums = {} if folder in self._verified else record.get("checksums", {})
            if all(checksum_file(folder / name) == checksum for name, checksum in checksums.items()):
                self._verified.add(folder)
                mark_used(folder)
                return Artefact(folder, record["facts"])
        return None
