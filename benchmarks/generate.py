"""Generates data shaped like the large MovieLens editions, with a DBpedia-shaped source that fits it.

    python -m benchmarks.generate FOLDER --multiple 32
    cinetaxa run FOLDER/films --dbpedia FOLDER/dbpedia

A multiple counts millions of ratings. At 1, 10 and 32 there are as many users and films as in ML-1M,
ML-10M and ML-32M; other multiples lie on the same curve. Everything is invented, so the data serves to
measure time and memory, and says nothing about accuracy.
"""

import argparse
import gzip
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count as count_from, product
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
from pyarrow import csv

from cinetaxa.rdf import DCTERMS, RDF, RDFS, SKOS

# Millions of ratings: users, films, taggings. ML-1M has no tags, so it gets ML-10M's share.
_SIZES = {1: (6_040, 3_883, 9_558), 10: (69_878, 10_681, 95_580), 32: (200_948, 87_585, 2_000_072)}
_GENRES = "Action Adventure Animation Children Comedy Crime Documentary Drama Fantasy Film-Noir Horror"
_GENRES += " Musical Mystery Romance Sci-Fi Thriller War Western"
_TOPICS = 72
_MIN_RATINGS = 20
_FIRST_DAY, _LAST_DAY = 820_454_400, 1_697_000_000
_USERS_AT_ONCE = 4_000

_DBR, _DBO = "http://dbpedia.org/resource/", "http://dbpedia.org/ontology/"
_TYPE, _LABEL, _SUBJECT, _BROADER = (
    term.n3() for term in (RDF.type, RDFS.label, DCTERMS.subject, SKOS.broader)
)


@dataclass(frozen=True)
class DataSizes:
    """The numbers of ratings, users, films and taggings to generate."""

    ratings: int
    users: int
    films: int
    taggings: int

    @classmethod
    def of(cls, multiple: float) -> Self:
        """The sizes for so many million ratings.

        Between the editions they follow a power law. Beyond them, films grow as the root of the ratings.
        """
        inside = min(max(multiple, 1), 32)
        users, films, taggings = (
            np.exp(np.interp(np.log(inside), np.log(list(_SIZES)), np.log(known)))
            for known in zip(*_SIZES.values(), strict=True)
        )
        rest = multiple / inside
        counts = multiple * 1e6, max(users * rest, 2), max(films * rest**0.5, 400), taggings * rest
        return cls(*(round(count) for count in counts))


def _zipf(rng: np.random.Generator, choices: int, size: int | tuple[int, ...]) -> np.ndarray:
    """Draws from 0 to `choices` - 1 by Zipf's law."""
    return ((choices + 1) ** rng.random(size)).astype(np.int64) - 1


