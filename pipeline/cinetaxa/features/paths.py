"""Paths that join two films through a concept of a taxonomy, for explanations."""

import math
from functools import cache, lru_cache

from cinetaxa.features.attributes import attribute_weights
from cinetaxa.features.corpus import Corpus

Concept = tuple[str, str]
"""A taxonomy's name and a concept's IRI."""

_STEP_DISCOUNT = 0.8
"""The factor on a shared concept's score for each step between it and a film's direct attribute."""


class SharedConceptPaths:
    """Finds the path between two films through the most informative concept that they share.

    A concept scores `log(films / films under it)`, discounted for each step between it and the two films.
    A root never counts. Films are given by their positions in the catalogue.
    """

    def __init__(self, corpus: Corpus) -> None:
        attributes = attribute_weights(corpus, hierarchy_influence=1)
        self._direct = attributes.direct.sorted_indices()
        self._concepts = list(zip(attributes.taxonomy, attributes.concepts, strict=True))
        self._titles = corpus.dataset.items["title"].tolist()
        self._taxonomies = {name: graph.taxonomy for name, graph in corpus.graphs.items()}
        self._roots = {(name, root) for name, found in self._taxonomies.items() for root in found.roots}
        self._sizes = dict(zip(self._concepts, attributes.members.sum(axis=0).tolist(), strict=True))
        self._described = {name: graph.attributes["item"].nunique() for name, graph in corpus.graphs.items()}
        self._above_concept = cache(self._concept_distances)
        self._above_film = lru_cache(10_000)(self._film_distances)

    def between(self, film: int, *others: int) -> str:
        """The path from a film to the first of `others` that shares a concept with it; empty if none does.

        It reads `Blade Runner → Cyberpunk → Science Fiction ← Alien`. A concept that most films are under,
        such as `Films by year`, is the last resort.
        """
        vague = ""
        for other in others:
            if shared := self._best_shared(film, other):
                if 2 * self._sizes[shared] <= self._described[shared[0]]:
                    return self._text(film, shared, other)
                vague = vague or self._text(film, shared, other)
        return vague

    def _best_shared(self, first: int, second: int) -> Concept | None:
        up, down = self._above_film(first), self._above_film(second)

        def score(concept: Concept) -> float:
            steps = up[concept] + down[concept]
            return math.log(len(self._titles) / self._sizes[concept]) * _STEP_DISCOUNT**steps

        return max(sorted((up.keys() & down.keys()) - self._roots), key=score, default=None)

    def _text(self, first: int, shared: Concept, second: int) -> str:
        rising = " → ".join([self._titles[first], *self._labels_up_to(shared, first)])
        return " ← ".join([rising, *reversed(self._labels_up_to(shared, second)[:-1]), self._titles[second]])

    def _attributes(self, film: int) -> list[Concept]:
        columns = self._direct.indices[self._direct.indptr[film] : self._direct.indptr[film + 1]]
        return [self._concepts[column] for column in columns.tolist()]

    def _concept_distances(self, concept: Concept) -> dict[Concept, int]:
        """The distance from a concept to itself and to each of its ancestors."""
        name, iri = concept
        ancestors = self._taxonomies[name].ancestors(iri)
        return {concept: 0} | {(name, ancestor): steps for ancestor, steps in ancestors.items()}

    def _film_distances(self, film: int) -> dict[Concept, int]:
        """The distance from a film's nearest direct attribute to each concept that the film is under."""
        nearest: dict[Concept, int] = {}
        for attribute in self._attributes(film):
            for concept, steps in self._above_concept(attribute).items():
                if steps < nearest.get(concept, math.inf):
                    nearest[concept] = steps
        return nearest

    def _labels_up_to(self, goal: Concept, film: int) -> list[str]:
        """The labels on a shortest path from a film's attributes up to a concept. Ties go by IRI."""
        name, taxonomy = goal[0], self._taxonomies[goal[0]]
        labels, choices = [], self._attributes(film)
        for steps in range(self._above_film(film)[goal], -1, -1):
            _, iri = next(choice for choice in choices if self._above_concept(choice).get(goal) == steps)
            labels.append(taxonomy.label(iri))
            choices = [(name, parent) for parent in taxonomy.parents[iri]]
        return labels
