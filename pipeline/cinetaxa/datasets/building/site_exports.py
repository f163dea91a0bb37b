"""Deciding what the columns of a list of films mean, where sites use one heading for different things.

`Rating` may be the owner's, an average or an age limit. `IMDb` may be an id or a score, and `id` TMDb's.
"""

import re

import pandas as pd

from cinetaxa.datasets.building.film_fields import SELF_EVIDENT_IDS, kinds
from cinetaxa.datasets.building.values import optional_text, rating_values
from cinetaxa.datasets.reading.raw_tables import RawTable
from cinetaxa.datasets.scales import Scale

_TMDB_HEADINGS = {"voteaverage", "votecount", "popularity", "originallanguage", "posterpath", "adult"}
_AVERAGE_HEADINGS = {"votes", "numvotes", "votecount", "noofvotes", "ratingcount", "numratings"}
_FEEDBACK = ("own_rating", "rating", "progress", "time_watched")
_SCORE = r"(?:[0-9][.,][0-9]+|[0-9]|10)(?: ?/ ?10)?|[0-9]+%"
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
    if span:
        low, high = float(span[1] or (1 if span[2] in ("5", "10") else 0)), float(span[2])
        if low < high:
            return Scale(low, high)
    return next((scale for headings, scale in _SITE_SCALES if headings <= raw.heading_keys), None)


def _filled(raw: RawTable, column: str) -> pd.Series:
    text = optional_text(raw.table, column)
    return text[text != ""]


def _has_tmdb_ids(raw: RawTable) -> bool:
    """Whether the `id` column is TMDb's. One that merely counts the rows is not."""
    if "tmdb" in raw or raw.heading_key("item") != "id":
        return False
    by_name = raw.origin.file.lower().startswith(("tmdb", "movies_metadata"))
    if not by_name and len(_TMDB_HEADINGS & raw.heading_keys) < 2:
        return False
    numbers = pd.to_numeric(_filled(raw, "item"), errors="coerce")
    return bool(numbers.count() > len(numbers) / 2 and numbers.max() - numbers.min() >= len(numbers))


def _holds_scores(raw: RawTable, site: str) -> bool:
    """Whether a column headed just `IMDb` or `TMDb` holds the site's scores, such as 8.5 or 8.5/10."""
    return raw.heading_key(site) == site and bool(_filled(raw, site).str.fullmatch(_SCORE).mean() > 0.5)


def _holds_opinions(raw: RawTable) -> bool:
    """Whether a plain rating column holds a person's marks: those of a diary, or whole or half ones to 10."""
    values = rating_values(_filled(raw, "rating"))
    marks = values.dropna()
    if 2 * len(marks) <= len(values):
        return False
    if "user" in raw or "letterboxduri" in raw.heading_keys:
        return True
    if _AVERAGE_HEADINGS & raw.heading_keys or re.search("imdb|tmdb|av", raw.heading_key("rating")):
        return False
    diary = re.search("rat|watch|view|seen|sehen|vule", raw.heading_key("rated_at"))
    return bool(diary or ((marks % 0.5 == 0) & (marks <= 10)).all())


def interpreted(raw: RawTable, *, ratings: bool | None = None) -> RawTable:
    """A list of films without the columns whose headings mislead, which then count as unread.

    `ratings` says whether its rating column is to be read; by default its headings and values decide.
    """
    wrong = [site for site in ("imdb", "tmdb") if _holds_scores(raw, site)]
    if "kind" in raw and (kinds(raw.table) == "").all():
        wrong.append("kind")
    if "address" in raw and not any(
        _filled(raw, "address").str.match(start).any() for start in SELF_EVIDENT_IDS.values()
    ):
        wrong.append("address")
    raw = raw.without(*(column for column in wrong if column not in raw.named))
    if _has_tmdb_ids(raw):
        raw = raw.assign(tmdb=raw.table["item"])
    if raw.heading_key("imdb") == "tconst" and "item" not in raw:  # the id column of IMDb's own tables
        raw = raw.assign(item=raw.table["imdb"])
    if ratings is not False:
        if "own_rating" in raw and "rating" not in raw.named:
            return _with_feedback(raw.renamed("own_rating", "rating"), "rating")
        if "rating" in raw and (ratings or "rating" in raw.named or _holds_opinions(raw)):
            return _with_feedback(raw, "rating")
        if "progress" in raw:
            return _with_feedback(raw, "progress")
        if "time_watched" in raw and "duration" in raw:
            return _with_feedback(raw.renamed("time_watched", "watched"), "watched")
    return raw.without(*_FEEDBACK, "user", "rated_at")


def _with_feedback(raw: RawTable, column: str) -> RawTable:
    """The list with only this one of the columns that may give feedback."""
    return raw.without(*(other for other in _FEEDBACK if other != column))
