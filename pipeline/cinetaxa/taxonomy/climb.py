"""Walking up from given concepts, to find their part of what walking down would find."""

from collections.abc import Iterable

from cinetaxa import progress
from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.hops import Hops
from cinetaxa.taxonomy.traversal import distances, inverted
from cinetaxa.taxonomy.walk import assemble

_ROUNDS_PER_DOUBLING = 5


class Climb:
    """An upward walk that remembers its answers, so that it can be widened to more concepts."""

    def __init__(self, hops: Hops) -> None:
        hops.require_children(hops.children(hops.roots))
        hops.fetch_labels(hops.roots)
        self._hops = hops
        self._parents: dict[str, set[str]] = {}
        # What lies above an only root cannot be an ancestor of anything, and is most of the source.
        self._summit = hops.roots[0] if len(hops.roots) == 1 else None

    def above(self, concepts: Iterable[str]) -> Taxonomy:
        """Those of the concepts that reach a root, with their ancestors.

        A concept belongs if a root lies within the depth limit above it, so that many levels are
        explored. But its parent may lie deeper than it does, and still belong. So the parents of what
        belongs get as many levels of their own, until nothing new belongs.
        """
        hops, limit = self._hops, self._hops.recipe.max_depth
        starts = {*hops.roots, *(concept for concept in concepts if not hops.is_excluded(concept))}
        explored: set[str] = set()
        fresh, rounds = starts, 0
        while fresh:
            # Each round is a pass over all that is known. Should many be needed, they reach ever further.
            self._explore(fresh, limit and limit << rounds // _ROUNDS_PER_DOUBLING)
            rounds += 1
            explored |= fresh
            upward = {child: parents for child, parents in self._parents.items() if child != self._summit}
            depths = distances(inverted(upward), hops.roots, limit)
            inside = {child: upward[child] & depths.keys() for child in depths if child in upward}
            members = distances(inside, starts & depths.keys())
            fresh = {parent for member in members for parent in upward.get(member, ())} - explored
            if limit is None or all(parents <= self._parents.keys() for parents in upward.values()):
                break
        met = {parent for parents in upward.values() for parent in parents}
        too_deep = len(distances(inverted(upward), hops.roots)) > len(depths)
        stopped = too_deep or not met <= self._parents.keys()
        return assemble(hops, self._parents, {member: depths[member] for member in members}, stopped=stopped)

    def _explore(self, starts: set[str], levels: int | None) -> None:
        """Learn the parents of all that lies less than so many levels above the starts."""
        hops = self._hops
        seen, level, height = set(starts), starts, 0
        with progress.task(f"Walking up {hops.recipe.name}") as advance:
            while level and height != levels:
                unknown = sorted(concept for concept in level if concept not in self._parents)
                self._parents.update((concept, set()) for concept in unknown)
                hops.require_within_budget(len(self._parents))
                for child, parent in hops.parents(unknown):
                    if not hops.is_excluded(parent):
                        self._parents[child].add(parent)
                advance(len(unknown))
                level = {
                    parent for child in level if child != self._summit for parent in self._parents[child]
                }
                level = level - seen
                seen |= level
                height += 1
