"""Deciding what the columns of a list of films mean, where sites use one heading for different things.

`Rating` may be the owner's, an average or an age limit. `IMDb` may be an id or a score, and `id` TMDb's.
"""

import re
from dataclasses import replace

import pandas as pd

from cinetaxa.datasets.building.film_fields import SELF_EVIDENT_IDS, kinds
from cinetaxa.datasets.building.values import optional_text, rating_values
from cinetaxa.datasets.reading.headers import heading_key
from cinetaxa.datasets.reading.raw_tables import RawTable
from cinetaxa.datasets.scales import Scale

_TMDB_HEADINGS = {"voteaverage", "votecount", "popularity", "originallanguage", "posterpath", "adult"}
_AVERAGE_HEADINGS = {"votes", "numvotes", "votecount", "noofvotes", "ratingcount", "numratings"}
_SPAN = r"(?:([0-9](?:\.5)?) ?(?:-|–|to|\.\.)|out of|/) ?([1-9][0-9]*)"
# The headings by which an export is known, with the scale of its site.
_SITE_SCALES = (
    ({"rating10"}, Scale(1.0, 10.0)),
    ({"letterboxduri"}, Scale(0.5, 5.0)),
    ({"const", "yourrating"}, Scale(1.0, 10.0)),
    ({"const", "yourated"}, Scale(1.0, 10.0)),
    ({"tmdbid", "yourrating", "daterated"}, Scale(0.5, 10.0)),
)


def expected_scale(raw: RawTable, cells: pd.Series) -> Scale | None:
    """The scale that a table suggests: by `Rating (1-3)` or `Score out of 20`, by `4/10`, or by its site."""
    heading = raw.headings.get("rating", "")
    first = str(cells.iloc[0]) if len(cells) else ""
    span = re.search(_SPAN, heading) or re.search(_SPAN, first if "/" in first else "")
    if span and (low := float(span[1] or span[2] in ("5", "10"))) < float(span[2]):
        return Scale(low, float(span[2]))
    return next((scale for headings, scale in _SITE_SCALES if headings <= raw.heading_keys), None)


def _filled(raw: RawTable, column: str) -> pd.Series:
    text = optional_text(raw.table, column)
    return text[text != ""]


def _has_tmdb_ids(raw: RawTable) -> bool:
    """Whether the `id` column is TMDb's. One that merely counts the rows is not."""
    if "tmdb" in raw.table or heading_key(raw.headings.get("item", "")) != "id":
        return False
    if len(_TMDB_HEADINGS & raw.heading_keys) < 2 and not raw.origin.file.lower().startswith(
        ("tmdb", "movies_metadata")
    ):
        return False
    numbers = pd.to_numeric(_filled(raw, "item"), errors="coerce")
    return bool(numbers.count() > len(numbers) / 2 and numbers.max() - numbers.min() >= len(numbers))


def _holds_scores(raw: RawTable, site: str) -> bool:
    """Whether a column headed just `IMDb` or `TMDb` holds the site's scores, such as 8.5 or 8.5/10."""
    if heading_key(raw.headings.get(site, "")) != site:
        return False
    return bool(
        _filled(raw, site).str.fullmatch(r"(?:[0-9][.,][0-9]+|[0-9]|10)(?: ?/ ?10)?|[0-9]+%").mean() > 0.5
    )


def _holds_opinions(raw: RawTable) -> bool:
    """Whether a plain rating column holds a person's marks, which are whole or half, up to 10."""
    values = rating_values(_filled(raw, "rating"))
    marks = values.dropna()
    if "user" in raw.table or "letterboxduri" in raw.heading_keys:
        return not marks.empty
    averaged = _AVERAGE_HEADINGS & raw.heading_keys or re.search(
        "(?i)imdb|tmdb|av", raw.headings.get("rating", "")
    )
    return not averaged and 2 * len(marks) > len(values) and bool(((marks % 0.5 == 0) & (marks <= 10)).all())


def interpreted(raw: RawTable, *, ratings: bool | None = None) -> RawTable:
    """A list of films with only the columns that mean what their names say. The rest count as not read.

    `ratings` says whether its rating column is to be read; by default its headings and values decide.
    """
    wrong = [site for site in ("imdb", "tmdb") if _holds_scores(raw, site)]
    if "kind" in raw.table and (kinds(raw.table) == "").all():
        wrong.append("kind")
    if "address" in raw.table and not any(
        _filled(raw, "address").str.match(start).any() for start in SELF_EVIDENT_IDS.values()
    ):
        wrong.append("address")
    raw = raw.without(*(column for column in wrong if column not in raw.named))
    if _has_tmdb_ids(raw):
        raw = replace(raw, table=raw.table.assign(tmdb=raw.table["item"]))
    if ratings is None and "rating" in raw.named:
        ratings = True
    if "own_rating" in raw.table and "rating" not in raw.named and ratings is not False:
        raw, ratings = raw.without("rating").renamed("own_rating", "rating"), True
    if "rating" in raw.table and (ratings or (ratings is None and _holds_opinions(raw))):
        return raw.without("own_rating", "progress")
    if "progress" in raw.table and ratings is not False:
        return raw.without("own_rating", "rating")
    return raw.without("own_rating", "rating", "progress", "user", "rated_at")
