"""Telling by their names which files of a folder hold the films, the ratings and the other tables."""

import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

File = Path | zipfile.Path

_SUFFIXES = ("dat", "csv", "tsv", "txt", "parquet", "xlsx", "xls", "ods", "jsonl", "json", "item", "data")
_TABLE_NAME = re.compile(rf"([^.~].*?)\.({'|'.join(_SUFFIXES)})(?:\.(?:gz|bz2|xz|zst|zip))?")
_NOTES = ("readme", "licen", "copying")

# Each role goes to the first of its names that is present.
STEMS = {
    "films": (
        *("u.item", "movies", "films", "movie", "items", "titles", "catalogue", "catalog"),
        *("movies_metadata", "tmdb_5000_movies", "title.basics", "netflix_titles"),
    ),
    "ratings": (
        *("u.data", "ratings", "rating", "ratings_small", "user_ratedmovies-timestamps", "user_ratedmovies"),
        *("interactions", "views", "viewings", "events", "plays", "history", "watch_history"),
    ),
    "tags": ("user_taggedmovies-timestamps", "user_taggedmovies", "tags", "taggings", "tag"),
    "links": ("links", "link", "links_small"),
    "genres": ("movie_genres",),
}
_LETTERBOXD = ("ratings", "diary", "watched", "watchlist")


def tables_by_stem(files: Iterable[File]) -> dict[str, File]:
    """The files that are named like tables. Of several with one stem, the plainest format is taken."""
    named = [(found, file) for file in files if (found := _TABLE_NAME.fullmatch(file.name.lower()))]
    named.sort(key=lambda entry: (_SUFFIXES.index(entry[0][2]), len(entry[0][0])), reverse=True)
    return {
        found[0] if found[1] == "u" else found[1]: file
        for found, file in named
        if not found[1].startswith(_NOTES)
    }


def may_hold_data(file: File) -> bool:
    """Whether a user would want to hear that this file was not read."""
    return bool(tables_by_stem([file])) or file.name.lower().startswith(("ratings", "tags.", "movies."))


def files_by_role(tables: dict[str, File]) -> dict[str, File]:
    """The `films`, `ratings`, `tags`, `links`, `genres` and `tag names` among a folder's tables."""
    chosen = {role: [tables[stem] for stem in stems if stem in tables] for role, stems in STEMS.items()}
    roles = {role: files[0] for role, files in chosen.items() if files}
    if "tags" in tables and roles["tags"] is not tables["tags"]:  # HetRec's taggings give tags by number
        roles["tag names"] = tables["tags"]
    return roles


def letterboxd_lists(tables: dict[str, File]) -> list[File]:
    """The lists of films in a Letterboxd export, the current ratings first; none if it is no such export."""
    lists = [tables[stem] for stem in _LETTERBOXD if stem in tables]
    return lists if len(lists) > 1 or "profile" in tables else []
