"""The taxonomy value."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from cinetaxa.errors import InputError
from cinetaxa.files import write_text
from cinetaxa.rdf import name_of
from cinetaxa.taxonomy import skos
from cinetaxa.taxonomy.lookup import find_concept
from cinetaxa.taxonomy.traversal import distances, inverted

if TYPE_CHECKING:
    import networkx
    import rdflib

Edge = tuple[str, str]
"""A child's IRI and its parent's."""

_FORMAT = 1
_INDEX = "taxonomy.json"


@dataclass(frozen=True, repr=False)
class Taxonomy:
    """An acyclic hierarchy of concepts, each named by its IRI.

    Attributes:
        name: The recipe's name.
        roots: Where the walk started, or the one added root.
        parents: Every concept's parents, keys and values sorted. Roots have none, and neither has an
            orphan: a concept that a film carries but that reaches no root.
        labels: The labels that the source has.
        cut: Edges of the source that were left out to break cycles.
        inferred: Edges in `parents` that were inferred from names and are not in the source.
        stopped: Which budget stopped the walk, in words; empty when it ran to its end.
        excluded: What the recipe's patterns kept out: the branches that `extract` did not enter, or
            the films' own categories that were dropped as maintenance or left without ancestors.
        language: The labels' language tag, if the recipe states one.
        licence: The source's licence, if the recipe states one.
        topic: The recipe's pattern for labels that are on its topic, by which `check` finds drift.
    """

    name: str
    roots: tuple[str, ...]
    parents: Mapping[str, tuple[str, ...]]
    labels: Mapping[str, str]
    cut: tuple[Edge, ...] = ()
    inferred: frozenset[Edge] = frozenset()
    stopped: str = ""
    excluded: tuple[str, ...] = ()
    language: str = ""
    licence: str = ""
    topic: str = ""

    def __repr__(self) -> str:
        return f"<Taxonomy {self.name}: {len(self.parents):,} concepts, {self.edge_count:,} edges>"

    @cached_property
    def children(self) -> Mapping[str, list[str]]:
        """The children of each concept that has any, sorted."""
        return inverted(self.parents)

    @cached_property
    def depths(self) -> Mapping[str, int]:
        """The shortest distance from a root, which has depth 0. Orphans are left out."""
        return distances(self.children, self.roots)

    @property
    def height(self) -> int:
        """The greatest depth."""
        return max(self.depths.values(), default=0)

    @property
    def edge_count(self) -> int:
        """The number of child and parent pairs."""
        return sum(map(len, self.parents.values()))

    @property
    def orphans(self) -> tuple[str, ...]:
        """The concepts that reach no root."""
        return tuple(concept for concept in self.parents if concept not in self.depths)

    def label(self, iri: str) -> str:
        """The source's label, or else the IRI's local name in words."""
        return self.labels.get(iri) or name_of(iri)

    def find(self, text: str) -> str:
        """The IRI of the concept with this IRI, label or local name, whatever its case and accents.

        Raises:
            InputError: No concept fits, or several do. The message lists the nearest.
        """
        return find_concept(self, text)

    def ancestors(self, iri: str) -> dict[str, int]:
        """All that lies above a concept, with its shortest distance, nearest first."""
        return self._reach(self.parents, iri)

    def descendants(self, iri: str) -> dict[str, int]:
        """All that lies below a concept, with its shortest distance, nearest first."""
        return self._reach(self.children, iri)

    def at_or_above(self, concepts: Iterable[str]) -> set[str]:
        """The given concepts and all their ancestors. An unknown concept has none."""
        return set(distances(self.parents, concepts))

    def at_or_below(self, concepts: Iterable[str]) -> set[str]:
        """The given concepts and all their descendants. An unknown concept has none."""
        return set(distances(self.children, concepts))

    def _reach(self, neighbours: Mapping[str, tuple[str, ...] | list[str]], iri: str) -> dict[str, int]:
        if iri not in self.parents:
            raise InputError(f"{iri} is not a concept of {self.name}; find() looks one up by name.")
        found = distances(neighbours, [iri])
        del found[iri]
        return found

    def pruned(self, concepts: Iterable[str]) -> Self:
        """The roots, these concepts and their ancestors. A concept that is not here becomes an orphan."""
        kept = distances(self.parents, [*self.roots, *concepts])
        return replace(
            self,
            parents={concept: self.parents.get(concept, ()) for concept in sorted(kept)},
            labels={concept: label for concept, label in self.labels.items() if concept in kept},
            cut=tuple(edge for edge in self.cut if edge[0] in kept and edge[1] in kept),
            inferred=frozenset(edge for edge in self.inferred if edge[0] in kept),
        )

    def to_networkx(self) -> "networkx.DiGraph":
        """Edges run from child to parent. Nodes have a `label`, edges an `inferred` flag."""
        import networkx

        graph = networkx.DiGraph(name=self.name)
        graph.add_nodes_from((concept, {"label": self.label(concept)}) for concept in self.parents)
        graph.add_edges_from(
            (child, parent, {"inferred": (child, parent) in self.inferred})
            for child, parents in self.parents.items()
            for parent in parents
        )
        return graph

    def to_rdflib(self) -> "rdflib.Graph":
        """The triples that `write_skos` writes."""
        import rdflib

        graph = rdflib.Graph()
        for prefix, namespace in skos.PREFIXES.items():
            graph.bind(prefix, namespace)
        return graph.parse(data="".join(skos.ntriples(self)), format="nt")

    def save(self, folder: Path) -> None:
        """Write SKOS, and the index that `open` reads. Equal taxonomies give equal bytes."""
        concepts = sorted(self.parents)
        position = {concept: index for index, concept in enumerate(concepts)}
        index = {
            "format": _FORMAT,
            "name": self.name,
            "roots": self.roots,
            "stopped": self.stopped,
            "language": self.language,
            "licence": self.licence,
            "topic": self.topic,
            "cut": self.cut,
            "inferred": sorted(self.inferred),
            "excluded": self.excluded,
            "concepts": concepts,
            "labels": [self.labels.get(concept) for concept in concepts],
            "parents": [[position[parent] for parent in self.parents[concept]] for concept in concepts],
        }
        write_text(Path(folder, _INDEX), json.dumps(index, ensure_ascii=False, separators=(",", ":")))
        skos.write_skos(self, Path(folder, skos.SAVED))

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Read what `save` wrote."""
        path = Path(folder, _INDEX)
        try:
            index = json.loads(path.read_bytes())
            if index["format"] != _FORMAT:
                raise InputError(f"{path} was written by another version of cinetaxa; extract it again.")
            concepts = index["concepts"]
            return cls(
                name=index["name"],
                roots=tuple(index["roots"]),
                parents={
                    concept: tuple(map(concepts.__getitem__, parents))
                    for concept, parents in zip(concepts, index["parents"], strict=True)
                },
                labels={iri: label for iri, label in zip(concepts, index["labels"], strict=True) if label},
                cut=tuple(map(tuple, index["cut"])),
                inferred=frozenset(map(tuple, index["inferred"])),
                stopped=index["stopped"],
                excluded=tuple(index["excluded"]),
                language=index["language"],
                licence=index["licence"],
                topic=index.get("topic", ""),
            )
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{path} is damaged ({error}); extract the taxonomy again.") from None
