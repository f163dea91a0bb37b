"""Fetching the people and abstracts of linked films."""

import pandas as pd

from cinetaxa.linking.reading.queries import LinkQueries
from cinetaxa.sparql import Source
from cinetaxa.taxonomy import Recipe


def film_facts(recipe: Recipe, source: Source, links: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The people (`item`, `role`, `person`) and abstracts (`item`, `text`), in the order of the links.

    A role is the name of a variable in the recipe's `people.rq`.
    """
    queries = LinkQueries(recipe, source)
    films = links[["item", "iri"]]
    credits = {
        (row["film"], role, person)
        for row in queries.rows("people", films["iri"])
        for role, person in row.items()
        if role != "film"
    }
    people = pd.DataFrame(sorted(credits), columns=["iri", "role", "person"], dtype="str")
    texts = {iri: text for iri, text in queries.pairs("abstracts", films["iri"]) if text}
    abstracts = pd.DataFrame(list(texts.items()), columns=["iri", "text"], dtype="str")
    return films.merge(people).drop(columns="iri"), films.merge(abstracts).drop(columns="iri")
