"""Comparing two taxonomies, concept by concept."""

from dataclasses import dataclass
from typing import NamedTuple

from cinetaxa.taxonomy.graph import Taxonomy


class Move(NamedTuple):
    """A concept whose parents changed, with the old and the new ones."""

    concept: str
    old: tuple[str, ...]
    new: tuple[str, ...]


class Relabelling(NamedTuple):
    """A concept whose label changed, with the old and the new one."""

    concept: str
    old: str
    new: str


@dataclass(frozen=True)
class Diff:
    """The differences between two taxonomies; false when there are none.

    Each field is sorted by IRI. A concept may be both moved and relabelled.
    """

    added: tuple[str, ...]
    removed: tuple[str, ...]
    moved: tuple[Move, ...]
    relabelled: tuple[Relabelling, ...]

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.moved or self.relabelled)


def diff(old: Taxonomy, new: Taxonomy) -> Diff:
    """The concepts that were added, removed, moved or relabelled between two taxonomies."""
    shared = sorted(old.parents.keys() & new.parents.keys())
    return Diff(
        added=tuple(sorted(new.parents.keys() - old.parents.keys())),
        removed=tuple(sorted(old.parents.keys() - new.parents.keys())),
        moved=tuple(
            Move(concept, old.parents[concept], new.parents[concept])
            for concept in shared
            if old.parents[concept] != new.parents[concept]
        ),
        relabelled=tuple(
            Relabelling(concept, old.label(concept), new.label(concept))
            for concept in shared
            if old.labels.get(concept) != new.labels.get(concept) and old.label(concept) != new.label(concept)
        ),
    )
