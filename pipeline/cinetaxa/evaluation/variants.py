"""Variants of the film graphs for ablations: flat, shuffled, or without attributes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from cinetaxa.errors import InputError
from cinetaxa.features import Corpus, FilmGraph
from cinetaxa.rdf import urn
from cinetaxa.taxonomy import Taxonomy


@dataclass(frozen=True)
class GraphVariant:
    """A change to the film graphs that a model sees. People, abstracts and tags never change.

    Attributes:
        kind: `hierarchy` changes nothing. `flat` removes every edge. `shuffled` moves the films' concepts
            to other places in the same hierarchy. With `none`, no two films share an attribute.
        taxonomies: The graphs to keep; None for all.
        seed: The seed of the shuffle.
    """

    kind: Literal["hierarchy", "flat", "shuffled", "none"] = "hierarchy"
    taxonomies: tuple[str, ...] | None = None
    seed: int = 0

    def applied(self, corpus: Corpus) -> Corpus:
        """The corpus as a model sees it. An ablation hides `curated`, which would give the hierarchy away."""
        if self == GraphVariant():
            return corpus
        names = graph_names(corpus, self.taxonomies)
        return Corpus(corpus.dataset, {name: self._changed(corpus.graphs[name]) for name in names})

    def _changed(self, graph: FilmGraph) -> FilmGraph:
        if self.kind == "hierarchy":
            return graph
        if self.kind == "shuffled":
            return replace(graph, taxonomy=_shuffled(graph, self.seed))
        attributes, taxonomy = graph.attributes, graph.taxonomy
        if self.kind == "none":
            # A model that compares users by attributes can then still compare them by films.
            films = attributes[["item"]].drop_duplicates(ignore_index=True)
            attributes = films.assign(concept=[urn("film", item) for item in films["item"]])
        parents = dict.fromkeys(sorted({*taxonomy.roots, *attributes["concept"]}), ())
        flat = Taxonomy(taxonomy.name, taxonomy.roots, parents, taxonomy.labels)
        return replace(graph, taxonomy=flat, attributes=attributes)


def graph_names(corpus: Corpus, taxonomies: str | Sequence[str] | None) -> tuple[str, ...]:
    """The chosen graphs' names in the corpus's order, or all if none is chosen. An unknown one is refused."""
    chosen = [taxonomies] if isinstance(taxonomies, str) else taxonomies or corpus.graphs
    for name in chosen:
        if name not in corpus.graphs:
            known = ", ".join(corpus.graphs) or "none"
            raise InputError(f"The films are not linked to a taxonomy named {name!r} (linked: {known}).")
    return tuple(name for name in corpus.graphs if name in chosen)


def _shuffled(graph: FilmGraph, seed: int) -> Taxonomy:
    """The taxonomy with the films' direct attributes permuted among its positions.

    An attribute trades places with one of the same depth, a leaf with a leaf. So a film keeps about as many
    ancestors, at the same distances, but they no longer say anything about it.
    """
    taxonomy = graph.taxonomy
    alike = defaultdict(list)
    for concept in sorted(set(graph.attributes["concept"]) - set(taxonomy.roots)):
        place = taxonomy.depths.get(concept), bool(taxonomy.parents[concept]), concept in taxonomy.children
        alike[place].append(concept)
    random = np.random.default_rng(seed)
    name = {concept: concept for concept in taxonomy.parents}
    for concepts in alike.values():
        name.update(zip(concepts, (concepts[at] for at in random.permutation(len(concepts))), strict=True))
    parents = {
        name[child]: tuple(sorted(map(name.__getitem__, up))) for child, up in taxonomy.parents.items()
    }
    return Taxonomy(taxonomy.name, taxonomy.roots, dict(sorted(parents.items())), taxonomy.labels)
