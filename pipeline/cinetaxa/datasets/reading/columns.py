"""The kinds of table, each with its columns and the other headings that users give them, best first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Columns = Mapping[str, Sequence[str]]
"""Canonical column -> the other spellings of its heading, best first."""


@dataclass(frozen=True)
class TableKind:
    """One kind of table.

    Attributes:
        role: Its name in `dataset.toml`.
        required: The columns that it must have.
        order: The columns of MovieLens's own file, which has no header. The last may be absent.
        long: Whether it is usually long and regular, so that Arrow is tried first.
    """

    role: str
    columns: Columns
    required: Sequence[str]
    order: Sequence[str] = ()
    long: bool = False


def _headings(listed: str) -> tuple[str, ...]:
    return tuple(heading.strip() for heading in listed.split(","))


def _pairs(firsts: str, seconds: str) -> tuple[str, ...]:
    """The headings of one word from each list, in either order."""
    words = [(first, second) for first in _headings(firsts) for second in _headings(seconds)]
    return tuple(" ".join(order) for pair in words for order in (pair, pair[::-1]))


_ITEM = _headings("movie id, item id, film id, id movie, id film, title id, show id")
_IMDB = _headings(
    "imdb id, tconst, const, imdb title id, imdb url, imdb link, movie imdb link, imdb code, imdb number"
)
_USER = _headings("""user id, id user, uid, user name, customer id, customer, viewer id, viewer, member id,
    member, person, reviewer id, reviewer, profile id, profile name, account id""")
_SEEN_ON = (
    *_pairs("rated, rating, watched, watch, viewed, view, seen", "date"),
    *_headings("""rated at, rated on, watched at, watched on, viewed at, seen on, played at, gesehen am,
        bewertet am, vu le"""),
)
_TIME = (
    *_headings("time, date, date time, ts, unix time, unix timestamp, timestamp ms, tstamp"),
    *_SEEN_ON,
    *_headings("tagged at, created at, created, started at, start time, event time, when, datum"),
)
_OWN_RATING = _headings("your rating, you rated, my rating, my score, own rating, meine bewertung, rating10")
_PROGRESS = (
    *_headings("completion, completion rate"),
    *_pairs(
        "percent, percentage, pct, fraction, share, ratio",
        "watched, watch, viewed, view, complete, completed, completion, progress",
    ),
)
_UNITS = "seconds, minutes, ms, secs, mins, sec, min, s"
_WATCH_TIME = "watch time, time watched, watch duration, view duration, play duration, play time"
_WATCHED = (*_headings(_WATCH_TIME), *_pairs(f"watched, viewed, played, {_WATCH_TIME}", _UNITS))
_RUNTIME = "runtime, duration, length, running time, laufzeit, durée"
_DURATION = (*_headings(_RUNTIME), *_pairs(_RUNTIME, _UNITS))

_LINK_COLUMNS = {
    "item": (*_ITEM, "id"),
    "imdb": _IMDB,
    "tmdb": _headings("tmdb id, tmdb url, tmdb link, themoviedb id"),
}
CATALOGUE_COLUMNS = {
    **_LINK_COLUMNS,
    "title": _headings("""movie title, film title, primary title, title and year, title year, name,
        movie name, film name, movie, film, titel, filmtitel, titre, titre du film, título, titolo,
        series title, english title, original title, titles, movies, films, names, file name, file, folder,
        path"""),
    "year": _headings("""release year, year released, year of release, movie year, film year, start year,
        production year, released year, title year, released, release date, original release date,
        date published, jahr, erscheinungsjahr, produktionsjahr, année, annee, année de sortie,
        date de sortie, año, anno, ano, yr"""),
    "genres": _headings("genre, movie genres, listed in, género, genere"),
    "description": _headings(
        "overview, plot, synopsis, summary, abstract, movie info, beschreibung, handlung, inhalt, résumé"
    ),
    "kind": _headings("title type, type, media type, content type, typ, tipo, category"),
    "original_title": _headings(
        "original name, orig title, originaltitel, titre original, título original, titolo originale"
    ),
    "address": _headings("url, link, uri"),
}
_EVENT_COLUMNS = {
    "user": _USER,
    "item": (
        *_ITEM,
        "movie",
        "film",
        "iid",
        *_IMDB,
        *_headings("imdb, tmdb id, title, movie title, film title"),
    ),
    "timestamp": _TIME,
    # HetRec spreads a time over six columns.
    **{f"date_{part}": () for part in ("year", "month", "day", "hour", "minute", "second")},
}
TAGGING_COLUMNS = {**_EVENT_COLUMNS, "tag": _headings("tags, tag name, tag text, keyword, label, tag id")}
_RATING_COLUMNS = {
    **_EVENT_COLUMNS,
    "rating": ("ratings", "user rating", *_OWN_RATING, *_headings("score, stars, rate, liked, like, value")),
    "progress": (*_PROGRESS, *_headings("percent, percentage, completed, finished")),
    "watched": (*_WATCHED, "position", "view offset", *_pairs("position", _UNITS)),
    "duration": _DURATION,
    "event": ("event type", "action"),
    "year": ("release year",),
}
# A list of films may also hold their ratings or viewings.
_FILM_LIST_COLUMNS = {
    **CATALOGUE_COLUMNS,
    "user": _USER,
    "rating": _headings("ratings, user rating, stars, score, bewertung, sterne, note, nota, voto"),
    "own_rating": _OWN_RATING,
    "progress": _PROGRESS,
    "time_watched": _WATCHED,
    "duration": _DURATION,
    "rated_at": (*_SEEN_ON, "timestamp", *_TIME),
}

FILMS = TableKind("films", _FILM_LIST_COLUMNS, (), ("item", "title", "genres"))
RATINGS = TableKind(
    "ratings", _RATING_COLUMNS, ("user", "item"), ("user", "item", "rating", "timestamp"), True
)
TAGS = TableKind("tags", TAGGING_COLUMNS, ("user", "item", "tag"), ("user", "item", "tag", "timestamp"), True)
LINKS = TableKind("links", _LINK_COLUMNS, ("item",), long=True)
GENRES = TableKind(
    "genres", {name: CATALOGUE_COLUMNS[name] for name in ("item", "genres")}, ("item", "genres")
)
TAG_NAMES = TableKind("tag names", {"id": ("tag id",), "tag": ("value", "name")}, ("id", "tag"))
