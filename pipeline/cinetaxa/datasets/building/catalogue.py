"""Building `Dataset.items` from a raw table of films."""

import logging

import numpy as np
import pandas as pd

from cinetaxa.datasets.building.ids import coded_ids, natural_order
from cinetaxa.datasets.building.values import MISSING_VALUES, as_text, plain_text
from cinetaxa.datasets.reading.row_locator import RowLocator, quote_cell
from cinetaxa.datasets.titles.parsing import parse_title
from cinetaxa.errors import InputError

log = logging.getLogger(__name__)

_ITEM_COLUMNS = ["item", "title", "year", "genres", "imdb", "tmdb", "description"]
_EXTERNAL_IDS = {
    "imdb": ("IMDb", r"(?i)^(?:.*imdb\.com/(?:\w+/)?title/)?(?:tt)?0*([0-9]{1,10})(?:\.0+|[/?].*)?$"),
    "tmdb": ("TMDb", r"(?i)^(?:.*themoviedb\.org/movie/)?0*([0-9]{1,10})(?:\.0+|[-/?].*)?$"),
}


def _optional_text(table: pd.DataFrame, column: str) -> pd.Series:
    """A column as text, empty where a value or the whole column is missing."""
    if column not in table:
        return pd.Series("", table.index, dtype="str")
    text = as_text(table[column])
    return text.mask(text.str.lower().isin(MISSING_VALUES), "")


def _external_ids(table: pd.DataFrame, column: str, origin: RowLocator) -> pd.Series:
    """A column of IMDb or TMDb ids in their standard form, from ids or from addresses."""
    site, pattern = _EXTERNAL_IDS[column]
    text = _optional_text(table, column)
    if column not in table:
        return text
    origin.refuse(text, (text != "") & ~text.str.match(pattern), f"{{}} is not an id of {site}.")
    digits = text.str.replace(pattern, r"\1", regex=True).replace("0", "")
    return digits.mask(digits != "", "tt" + digits.str.zfill(7)) if column == "imdb" else digits


def _stated_years(table: pd.DataFrame, origin: RowLocator) -> pd.Series:
    """The year column, whose cells may be years, spans, dates, or a spreadsheet's `1,995.00`."""
    text = _optional_text(table, "year").replace("0", "")
    plain = text.str.replace(r"^([12])[,. '’\x{a0}\x{202f}]([0-9]{3})([.,]0+)?$", r"\1\2", regex=True)
    years = plain.str.extract(r"(?<![0-9])(18[7-9][0-9]|19[0-9]{2}|20[0-9]{2})(?![0-9s])")[0]
    origin.refuse(text, (text != "") & years.isna(), "{} is not a year. Write four digits, or nothing.")
    return years.astype("Int64")


def _genres(table: pd.DataFrame) -> pd.Series:
    text = _optional_text(table, "genres").replace("(no genres listed)", "")
    text = text.str.replace(r"""^\[['"]?|['"]?\]$""", "", regex=True)  # a Python or JSON list
    return text.str.replace(r"""['"]?\s*[|,;]\s*['"]?""", "|", regex=True).str.strip("|")


def _years_in_titles(titles: pd.Series) -> pd.Series:
    """The year in each title. Only those that do not end in a plain `(1995)` are parsed singly."""
    plain = titles.str.contains(r". \((?:19|20)[0-9]{2}\)$")
    years = titles.str[-5:-1].where(plain).astype("int64[pyarrow]").astype("Int64").copy()
    years[~plain] = pd.array([parse_title(title).year for title in titles[~plain].tolist()], "Int64")
    return years


def _titles_and_years(table: pd.DataFrame, origin: RowLocator) -> tuple[pd.Series, pd.Series]:
    titles = plain_text(table["title"], "title", origin)
    in_title = _years_in_titles(titles)
    if "year" not in table:
        return titles, in_title
    stated = _stated_years(table, origin)
    differ = (in_title != stated).fillna(False)
    origin.warn(titles, differ, "the year column disagrees with {}; the title's year is used.")
    dated = titles + " (" + stated.astype("str") + ")"
    return titles.mask(in_title.isna() & stated.notna() & (titles != ""), dated), in_title.fillna(stated)


