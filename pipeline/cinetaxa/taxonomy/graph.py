"""The `Taxonomy` class: an acyclic hierarchy of concepts, with its searches, conversions and storage.

networkx, rdflib and `skos`, which needs rdflib, are imported by the methods that use them. Each library
takes over a tenth of a second to import, and a command that only opens a taxonomy should not wait for it.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from cinetaxa.errors import InputError
from cinetaxa.rdf import name_of
from cinetaxa.storage import RecordFormat
from cinetaxa.taxonomy.lookup import find_concept
from cinetaxa.taxonomy.traversal import Edge, distances, inverted

if TYPE_CHECKING:
    import networkx
    import rdflib

_RECORD_FILE = "taxonomy.json"
_RECORD = RecordFormat(
    version=1,
    remedy="Extract the taxonomy again.",
    encode=partial(json.dumps, ensure_ascii=False, separators=(",", ":")),
)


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
        language: The labels' language tag, if it is known.
        licence: The source's licence, if the recipe states one.
        topic: The recipe's pattern for labels that are on its topic, by which `check` finds drift.
        equivalents: For a concept, the IRIs in other schemes that the source states to mean the same.
        label_languages: The tag of each label that is not in `language`; empty for a label without one.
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
    equivalents: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    label_languages: Mapping[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Taxonomy {self.name}: {len(self.parents):,} concepts, {self.edge_count:,} edges>"

    @cached_property
    def children(self) -> Mapping[str, list[str]]:
        """The children of each concept that has any, sorted."""
        return inverted(self.parents)

    @cached_property
    def depths(self) -> Mapping[str, int]:
        """Each concept's shortest distance from a root, which has depth 0. Orphans are left out."""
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
        """A concept's label in the source, or else its IRI's local name in words."""
        return self.labels.get(iri) or name_of(iri)

    def find(self, text: str) -> str:
        """The IRI of the concept with this IRI, label or local name, whatever its case and accents.

        Raises:
            InputError: No concept fits, or several do. The message lists the nearest.
        """
        return find_concept(text, self.parents, self.labels, self.name)

    def ancestors(self, iri: str) -> dict[str, int]:
        """A concept's ancestors, each with its shortest distance, nearest first."""
        return self._distances_from(iri, self._upward)

    def descendants(self, iri: str) -> dict[str, int]:
        """A concept's descendants, each with its shortest distance, nearest first."""
        return self._distances_from(iri, self._upward.reverse(copy=False))

    def at_or_above(self, concepts: Iterable[str]) -> set[str]:
        """The given concepts and all their ancestors. An unknown concept has none."""
        return set(distances(self.parents, concepts))

    def at_or_below(self, concepts: Iterable[str]) -> set[str]:
        """The given concepts and all their descendants. An unknown concept has none."""
        return set(distances(self.children, concepts))

    @cached_property
    def _upward(self) -> "networkx.DiGraph":
        """The graph that searches run on, with edges from child to parent."""
        import networkx

        return networkx.from_dict_of_lists(self.parents, create_using=networkx.DiGraph)

    def _distances_from(self, iri: str, graph: "networkx.DiGraph") -> dict[str, int]:
        import networkx

        if iri not in self.parents:
            raise InputError(f"{iri} is not a concept of {self.name}; find() looks one up by name.")
        found = dict(networkx.single_source_shortest_path_length(graph, iri))
        del found[iri]
        return found

    def pruned(self, concepts: Iterable[str]) -> Self:
        """A copy with only the roots, these concepts and their ancestors. Unknown ones become orphans."""
        kept = self.at_or_above([*self.roots, *concepts])
        return replace(
            self,
            parents={concept: self.parents.get(concept, ()) for concept in sorted(kept)},
            labels={concept: label for concept, label in self.labels.items() if concept in kept},
            cut=tuple(edge for edge in self.cut if edge[0] in kept and edge[1] in kept),
            inferred=frozenset(edge for edge in self.inferred if edge[0] in kept),
            equivalents={concept: same for concept, same in self.equivalents.items() if concept in kept},
            label_languages={iri: tag for iri, tag in self.label_languages.items() if iri in kept},
        )

    def branch(self, top: str) -> Self:
        """A copy with only a concept, as its root, and that concept's descendants."""
        kept = self.at_or_below([top])
        parents = {iri: tuple(filter(kept.__contains__, self.parents[iri])) for iri in sorted(kept)}
        inferred = frozenset(edge for edge in self.inferred if edge[1] in kept)
        cut = tuple(edge for edge in self.cut if edge[0] in kept and edge[1] in kept)
        return replace(self, roots=(top,), parents=parents, inferred=inferred, cut=cut)

    def to_networkx(self) -> "networkx.DiGraph":
        """The taxonomy as a new networkx graph, whose edges run from child to parent.

        Nodes have a `label`, and edges an `inferred` flag.
        """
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
        """The taxonomy as an rdflib graph, with the SKOS triples that `write_skos` writes."""
        import rdflib

        from cinetaxa.taxonomy import skos

        graph = rdflib.Graph()
        for prefix, namespace in skos.PREFIXES.items():
            graph.bind(prefix, namespace)
        return graph.parse(data="".join(skos.ntriples(self)), format="nt")

    def save(self, folder: Path) -> None:
        """Write the taxonomy to a folder, as SKOS and as JSON. Equal taxonomies give equal bytes."""
        from cinetaxa.taxonomy import skos

        concepts = sorted(self.parents)
        position = {concept: index for index, concept in enumerate(concepts)}
        record: dict[str, object] = {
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
        if self.equivalents:  # left out otherwise, so that a snapshot without any keeps its id
            record["equivalents"] = dict(sorted(self.equivalents.items()))
        if self.label_languages:
            record["label_languages"] = dict(sorted(self.label_languages.items()))
        _RECORD.write(Path(folder, _RECORD_FILE), record)
        skos.write_skos(self, Path(folder, skos.SKOS_FILE))

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Read a taxonomy from a folder that `save` wrote."""
        with _RECORD.read(Path(folder, _RECORD_FILE)) as record:
            concepts = record["concepts"]
            return cls(
                name=record["name"],
                roots=tuple(record["roots"]),
                parents={
                    concept: tuple(map(concepts.__getitem__, parents))
                    for concept, parents in zip(concepts, record["parents"], strict=True)
                },
                labels={iri: label for iri, label in zip(concepts, record["labels"], strict=True) if label},
                cut=tuple(map(tuple, record["cut"])),
                inferred=frozenset(map(tuple, record["inferred"])),
                stopped=record["stopped"],
                excluded=tuple(record["excluded"]),
                language=record["language"],
                licence=record["licence"],
                topic=record.get("topic", ""),
                equivalents={iri: tuple(same) for iri, same in record.get("equivalents", {}).items()},
                label_languages=record.get("label_languages", {}),
            )
