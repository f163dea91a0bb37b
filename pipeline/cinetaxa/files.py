"""Atomic writes, which leave either the old content or the whole new content, and the JSON layout."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

PARTIAL = ".partial-"
"""Prefix of whatever is still being written. Only a killed process leaves one behind."""


def _flush(path: Path) -> None:
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())


def _beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f"{PARTIAL}{secrets.token_hex(4)}-{path.name}")


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Put `path` in an OSError that names no file, as a failed write does, or only an unfinished one."""
    try:
        yield
    except OSError as error:
        if error.errno and (not error.filename or PARTIAL in str(error.filename)):
            error.filename, error.filename2 = str(path), None
        raise


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to, with the same suffixes; it replaces `path` when the block succeeds.

    A file that is replaced keeps its permissions, and the new content is never more open than the old.
    """
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write.")
    if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout
        with naming(path):
            yield path
        return
    target = path.resolve()
    with naming(path):
        partial = _beside(target)
        try:
            if old := target.exists() and target.stat():
                partial.touch(old.st_mode & 0o777 | 0o600)
            yield partial
            _flush(partial)
            if old:
                shutil.copymode(target, partial)
                with suppress(OSError, AttributeError):  # it takes the right to, and Windows has no owners
                    os.chown(partial, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that becomes `path` when the block succeeds.

    Meant for folders named after their content: if `path` has appeared meanwhile, it is kept.
    """
    with naming(path):
        partial = _beside(path)
        partial.mkdir()
        try:
            yield partial
            for file in filter(Path.is_file, partial.rglob("*")):
                _flush(file)
            try:
                partial.rename(path)
            except OSError:
                if not path.is_dir():
                    raise
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def check_writable(path: Path) -> None:
    """Raise InputError if no file could be written at `path`, for callers that must know beforehand."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write.")
    if path.exists() and not path.is_file():  # a pipe or a device
        return
    folder = next(filter(Path.exists, path.resolve().parents))
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path} cannot be written, since {folder} is no folder that you may write to.")


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically, with LF line ends on every system."""
    with atomic_file(path) as partial:
        partial.write_bytes(text.encode())


def to_json(value: object) -> str:
    """The one JSON layout of stored files and `--json` reports."""
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def json_rows(table: "pd.DataFrame") -> list[dict[str, Any]]:
    """A table's rows for JSON, which has null for NaN."""
    return table.astype(object).where(table.notna(), None).to_dict("records")
