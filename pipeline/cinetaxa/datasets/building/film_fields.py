"""Reading the cells that describe a film: its title, year, genres, kind and outside ids."""

import re

import pandas as pd

from cinetaxa.datasets.building.values import as_text, optional_text, plain_text
from cinetaxa.datasets.reading.row_locator import RowLocator
from cinetaxa.datasets.titles.media_names import MEDIA_NAME, MediaName, parse_media_name
from cinetaxa.datasets.titles.parsing import YEAR, parse_title
from cinetaxa.text import fold_accents

_IMDB_ADDRESS, _TMDB_ADDRESS = r".*imdb\.com/(?:\w+/)?title/", r".*themoviedb\.org/movie/"
_EXTERNAL_IDS = {
    "imdb": ("IMDb", rf"(?i)^(?:{_IMDB_ADDRESS}|imdb://)?(?:tt)?0*([0-9]{{1,10}})(?:\.0+|[/?#].*)?$"),
    "tmdb": ("TMDb", rf"(?i)^(?:{_TMDB_ADDRESS}|tmdb://)?0*([0-9]{{1,10}})(?:\.0+|[-/?#].*)?$"),
}
SELF_EVIDENT_IDS = {
    "imdb": rf"(?i)(?:{_IMDB_ADDRESS}|imdb://|)tt[0-9]{{7}}",
    "tmdb": rf"(?i)(?:{_TMDB_ADDRESS}|tmdb://)[0-9]",
}
"""How a cell starts that is an outside id under any heading."""

# The first that fits decides, so a "TV Movie" is a film and a "TV Episode" no series.
_KINDS = {
    "other": r"game|music ?video|podcast|book|album|audio",
    "episode": r"episod|folge|pilot",
    "film": r"movie|film|feature|short|special|^video$|pelicula",
    "series": r"serie|show|season|staffel|^tv$",
}
_RANK = r"^(?:[0-9]+[.)]|[-*•]) +"  # of a list that was typed or pasted
_NAMED_OBJECT = r"""['"]name['"]: *(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')"""


def _leave_empty(text: pd.Series, bad: pd.Series, what: str, origin: RowLocator) -> None:
    """List the cells that are not `what`. If most are not, the column is misread, which is an error."""
    if 2 * bad.sum() > len(text):
        origin.refuse(text, bad, f"{{}} is not {what}. Correct the column, or give it another heading.")
    origin.leave_empty(text, bad, what)


def standard_ids(text: pd.Series, site: str) -> pd.Series:
    """IMDb or TMDb ids in their standard form, from ids or addresses; empty for any other text."""
    pattern = _EXTERNAL_IDS[site][1]
    digits = text.where(text.str.match(pattern), "").str.replace(pattern, r"\1", regex=True).replace("0", "")
    return digits.mask(digits != "", "tt" + digits.str.zfill(7)) if site == "imdb" else digits


def external_ids(table: pd.DataFrame, site: str, origin: RowLocator) -> pd.Series:
    """The `imdb` or `tmdb` ids of a table: from their own column, else from its addresses or its ids."""
    ids = text = optional_text(table, site)
    if site in table:
        name, pattern = _EXTERNAL_IDS[site]
        text = text.mask(text.str.contains(r"themoviedb\.org/tv/"), "")  # numbered apart from films
        _leave_empty(text, (text != "") & ~text.str.match(pattern), f"an id of {name}", origin)
        ids = standard_ids(text, site)
    for column in ("address", "item"):
        if column not in table or (cells := as_text(table[column])).str.isdecimal().all():
            continue
        if (evident := cells.str.match(SELF_EVIDENT_IDS[site])).any():
            ids = ids.mask((ids == "") & evident, standard_ids(cells, site))
    return ids


def _stated_years(table: pd.DataFrame, origin: RowLocator) -> pd.Series:
    """The year column, whose cells may be years, spans, dates, or a spreadsheet's `1,995.00`."""
    text = optional_text(table, "year").replace("0", "")
    codes, distinct = pd.factorize(text)
    plain = pd.Series(distinct).str.replace(
        r"^([12])[,. '’\x{a0}\x{202f}]([0-9]{3})([.,]0+)?$", r"\1\2", regex=True
    )
    found = plain.str.extract(f"(?<![0-9])({YEAR})(?![0-9s])")[0]
    years = found.astype("Int64").take(codes).set_axis(text.index)
    _leave_empty(text, (text != "") & years.isna(), "a year", origin)
    return years


