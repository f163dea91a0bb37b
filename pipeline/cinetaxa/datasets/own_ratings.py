"""One person's exported ratings, matched to the films of a dataset."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cinetaxa.datasets.building.catalogue import film_rows
from cinetaxa.datasets.building.feedback import feedback_column, listed_ratings
from cinetaxa.datasets.building.ratings import build_ratings
from cinetaxa.datasets.building.site_exports import interpreted
from cinetaxa.datasets.building.values import optional_text, rating_values
from cinetaxa.datasets.dataset import Dataset
from cinetaxa.datasets.locating.data_files import open_data
from cinetaxa.datasets.reading.film_lists import raw_film_list
from cinetaxa.datasets.scales import Scale
from cinetaxa.datasets.titles.matching import match_to_catalogue
from cinetaxa.errors import InputError


@dataclass(frozen=True, eq=False)
class OwnRatings:
    """One person's ratings of a dataset's films.

    Attributes:
        ratings: `item`, `rating` (on the dataset's scale) and `timestamp`. One row a film, oldest first.
        unmatched: `line`, `title` and `cause` of each rated row that fits no film, or several.
        scale: The scale of the person's file.
    """

    ratings: pd.DataFrame
    unmatched: pd.DataFrame
    scale: Scale


def _rescaled(ratings: pd.Series, own: Scale, target: Scale) -> pd.Series:
    """Ratings on another scale. Four stars stay four, whether or not a scale has half stars."""
    if own.high != target.high:
        ratings = target.low + (ratings - own.low) * (target.high - target.low) / (own.high - own.low)
    return ratings.clip(target.low, target.high).astype("float32")


def _fitting_films(films: pd.DataFrame, items: pd.DataFrame) -> list[list[str]]:
    """The ids that fit each row. A row's own id counts if nothing else names its film, or among namesakes."""
    known, bare = set(items["item"]), (films[["title", "imdb", "tmdb"]] == "").all(axis="columns")
    return [
        [item] if item in fits or (unnamed and item in known) else fits
        for item, unnamed, fits in zip(films["item"], bare, match_to_catalogue(films, items), strict=True)
    ]


def read_own_ratings(path: str | Path, dataset: Dataset) -> OwnRatings:
    """Read one person's ratings, and match them to a dataset's films by IMDb or TMDb id, else title and year.

    Args:
        path: An export of Letterboxd (a file, or the whole zip), IMDb or TMDb, or any table with a rating
            column and titles, outside ids or the dataset's own ids. Rows with no rating are passed over.
        dataset: Gives the films and the scale.
    """
    with open_data(Path(path)) as files:
        config = files.config
        raw = interpreted(raw_film_list(files.roles["films"], config, by_own_id=True), ratings=True)
    table, origin = raw.table, raw.origin
    table = table[optional_text(table, feedback_column(raw) or "rating") != ""]
    if table.empty:
        raise InputError(
            f'{origin.name} holds no ratings: expected a column headed "Rating" or "Your Rating".'
        )
    if "user" in table and (users := table["user"].nunique()) > 1:
        raise InputError(f"{origin.name} holds the ratings of {users:,} users; give those of one.")
    films = origin.build(table, film_rows)
    fits = pd.Series(_fitting_films(films, dataset.items), films.index)
    matched = fits.str.len() == 1
    # An unmatched row still shows the scale, so it stays in under an id that no film has.
    rows = listed_ratings(
        raw, films.assign(item=fits.str[0].where(matched, "unmatched line " + films.index.astype("str")))
    )
    stars = dataset.scale.high > 5 and rating_values(optional_text(table, "rating")).max() <= 5
    rated, scale = build_ratings(rows, config, likely=None if stars else dataset.scale)
    rated = rated[matched[rated.index]].sort_values("timestamp", kind="stable")
    ratings = rated.assign(
        item=rated["item"].astype("str"), rating=_rescaled(rated["rating"], scale, dataset.scale)
    )
    unmatched = pd.DataFrame(
        {
            "line": films.index,
            "title": films["title"].mask(films["title"] == "", films["item"]),
            "cause": [f"fits {len(found)} films" if found else "not in the catalogue" for found in fits],
        }
    )
    return OwnRatings(
        ratings.drop(columns="user").reset_index(drop=True), unmatched[~matched].reset_index(drop=True), scale
    )
