"""Collecting what the catalogue and the sources say about each film, in terms of curated concepts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from cinetaxa.curation.building.alignment import Match
from cinetaxa.curation.building.names import NameReader
from cinetaxa.curation.building.ragged import expand
from cinetaxa.curation.building.rules import Facet, Naming
from cinetaxa.curation.building.schemes import Scheme
from cinetaxa.curation.building.series import series_of_sequels
from cinetaxa.curation.building.vocabulary import FacetVocabulary
from cinetaxa.curation.concepts import CATALOGUE
from cinetaxa.curation.name_keys import slug
from cinetaxa.linking import FilmGraph
from cinetaxa.rdf import name_of

_SEQUEL = "sequel"


class Claim(NamedTuple):
    """What one of a source's words says of the films that have it: a concept, with the word and a weight."""

    concept: str
    statement: str
    weight: float = 1.0


class Statements:
    """The statements about some films. Each distinct word of a source is read once, however many have it."""

    def __init__(self, items: pd.DataFrame, reader: NameReader, vocabulary: FacetVocabulary) -> None:
        self._items, self._reader, self._vocabulary = items, reader, vocabulary
        self._positions = pd.Index(items["item"])
        self._claims: list[tuple[str, str, str, str, float]] = []
        self._films: list[np.ndarray] = []  # of each statement: its film's position, and its claim's
        self._claimed: list[np.ndarray] = []

    def table(self) -> pd.DataFrame:
        """Each statement's `item`, `concept`, `source`, `kind`, the `statement` in words, and its `weight`.

        `kind` is `attribute`, `abstract`, `year` or a relation's name. The categories of `item` are the
        films, and those of `concept` the vocabulary.
        """
        texts = dict.fromkeys(["source", "kind", "statement"], "category")
        concepts = pd.CategoricalDtype(list(self._vocabulary.concepts))
        claims = pd.DataFrame(self._claims, columns=["source", "kind", *Claim._fields])
        claims = claims.astype(texts | {"concept": concepts, "weight": float})
        table = claims.take(np.concatenate(self._claimed)).reset_index(drop=True)
        return table.assign(item=pd.Categorical.from_codes(np.concatenate(self._films), self._positions))

    def of_these_films(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows whose `item` is one of the films."""
        return table[self._position_of(table["item"]) >= 0]

    def add_attributes(self, scheme: Scheme, matches: Iterable[Match]) -> None:
        """Add what a source's categories or genres say, given the mappings."""
        claims = defaultdict(list)
        for match in matches:
            if match.source == scheme.name:
                claims[match.iri].append(Claim(match.concept, match.name, match.confidence))
        pairs = scheme.attributes
        self._add(scheme.name, "attribute", pairs["item"], pairs["concept"], claims.__getitem__)

    def add_years(self) -> None:
        """Add the decades of the catalogue's years."""

        def read(year: str) -> list[Claim]:
            return (
                [Claim(id_, year) for id_ in reading.concepts] if (reading := self._reader.read(year)) else []
            )

        dated = self._items[self._items["year"].notna()]
        self._add(CATALOGUE, "year", dated["item"], dated["year"].astype("str"), read)

    def add_abstracts(self, source: str, abstracts: pd.DataFrame) -> None:
        """Add what the words say with which each abstract introduces its film."""

        def read(lead: str) -> list[Claim]:
            return [Claim(id_, lead) for id_ in self._reader.read_lead(lead)]

        abstracts = self.of_these_films(abstracts)
        leads = pd.Series([*map(self._reader.lead, abstracts["text"].tolist())], dtype="str")
        self._add(source, "abstract", abstracts["item"], leads, read)

    def add_facts(self, source: str, graph: FilmGraph, catalogue: pd.DataFrame) -> None:
        """Add what a source's credits and facts say. Sequels are followed through the whole `catalogue`."""
        credits = graph.people.rename(columns={"role": "relation", "person": "value"})
        for relation, rows in pd.concat([credits, graph.facts], ignore_index=True).groupby("relation"):
            if not (naming := self._naming(str(relation))).facet:
                continue
            if relation == _SEQUEL:
                series = series_of_sequels(rows, graph.links, catalogue)
                rows = pd.DataFrame(series, columns=["item", "value"], dtype="str")
                rows["label"] = rows["value"]
            rows = self.of_these_films(rows)
            labels = dict(zip(rows["value"].tolist(), rows["label"].fillna("").tolist(), strict=True))
            read = partial(self._read_value, str(relation), naming, labels)
            self._add(source, str(relation), rows["item"], rows["value"], read)

    def _naming(self, relation: str) -> Naming:
        """The rule for a relation. One of the user's own becomes a facet."""
        relations = self._vocabulary.rules.relations
        if relation in relations:
            return relations[relation]
        label = relation.replace("-", " ").replace("_", " ").replace(".", " ").capitalize()
        self._vocabulary.add_facet(slug(relation), Facet(label=label, labels=f"{label}: {{}}", proper=True))
        return Naming(facet=slug(relation))

    def _read_value(self, relation: str, naming: Naming, labels: dict[str, str], iri: str) -> Iterator[Claim]:
        vocabulary, label, origin = self._vocabulary, labels[iri] or name_of(iri), f"{relation} {iri}"
        if vocabulary.rules.opaque.fullmatch(label):
            return
        if id_ := vocabulary.origins.get(origin) or vocabulary.named(naming, name=label):
            vocabulary.note_origin(origin, id_)
            yield Claim(id_, label)

    def _position_of(self, items: pd.Series) -> np.ndarray:
        codes, distinct = pd.factorize(items)
        return self._positions.get_indexer(distinct)[codes]

    def _add(
        self,
        source: str,
        kind: str,
        items: pd.Series,
        words: pd.Series,
        read: Callable[[str], Iterable[Claim]],
    ) -> None:
        """Add the claims that `read` finds in the word of each item."""
        codes, distinct = pd.factorize(words, sort=True)
        starts = [len(self._claims)]
        for word in distinct.tolist():
            self._claims += [(source, kind, *claim) for claim in read(word)]
            starts.append(len(self._claims))
        rows, claims = expand(codes, np.array(starts))
        self._films.append(self._position_of(items)[rows])
        self._claimed.append(claims)
