"""Schemes: the sources' concepts and the catalogue's genres, in one form for alignment."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from cinetaxa.curation.building.rules import load_rules
from cinetaxa.curation.concepts import CATALOGUE
from cinetaxa.rdf import urn
from cinetaxa.taxonomy import Taxonomy, distances, topological_order


@dataclass(frozen=True, eq=False)
class Scheme:
    """A source's concepts, or the catalogue's genres, with the `item`, `concept` pairs of their films."""

    name: str
    taxonomy: Taxonomy
    attributes: pd.DataFrame

    @cached_property
    def films(self) -> dict[str, set[str]]:
        """The films that carry each concept."""
        found = defaultdict(set)
        for item, iri in zip(*(self.attributes[name].tolist() for name in ("item", "concept")), strict=True):
            found[iri].add(item)
        return dict(found)

    @cached_property
    def labels(self) -> dict[str, str]:
        """The labels of the concepts that films carry and of their ancestors, each after its parents."""
        parents = self.taxonomy.parents
        used = {iri: parents.get(iri, ()) for iri in sorted(distances(parents, self.films))}
        return {iri: self.taxonomy.label(iri) for iri in reversed(topological_order(used))}


def catalogue_scheme(items: pd.DataFrame, edition: str) -> Scheme:
    """The catalogue's genres as a flat scheme, under the IRIs that exports give them."""
    pairs = items[["item"]].assign(genre=items["genres"].str.split("|")).explode("genre")
    genres = sorted(pairs["genre"].dropna().unique())
    iris = {each: urn(edition, "genre", each) for each in genres if not load_rules().no_genre.fullmatch(each)}
    pairs = pairs[pairs["genre"].isin(iris)]
    labels = {iri: genre for genre, iri in iris.items()}
    attributes = pd.DataFrame({"item": pairs["item"], "concept": pairs["genre"].map(iris)}, dtype="str")
    return Scheme(
        CATALOGUE, Taxonomy(CATALOGUE, tuple(labels), dict.fromkeys(labels, ()), labels), attributes
    )
