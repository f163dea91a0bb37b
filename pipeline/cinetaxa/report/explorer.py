"""The data of the report's taxonomy explorer."""

from collections.abc import Mapping
from typing import Any

from cinetaxa.features import FilmGraph
from cinetaxa.taxonomy import film_counts

FILMS_LISTED = 30
"""For each concept, the most-rated films that the page names."""


def tree_data(graph: FilmGraph, rank: Mapping[str, int]) -> dict[str, Any]:
    """One taxonomy as compact arrays for the page's script.

    Concepts are numbered largest first, and films by their `rank`, so that the script need not sort.
    """
    taxonomy = graph.taxonomy
    pairs = list(zip(graph.attributes["item"], graph.attributes["concept"], strict=True))
    counts = film_counts(taxonomy, pairs)
    order = sorted(taxonomy.parents, key=lambda concept: (-counts[concept], taxonomy.label(concept), concept))
    number = {concept: at for at, concept in enumerate(order)}
    films_of: list[list[int]] = [[] for _ in order]
    for item, concept in pairs:
        films_of[number[concept]].append(rank[item])
    return {
        "name": taxonomy.name,
        "iris": order,
        "labels": [taxonomy.label(concept) for concept in order],
        "counts": [counts[concept] for concept in order],
        "parents": [sorted(number[parent] for parent in taxonomy.parents[concept]) for concept in order],
        "films": [sorted(films)[:FILMS_LISTED] for films in films_of],
        "roots": sorted(number[root] for root in taxonomy.roots),
        "inferred": sorted(f"{number[child]} {number[parent]}" for child, parent in taxonomy.inferred),
        "cut": [[number[child], taxonomy.label(parent)] for child, parent in taxonomy.cut if child in number],
    }