def _without_repeats(rows: pd.DataFrame, origin: RowLocator) -> pd.DataFrame:
    """The rows without exact repeats. Two different rows with one id are refused."""
    repeats = rows.duplicated()
    origin.skip(rows["item"], repeats, "the row repeats an earlier one")
    rows = rows[~repeats]
    clashes = rows["item"].duplicated()
    if clashes.any():
        earlier = rows.index[rows["item"] == rows["item"][clashes].iloc[0]][0]
        origin.refuse(
            rows["item"],
            clashes,
            f"{{}} is also on {origin.unit} {earlier}, with other details. Give each film an id of its own.",
        )
    return rows


def _sorted_by_id(items: pd.DataFrame) -> pd.DataFrame:
    order = pd.Index(items["item"]).get_indexer(natural_order(items["item"]))
    return items[_ITEM_COLUMNS].iloc[order].reset_index(drop=True)


def build_items(table: pd.DataFrame, origin: RowLocator) -> pd.DataFrame:
    """`Dataset.items` from a table with `CATALOGUE_COLUMNS`. With no id column, a title is its own id."""
    if table.empty:
        raise InputError(f"{origin.name} lists no films.")
    titles, years = _titles_and_years(table, origin)
    if "item" not in table:
        origin.refuse(titles, titles == "", "the title is empty.")
        log.info(
            "%s has no id column, so titles serve as ids, as in %s.", origin.name, quote_cell(titles.iloc[0])
        )
    ids = coded_ids(table.get("item", titles), "film", origin)
    items = pd.DataFrame(
        {
            "item": ids.astype("str"),
            "title": titles,
            "year": years,
            "genres": _genres(table),
            "imdb": _external_ids(table, "imdb", origin),
            "tmdb": _external_ids(table, "tmdb", origin),
            "description": _optional_text(table, "description"),
        }
    )
    if len(ids.cat.categories) < len(ids):
        return _sorted_by_id(_without_repeats(items, origin))
    return items.iloc[np.argsort(ids.array.codes)].reset_index(drop=True)


def with_links(items: pd.DataFrame, table: pd.DataFrame, origin: RowLocator) -> pd.DataFrame:
    """The films with the IMDb and TMDb ids of a table with `LINK_COLUMNS`."""
    links = pd.DataFrame({column: _external_ids(table, column, origin) for column in _EXTERNAL_IDS})
    links = _without_repeats(
        links.assign(item=coded_ids(table["item"], "film", origin).astype("str")), origin
    )
    origin.skip(links["item"], ~links["item"].isin(items["item"]), "the film is not in the catalogue")
    found = links.set_index("item").reindex(items["item"], fill_value="").set_axis(items.index)
    return items.assign(**{name: found[name].where(found[name] != "", items[name]) for name in found})


def _normalised_ids(ids: pd.Series | pd.Index) -> pd.Series | pd.Index:
    return ids.str.lower().str.replace(r"^0+|[.,]0+$|[\s,]", "", regex=True)


def with_unlisted_films(items: pd.DataFrame, mentioned: pd.Series, origin: RowLocator) -> pd.DataFrame:
    """The films, plus an untitled one for each id in `mentioned` (categorical) that they lack."""
    ids = mentioned.cat.categories
    unknown = ids[pd.Index(items["item"]).get_indexer(ids) < 0]
    if unknown.empty:
        return items
    respelled = unknown[_normalised_ids(unknown).isin(_normalised_ids(items["item"]))]
    origin.refuse(
        mentioned,
        mentioned.isin(respelled),
        "the film id {} is spelled otherwise in the catalogue. Ids are text: 007, 7 and 7.0 all differ.",
    )
    rows = mentioned.isin(unknown)
    if len(unknown) > len(ids) / 2:
        origin.refuse(
            mentioned,
            rows,
            f"the film {{}} is not in the catalogue, which lacks {len(unknown):,} of the {len(ids):,} "
            "films named here. Do the two files belong together?",
        )
    origin.warn(mentioned, rows, "the film {} is not in the catalogue; kept as a film with no title.")
    untitled = pd.DataFrame(dict.fromkeys(_ITEM_COLUMNS, "") | {"item": unknown, "year": None})
    return _sorted_by_id(pd.concat([items, untitled.astype(items.dtypes)]))
