"""Small catalogues and sources, written as each film's categories."""

from collections import Counter

import networkx
import pandas as pd
import pyoxigraph

from cinetaxa.datasets import Dataset
from cinetaxa.linking import FilmGraph
from cinetaxa.taxonomy import Taxonomy


def catalogue(genres, tags=()):
    """A dataset from each title's genres. A film's id is its title."""
    items = pd.DataFrame({"item": list(genres), "title": list(genres), "genres": list(genres.values())})
    taggings = (
        pd.DataFrame([(user, *pair) for user, *pair in tags], columns=["user", "item", "tag"])
        if tags
        else None
    )
    return Dataset.from_frames(items, taggings=taggings)


def iri(source, name):
    return f"https://example.org/{source}/{name.replace(' ', '_').replace('/', '%2F')}"


def source(name, categories, edges=(), *, labels=None, abstracts=None, facts=(), **more):
    """A film graph from each title's categories, and (child, parent) pairs."""
    names = sorted(
        {*(each for own in categories.values() for each in own), *(each for e in edges for each in e)}
    )
    parents = {iri(name, each): tuple(iri(name, p) for child, p in edges if child == each) for each in names}
    roots = tuple(iri(name, parent) for _, parent in edges if not parents[iri(name, parent)])
    shown = {iri(name, each): (labels or {}).get(each, each) for each in names}

    def table(rows, *columns):
        return pd.DataFrame(list(rows), columns=columns, dtype="str")

    return FilmGraph(
        Taxonomy(name, tuple(dict.fromkeys(roots)), parents, shown, **more),
        table(((film, iri(name, film)) for film in categories), "item", "iri"),
        table(
            ((film, iri(name, each)) for film, own in categories.items() for each in own), "item", "concept"
        ),
        table((), "item", "role", "person"),
        table((abstracts or {}).items(), "item", "text"),
        table(
            ((film, kind, iri(name, label), label) for film, kind, label in facts),
            "item",
            "relation",
            "value",
            "label",
        ),
    )


def many(prefix, count, value):
    return {f"{prefix} {number}": value for number in range(count)}


def under(curated, concept):
    return set(curated.items_under(concept))


def parents(curated, concept):
    graph = curated.taxonomy
    return {graph.label(parent) for parent in graph.parents[curated.find(concept)]}


def labels(curated):
    return set(curated.taxonomy.labels.values())


def skos_violations(curated):
    """The integrity conditions of the SKOS Reference that the triples break, and any cycle or loose edge."""
    triples = [
        (quad.subject, quad.predicate.value.rpartition("#")[2], quad.object)
        for quad in pyoxigraph.parse("".join(curated.ntriples()), pyoxigraph.RdfFormat.N_TRIPLES)
    ]

    def pairs(*predicates):
        return [(subject, value) for subject, predicate, value in triples if predicate in predicates]

    concepts = Counter(subject for subject, _ in pairs("prefLabel"))
    names, broader = pairs("prefLabel", "altLabel", "hiddenLabel"), networkx.DiGraph(pairs("broader"))
    exact = networkx.Graph(pairs("exactMatch"))
    conditions = {
        "S13": len(names) == len(set(names)),
        "S14": set(concepts.values()) <= {1},
        "S27": set(pairs("relatedMatch")).isdisjoint(pairs("narrowMatch")),
        "S46": not any(
            a in exact and b in exact and networkx.has_path(exact, a, b)
            for a, b in pairs("narrowMatch", "relatedMatch")
        ),
        "acyclic": networkx.is_directed_acyclic_graph(broader),
        "edges": set(broader) <= set(concepts),
        "tops": {top for top, _ in pairs("topConceptOf")} == concepts.keys() - dict(pairs("broader")).keys(),
    }
    return [name for name, holds in conditions.items() if not holds]
