"""Oxigraph stores on disk, named after the files in them and kept between runs."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pyoxigraph
from filelock import FileLock

from cinetaxa.files import atomic_folder
from cinetaxa.sparql.access import HOUR
from cinetaxa.storage import digest, discard, evict, mark_used

KEPT_STORES = 3
GRACE = 24 * HOUR
"""A store opened this recently is never removed, since another process may be reading it."""


def open_disk_store(
    folder: Path, contents: object, fill: Callable[[pyoxigraph.Store], None]
) -> pyoxigraph.Store:
    """Open the store of `contents` read-only. If there is none, or it is damaged, `fill` builds it first."""
    path = folder / digest([pyoxigraph.__version__, contents])[:32]
    folder.mkdir(parents=True, exist_ok=True)
    # Under the lock nobody else is building, so an unfinished store is a killed process's.
    with FileLock(folder / ".lock"):
        store = _open(path)
        if store is None:
            evict(folder, KEPT_STORES - 1, grace=GRACE, abandoned_after=0)
            with atomic_folder(path) as partial:
                _build(partial, fill)
            store = pyoxigraph.Store.read_only(str(path))
        mark_used(path)
        evict(folder, KEPT_STORES, grace=GRACE, abandoned_after=0)
    return store


def _build(path: Path, fill: Callable[[pyoxigraph.Store], None]) -> None:
    """Create and fill a store. It closes when this function returns and drops the last reference."""
    store = pyoxigraph.Store(path)
    fill(store)
    store.flush()


def _open(path: Path) -> pyoxigraph.Store | None:
    if path.is_dir():
        with suppress(OSError, RuntimeError):
            return pyoxigraph.Store.read_only(str(path))
        discard(path)
    return None
