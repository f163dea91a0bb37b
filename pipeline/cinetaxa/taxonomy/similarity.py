"""Path, Wu-Palmer and Lin similarity of two concepts or two films in a taxonomy."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from cinetaxa.datasets import find_item
from cinetaxa.errors import InputError
from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.traversal import distances, topological_order

MEASURES = ("path", "wu-palmer", "lin")


class SimilarityScore(NamedTuple):
    """A similarity from 0 to 1, and the common ancestor that gives it; None if there is none."""

    similarity: float
    ancestor: str | None


@dataclass(frozen=True, eq=False)
class ConceptSimilarity:
    """The three measures between concepts, which are named by IRI.

    Each takes the common ancestor that gives the highest value, and a concept is its own ancestor. Concepts
    that have none, as in two facets, get 0. The top of a group of orphans serves as its root.

    Attributes:
        film_counts: The number of films at or below each concept.
        total: The number of films that have any concept.
    """

    taxonomy: Taxonomy
    film_counts: Mapping[str, int]
    total: int
    _ancestors: dict[str, dict[str, int]] = field(default_factory=dict, init=False, repr=False)

    def between(self, first: str, second: str, measure: str) -> SimilarityScore:
        """The similarity of two concepts by one of `MEASURES`."""
        if measure not in MEASURES:
            raise InputError(f"There is no measure {measure!r}. Choose from {', '.join(MEASURES)}.")
        one, other = self._steps_up(first), self._steps_up(second)
        matches = []
        for ancestor in one.keys() & other.keys():
            steps, depth = one[ancestor] + other[ancestor], self._depths[ancestor]
            if measure == "path":  # Rada et al. (1989), inverted
                value = 1 / (1 + steps)
            elif measure == "wu-palmer":  # Wu and Palmer (1994)
                value = 2 * depth / (steps + 2 * depth)
            else:
                value = self._lin(first, second, ancestor) if steps else 1.0
            matches.append(SimilarityScore(value, ancestor))
        return self._best(matches)

    def between_sets(self, first: Sequence[str], second: Sequence[str], measure: str) -> SimilarityScore:
        """The best-match average of two sets of concepts, with the ancestor of their closest pair.

        Each concept is matched with the closest of the other set, and the two sets' means are averaged.
        """
        rows = [[self.between(one, other, measure) for other in second] for one in first]
        sides = rows, zip(*rows, strict=True)
        value = fmean(fmean(max(match.similarity for match in row) for row in side) for side in sides)
        return SimilarityScore(value, self._best([match for row in rows for match in row]).ancestor)

    def _lin(self, first: str, second: str, ancestor: str) -> float:
        """Lin (1998), section 6. A concept with no film is infinitely specific, and so like no other."""
        counts = [self.film_counts[concept] for concept in (first, second, ancestor)]
        if not all(counts) or counts[2] == self.total:
            return 0.0
        one, other, shared = (math.log(self.total / count) for count in counts)
        return 2 * shared / (one + other)

    def _best(self, matches: Sequence[SimilarityScore]) -> SimilarityScore:
        """The highest match. Of equal ones, that whose ancestor has the fewest films, then the deepest."""
        ranked = [
            (-value, self.film_counts[ancestor], -self._depths[ancestor], ancestor)
            for value, ancestor in matches
            if ancestor
        ]
        return SimilarityScore(-min(ranked)[0], min(ranked)[-1]) if ranked else SimilarityScore(0.0, None)

    def _steps_up(self, concept: str) -> dict[str, int]:
        if concept not in self._ancestors:
            if concept not in self.taxonomy.parents:
                raise InputError(f"{concept} is not a concept of {self.taxonomy.name}.")
            self._ancestors[concept] = distances(self.taxonomy.parents, [concept])
        return self._ancestors[concept]

    @cached_property
    def _depths(self) -> dict[str, int]:
        """The concepts on the longest way up from each. By the shortest, a child could lie above a parent."""
        parents, depths = self.taxonomy.parents, dict[str, int]()
        for concept in reversed(topological_order(parents)):
            depths[concept] = 1 + max((depths[parent] for parent in parents[concept]), default=0)
        return depths


@dataclass(frozen=True, eq=False, repr=False)
class Similarity:
    """Compares concepts or films, named as in commands. A result has a row for each of the three measures.

    Its columns are `measure`, `similarity`, and the common `ancestor` with its `label`.

    Attributes:
        find: Gives the IRI of a concept from its name.
        items: The catalogue.
        attributes: The `item` and `concept` of the films' direct attributes.
    """

    measures: ConceptSimilarity
    find: Callable[[str], str]
    items: pd.DataFrame
    attributes: pd.DataFrame

    def concepts(self, first: str, second: str) -> pd.DataFrame:
        """The similarity of two concepts, each named by label or IRI."""
        return self._table([self.find(first)], [self.find(second)])

    def films(self, first: str | int, second: str | int, *, under: str | None = None) -> pd.DataFrame:
        """The similarity of two films, named by title or id, from all their concepts or those `under` one."""
        return self._table(self._concepts_of(first, under), self._concepts_of(second, under))

    def _concepts_of(self, film: str | int, under: str | None) -> list[str]:
        taxonomy = self.measures.taxonomy
        item = find_item(self.items, film if isinstance(film, str) else f"id:{film}")
        concepts = self.attributes.loc[self.attributes["item"] == item, "concept"].tolist()
        if under is not None:
            concepts = sorted(taxonomy.at_or_below([self.find(under)]).intersection(concepts))
        if not concepts:
            where = "" if under is None else f" under {under!r}"
            raise InputError(f"The film {film!r} has no concept{where} in {taxonomy.name} to compare.")
        return concepts

    def _table(self, first: Sequence[str], second: Sequence[str]) -> pd.DataFrame:
        label, rows = self.measures.taxonomy.label, []
        for measure in MEASURES:
            value, ancestor = self.measures.between_sets(first, second, measure)
            rows.append((measure, value, ancestor, ancestor and label(ancestor)))
        table = pd.DataFrame(rows, columns=["measure", "similarity", "ancestor", "label"])
        return table.astype({"ancestor": "str", "label": "str"})
