"""The taxonomy value."""

from collections.abc import Mapping
from dataclasses import dataclass

Edge = tuple[str, str]
"""A child's IRI and its parent's."""


@dataclass(frozen=True)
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
    """

    name: str
    roots: tuple[str, ...]
    parents: Mapping[str, tuple[str, ...]]
    labels: Mapping[str, str]
    cut: tuple[Edge, ...] = ()
    inferred: frozenset[Edge] = frozenset()
    stopped: str = ""
