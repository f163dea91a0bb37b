"""A small catalogue and a DBpedia-shaped source for it, which tests can edit."""

import random
from dataclasses import dataclass, field
from pathlib import Path

RESOURCE = "http://dbpedia.org/resource/"
SKOS = "http://www.w3.org/2004/02/skos/core#"
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
WORDS = ["Amber", "Basalt", "Cobalt", "Dune", "Ember", "Fjord", "Garnet", "Harbour", "Indigo", "Juniper"]
TITLES = {str(n): f"{WORDS[n % 10]} {('Road', 'Winter', 'Kingdom')[n // 10]}" for n in range(30)}


def category(name):
    return f"{RESOURCE}Category:{name}"


def _edges():
    edges = {("Comedy_films", "Film"), ("Drama_films", "Film")}
    return edges | {
        (f"{word}_films", "Comedy_films" if n < 5 else "Drama_films") for n, word in enumerate(WORDS)
    }


def _subjects():
    return {item: {f"{WORDS[int(item) % 10]}_films", f"{WORDS[int(item) // 3]}_films"} for item in TITLES}


@dataclass
class World:
    folder: Path
    titles: dict = field(default_factory=lambda: dict(TITLES))
    edges: set = field(default_factory=_edges)
    subjects: dict = field(default_factory=_subjects)
    labels: dict = field(default_factory=dict)
    seed: int = 0
    described: set = field(default_factory=lambda: {"people", "abstracts"})
    more_ratings: list = field(default_factory=list)
    """`(user, item, rating)`, later than the drawn ratings."""
    rated: list | None = None
    """The films that ratings are drawn for; by default, all."""

    @property
    def data(self):
        return self.folder / "films"

    @property
    def source(self):
        return self.folder / "dbpedia.nt"

    def write(self):
        self.data.mkdir(parents=True, exist_ok=True)
        films = [f"{item},{title} (1990),Drama\n" for item, title in self.titles.items()]
        (self.data / "movies.csv").write_text("movieId,title,genres\n" + "".join(films))
        draw, rated = random.Random(self.seed), self.rated or self.titles
        ratings = [
            f"{user},{item},{draw.randint(1, 5)},{1_000_000_000 + step}\n"
            for user in range(1, 26)
            for step, item in enumerate(draw.sample(sorted(rated), min(9, len(rated))))
        ]
        ratings += [f"{user},{item},{rating},1100000000\n" for user, item, rating in self.more_ratings]
        (self.data / "ratings.csv").write_text("userId,movieId,rating,timestamp\n" + "".join(ratings))
        self.source.write_text("".join(sorted(self.triples())), encoding="utf-8")
        return self

    def without(self, *items):
        """Leave films out of the catalogue, though not out of the source, until `add` brings them."""
        self.titles = {item: title for item, title in self.titles.items() if item not in items}
        self.rated = list(self.titles)
        return self.write()

    def add(self, item):
        self.titles[item] = TITLES[item]
        self.more_ratings += [(1, item, 5), (2, item, 5)]
        return self.write()

    def triples(self):
        for child, parent in self.edges:
            yield f"<{category(child)}> <{SKOS}broader> <{category(parent)}> .\n"
        for name, label in self.labels.items():
            yield f'<{category(name)}> <{LABEL}> "{label}"@en .\n'
        for item, names in self.subjects.items():
            page = f"<{RESOURCE}{TITLES[item].replace(' ', '_')}_(1990_film)>"
            yield f"{page} <{TYPE}> <http://dbpedia.org/ontology/Film> .\n"
            yield f'{page} <{LABEL}> "{TITLES[item]} (1990 film)"@en .\n'
            if "people" in self.described:
                yield f"{page} <http://dbpedia.org/ontology/director> <{RESOURCE}No_{int(item) % 4}> .\n"
            if "abstracts" in self.described:
                yield f'{page} <http://dbpedia.org/ontology/abstract> "A film set in {TITLES[item]}."@en .\n'
            for name in names:
                yield f"{page} <http://purl.org/dc/terms/subject> <{category(name)}> .\n"

    def freebase(self):
        """The same films as Freebase states them, with two genres."""
        ns = "http://rdf.freebase.com/ns/"
        facts = [("m.g0", "media_common.media_genre.child_genres", f"<{ns}m.g1>")]
        for n, name in enumerate(("Drama", "Melodrama")):
            facts += [
                (f"m.g{n}", "type.object.type", f"<{ns}film.film_genre>"),
                (f"m.g{n}", "type.object.name", f'"{name}"@en'),
            ]
        for item, title in TITLES.items():
            facts += [
                (f"m.f{item}", "type.object.type", f"<{ns}film.film>"),
                (f"m.f{item}", "type.object.name", f'"{title}"@en'),
                (f"m.f{item}", "film.film.initial_release_date", '"1990"'),
                (f"m.f{item}", "film.film.genre", f"<{ns}m.g{int(item) % 2}>"),
            ]
        return "".join(
            f"<{ns}{subject}> <{ns}{predicate}> {value} .\n" for subject, predicate, value in facts
        )

    def run(self, *more):
        """The arguments of `run` on this world."""
        return "run", self.data, "--dbpedia", self.source, "--model", "popular", *more
