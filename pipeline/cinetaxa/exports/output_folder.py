"""An export's output folder, which is replaced whole and only if it holds nothing of the user's."""

import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from cinetaxa.errors import InputError
from cinetaxa.files import PARTIAL, atomic_folder
from cinetaxa.storage import RecordFormat, digest_file
from cinetaxa.text import one_line

MANIFEST = "manifest.json"
MANIFEST_FORMAT = RecordFormat(1, remedy="Name a new or empty folder.", stamp="cinetaxa_export")


def _listing(folder: Path) -> dict[str, tuple[int, int]]:
    """Each file's size and time, by its path in the folder. A symbolic link counts as a file."""
    paths = sorted(path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    stats = {path.relative_to(folder).as_posix(): path.lstat() for path in paths}
    return {name: (stats[name].st_size, stats[name].st_mtime_ns) for name in sorted(stats)}


def checksums(folder: Path) -> dict[str, str]:
    """The SHA-256 of each file, by its path in the folder."""
    names = list(_listing(folder))
    with ThreadPoolExecutor() as pool:
        return dict(zip(names, pool.map(digest_file, (folder / name for name in names)), strict=True))


def _manifest(folder: Path) -> dict[str, Any] | None:
    """The manifest of the export in a folder, or None if it has none that this release can read."""
    try:
        with MANIFEST_FORMAT.read(folder / MANIFEST) as manifest:
            return manifest | {key: dict(manifest[key]) for key in ("options", "formats", "files")}
    except InputError:
        return None


@dataclass(frozen=True)
class OutputFolder:
    """A folder that an export may replace. `earlier` is the manifest of the export that is in it."""

    path: Path
    earlier: Mapping[str, Any] | None = None
    listing: tuple[tuple[str, tuple[int, int]], ...] = ()

    @classmethod
    def check(cls, output: Path) -> Self:
        """Accept a new or empty folder, or an export in which nothing was added or edited."""
        path = output.expanduser().resolve()
        if path.exists() and not path.is_dir():
            raise InputError(f"{output} is a file; an export is a folder.")
        if Path.cwd().is_relative_to(path) or path.is_mount():
            raise InputError(
                f"An export replaces its whole folder, and {output} is mounted or holds the current folder. "
                "Name a new folder inside it, or start from elsewhere."
            )
        if not path.exists() or not any(path.iterdir()):
            return cls(path)
        manifest = _manifest(path)
        if manifest is None:
            raise InputError(f"{output} is not empty and is not an export. Name a new or empty folder.")
        listing = _listing(path)
        foreign = [name for name in listing if name != MANIFEST and name not in manifest["files"]]
        foreign = foreign or [
            name for name, sha in checksums(path).items() if manifest["files"].get(name, sha) != sha
        ]
        if foreign:
            others = f" (and {len(foreign) - 1:,} more)" if foreign[1:] else ""
            raise InputError(
                f"{output / one_line(foreign[0])}{others} was added or changed after the last export, and a "
                "new one would delete it. Move it out, or name another folder."
            )
        return cls(path, manifest, tuple(listing.items()))

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield an empty folder that takes this one's place when the block succeeds."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=PARTIAL, dir=self.path.parent) as name:
            new, old = Path(name, "new"), Path(name, "old")
            with atomic_folder(new) as draft:
                yield draft
            if self.path.is_file() or tuple(_listing(self.path).items()) != self.listing:
                raise InputError(f"{self.path} changed during the export, so it was left as it is.")
            try:
                if self.path.exists():
                    shutil.copymode(self.path, new)
                    self.path.rename(old)
                new.rename(self.path)
            finally:
                if old.exists() and not self.path.exists():
                    old.rename(self.path)
