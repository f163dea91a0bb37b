"""Building `Dataset.items` from raw tables of films, links and genres."""

import logging
from collections.abc import Sequence
from functools import partial

import pandas as pd

from cinetaxa.columns import is_in
from cinetaxa.datasets.building.feedback import feedback_column
from cinetaxa.datasets.building.film_fields import external_ids, genres, kinds, names_and_ids
from cinetaxa.datasets.building.ids import coded_ids, natural_order
from cinetaxa.datasets.building.values import optional_text
from cinetaxa.datasets.reading.raw_tables import RawTable
from cinetaxa.datasets.reading.row_locator import RowLocator, quote_cell
from cinetaxa.errors import InputError

log = logging.getLogger(__name__)

_COLUMNS = ["item", "title", "year", "genres", "imdb", "tmdb", "description"]
_OPTIONAL_COLUMNS = ["kind", "original_title", "runtime"]


def _made_ids(films: pd.DataFrame) -> pd.Series:
    """Ids for films that have none: the title and year, or the IMDb or TMDb id if that is empty or shared."""
    outside = films["imdb"].mask((films["imdb"] == "") & (films["tmdb"] != ""), "tmdb-" + films["tmdb"])
    known = outside != ""
    # One outside id is one film, however its rows spell the title.
    titles = films["title"].mask(known, films["title"].groupby(outside).transform("first"))
    shared = outside.where(known).groupby(titles).transform("nunique") > 1
    return titles.mask(known & (shared | (titles == "")), outside)


def film_rows(table: pd.DataFrame, origin: RowLocator) -> pd.DataFrame:
    """The film in each row of a table with `CATALOGUE_COLUMNS`, still indexed by line."""
    films = names_and_ids(table, origin)
    if "item" not in table or (origin.unit == "line" and "title" in table):
        unnamed = (films[["title", "imdb", "tmdb"]] == "").all(axis="columns")
        origin.refuse(films["title"], unnamed, "the title is empty.")
    if "kind" in table:
        films["kind"] = kinds(table)
        # TMDb numbers its series apart from its films.
        films["tmdb"] = films["tmdb"].mask(films["kind"].isin(["series", "episode"]), "")
    if "duration" in table and "watched" not in table:
        films["runtime"] = optional_text(table, "duration")
    ids = coded_ids(table["item"] if "item" in table else _made_ids(films), "film", origin).astype("str")
    films = films.assign(item=ids, genres=genres(table), description=optional_text(table, "description"))
    return films.filter(_COLUMNS + _OPTIONAL_COLUMNS)


def _without_repeats(rows: pd.DataFrame, origin: RowLocator, *, quietly: bool = False) -> pd.DataFrame:
    """The rows without exact repeats. Two different rows with one id are refused."""
    if rows["item"].is_unique:
        return rows
    repeats = rows.duplicated()
    origin.skip(rows["item"], repeats & (not quietly), "the row repeats an earlier one")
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


def _distinct_films(raw: RawTable, rows: pd.DataFrame) -> pd.DataFrame:
    """The `film_rows` of a raw table, each film once. A list of ratings or viewings names films again."""
    origin = raw.origin
    diary = bool(feedback_column(raw) or {"user", "userid", "profilename", "watcheddate"} & raw.heading_keys)
    if "item" not in raw and not rows["item"].is_unique:
        # An outside id settles that two rows are one film, and a diary may describe each viewing anew.
        again = rows.assign(description="" if diary else rows["description"]).duplicated()
        again |= rows["item"].duplicated() & (rows["imdb"] + rows["tmdb"] != "")
        origin.skip(rows["item"], again & (not diary), "the row repeats an earlier one")
        rows = rows[~again]
        if not diary:  # what is left are namesakes of one year
            place = rows.groupby("item").cumcount() + 1
            origin.warn(rows["item"], place > 1, "{} is listed before with other details; both are kept.")
            return rows.assign(item=rows["item"].mask(place > 1, rows["item"] + " #" + place.astype("str")))
    return origin.build(rows, partial(_without_repeats, quietly=diary))


def _sorted_by_id(items: pd.DataFrame) -> pd.DataFrame:
    order = pd.Index(items["item"]).get_indexer(natural_order(items["item"]))
    return items.iloc[order].reset_index(drop=True)


def build_items(lists: Sequence[RawTable], rows: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """`Dataset.items` from lists of films and their `film_rows`. Of a film in several, the first counts."""
    films, name = pd.concat(map(_distinct_films, lists, rows)), lists[0].origin.name
    if films.empty:
        raise InputError(f"{name} lists no films.")
    if len(lists) > 1:
        films = films.drop_duplicates("item").fillna(dict.fromkeys(films.columns.drop("year"), ""))
    if "item" not in lists[0]:
        example = quote_cell(films["item"].iloc[0])
        log.info("%s has no id column, so titles serve as ids, as in %s.", name, example)
    return _sorted_by_id(films)


def link_rows(table: pd.DataFrame, origin: RowLocator) -> pd.DataFrame:
    """The `item`, `imdb` and `tmdb` of a table with the columns of `LINKS`, each film once."""
    links = pd.DataFrame({site: external_ids(table, site, origin) for site in ("imdb", "tmdb")})
    return _without_repeats(links.assign(item=coded_ids(table["item"], "film", origin).astype("str")), origin)


def with_links(items: pd.DataFrame, links: pd.DataFrame) -> pd.DataFrame:
    """The films with the IMDb and TMDb ids of `link_rows`.

    Films that are listed by their TMDb ids, as in Kaggle's copy of MovieLens, take the ids of the links,
    which are those that the ratings use.
    """
    ids = items["item"]
    if (ids == items["tmdb"]).all() and is_in(ids, links["tmdb"]).sum() > is_in(ids, links["item"]).sum():
        renamed = items.drop(columns="item").merge(links[["item", "tmdb"]], "left", on="tmdb")
        renamed["item"] = renamed["item"].fillna("tmdb-" + renamed["tmdb"])
        items = _sorted_by_id(renamed[items.columns])
    found = links.set_index("item").reindex(items["item"], fill_value="").set_axis(items.index)
    return items.assign(**{name: found[name].where(found[name] != "", items[name]) for name in found})


def with_genres(items: pd.DataFrame, raw: RawTable) -> pd.DataFrame:
    """The films with the genres of a table that has one row for each film and genre."""
    ids, names = coded_ids(raw.table["item"], "film", raw.origin).astype("str"), genres(raw.table)
    raw.origin.skip(ids, ~is_in(ids, items["item"]), "the film is not in the catalogue")
    joined = ("|" + names)[names != ""].groupby(ids).sum().reindex(items["item"], fill_value="")
    return items.assign(genres=(items["genres"] + joined.astype("str").array).str.strip("|"))


def _normalised_ids(ids: pd.Series | pd.Index) -> pd.Series | pd.Index:
    return ids.str.lower().str.replace(r"^0+|[.,]0+$|[\s,]", "", regex=True)


def with_unlisted_films(items: pd.DataFrame, mentioned: pd.Series, origin: RowLocator) -> pd.DataFrame:
    """The films, plus an untitled one for each id in `mentioned` (categorical) that they lack."""
    ids = mentioned.cat.categories
    unknown = ids[~is_in(ids, items["item"])]
    if unknown.empty:
        return items
    respelled = unknown[is_in(_normalised_ids(unknown), _normalised_ids(items["item"]))]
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
    untitled = pd.DataFrame(dict.fromkeys(items.columns, "") | {"item": unknown, "year": None})
    return _sorted_by_id(pd.concat([items, untitled.astype(items.dtypes)]))