def _phrases(rng: np.random.Generator, words: np.ndarray, count: int, longest: int) -> list[str]:
    drawn = words[_zipf(rng, len(words) - 20, (count, longest)) + rng.integers(20, size=(count, longest))]
    lengths = rng.integers((longest + 1) // 2, longest + 1, count)
    return [" ".join(row[:length]) for row, length in zip(drawn.tolist(), lengths, strict=True)]


class GeneratedFilms:
    """Films, each with a topic that decides who watches it, how it is tagged and how it is filed."""

    def __init__(self, rng: np.random.Generator, size: int) -> None:
        syllables = ["".join(pair) for pair in product("bdfgklmnprstvz", "aeiou")]
        self.words = np.array(["".join(word) for word in rng.choice(syllables, (30_000, 3))])
        self.years = np.maximum(2023 - rng.exponential(22, size).astype(int), 1900)
        self.names = [name.title() for name in _phrases(rng, self.words, size, 4)]
        for remake in np.flatnonzero(rng.random(size) < 0.04):
            self.names[remake] = self.names[rng.integers(size)]
        self.has_article = rng.random(size) < 0.2
        self.topics = rng.permutation(size) % _TOPICS
        self.quality = rng.normal(0, 0.45, size)
        # A flat head and a steep tail: in the large editions the median film has a handful of ratings.
        self.popularity = (rng.permutation(size) + 500.0) ** -2.2
        self.quality += 0.06 * np.log(self.popularity / self.popularity.max()) + 0.2
        self.by_topic = np.argsort(self.topics, kind="stable")
        self.topic_starts = np.searchsorted(self.topics[self.by_topic], np.arange(_TOPICS + 1))
        self.cumulative = np.append(0, np.cumsum(self.popularity[self.by_topic]))

    def __len__(self) -> int:
        return len(self.years)

    def draw(self, rng: np.random.Generator, topics: np.ndarray) -> np.ndarray:
        """One film by popularity from each topic; from all films where the topic is -1."""
        bounds = self.cumulative[self.topic_starts]
        low = np.where(topics < 0, 0, bounds[topics])
        high = np.where(topics < 0, bounds[-1], bounds[topics + 1])
        places = np.searchsorted(self.cumulative, rng.uniform(low, high), "right") - 1
        return self.by_topic[np.minimum(places, len(self) - 1)]

    def movies(self) -> pa.Table:
        genres = _GENRES.split()
        titles = [
            f"{name}{', The' * bool(article)} ({year})"
            for name, article, year in zip(self.names, self.has_article, self.years, strict=True)
        ]
        kinds = ["|".join(sorted({genres[topic % 18], genres[topic * 7 // 5 % 18]})) for topic in self.topics]
        return pa.table({"movieId": np.arange(1, len(self) + 1), "title": titles, "genres": kinds})


def _activity(rng: np.random.Generator, sizes: DataSizes) -> np.ndarray:
    """The number of ratings of each user: at least 20, with a long tail, and `sizes.ratings` in all."""
    counts = np.full(sizes.users, _MIN_RATINGS)
    weights, most = rng.lognormal(0, 1.3, sizes.users), sizes.films * 3 // 5
    while (left := sizes.ratings - counts.sum()) > 0 and (room := weights * (counts < most)).any():
        counts = np.minimum(counts + rng.multinomial(left, room / room.sum()), most)
    return counts


def _histories(rng: np.random.Generator, films: GeneratedFilms, counts: np.ndarray) -> dict[str, np.ndarray]:
    """The ratings of some users, each of whom drifts from two early topics to two late ones."""
    tastes = rng.integers(_TOPICS, size=(len(counts), 4))
    pairs, finished, missing = np.empty(0, np.int64), [], counts
    for attempt in count_from():
        users = np.repeat(np.arange(len(counts)), missing)
        topics = np.where(rng.random(len(users)) < 0.5, tastes[users, rng.integers(4, size=len(users))], -1)
        # Heavy users run out of popular films, and end up anywhere in the catalogue.
        drawn = films.draw(rng, topics) if attempt < 12 else rng.integers(len(films), size=len(users))
        pairs = np.sort(np.append(pairs, users * len(films) + drawn))
        pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])]
        owners = pairs // len(films)
        missing = np.where(missing, counts - np.bincount(owners, minlength=len(counts)), 0)
        finished.append(pairs[missing[owners] == 0])
        pairs = pairs[missing[owners] > 0]
        if not missing.any():
            break
    users, items = np.divmod(np.sort(np.concatenate(finished)), len(films))
    fits = tastes[users] == films.topics[items, None]
    early, late = fits[:, :2].any(axis=1), fits[:, 2:].any(axis=1)
    mean_rating = 3.3 + rng.normal(0, 0.4, len(counts))[users] + films.quality[items] + 0.6 * (early | late)
    moment = rng.random(len(users)) ** np.select([early, late], [2.0, 0.5], 1.0)
    starts = rng.uniform(_FIRST_DAY, _LAST_DAY, len(counts))
    spans = np.minimum(rng.lognormal(13, 3, len(counts)), _LAST_DAY - starts)
    return {
        "userId": users,
        "movieId": items,
        "rating": np.clip(np.round(2 * rng.normal(mean_rating, 0.8)) / 2, 0.5, 5),
        "timestamp": (starts[users] + moment * spans[users]).astype(np.int64),
    }


def _taggings(
    rng: np.random.Generator,
    films: GeneratedFilms,
    rated: dict[str, np.ndarray],
    count: int,
    vocabulary: pa.Array,
) -> dict[str, object]:
    """Taggings of rated films. A few users write most of them, and half follow the film's topic."""
    tagging_rate = rng.lognormal(0, 2, rated["userId"][-1] + 1)
    weights = (tagging_rate * (rng.random(len(tagging_rate)) < 0.08) + 1e-9)[rated["userId"]]
    rows = np.sort(rng.choice(len(weights), count, p=weights / weights.sum()))
    items = rated["movieId"][rows]
    topical = _zipf(rng, len(vocabulary) // _TOPICS, count) * _TOPICS + films.topics[items]
    tags = np.where(rng.random(count) < 0.5, topical, _zipf(rng, len(vocabulary), count))
    return {
        "userId": rated["userId"][rows],
        "movieId": items,
        "tag": vocabulary.take(tags),
        "timestamp": rated["timestamp"][rows] + rng.integers(600, size=count),
    }


def _write_events(rng: np.random.Generator, films: GeneratedFilms, sizes: DataSizes, folder: Path) -> None:
    counts = _activity(rng, sizes)
    vocabulary = pa.array(_phrases(rng, films.words, max(sizes.taggings // 10, 2 * _TOPICS), 2))
    tagged = np.append(0, np.cumsum(counts)) * sizes.taggings // counts.sum()
    with (folder / "ratings.csv").open("wb") as ratings, (folder / "tags.csv").open("wb") as tags:
        for first in range(0, sizes.users, _USERS_AT_ONCE):
            last = min(first + _USERS_AT_ONCE, sizes.users)
            rated = _histories(rng, films, counts[first:last])
            written = _taggings(rng, films, rated, tagged[last] - tagged[first], vocabulary)
            for stream, rows in ((ratings, rated), (tags, written)):
                if not first:
                    stream.write(",".join(rows).encode() + b"\n")
                ids = {"userId": rows["userId"] + first + 1, "movieId": rows["movieId"] + 1}
                options = csv.WriteOptions(include_header=False, quoting_style="none")
                csv.write_csv(pa.table(rows | ids), stream, options)


def _page(name: str) -> str:
    return f"<{_DBR}{name.replace(' ', '_')}>"


def _hierarchy(
    rng: np.random.Generator, films: GeneratedFilms, themes: list[str]
) -> Iterator[tuple[str, str]]:
    """Pairs of a category and its parent.

    Theme `n` belongs to topic `n % _TOPICS`. Some have two parents, or lie on a cycle.
    """
    genres = [f"{genre} films" for genre in _GENRES.split()]
    yield from [("Films", "Film"), ("Films by genre", "Films"), ("Films by year", "Films")]
    yield from ((genre, "Films by genre") for genre in genres)
    for year in np.unique(films.years):
        yield from [(f"{year} films", f"{year // 10}0s films"), (f"{year // 10}0s films", "Films by year")]
    for number, theme in enumerate(themes):
        rank, topic = divmod(number, _TOPICS)
        parent = themes[(rank - 1) // 4 * _TOPICS + topic] if rank else genres[topic % 18]
        yield theme, parent
        if rank and rng.random() < 0.3:
            yield theme, themes[rng.integers(max(rank // 4, 1) * _TOPICS)]
        if rank > 4 and rng.random() < 0.005:
            yield parent, theme


def _triples(
    rng: np.random.Generator, films: GeneratedFilms, imdb: list[str]
) -> Iterator[tuple[str, str, str]]:
    """The source's triples. As in DBpedia, some films have no page, and namesakes carry their year."""
    size = len(films)
    ranks = max(size // _TOPICS, 2)
    themes = [f"Films about {word} {n}" for n, word in enumerate(rng.choice(films.words, ranks * _TOPICS))]
    for child, parent in dict.fromkeys(_hierarchy(rng, films, themes)):
        yield _page(f"Category:{child}"), _BROADER, _page(f"Category:{parent}")
    topics = np.where(rng.random((size, 16)) < 0.5, films.topics[:, None], _zipf(rng, _TOPICS, (size, 16)))
    filed = _zipf(rng, ranks, (size, 16)) * _TOPICS + topics
    people = rng.integers(size, size=(size, 4)) // rng.integers(1, 8, (size, 4))
    plots = _phrases(rng, films.words, size, 40)
    taken: set[str] = set()
    for film in np.flatnonzero(rng.random(size) < 0.95):
        name, year = "The " * bool(films.has_article[film]) + films.names[film], films.years[film]
        label = f"{name} ({year} film)" if name in taken else name
        if label in taken:
            continue
        taken.add(label)
        page = _page(label)
        yield from [(page, _TYPE, f"<{_DBO}Film>"), (page, _LABEL, f'"{label}"@en')]
        yield page, f"<{_DBO}abstract>", f'"{name} is a {year} film about {plots[film]}."@en'
        categories = [f"{year} films", *(themes[theme] for theme in filed[film, : rng.integers(4, 17)])]
        yield from ((page, _SUBJECT, _page(f"Category:{category}")) for category in dict.fromkeys(categories))
        for role, person in zip(("director", "starring", "starring", "writer"), people[film], strict=True):
            yield page, f"<{_DBO}{role}>", _page(f"Person {person}")
        if rng.random() < 0.3:
            yield page, f"<{_DBO}imdbId>", f'"{imdb[film]}"'


def _write_triples(triples: Iterable[tuple[str, str, str]], path: Path) -> None:
    text = "".join(f"{subject} {predicate} {value} .\n" for subject, predicate, value in triples)
    path.write_bytes(gzip.compress(text.encode(), compresslevel=1, mtime=0))


def generate(folder: Path, multiple: float, *, seed: int = 0) -> DataSizes:
    """Write `films/`, laid out as a CSV edition, and the source `dbpedia/`. A seed fixes the bytes."""
    sizes, rng = DataSizes.of(multiple), np.random.default_rng(seed)
    for name in ("films", "dbpedia"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    films = GeneratedFilms(rng, sizes.films)
    movies = films.movies()
    imdb = [str(900_000_000 + film) for film in range(len(films))]  # far above any real id
    csv.write_csv(movies, folder / "films" / "movies.csv")
    links = pa.table({"movieId": movies["movieId"], "imdbId": imdb, "tmdbId": pa.nulls(len(films))})
    csv.write_csv(links, folder / "films" / "links.csv")
    (folder / "films" / "README.txt").write_text(f"Generated data (multiple {multiple:g}, seed {seed}).\n")
    _write_events(rng, films, sizes, folder / "films")
    _write_triples(_triples(rng, films, imdb), folder / "dbpedia" / "generated.nt.gz")
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--multiple", type=float, default=1, help="millions of ratings (default: 1)")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not 0.001 <= arguments.multiple <= 1000:
        parser.error("--multiple must lie between 0.001 and 1000")
    print(generate(arguments.folder, arguments.multiple, seed=arguments.seed))


if __name__ == "__main__":
    main()
