"""Finding a dataset's files in a folder or a zip, or by an edition's name.

A rerun with nothing changed calls this module, so it imports nothing heavy.
"""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from cinetaxa.datasets.config import DatasetConfig, read_config
from cinetaxa.datasets.editions import EDITIONS
from cinetaxa.datasets.locating.roles import (
    STEMS,
    File,
    files_by_role,
    letterboxd_lists,
    may_hold_data,
    tables_by_stem,
)
from cinetaxa.errors import InputError, SourceError

MAX_UNZIPPED = 8 << 30
"""The size limit of one file in a zip, in bytes. ML-32M's ratings take under 1 GiB."""

_CONFIG = "dataset.toml"


@dataclass(frozen=True)
class DataFiles:
    """The files of one dataset.

    Attributes:
        roles: The `films`, and any of the other tables, the `config` and the `readme`.
        more_films: Further lists of films, as in a Letterboxd export.
        unread: The names of the files beside them that look like data.
    """

    config: DatasetConfig
    roles: dict[str, File]
    more_films: list[File] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)

    @property
    def read(self) -> list[File]:
        """Every file that is read."""
        return [*self.roles.values(), *self.more_films]


def data_path(data: str | Path, downloads: Path, offline: bool) -> Path:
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
    return sorted((child for child in children if not child.name.startswith((".", "__MACOSX"))), key=str)


def _stated_files(config: DatasetConfig, folder: File) -> dict[str, File]:
    """The files that a `dataset.toml` names, by role."""
    names = {role: config.table(role).file for role in STEMS}
    for role, name in names.items():
        if name is not None and not (folder / name).is_file():
            raise InputError(f"{folder / _CONFIG}: [{role}] names the file {name!r}, which is not there.")
    return {role: folder / name for role, name in names.items() if name}


def _in_folder(folder: File, config_name: str = _CONFIG, *, any_name: bool = False) -> DataFiles | None:
    """The dataset in this very folder. With `any_name`, a table that lies there alone is the films."""
    present = {file.name.lower(): file for file in _children(folder) if file.is_file()}
    names = {"config": config_name.lower(), "readme": "readme.txt"}
    notes = {role: present[name] for role, name in names.items() if name in present}
    config, tables = read_config(notes.get("config")), tables_by_stem(present.values())
    stated = _stated_files(config, folder)
    taken = {str(file) for file in stated.values()}
    roles = {role: file for role, file in files_by_role(tables).items() if str(file) not in taken} | stated
    lists, unread = [], [file.name for file in present.values() if may_hold_data(file)]
    if "films" not in roles:
        alone = [file for file in tables.values() if not file.name.lower().endswith((".dat", ".data"))]
        lists = letterboxd_lists(tables) or (alone if any_name and len(tables) == 1 else [])
        if not lists:
            return None
        roles = {"films": lists[0]} | stated
        for below in (child for child in _children(folder) if child.is_dir() and len(lists) > 1):
            unread += [f"{below.name}/{file.name}" for file in _children(below) if may_hold_data(file)]
    read = {file.name for file in (*roles.values(), *lists)}
    return DataFiles(config, roles | notes, lists[1:], [name for name in unread if name not in read])


def _search(top: File, data: Path) -> DataFiles:
    """The files of the one dataset in `top`, or up to two folders below it, as unpacking leaves them."""
    for any_name in (False, True):
        level = [top]
        for _ in range(3):
            found = [files for folder in level if (files := _in_folder(folder, any_name=any_name))]
            if len(found) == 1:
                return found[0]
            if found:
                names = ", ".join(str(files.roles["films"].parent) for files in found)
                raise InputError(f"{data} holds several data sets; name one of them: {names}.")
            if any("ratings" in files_by_role(tables_by_stem(_children(folder))) for folder in level):
                break
            level = [child for folder in level for child in _children(folder) if child.is_dir()]
    raise InputError(
        f"{data} holds no list of films: expected movies.csv, movies.dat or u.item. "
        f'Name another file in a {_CONFIG} there, as in films.file = "catalogue.xlsx".'
    )


def _config_beside(file: Path) -> Path | None:
    """The `dataset.toml` in a file's folder, if there is one."""
    return beside if (beside := file.parent / _CONFIG).is_file() else None


def taggings_config(file: Path) -> DatasetConfig:
    """What a `dataset.toml` beside a file of taggings says about it."""
    config = read_config(_config_beside(file))
    is_named = config.table("tags").file in (None, file.name)
    return config if is_named else config.model_copy(update={"tags": None})


def _single_file(path: Path) -> DataFiles:
    """One list of films, with the `dataset.toml` beside it.

    If that describes another list, only what it says of dates and bad rows applies.
    """
    if (beside := _config_beside(path)) is None:
        return DataFiles(DatasetConfig(), {"films": path})
    config = read_config(beside)
    roles: dict[str, File] = {"films": path, "config": beside}
    stated = _stated_files(config, path.parent)
    described = (files_by_role(tables_by_stem(_children(path.parent))) | stated).get("films", path)
    if described.name != path.name:
        return DataFiles(DatasetConfig(dates=config.dates, bad_rows=config.bad_rows), roles)
    return DataFiles(config, stated | roles)


def is_archive(content: Path | IO[bytes]) -> bool:
    """Whether a zip holds files of its own, and is not a workbook."""
    with zipfile.ZipFile(content) as archive:
        return {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}.isdisjoint(archive.namelist())


def _starts_as_zip(path: Path) -> bool:
    try:
        with path.open("rb") as stream:
            return stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


@contextmanager
def open_data(path: Path) -> Iterator[DataFiles]:
    """Yield the files of the dataset at a path. Those in a zip can be read only in the block."""
    if path.is_dir():
        yield _search(path, path)
    elif path.suffix.lower() == ".toml":
        yield _in_folder(path.parent, path.name, any_name=True) or _search(path.parent, path)
    elif not (path.is_file() and _starts_as_zip(path)):
        yield _single_file(path)
    else:
        try:
            with zipfile.ZipFile(path) as archive:
                _check_members(archive, path)
                names = archive.namelist()
                packed_table = len(names) == 1 and "/" not in names[0] and not names[0].endswith(".dat")
                single = packed_table or not is_archive(path)
                yield _single_file(path) if single else _search(zipfile.Path(archive), path)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise InputError(f"{path} is not a readable zip ({error}); fetch it again.") from None


def _check_members(archive: zipfile.ZipFile, path: Path) -> None:
    for member in archive.infolist():
        if member.flag_bits & 1:
            raise InputError(f"{path} has a password; unpack it and name the folder.")
        if member.file_size > MAX_UNZIPPED:
            raise InputError(
                f"{path}: {member.filename} unpacks to more than {MAX_UNZIPPED >> 30} GiB, the limit."
            )


def data_files(data: str | Path, *, downloads: Path, offline: bool = False) -> list[Path]:
    """Every file that `load_dataset` would read. An edition's name is downloaded if need be."""
    path = data_path(data, downloads, offline)
    with open_data(path) as files:
        return list(dict.fromkeys(file if isinstance(file, Path) else path for file in files.read))
