"""Reading DATA: a MovieLens edition or a user's own files."""

import hashlib
import logging
import tomllib
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import Path
from typing import Literal

import charset_normalizer
import pandas as pd

from cinetaxa import progress
from cinetaxa.datasets.assemble import Part, assemble
from cinetaxa.datasets.bulk import read_long
from cinetaxa.datasets.catalogue import CATALOGUE_COLUMNS, LINK_COLUMNS
from cinetaxa.datasets.dataset import Dataset
from cinetaxa.datasets.editions import CUSTOM, EDITIONS, Edition, recognise
from cinetaxa.datasets.headers import HEAD, Columns, Layout, find_header, fixed_layout
from cinetaxa.datasets.locate import File, open_data
from cinetaxa.datasets.origin import Origin, shown
from cinetaxa.datasets.ratings import RATING_COLUMNS
from cinetaxa.datasets.scales import Scale
from cinetaxa.datasets.tables import head_of, read_rows
from cinetaxa.datasets.taggings import TAGGING_COLUMNS, as_strings, build_taggings
from cinetaxa.datasets.text import open_bytes, text_lines
from cinetaxa.errors import InputError
from cinetaxa.settings import Settings

log = logging.getLogger(__name__)

_GENRES_100K = (
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary"),
    *("Drama", "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller"),
    *("War", "Western"),
)
_FIELDS_100K = ("item", "title", "release", "video release", "search url", *_GENRES_100K)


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


def _layout(
    file: File, head: Sequence[str], columns: Columns, required: Collection[str], fields: Sequence[str]
) -> Layout:
    """By the header; or by `fields`, in the files that MovieLens publishes without one."""
    try:
        return find_header(head, columns, required, str(file))
    except InputError:
        if not (file.name.lower().endswith((".dat", ".item", ".data")) or "::" in "".join(head[:1])):
            raise
    return fixed_layout(head, fields, len(fields) if fields is _FIELDS_100K else len(required), str(file))


def _catalogue(file: File, encoding: str) -> Part:
    lines = list(text_lines(file, encoding))
    fields = _FIELDS_100K if file.name.lower() == "u.item" else ("item", "title", "genres")
    if fields is _FIELDS_100K or "::" in "".join(lines[:1]):
        layout = _layout(file, lines[:HEAD], CATALOGUE_COLUMNS, ["item", "title"], fields)
    else:
        layout = _layout(file, lines[:HEAD], CATALOGUE_COLUMNS, ["title"], fields)
    table = read_rows(lines, layout, str(file))
    if "Western" in table:
        flags = (table[list(_GENRES_100K[1:])] == "1").to_numpy()
        table["genres"] = ["|".join(compress(_GENRES_100K[1:], row)) for row in flags]
    origin = Origin(str(file))
    origin.refuse(table["title"], table["title"] == "", "the title is empty.")
    return Part(table, origin, layout.ignored)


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
    catalogue = _catalogue(file, encoding)
    table = catalogue.table
    if stated.edition or "item" not in table:
        edition = EDITIONS.get(stated.edition or CUSTOM)
    else:
        about = head_of(files["readme"], "latin-1")[:6] if "readme" in files else []
        folder = file.resolve().parent.name if isinstance(file, Path) else f"{file.at} {file.root.filename}"
        titles = dict(zip(table["item"].tolist(), table["title"].tolist(), strict=True))
        edition = recognise(file.name.lower(), titles, " ".join([*about, folder]))
    if encoding == "latin-1" and (edition is None or edition.encoding != encoding):
        catalogue = _catalogue(file, "utf-8-sig")
    return edition, catalogue


def _events(file: File | None, columns: Columns, value: str) -> Part:
    required = ["user", "item"] if value == "rating" else ["user", "item", value]
    if file is None:
        return Part.of_frame(None, value, columns, required)
    layout = _layout(file, head_of(file), columns, required, ("user", "item", value, "timestamp"))
    if layout.ignored and "timestamp" not in layout.positions:
        log.warning(
            "%s: no time column was found. Not read: %s.", file, ", ".join(map(shown, layout.ignored))
        )
    return Part(read_long(file, layout, whole=["timestamp"]), Origin(str(file)), layout.ignored)


def _links(file: File | None) -> Part | None:
    if file is None:
        return None
    layout = find_header(head_of(file), LINK_COLUMNS, ["item"], str(file))
    if len(layout.positions) == 1:
        log.warning("%s has no imdbId or tmdbId column, so it is not used.", file)
    return Part(read_long(file, layout), Origin(str(file)))


def _checksum(file: File) -> str:
    with open_bytes(file) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[arg-type]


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
        checksums = {file.name: background.submit(_checksum, file) for file in files.values()}
        scale = stated.scale or (edition.scale if edition else None)
        fields = assemble(
            catalogue,
            _events(files.get("ratings"), RATING_COLUMNS, "rating"),
            _events(files.get("taggings"), TAGGING_COLUMNS, "tag"),
            links=_links(files.get("links")),
            scale=Scale(*scale) if scale else None,
            dates=stated.dates,
        )
        return Dataset(
            edition.name if edition else CUSTOM,
            checksums={name: checksums[name].result() for name in sorted(checksums)},
            **fields,
        )


def read_taggings(path: str | Path) -> pd.DataFrame:
    """A file of taggings, with the columns of `Dataset.taggings`. A `dataset.toml` beside it counts."""
    file = Path(path)
    beside = file.parent / "dataset.toml"
    part = _events(file, TAGGING_COLUMNS, "tag")
    dates = _statement(beside if beside.is_file() else None).dates
    return as_strings(build_taggings(part.table, part.origin, dates))
