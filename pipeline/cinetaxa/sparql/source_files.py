"""The size limits and hashes of a source's RDF files."""

import time
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from cinetaxa import rdf
from cinetaxa.errors import InputError
from cinetaxa.sparql.locations import rdf_files
from cinetaxa.storage import digest_file

MAX_BYTES = 8 << 30
"""The most text that a source's files may hold in all."""
SMALL_BYTES = 8 << 20
"""Files that take up less on disk are so quickly hashed that their check can wait until they are loaded."""

_TIMESTAMP_RESOLUTION_NS = 20_000_000

FileVersion = tuple[int, ...]
_hashes: dict[tuple[Path, FileVersion], str] = {}


def files_at(locations: Iterable[str | Path]) -> list[Path]:
    """The RDF files at some locations, each once."""
    return list(dict.fromkeys(file for location in locations for file in rdf_files(location)))


def check_source(locations: Iterable[str | Path]) -> None:
    """Raise InputError if a file is missing or the files are too large to load. Nothing is hashed."""
    files = files_at(locations)
    if sum(file.stat().st_size for file in files) > SMALL_BYTES:
        loadable_size(files)


def loadable_size(files: Sequence[Path]) -> int:
    """The estimated bytes of text in the files. Raises InputError if that is too much, or one is a dump."""
    total = 0
    for file in files:
        size, is_dump = rdf.estimate_size(file)
        total += size
        if is_dump or total > MAX_BYTES:
            remedy = (
                f"Cut it down first: cinetaxa slice {file} --for RECIPE --output slice.nt.gz"
                if rdf.is_sliceable(file)
                else "Convert it to N-Triples, which can be sliced, or serve it from an endpoint."
            )
            raise InputError(
                f"{file} brings this source to about {total >> 20:,} MiB of text, too much to load. {remedy}"
            )
    return total


def _version(file: Path) -> FileVersion:
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _hash(file: Path, version: FileVersion) -> str:
    """A file's hash, computed once in a process for each version of the file."""
    key = file.resolve(), version
    # A file that was written a moment ago could be written again without a change of its times.
    settled = time.time_ns() - version[-1] > _TIMESTAMP_RESOLUTION_NS
    found = _hashes.get(key) or digest_file(file)
    if settled:
        _hashes[key] = found
    return found


class SourceFiles:
    """The RDF files of one source."""

    def __init__(self, paths: Sequence[Path]):
        self.paths = paths

    @cached_property
    def _versions(self) -> dict[Path, FileVersion]:
        return {path: _version(path) for path in self.paths}

    @cached_property
    def hashes(self) -> dict[Path, str]:
        """The SHA-256 of each file, in the order of `paths`."""
        return {path: _hash(path, version) for path, version in self._versions.items()}

    def check_unchanged(self) -> None:
        """Raise InputError if a file has changed since it was hashed."""
        for path, version in self._versions.items():
            if _version(path) != version and digest_file(path) != self.hashes[path]:
                raise InputError(f"{path} changed while it was being loaded. Run the command again.")
