"""Least-recently-used eviction for a folder whose subfolders are cache entries."""

import os
import secrets
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from cinetaxa.files import PARTIAL

DAY = 24 * 3600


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
        if entry.name not in pinned and ages[entry] >= grace:
            discard(entry)


def _age(entry: Path) -> float:
    try:
        return max(time.time() - entry.stat().st_mtime, 0)
    except FileNotFoundError:  # another process has just finished it under its final name
        return 0
