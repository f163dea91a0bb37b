"""The bundled sample: well-known films, two small sources about them, and simulated users."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from cinetaxa.datasets.sample.audience import simulate
from cinetaxa.datasets.sample.facts import FOLDER, read_facts
from cinetaxa.datasets.sample.triples import dbpedia, freebase
from cinetaxa.files import write_text

__all__ = ["write_sample"]


def _csv(header: str, rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header.split(","), *rows])
    return text.getvalue()


def write_sample(folder: str | Path) -> None:
    """Write `films/`, laid out as a MovieLens edition, and the sources `dbpedia/` and `freebase/`.

    The bytes are the same every time.
    """
    facts = read_facts()
    ratings, taggings = simulate(facts)
    movies = [(film.item, film.title, "|".join(facts.genres_of(film))) for film in facts.films]
    files = {
        "films/movies.csv": _csv("movieId,title,genres", movies),
        "films/links.csv": _csv(
            "movieId,imdbId,tmdbId", [(film.item, film.imdb, "") for film in facts.films]
        ),
        "films/ratings.csv": _csv("userId,movieId,rating,timestamp", ratings),
        "films/tags.csv": _csv("userId,movieId,tag,timestamp", taggings),
        "films/README.md": (FOLDER / "README.md").read_text("utf-8"),
    }
    for source, parts in (("dbpedia", dbpedia(facts)), ("freebase", freebase(facts))):
        files |= {f"{source}/{name}.nt": "".join(sorted(set(lines))) for name, lines in parts.items()}
    for name, text in files.items():
        write_text(Path(folder) / name, text)
