"""Finding the catalogue's films in ratings and taggings that name them by an outside id or by title."""

import re
from dataclasses import replace

import pandas as pd

from cinetaxa.columns import is_in
from cinetaxa.datasets.building.film_fields import SELF_EVIDENT_IDS, standard_ids
from cinetaxa.datasets.building.values import as_text, factorize_text, optional_text
from cinetaxa.datasets.reading.raw_tables import RawTable
from cinetaxa.datasets.reading.row_locator import RowLocator
from cinetaxa.datasets.titles.matching import match_to_catalogue


def _fitting_films(names: pd.Series, heading: str, site: str | None, items: pd.DataFrame) -> pd.Series:
    """The catalogue ids that fit each name, which is a title or, if the heading says so, an id of `site`."""
    # A bare number is an id that the catalogue lacks, and not the film 300 or 1917.
    may_be_title = (not site) & (("title" in heading) | ~names.str.isdecimal())
    films = pd.DataFrame({"title": names.where(may_be_title, "")})
    for column, evident in SELF_EVIDENT_IDS.items():
        films[column] = standard_ids(names.where(names.str.match(evident) | (column == site), ""), column)
    return match_to_catalogue(films, items.drop(columns="kind", errors="ignore"))


def with_catalogue_ids(raw: RawTable, items: pd.DataFrame) -> RawTable:
    """A table of ratings or taggings, with IMDb ids, TMDb ids and titles replaced by catalogue ids."""
    heading, cells = raw.heading_key("item"), raw.table["item"]
    site = "imdb" if re.search("imdb|const", heading) else "tmdb" if "tmdb" in heading else None
    if cells.empty or (pd.api.types.is_numeric_dtype(cells.dtype) and not site):
        return raw.without("year")
    if "year" in raw and re.fullmatch("(movie|film)?(title)?", heading):
        names, years = as_text(cells), optional_text(raw.table, "year")
        dated = names + " (" + years + ")"
        cells = names.mask(is_in(dated, items["title"]), dated)
    else:
        raw = raw.without("year")
    codes, names = factorize_text(cells)
    others = names if site else names[~is_in(names, items["item"])]
    if others.empty and "year" not in raw:
        return raw
    fits = _fitting_films(others, heading, site, items)
    found = pd.Series({at: fit[0] for at, fit in fits.items() if fit}, dtype="str")
    ids = found.reindex(names.index).fillna(names)
    ambiguous = pd.Series(names.index.isin(fits.index[fits.map(len) > 1])[codes], cells.index)

    def unambiguous(table: pd.DataFrame, origin: RowLocator) -> pd.DataFrame:
        cause = "{} fits several films. Add the year, or give the film's id."
        origin.refuse(cells[table.index], ambiguous[table.index], cause)
        return table

    return replace(raw, table=raw.assign(item=ids.array.take(codes)).build(unambiguous))
