"""Loading a `Dataset` from a MovieLens edition or from a user's own files."""

import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import charset_normalizer
import pandas as pd

from cinetaxa import progress
from cinetaxa.datasets.building.all_tables import build_tables
from cinetaxa.datasets.building.taggings import as_strings, build_taggings
from cinetaxa.datasets.config import DatasetConfig, read_config
from cinetaxa.datasets.dataset import Dataset
from cinetaxa.datasets.editions import CUSTOM, EDITIONS, Edition, recognise
from cinetaxa.datasets.locating.data_files import File, open_data
from cinetaxa.datasets.reading.lines import open_bytes
from cinetaxa.datasets.reading.raw_tables import (
    RawTable,
    raw_catalogue,
    raw_links,
    raw_ratings,
    taggings_part,
)
from cinetaxa.datasets.reading.row_locator import quote_cell
from cinetaxa.datasets.reading.rows import first_lines
from cinetaxa.datasets.scales import Scale
from cinetaxa.storage import digest_stream

log = logging.getLogger(__name__)


def _edition_and_catalogue(
    files: Mapping[str, File], config: DatasetConfig
) -> tuple[Edition | None, RawTable]:
    """The MovieLens edition, if it is one, and the catalogue read in the right encoding."""
    file = files["catalogue"]
    older = file.name.lower() in ("movies.dat", "u.item")
    encoding = "utf-8-sig"
    if older:  # ml-100k and ml-1m were published in Latin-1, and many copies were saved again as UTF-8
        with open_bytes(file) as stream:
            reading = charset_normalizer.from_bytes(
                stream.read(), cp_isolation=["utf_8", "latin_1"], threshold=1, language_threshold=1
            ).best()
        encoding = "latin-1" if reading and reading.encoding == "latin_1" else encoding
    catalogue = raw_catalogue(file, encoding)
    table = catalogue.table
    if config.edition or "item" not in table:
        edition = EDITIONS.get(config.edition or CUSTOM)
    else:
        readme = first_lines(files["readme"], "latin-1")[:6] if "readme" in files else []
        folder = (
            file.resolve().parent.name
            if isinstance(file, Path)
            else f"{file.at} {Path(str(file.root.filename)).name}"
        )
        titles = dict(zip(table["item"].tolist(), table["title"].tolist(), strict=True))
        edition = recognise(file.name.lower(), titles, " ".join([*readme, folder]))
    if encoding == "latin-1" and (edition is None or edition.encoding != encoding):
        catalogue = raw_catalogue(file, "utf-8-sig")
    return edition, catalogue


def _checksum(file: File) -> str:
    with open_bytes(file) as stream:
        return digest_stream(stream)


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
        config = read_config(files.get("config"))
        edition, catalogue = _edition_and_catalogue(files, config)
        if catalogue.ignored and "year" not in catalogue.table:
            log.info("%s: not read: %s.", files["catalogue"], ", ".join(map(quote_cell, catalogue.ignored)))
        rated = raw_ratings(files.get("ratings"), movielens=edition is not None)
        tagged, links = taggings_part(files.get("taggings")), raw_links(files.get("links"))
        # Parsing keeps every core busy; from here on all but one are free for hashing.
        checksums = {file.name: background.submit(_checksum, file) for file in files.values()}
        limits = config.scale or (edition.scale if edition else None)
        scale = Scale(*limits) if limits else None
        fields = build_tables(catalogue, rated, tagged, links=links, scale=scale, dates=config.dates)
        return Dataset(
            edition.name if edition else CUSTOM,
            checksums={name: checksums[name].result() for name in sorted(checksums)},
            **fields,
        )


def read_taggings(path: str | Path) -> pd.DataFrame:
    """Read a file of taggings into the columns of `Dataset.taggings`.

    A `dataset.toml` beside the file may state the order of its dates.
    """
    file = Path(path)
    beside = file.parent / "dataset.toml"
    raw = taggings_part(file)
    dates = read_config(beside if beside.is_file() else None).dates
    return as_strings(build_taggings(raw.table, raw.origin, dates))
