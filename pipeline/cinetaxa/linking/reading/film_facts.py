"""Fetching the people, abstracts and other facts of linked films."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import count
from typing import NamedTuple

import pandas as pd

from cinetaxa.linking.reading.iri_rules import is_full_iri
from cinetaxa.linking.reading.queries import LinkQueries
from cinetaxa.rdf import name_of, urn
from cinetaxa.sparql import Source
from cinetaxa.taxonomy import Hops, Recipe
from cinetaxa.text import one_line


class FilmFacts(NamedTuple):
    """What a source says about linked films beside their attributes. `FilmGraph` describes the tables."""

    people: pd.DataFrame
    abstracts: pd.DataFrame
    facts: pd.DataFrame


def read_film_facts(recipe: Recipe, source: Source, links: pd.DataFrame) -> FilmFacts:
    """Fetch the recipe's `[people]` and `[facts]`, and the abstracts, in the order of the links."""
    queries = LinkQueries(recipe, source)
    films = links[["item", "iri"]]
    iris = set(films["iri"].tolist())
    graph = _Neighbourhood(queries, iris, [*recipe.people.values(), *recipe.facts.values()])
    credits = {row for row in graph.rows(recipe.people) if is_full_iri(row[2])}
    credits.update(
        (row["film"], role, person)
        for row in queries.rows("people", iris)
        for role, person in row.items()
        if role != "film"
    )
    people = [(film, role, person, graph.label(person)) for film, role, person in sorted(credits)]
    stated = sorted(graph.rows(recipe.facts))
    # DBpedia's infobox often repeats as text what its ontology states as an IRI.
    named = {(film, name, graph.label(value)) for film, name, value in stated if is_full_iri(value)}
    facts = [
        (film, name, value if is_full_iri(value) else urn("value", value), graph.label(value))
        for film, name, value in stated
        if is_full_iri(value) or (film, name, graph.label(value)) not in named
    ]
    rows = queries.rows("abstracts", iris)
    texts = {
        row["film"]: (row["film"], row[column], kind)
        for column, kind in (("description", "description"), ("text", "abstract"))
        for row in rows
        if column in row
    }

    def by_item(rows: Collection[tuple[str, ...]], *columns: str) -> pd.DataFrame:
        table = pd.DataFrame(list(rows), columns=["iri", *columns], dtype="str")
        return films.merge(table).drop(columns="iri")

    return FilmFacts(
        by_item(people, "role", "person", "label"),
        by_item(texts.values(), "text", "kind"),
        by_item(facts, "relation", "value", "label"),
    )


class _Neighbourhood:
    """The triples along some paths from films. One query fetches the same hop of all paths."""

    def __init__(self, queries: LinkQueries, films: set[str], paths: Collection[Hops]) -> None:
        self._films = films
        self._values: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._labels: dict[str, str] = {}
        for depth in count():
            starts = {
                path: {end for _, end in self._walk(path[:depth]) if not depth or is_full_iri(end)}
                for path in paths
                if depth < len(path)
            }
            predicates = {predicate for path, nodes in starts.items() if nodes for predicate in path[depth]}
            if not predicates:
                break
            for subject, predicate, value, label in queries.facts(set().union(*starts.values()), predicates):
                if value and value.strip():
                    self._values[predicate][subject].add(value)
                    if label:
                        self._labels[value] = min(label, self._labels.get(value, label))

    def rows(self, relations: Mapping[str, Hops]) -> set[tuple[str, str, str]]:
        """Each film's IRI with a relation's name and one of its values."""
        return {(film, name, value) for name, path in relations.items() for film, value in self._walk(path)}

    def label(self, value: str) -> str:
        """A value's label, or else the name in its IRI. A literal is its own label."""
        return one_line(self._labels.get(value) or (name_of(value) if is_full_iri(value) else value)).strip()

    def _walk(self, path: Hops) -> set[tuple[str, str]]:
        """The pairs of a film and a node that the path leads to from it."""
        pairs = {(film, film) for film in self._films}
        for hop in path:
            tables = [self._values[predicate] for predicate in hop if predicate in self._values]
            pairs = {(film, end) for table in tables for film, node in pairs for end in table.get(node, ())}
        return pairs
