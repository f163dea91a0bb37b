"""Reading DATA: a MovieLens edition or a user's own files."""

import hashlib
import logging
import tomllib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import charset_normalizer
import pandas as pd

from cinetaxa import progress
from cinetaxa.datasets.assemble import assemble
from cinetaxa.datasets.dataset import Dataset
from cinetaxa.datasets.editions import CUSTOM, EDITIONS, Edition, recognise
from cinetaxa.datasets.locate import File, open_data
from cinetaxa.datasets.origin import shown
from cinetaxa.datasets.parts import Part, catalogue_part, links_part, ratings_part, taggings_part
from cinetaxa.datasets.scales import Scale
from cinetaxa.datasets.tables import head_of
from cinetaxa.datasets.taggings import as_strings, build_taggings
from cinetaxa.datasets.text import open_bytes, text_lines
from cinetaxa.errors import InputError
from cinetaxa.settings import Settings

log = logging.getLogger(__name__)


class Statement(Settings):
    """`dataset.toml`: what the files cannot say for themselves."""

    edition: str | None = None
    scale: tuple[float, float] | None = None
    dates: Literal["day-first", "month-first"] | None = None


def _statement(file: File | None) -> Statement:
    try:
        stated = Statement.parse(tomllib.loads("".join(text_lines(file))) if file else {}, str(file))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file}: {error}.") from None
    if stated.edition not in (None, CUSTOM, *EDITIONS):
        raise InputError(f"{file}: edition must be one of {', '.join(EDITIONS)} or {CUSTOM}.")
    if stated.scale and stated.scale[0] >= stated.scale[1]:
        raise InputError(f"{file}: scale gives the lowest rating, then the highest, as in [1, 10].")
    return stated


def _edition(files: Mapping[str, File], stated: Statement) -> tuple[Edition | None, Part]:
    """The edition, and the catalogue read in its encoding."""
    file = files["catalogue"]
    older = file.name.lower() in ("movies.dat", "u.item")
    encoding = "utf-8-sig"
    if older:  # ml-100k and ml-1m were published in Latin-1, and many copies were saved again as UTF-8
        with open_bytes(file) as stream:
            reading = charset_normalizer.from_bytes(
                stream.read(), cp_isolation=["utf_8", "latin_1"], threshold=1, language_threshold=1
            ).best()
        encoding = "latin-1" if reading and reading.encoding == "latin_1" else encoding
    catalogue = catalogue_part(file, encoding)
    table = catalogue.table
    if stated.edition or "item" not in table:
        edition = EDITIONS.get(stated.edition or CUSTOM)
    else:
        about = head_of(files["readme"], "latin-1")[:6] if "readme" in files else []
        folder = (
            file.resolve().parent.name
            if isinstance(file, Path)
            else f"{file.at} {Path(str(file.root.filename)).name}"
        )
        titles = dict(zip(table["item"].tolist(), table["title"].tolist(), strict=True))
        edition = recognise(file.name.lower(), titles, " ".join([*about, folder]))
    if encoding == "latin-1" and (edition is None or edition.encoding != encoding):
        catalogue = catalogue_part(file, "utf-8-sig")
    return edition, catalogue


def _checksum(file: File) -> str:
    with open_bytes(file) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


def load_dataset(
    data: str | Path, *, downloads: Path, offline: bool = False, ratings: bool = True
) -> Dataset:
    """Read a MovieLens edition or a user's own files.

    Args:
        data: A folder, a zip, one catalogue file, or the name of an edition.
        downloads: Where an edition that is given by name is kept.
        offline: Fail rather than download.
        ratings: False leaves the ratings unread, and the table empty.
    """
    with (
        open_data(data, downloads=downloads, offline=offline) as files,
        progress.task(f"Reading {data}"),
        ThreadPoolExecutor(1) as background,
    ):
        if not ratings:
            files.pop("ratings", None)
        stated = _statement(files.get("statement"))
        edition, catalogue = _edition(files, stated)
        if catalogue.ignored and "year" not in catalogue.table:
            log.info("%s: not read: %s.", files["catalogue"], ", ".join(map(shown, catalogue.ignored)))
        rated = ratings_part(files.get("ratings"), movielens=edition is not None)
        tagged, links = taggings_part(files.get("taggings")), links_part(files.get("links"))
        # Parsing keeps every core busy; from here on all but one are free for hashing.
        checksums = {file.name: background.submit(_checksum, file) for file in files.values()}
        limits = stated.scale or (edition.scale if edition else None)
        scale = Scale(*limits) if limits else None
        fields = assemble(catalogue, rated, tagged, links=links, scale=scale, dates=stated.dates)
        return Dataset(
            edition.name if edition else CUSTOM,
            checksums={name: checksums[name].result() for name in sorted(checksums)},
            **fields,
        )


def read_taggings(path: str | Path) -> pd.DataFrame:
    """A file of taggings, with the columns of `Dataset.taggings`. A `dataset.toml` beside it counts."""
    file = Path(path)
    beside = file.parent / "dataset.toml"
    part = taggings_part(file)
    dates = _statement(beside if beside.is_file() else None).dates
    return as_strings(build_taggings(part.table, part.origin, dates))
