"""Oxigraph stores on disk, named after the files in them and kept between runs."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyoxigraph
from filelock import FileLock

from cinetaxa.files import PARTIAL, atomic_folder
from cinetaxa.sparql.access import HOUR
from cinetaxa.storage import digest

KEPT_STORES = 3
GRACE = 24 * HOUR
"""A store opened this recently is never removed, since another process may be reading it."""


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        yield


def kept_store(folder: Path, contents: object, fill: Callable[[pyoxigraph.Store], None]) -> pyoxigraph.Store:
    """The read-only store of `contents`. If there is none, or it is damaged, `fill` makes it first."""
    path = folder / digest([pyoxigraph.__version__, contents])[:32]
    with _locked(folder):
        store = _open(path)
        if store is None:
            _tidy(folder, keep=KEPT_STORES - 1)
            with atomic_folder(path) as partial:
                _build(partial, fill)
            store = pyoxigraph.Store.read_only(str(path))
        os.utime(path)
        _tidy(folder, keep=KEPT_STORES)
    return store


def _build(path: Path, fill: Callable[[pyoxigraph.Store], None]) -> None:
    """A function of its own, as a store closes only when its last reference goes."""
    store = pyoxigraph.Store(path)
    fill(store)
    store.flush()


def _open(path: Path) -> pyoxigraph.Store | None:
    if path.is_dir():
        with suppress(OSError, RuntimeError):
            return pyoxigraph.Store.read_only(str(path))
        shutil.rmtree(path)
    return None


def _tidy(folder: Path, keep: int) -> None:
    """Under the lock nobody else is building, so a partial folder is a killed process's."""
    stores = sorted(folder.glob("[0-9a-f]*"), key=lambda path: path.stat().st_mtime, reverse=True)
    for path in stores[keep:]:
        if time.time() - path.stat().st_mtime > GRACE:
            path.rename(path.with_name(PARTIAL + path.name))  # so that a kill leaves no half of a store
    for path in folder.glob(f"{PARTIAL}*"):
        shutil.rmtree(path, ignore_errors=True)
