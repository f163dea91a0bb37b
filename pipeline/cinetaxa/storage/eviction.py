"""Least-recently-used eviction for a folder whose subfolders are cache entries."""

import logging
import os
import secrets
import shutil
import sys
import time
import weakref
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from cinetaxa.files import PARTIAL

log = logging.getLogger(__name__)

DAY = 24 * 3600


class Lease:
    """A lock that keeps an entry from eviction by any process, for as long as this object lives.

    Windows needs none, since it does not delete the files that a reader maps.

    Attributes:
        refused: Whether a lock of the other kind is on the entry. Only `evict` takes an exclusive one.
    """

    def __init__(self, entry: Path, *, exclusive: bool = False) -> None:
        self.refused = False
        if sys.platform == "win32":
            return
        import fcntl  # absent on Windows

        try:
            handle = os.open(entry, os.O_RDONLY)
            weakref.finalize(self, os.close, handle)
            fcntl.flock(handle, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except OSError as error:  # any other means that the entry is gone, or the file system has no locks
            self.refused = isinstance(error, BlockingIOError)


def mark_used(entry: Path) -> None:
    """Record that an entry was used now. On a read-only disk nothing is recorded, and nothing is evicted."""
    with suppress(OSError):
        os.utime(entry)


def discard(entry: Path) -> None:
    """Delete a folder. It is renamed first, so that half of it is never taken for the whole."""
    doomed = entry.rename(entry.with_name(f"{PARTIAL}{secrets.token_hex(8)}"))
    shutil.rmtree(doomed, ignore_errors=True)


def evict(
    folder: Path, keep: int, *, pinned: Collection[str] = (), grace: float = 0, abandoned_after: float = DAY
) -> None:
    """Delete all but the `keep` most recently used entries, and what killed processes left unfinished.

    An entry that is leased, or cannot be deleted now, stays until a later call.

    Args:
        pinned: The names of entries that stay in any case.
        grace: Seconds after its last use during which an entry stays in any case.
        abandoned_after: Seconds after which an unfinished entry is taken to have no writer any more.
    """
    ages = {entry: _age(entry) for entry in folder.iterdir() if entry.is_dir()}
    unfinished = {entry for entry in ages if entry.name.startswith(PARTIAL)}
    for entry in unfinished:
        if ages[entry] >= abandoned_after:
            shutil.rmtree(entry, ignore_errors=True)
    for entry in sorted(ages.keys() - unfinished, key=ages.__getitem__)[keep:]:
        if entry.name not in pinned and ages[entry] >= grace and not Lease(entry, exclusive=True).refused:
            try:
                discard(entry)
            except OSError as error:
                log.debug("%s is left for a later clean-up: %s", entry, error)


def _age(entry: Path) -> float:
    try:
        return max(time.time() - entry.stat().st_mtime, 0)
    except FileNotFoundError:  # another process has just finished it under its final name
        return 0
