"""Loading a `Dataset` from a MovieLens edition, a site's export or a user's own files."""

import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cinetaxa import progress
from cinetaxa.datasets.building.all_tables import build_tables
from cinetaxa.datasets.building.site_exports import interpreted
from cinetaxa.datasets.dataset import Dataset
from cinetaxa.datasets.editions import CUSTOM, EDITIONS, Edition, recognise
from cinetaxa.datasets.locating.data_files import DataFiles, data_path, open_data
from cinetaxa.datasets.locating.roles import File
from cinetaxa.datasets.reading.columns import GENRES, LINKS, RATINGS, TAGS
from cinetaxa.datasets.reading.film_lists import raw_film_list
from cinetaxa.datasets.reading.raw_tables import RawTable, has_sheet_of, read_raw
from cinetaxa.datasets.reading.unpacking import open_bytes
from cinetaxa.datasets.tag_files import raw_taggings
from cinetaxa.errors import InputError
from cinetaxa.storage import digest_stream

log = logging.getLogger(__name__)


def _edition(files: DataFiles, films: RawTable) -> Edition | None:
    """The MovieLens edition that the data is, if any. HetRec has ML-10M's ids, but terms of its own."""
    file, table = files.roles["films"], films.table
    if files.config.edition or not {"item", "title"} <= set(table) or "spanishtitle" in films.heading_keys:
        return EDITIONS.get(files.config.edition or CUSTOM)
    label = (
        file.resolve().parent.name
        if isinstance(file, Path)
        else f"{file.at} {Path(str(file.root.filename)).name}"
    )
    if "readme" in files.roles:
        with open_bytes(files.roles["readme"]) as stream:
            label = f"{stream.read(4096).splitlines()[:6]} {label}"
    titles = dict(zip(table["item"].tolist(), table["title"].tolist(), strict=True))
    return recognise(".".join(file.name.lower().split(".")[:2]), titles, label)


def _links(files: DataFiles) -> RawTable | None:
    """The table of the films' IMDb and TMDb ids, if there is one."""
    if "links" not in files.roles:
        if "ratings" in files.roles and files.roles["films"].name.lower().startswith("movies_metadata"):
            raise InputError(
                f"{files.roles['films']} has TMDb's ids, but the ratings published with it have MovieLens's. "
                "Put its links.csv beside it, which joins the two."
            )
        return None
    links = read_raw(files.roles["links"], LINKS, files.config)
    if len(links.table.columns) == 1:
        log.warning("%s has no imdbId or tmdbId column, so it is not used.", links.origin.name)
    return links


def _checksum(file: File) -> str:
    with open_bytes(file) as stream:
        return digest_stream(stream)


def load_dataset(
    data: str | Path, *, downloads: Path, offline: bool = False, ratings: bool = True
) -> Dataset:
    """Read a MovieLens edition, a site's export or a user's own files.

    Args:
        data: A folder, a zip, one list of films, a `dataset.toml`, or the name of an edition.
        downloads: Where an edition that is given by name is kept.
        offline: Fail rather than download.
        ratings: False leaves the ratings unread, and the table empty.
    """
    with (
        open_data(data_path(data, downloads, offline)) as files,
        progress.task(f"Reading {data}"),
        ThreadPoolExecutor(1) as background,
    ):
        config, roles = files.config, files.roles
        lists = [raw_film_list(file, config) for file in (roles["films"], *files.more_films)]
        for kind in RATINGS, TAGS, LINKS:
            if has_sheet_of(lists[0], kind):
                roles.setdefault(kind.role, roles["films"])
        if not ratings:
            roles.pop("ratings", None)
        # Only the first list may hold the ratings, and only if no file of their own does.
        first = interpreted(lists[0], ratings=None if ratings and "ratings" not in roles else False)
        lists = [first, *(interpreted(raw, ratings=False) for raw in lists[1:])]
        edition = _edition(files, first)
        if edition and not config.scale and "rating" not in first:
            config = config.model_copy(update={"scale": edition.scale})
        rated = read_raw(roles.get("ratings"), RATINGS, config, movielens=edition is not None)
        tagged, links = raw_taggings(roles.get("tags"), config, roles.get("tag names")), _links(files)
        genres = read_raw(roles["genres"], GENRES, config) if "genres" in roles else None
        # Parsing keeps every core busy; from here on all but one are free for hashing.
        checksums = {file.name: background.submit(_checksum, file) for file in files.read}
        fields = build_tables(lists, rated, tagged, config, links=links, genres=genres)
        fields["unread"] |= dict.fromkeys(files.unread, ())
        return Dataset(
            edition.name if edition else CUSTOM,
            checksums={name: checksums[name].result() for name in sorted(checksums)},
            **fields,
        )
