"""Where films lie in the taxonomies: under a concept, or in relation to each other."""

import logging
import math
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np

from cinetaxa.errors import InputError
from cinetaxa.features.attributes import attribute_weights
from cinetaxa.features.corpus import Corpus
from cinetaxa.taxonomy import Taxonomy
from cinetaxa.text import counted, one_line

log = logging.getLogger(__name__)

Routes = dict[tuple[str, str], tuple[int, str | None]]
"""By taxonomy and concept: the distance from a film's own attributes, and the concept one step nearer."""

_STEP = 0.8
"""What is left of a shared concept's worth for each step that a film's attribute lies below it."""


def films_under(corpus: Corpus, concept: str) -> list[str]:
    """The ids of the films that carry a concept or one below it, in each taxonomy that has the name."""
    films: set[str] = set()
    refusals = []
    by_iri = {name: graph for name, graph in corpus.graphs.items() if concept in graph.taxonomy.parents}
    for name, graph in (by_iri or corpus.graphs).items():
        try:
            iri = _find(graph.taxonomy, concept)
        except InputError as error:
            refusals.append(str(error))
            continue
        below = graph.attributes["concept"].isin([iri, *graph.taxonomy.descendants(iri)])
        found = set(graph.attributes["item"][below].tolist())
        log.info("Under %s in %s: %s", one_line(graph.taxonomy.label(iri)), name, counted(len(found), "film"))
        films |= found
    if len(refusals) == len(corpus.graphs):
        raise InputError(" ".join(refusals) or f"Cannot look {concept!r} up: no taxonomy is linked.")
    return [item for item in corpus.dataset.items["item"].tolist() if item in films]


def _find(taxonomy: Taxonomy, concept: str) -> str:
    """What Freebase calls `Horror`, DBpedia calls `Horror films` and Wikidata `horror film`."""
    try:
        return taxonomy.find(concept)
    except InputError:
        for ending in "films", "film":
            with suppress(InputError):
                return taxonomy.find(f"{concept} {ending}")
        raise


class Paths:
    """Joins two films through the most telling concept that they share.

    A concept tells `log(films / films under it)`, less for each step between it and the two films.
    A root tells nothing.
    """

    def __init__(self, corpus: Corpus) -> None:
        self._attributes = attributes = attribute_weights(corpus, hierarchy_influence=1)
        self._titles = corpus.dataset.items["title"].tolist()
        self._taxonomies = {name: graph.taxonomy for name, graph in corpus.graphs.items()}
        self._roots = {(name, root) for name, found in self._taxonomies.items() for root in found.roots}
        keys = zip(attributes.taxonomy, attributes.concepts, strict=True)
        self._sizes = dict(zip(keys, attributes.members.sum(axis=0).tolist(), strict=True))
        self._described = {name: graph.attributes["item"].nunique() for name, graph in corpus.graphs.items()}
        self._routes = lru_cache(10_000)(self._find_routes)

    def between(self, film: int, *others: int) -> str:
        """Such as `Blade Runner → Cyberpunk → Science Fiction ← Alien`, by position. Empty if none.

        It leads to the first of `others` that shares a concept with the film. One that most films are
        under, such as `Films by year`, is the last resort.
        """
        vague = ""
        for other in others:
            if shared := self._shared(film, other):
                if 2 * self._sizes[shared] <= self._described[shared[0]]:
                    return self._text(film, shared, other)
                vague = vague or self._text(film, shared, other)
        return vague

    def _shared(self, first: int, second: int) -> tuple[str, str] | None:
        up, down = self._routes(first), self._routes(second)

        def worth(key: tuple[str, str]) -> float:
            return math.log(len(self._titles) / self._sizes[key]) * _STEP ** (up[key][0] + down[key][0])

        return max(sorted((up.keys() & down.keys()) - self._roots), key=worth, default=None)

    def _text(self, first: int, shared: tuple[str, str], second: int) -> str:
        up, down = self._routes(first), self._routes(second)
        rising = " → ".join([self._titles[first], *reversed(list(self._labels(up, shared)))])
        return " ← ".join([rising, *list(self._labels(down, shared))[1:], self._titles[second]])

    def _find_routes(self, film: int) -> Routes:
        direct, names, iris = self._attributes.direct, self._attributes.taxonomy, self._attributes.concepts
        columns = np.sort(direct.indices[direct.indptr[film] : direct.indptr[film + 1]])
        queue = [(names[column], iris[column]) for column in columns]
        routes: Routes = dict.fromkeys(queue, (0, None))
        for name, child in queue:
            for parent in self._taxonomies[name].parents[child]:
                if (name, parent) not in routes:
                    routes[name, parent] = routes[name, child][0] + 1, child
                    queue.append((name, parent))
        return routes

    def _labels(self, routes: Routes, key: tuple[str, str]) -> Iterator[str]:
        name = key[0]
        concept: str | None = key[1]
        while concept is not None:
            yield self._taxonomies[name].label(concept)
            concept = routes[name, concept][1]
