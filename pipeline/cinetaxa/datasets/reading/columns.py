"""The columns of each kind of table, with the other headings that users give them, best first."""

ITEM_HEADINGS = ("movie id", "item id", "film id", "id movie", "id film", "title id", "show id")
LINK_COLUMNS = {
    "item": (*ITEM_HEADINGS, "id"),
    "imdb": (
        *("imdb id", "tconst", "const", "imdb title id", "imdb url", "imdb link", "movie imdb link"),
        *("imdb code", "imdb number"),
    ),
    "tmdb": ("tmdb id", "tmdb url", "tmdb link", "themoviedb id"),
}
CATALOGUE_COLUMNS = {
    **LINK_COLUMNS,
    "title": (
        *("movie title", "film title", "primary title", "title and year", "title year", "name"),
        *("movie name", "film name", "movie", "film", "titel", "filmtitel", "titre", "título", "titolo"),
        *("series title", "english title", "original title", "titles", "movies", "films", "names"),
        *("file name", "file", "folder", "path"),
    ),
    "year": (
        *("release year", "year released", "year of release", "movie year", "film year", "start year"),
        *("production year", "released year", "title year", "released", "release date", "date published"),
        *("jahr", "erscheinungsjahr", "année", "año", "anno", "ano", "yr"),
    ),
    "genres": ("genre", "movie genres", "listed in"),
    "description": ("overview", "plot", "synopsis", "summary", "abstract"),
    "kind": ("title type", "type", "media type", "content type", "typ", "tipo", "category"),
    "original_title": (
        *("original name", "orig title", "originaltitel", "titre original", "título original"),
        "titolo originale",
    ),
    "address": ("url", "link", "uri"),
}

# What ratings and taggings have in common.
EVENT_COLUMNS = {
    "user": (
        *("user id", "id user", "uid", "user name", "customer id", "customer", "viewer id", "viewer"),
        *("member id", "member", "person", "reviewer id", "reviewer", "profile id", "account id"),
    ),
    "item": (
        *(*ITEM_HEADINGS, "movie", "film", "iid", *LINK_COLUMNS["imdb"], "imdb", "tmdb id"),
        *("title", "movie title", "film title"),
    ),
    "timestamp": (
        *("time", "date", "date time", "ts", "unix time", "unix timestamp", "timestamp ms", "tstamp"),
        *("rated at", "rated on", "date rated", "rating date", "tagged at", "created at", "created"),
        *("watched at", "watched date", "viewed at", "played at", "started at", "start time", "when"),
    ),
    # HetRec spreads a time over six columns.
    **{f"date_{part}": () for part in ("year", "month", "day", "hour", "minute", "second")},
}
OWN_RATING_HEADINGS = ("your rating", "you rated", "my rating", "my score", "own rating", "rating10")
_SHARES = ("percent", "percentage", "pct", "fraction", "share", "ratio")
_SEEN = ("watched", "watch", "viewed", "view", "complete", "completed", "completion", "progress")
_PROGRESS_HEADINGS = (
    *("completion", "completion rate"),
    *(f"{share} {seen}" for share in _SHARES for seen in _SEEN),
    *(f"{seen} {share}" for share in _SHARES for seen in _SEEN),
)
_UNITS = ("seconds", "minutes", "ms", "sec", "min", "s")
RATING_COLUMNS = {
    **EVENT_COLUMNS,
    "rating": (
        "ratings",
        "user rating",
        *OWN_RATING_HEADINGS,
        "score",
        "stars",
        "rate",
        "liked",
        "like",
        "value",
    ),
    "progress": (*_PROGRESS_HEADINGS, "percent", "percentage"),
    "watched": (
        *("watch time", "time watched", "position", "view offset"),
        *(name for unit in _UNITS for name in (f"{unit} watched", f"watched {unit}", f"position {unit}")),
    ),
    "duration": (
        "runtime",
        "length",
        *(f"{name} {unit}" for name in ("duration", "runtime") for unit in _UNITS),
    ),
    "event": ("event type", "action"),
    "year": ("release year",),
}
TAGGING_COLUMNS = {**EVENT_COLUMNS, "tag": ("tags", "tag name", "tag text", "keyword", "label", "tag id")}

FILM_LIST_COLUMNS = {
    **CATALOGUE_COLUMNS,
    "user": EVENT_COLUMNS["user"],
    "rating": ("ratings", "user rating", "stars", "score", "bewertung"),
    "own_rating": OWN_RATING_HEADINGS,
    "progress": _PROGRESS_HEADINGS,
    "rated_at": ("date rated", "watched date", "date watched", "timestamp", *EVENT_COLUMNS["timestamp"]),
}
"""A list of films may also hold their ratings."""

GENRE_COLUMNS = {"item": LINK_COLUMNS["item"], "genres": CATALOGUE_COLUMNS["genres"]}
TAG_NAME_COLUMNS = {"id": ("tag id",), "tag": ("value", "name")}