def _years_in_titles(titles: pd.Series) -> pd.Series:
    """The year in each title. Only those with a year that is not a plain, closing `(1995)` are parsed."""
    plain = titles.str.contains(r". \((?:19|20)[0-9]{2}\)$")
    years = titles.str[-5:-1].where(plain).astype("int64[pyarrow]").astype("Int64").copy()
    others = titles[~plain]
    others = others[others.str.contains(r"[(\[]\s*[0-9]{4}")]
    years.loc[others.index] = pd.array([parse_title(title).year for title in others.tolist()], "Int64")
    return years


def names_and_ids(table: pd.DataFrame, origin: RowLocator) -> pd.DataFrame:
    """Each row's `title` (year included), `year`, `imdb` and `tmdb`, and any `original_title`."""
    titles = (
        plain_text(table["title"], "title", origin) if "title" in table else optional_text(table, "title")
    )
    original = {}
    if "original_title" in table:
        original["original_title"] = plain_text(optional_text(table, "original_title"), "title", origin)
        titles = titles.mask(titles == "", original["original_title"])
    if len(titles) > 1 and titles.str.match(_RANK).all():
        titles = titles.str.replace(_RANK, "", regex=True)
    ids = {site: external_ids(table, site, origin) for site in _EXTERNAL_IDS}
    tagged = ~titles.str.endswith(")") | titles.str.contains(r"[\[{/\\]|\((?:tt|imdb|t[mv]db|[0-9]+[ip])")
    if tagged.any():  # the full pattern is slow, and few titles need it
        tagged[tagged] = titles[tagged].str.contains(MEDIA_NAME)
    if tagged.any():
        names = [parse_media_name(name) for name in titles[tagged].tolist()]
        parsed = pd.DataFrame(names, titles.index[tagged], MediaName._fields, "str")
        parsed = parsed.reindex(titles.index, fill_value="")
        titles = titles.mask(tagged, parsed["title"])
        ids = {site: known.mask(known == "", parsed[site]) for site, known in ids.items()}
    years = _years_in_titles(titles)
    if "year" in table:
        stated = _stated_years(table, origin)
        differ = (years != stated).fillna(False)
        origin.warn(titles, differ, "the year column disagrees with {}; the title's year is used.")
        dated = titles + " (" + stated.astype("str") + ")"
        titles = titles.mask(years.isna() & stated.notna() & (titles != ""), dated)
        years = years.fillna(stated)
    return pd.DataFrame({"title": titles, "year": years, **ids, **original})


def _object_names(text: str) -> str:
    """The names in a list of objects, as TMDb writes genres, in JSON or in Python."""
    names = "|".join(double or single for double, single in re.findall(_NAMED_OBJECT, text))
    return re.sub(r"\\u([0-9a-c][0-9a-f]{3})|\\(.)", lambda code: code[2] or chr(int(code[1], 16)), names)


def genres(table: pd.DataFrame) -> pd.Series:
    """Each row's genres, joined by `|`."""
    codes, distinct = pd.factorize(optional_text(table, "genres"))
    cells = pd.Series(distinct).replace("(no genres listed)", "").str.normalize("NFC")
    text = cells.str.replace(r"""^\[['"]?|['"]?\]$""", "", regex=True)  # a Python or JSON list
    text = text.str.replace(r"""['"]?\s*[|,;]\s*['"]?|['"]\s+['"]| / """, "|", regex=True).str.strip("|")
    objects = cells.str.match(r"\[?\s*\{")
    text = text.mask(objects, cells[objects].map(_object_names)) if objects.any() else text
    return text.take(codes).set_axis(table.index)


def kinds(table: pd.DataFrame) -> pd.Series:
    """Each row's kind of title: `film`, `series`, `episode`, `other`, or empty if the row does not say."""
    text = optional_text(table, "kind")
    known = {
        cell: next((kind for kind, words in _KINDS.items() if re.search(words, fold_accents(cell))), "")
        for cell in text.unique()
    }
    return text.map(known).astype("str")
