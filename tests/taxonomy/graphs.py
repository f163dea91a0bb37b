"""Small category graphs, written as `child parent` pairs of local names, and walks over them."""

import random
import tempfile
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from cinetaxa.sparql import Access, open_source
from cinetaxa.taxonomy import Taxonomy, extract, film_taxonomy, load_recipe

CATEGORY = "http://dbpedia.org/resource/Category:"
FILM = "http://dbpedia.org/resource/"
BROADER = "http://www.w3.org/2004/02/skos/core#broader"
SUBJECT = "http://purl.org/dc/terms/subject"
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
DBPEDIA = load_recipe("dbpedia")


def pairs(text):
    return [tuple(pair.split()) for pair in text.split(",")]


def triples(edges, films=None, labels=None):
    lines = [f"<{CATEGORY}{child}> <{BROADER}> <{CATEGORY}{parent}> .\n" for child, parent in edges]
    for film, categories in (films or {}).items():
        lines += [f"<{FILM}{film}> <{SUBJECT}> <{CATEGORY}{category}> .\n" for category in categories]
    lines += [f'<{CATEGORY}{name}> <{LABEL}> "{label}"@en .\n' for name, label in (labels or {}).items()]
    return "".join(lines)


@contextmanager
def source_of(turtle):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "graph.ttl")
        file.write_text(turtle, encoding="utf-8")
        with open_source([str(file)], Access(Path(folder, "cache"))) as source:
            yield source


def walked(edges, recipe=DBPEDIA, labels=None, **options):
    with source_of(triples(edges, labels=labels)) as source:
        return extract(recipe.with_options(**options), source)


def for_films(edges, films, recipe=DBPEDIA, labels=None, **options):
    with source_of(triples(edges, films, labels)) as source:
        return film_taxonomy(recipe.with_options(**options), source, [FILM + film for film in films])


def downward(recipe):
    return recipe.model_copy(update={"queries": recipe.queries.model_copy(update={"parents": None})})


def short(iris):
    return sorted(iri.removeprefix(CATEGORY) for iri in iris)


def short_edges(edges):
    return sorted((child.removeprefix(CATEGORY), parent.removeprefix(CATEGORY)) for child, parent in edges)


def edges_of(taxonomy):
    return [(child, parent) for child, parents in taxonomy.parents.items() for parent in parents]


def built(edges, orphans=(), **fields):
    """A taxonomy under `Film`, made without a walk."""
    parents = {name: [] for name in sorted({"Film", *orphans, *(name for edge in edges for name in edge)})}
    for child, parent in sorted(set(edges)):
        parents[child].append(parent)
    fields.setdefault("labels", {name: name for name in parents})
    return Taxonomy("test", ("Film",), {name: tuple(own) for name, own in parents.items()}, **fields)


def drifting(seed):
    """A deep graph with shortcuts, cycles, self-loops, excluded branches and parts that reach no root."""
    draw = random.Random(seed)
    size = draw.randint(5, 70)
    kinds = ["{}_films"] * 12 + ["{}_actors", "{}_stubs"]
    names = ["Film", "N1_films", *(draw.choice(kinds).format(f"N{number}") for number in range(2, size))]
    edges = {(names[1], "Film")}
    for number in range(2, size):
        if draw.random() < 0.9:
            edges.add((names[number], names[draw.randrange(max(0, number - 3), number)]))
    for _ in range(draw.randint(0, size)):
        edges.add((draw.choice(names), draw.choice(names)))
    films = {f"F{number}": draw.sample(names, 2) for number in range(draw.randint(1, 3))}
    return sorted(edges), films


def random_dag(seed):
    draw = random.Random(seed)
    names = ["Film", *(f"C{number}" for number in draw.sample(range(99), draw.randint(1, 40)))]
    return built(
        [
            (name, draw.choice(names[max(0, number - draw.choice([3, 40])) : number]))
            for number, name in enumerate(names)
            for _ in range(draw.randint(1, 3) if number else 0)
        ]
    )


def chain(length, shortcuts=False):
    names = ["Film", *(f"C{number}" for number in range(1, length + 1))]
    edges = list(zip(names[1:], names, strict=False))
    return edges + [(name, "Film") for name in names[2:]] * shortcuts


def ladder(levels):
    """Two concepts a level, each under both of the level above: 2 ** levels paths."""
    rungs = [["Film"], *([f"A{level}", f"B{level}"] for level in range(1, levels + 1))]
    return [(low, high) for above, below in pairwise(rungs) for low in below for high in above]
