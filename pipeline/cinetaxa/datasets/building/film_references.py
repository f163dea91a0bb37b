"""Finding the catalogue's films in ratings and taggings that name them by an outside id or by title."""

import re
from dataclasses import replace

import pandas as pd

from cinetaxa.datasets.building.film_fields import SELF_EVIDENT_IDS, standard_ids
from cinetaxa.datasets.building.values import as_text, factorize_text, optional_text
from cinetaxa.datasets.reading.raw_tables import RawTable
from cinetaxa.datasets.reading.row_locator import RowLocator
from cinetaxa.datasets.titles.keys import title_words
from cinetaxa.datasets.titles.parsing import parse_title

_SEVERAL = "\0"
"""In place of an id, for a name that fits several films."""


def _look_up(names: pd.Series, keys: pd.Series, items: pd.DataFrame) -> pd.Series:
    """The id of the film in `items` whose key is each name; missing where there is none."""
    ids = items["item"].mask(keys.duplicated(keep=False), _SEVERAL).set_axis(keys)
    return names.map(ids[((keys != "") & ~keys.duplicated()).to_numpy()]).astype("str")


def _spelling(title: str) -> str:
    """A title without case, accents and punctuation, with its article in front and its year last."""
    main, _, year = parse_title(title)
    return " ".join(title_words(main)) + (f" ({year})" if year else "")


def _by_title(titles: pd.Series, items: pd.DataFrame) -> pd.Series:
    """The ids of the films with these titles: as written, else in any spelling, else without the year."""
    ids = _look_up(titles.str.normalize("NFC"), items["title"], items)
    if ids.hasnans:
        spelled, keys = titles.map(_spelling), items["title"].map(_spelling)
        for known in keys, keys.str.replace(r" \([0-9]{4}\)$", "", regex=True):
            ids = ids.fillna(_look_up(spelled, known, items))
    return ids


def with_catalogue_ids(raw: RawTable, items: pd.DataFrame) -> RawTable:
    """A table of ratings or taggings whose films, if given by IMDb id, TMDb id or title, have their ids."""
    heading, cells = raw.heading_key("item"), raw.table["item"]
    site = "imdb" if re.search("imdb|const", heading) else "tmdb" if "tmdb" in heading else None
    if cells.empty or (pd.api.types.is_numeric_dtype(cells.dtype) and not site):
        return raw.without("year")
    if "year" in raw and re.fullmatch("(movie|film)?(title)?", heading):
        dated = as_text(cells) + " (" + optional_text(raw.table, "year") + ")"
        cells = as_text(cells).mask(pd.Index(items["title"].unique()).get_indexer(dated) >= 0, dated)
    else:
        raw = raw.without("year")
    codes, names = factorize_text(cells)
    known = pd.Index(items["item"]).get_indexer(names) >= 0
    if known.all() and not site and "year" not in raw:
        return raw
    ids = names.where(known & (site is None))
    for column, evident in SELF_EVIDENT_IDS.items():
        outside = names if column == site else names.where(names.str.match(evident), "")
        ids = ids.fillna(_look_up(standard_ids(outside, column), items[column], items))
    # A bare number is an id that the catalogue lacks, and not the film 300 or 1917.
    titles = names[ids.isna() & (("title" in heading) | ~names.str.isdecimal())]
    if not site and not titles.empty:
        ids = ids.fillna(_by_title(titles, items))
    ids = ids.mask(known & (ids == _SEVERAL), names)

    def unambiguous(table: pd.DataFrame, origin: RowLocator) -> pd.DataFrame:
        cause = "{} fits several films. Add the year, or give the film's id."
        origin.refuse(cells[table.index], table["item"] == _SEVERAL, cause)
        return table

    raw = raw.assign(item=ids.fillna(names).array.take(codes))
    return replace(raw, table=raw.build(unambiguous))
