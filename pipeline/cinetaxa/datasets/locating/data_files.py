"""Finding a dataset's files in a folder or a zip, or by an edition's name.

A rerun with nothing changed calls this module, so it imports nothing heavy.
"""

import logging
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from cinetaxa.datasets.editions import EDITIONS
from cinetaxa.errors import InputError, SourceError

log = logging.getLogger(__name__)

File = Path | zipfile.Path

MAX_UNZIPPED = 8 << 30
"""The size limit of one file in a zip, in bytes. ML-32M's ratings take under 1 GiB."""


def _table_names(*stems: str) -> tuple[str, ...]:
    return tuple(stem + suffix for stem in stems for suffix in (".dat", ".csv", ".tsv", ".txt"))


# Each role goes to the first of its names that is present.
_FILE_NAMES = {
    "catalogue": ("u.item", *_table_names("movies", "films", "movie", "items", "titles")),
    "ratings": ("u.data", *_table_names("ratings", "rating")),
    "taggings": _table_names("tags", "taggings", "tag"),
    "links": _table_names("links", "link"),
    "config": ("dataset.toml",),
    "readme": ("readme.txt",),
}


def _resolve(data: str | Path, downloads: Path, offline: bool) -> Path:
    """The path that `data` names. An edition's zip is downloaded if it is not there yet."""
    path = Path(data).expanduser()
    if str(data) and path.exists():
        return path
    edition = EDITIONS.get(str(data).lower())
    if edition is None:
        raise InputError(
            f"{data}: no such file or folder, and not the name of a MovieLens edition "
            f"({', '.join(EDITIONS)})."
        )
    path = downloads / f"{edition.name}.zip"
    if not path.exists():
        if offline:
            raise SourceError(
                f"{edition.name} has not been downloaded and --offline is set. "
                "Give the path of a local zip or folder in place of the name."
            )
        from cinetaxa.datasets.locating.download import download  # imports requests, which is slow

        download(edition, path)
    return path


def _children(folder: File) -> list[File]:
    children: list[File] = list(folder.iterdir())
    return sorted(children, key=str)


def _files_by_role(folder: File) -> dict[str, File]:
    present = {file.name.lower(): file for file in _children(folder) if file.is_file()}
    chosen = {
        role: [present[name] for name in names if name in present] for role, names in _FILE_NAMES.items()
    }
    return {role: files[0] for role, files in chosen.items() if files}


def _search(top: File, data: Path) -> dict[str, File]:
    """The files of the one dataset in `top`, or up to two folders below it, as unpacking leaves them."""
    level = [top]
    for _ in range(3):
        found = [files for files in map(_files_by_role, level) if "catalogue" in files]
        if len(found) == 1:
            return found[0]
        if found:
            names = ", ".join(str(files["catalogue"].parent) for files in found)
            raise InputError(f"{data} holds several data sets; name one of them: {names}.")
        if any("ratings" in files for files in map(_files_by_role, level)):
            break
        level = [
            child
            for folder in level
            for child in _children(folder)
            if child.is_dir() and not child.name.startswith((".", "__MACOSX"))
        ]
    raise InputError(f"{data} holds no list of films: expected movies.csv, movies.dat or u.item.")


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


@contextmanager
def _opened(path: Path) -> Iterator[dict[str, File]]:
    if not _is_zip(path):
        yield _search(path, path) if path.is_dir() else {"catalogue": path}
        return
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                if member.flag_bits & 1:
                    raise InputError(f"{path} has a password; unpack it and name the folder.")
                if member.file_size > MAX_UNZIPPED:
                    raise InputError(
                        f"{path}: {member.filename} unpacks to more than {MAX_UNZIPPED >> 30} GiB, "
                        "which is the limit."
                    )
            yield _search(zipfile.Path(archive), path)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(f"{path} is not a readable zip ({error}); fetch it again.") from None


@contextmanager
def open_data(data: str | Path, *, downloads: Path, offline: bool = False) -> Iterator[dict[str, File]]:
    """Yield a dataset's files by role: `catalogue`, and any of the others in `_FILE_NAMES`."""
    path = _resolve(data, downloads, offline)
    with _opened(path) as files:
        if files["catalogue"] is not path:
            read = {file.name for file in files.values()}
            for file in _children(cast(File, files["catalogue"].parent)):
                if file.name not in read and file.name.lower().startswith(("ratings", "tags.", "movies.")):
                    log.warning("%s is not read. Read: %s.", file, ", ".join(sorted(read)))
        yield files


def data_files(data: str | Path, *, downloads: Path, offline: bool = False) -> list[Path]:
    """Every file that `load_dataset` would read. An edition's name is downloaded if need be."""
    path = _resolve(data, downloads, offline)
    if _is_zip(path):
        return [path]
    with _opened(path) as files:
        return [file for file in files.values() if isinstance(file, Path)]
