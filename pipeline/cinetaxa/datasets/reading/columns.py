"""The columns of each kind of table, with the other headings that users give them, best first."""

ITEM_HEADINGS = ("movie id", "item id", "film id", "id movie", "id film", "title id")
LINK_COLUMNS = {
    "item": (*ITEM_HEADINGS, "id"),
    "imdb": ("imdb id", "tconst", "const", "imdb url", "imdb link"),
    "tmdb": ("tmdb id",),
}
CATALOGUE_COLUMNS = {
    **LINK_COLUMNS,
    "title": (
        *("movie title", "film title", "primary title", "title and year", "title year", "name"),
        *("movie name", "film name", "movie", "film", "titel", "titre", "título", "titolo"),
        *("original title", "titles", "movies", "films"),
    ),
    "year": (
        *("release year", "year released", "year of release", "movie year", "film year", "start year"),
        *("production year", "released", "release date", "jahr", "année", "año", "anno", "ano", "yr"),
    ),
    "genres": ("genre", "movie genres"),
    "description": ("overview", "plot", "synopsis", "summary", "abstract"),
}
# What ratings and taggings have in common.
EVENT_COLUMNS = {
    "user": (
        *("user id", "id user", "uid", "user name", "customer id", "customer", "viewer id", "viewer"),
        *("member id", "member", "person", "reviewer id", "reviewer"),
    ),
    "item": (*ITEM_HEADINGS, "movie", "film", "iid", "title"),
    "timestamp": (
        *("time", "date", "date time", "ts", "unix time", "unix timestamp", "timestamp ms", "tstamp"),
        *("rated at", "rated on", "date rated", "rating date", "tagged at", "created at", "created"),
        *("watched at", "watched date", "when"),
    ),
}
RATING_COLUMNS = {
    **EVENT_COLUMNS,
    "rating": ("ratings", "user rating", "your rating", "score", "stars", "rate", "liked", "like", "value"),
}
TAGGING_COLUMNS = {**EVENT_COLUMNS, "tag": ("tags", "tag name", "tag text", "keyword", "label")}
