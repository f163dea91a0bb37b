"""Extracting a taxonomy upward from given concepts. The result is their part of the downward walk's."""

from collections.abc import Iterable

from cinetaxa import progress
from cinetaxa.taxonomy.assembly import build_taxonomy
from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.reader import HierarchyReader
from cinetaxa.taxonomy.traversal import Edge, distances, inverted

_ROUNDS_PER_DOUBLING = 5


class UpwardWalk:
    """A walk from concepts to the roots. It keeps the edges it has read, so widening it is cheap.

    The source is not asked about the concepts of a `known` taxonomy, whose edges are taken as they are.
    """

    def __init__(self, reader: HierarchyReader, known: Taxonomy | None = None) -> None:
        if known is None:
            reader.require_children(reader.children(reader.roots))
            reader.fetch_labels(reader.roots)
        self._reader = reader
        self._parents = {concept: set(parents) for concept, parents in known.parents.items()} if known else {}
        # What lies above an only root cannot be an ancestor of anything, and is most of the source.
        self._only_root = reader.roots[0] if len(reader.roots) == 1 else None

    def taxonomy_above(self, concepts: Iterable[str]) -> Taxonomy:
        """The taxonomy of those concepts that reach a root, with their ancestors.

        A concept belongs if a root lies within the depth limit above it, so that many levels are
        explored. But its parent may lie deeper than it does, and still belong. So the parents of what
        belongs get as many levels of their own, until nothing new belongs.
        """
        reader, limit = self._reader, self._reader.recipe.max_depth
        starts = {*reader.roots, *(concept for concept in concepts if not reader.is_excluded(concept))}
        explored: set[str] = set()
        pending, rounds = starts, 0
        while pending:
            # Each round is a pass over all that is known. Should many be needed, they reach ever further.
            self._explore(pending, limit and limit << rounds // _ROUNDS_PER_DOUBLING)
            rounds += 1
            explored |= pending
            upward = {child: parents for child, parents in self._parents.items() if child != self._only_root}
            depths = distances(inverted(upward), reader.roots, limit)
            inside = {child: upward[child] & depths.keys() for child in depths if child in upward}
            members = distances(inside, starts & depths.keys())
            pending = {parent for member in members for parent in upward.get(member, ())} - explored
            if limit is None or all(parents <= self._parents.keys() for parents in upward.values()):
                break
        met = {parent for parents in upward.values() for parent in parents}
        too_deep = len(distances(inverted(upward), reader.roots)) > len(depths)
        stopped = too_deep or not met <= self._parents.keys()
        return build_taxonomy(
            reader, self._parents, {member: depths[member] for member in members}, stopped=stopped
        )

    def edges_from(self, concepts: Iterable[str]) -> list[Edge]:
        """The source's edges from concepts that the walk started at to their parents."""
        return [(child, parent) for child in concepts for parent in self._parents[child]]

    def _explore(self, starts: set[str], levels: int | None) -> None:
        """Read the parents of every concept that lies less than `levels` above the starts."""
        reader = self._reader
        seen, level, height = set(starts), starts, 0
        with progress.task(f"Walking up {reader.recipe.name}") as advance:
            while level and height != levels:
                unknown = sorted(concept for concept in level if concept not in self._parents)
                self._parents.update((concept, set()) for concept in unknown)
                reader.require_within_budget(len(self._parents))
                for child, parent in reader.parents(unknown):
                    if not reader.is_excluded(parent):
                        self._parents[child].add(parent)
                advance(len(unknown))
                level = {
                    parent for child in level if child != self._only_root for parent in self._parents[child]
                }
                level = level - seen
                seen |= level
                height += 1
