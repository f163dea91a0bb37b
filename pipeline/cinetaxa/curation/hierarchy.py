"""All the concepts of one curation, with what follows from their edges."""

from collections.abc import Iterable
from functools import cached_property

from cinetaxa.curation.concepts import Concept, Visibility
from cinetaxa.curation.name_keys import search_key
from cinetaxa.taxonomy import distances, inverted, topological_order


class Hierarchy(dict[str, Concept]):
    """Concepts by id, shown or not. It is not changed once it is made, so each derived table is kept."""

    @cached_property
    def parents(self) -> dict[str, tuple[str, ...]]:
        """Each concept's parents."""
        return {id_: concept.parents for id_, concept in self.items()}

    @cached_property
    def top_down(self) -> list[str]:
        """The ids, each after its parents."""
        return topological_order(self.parents)[::-1]

    @cached_property
    def lineages(self) -> dict[str, frozenset[str]]:
        """Each concept with all its ancestors."""
        found: dict[str, frozenset[str]] = {}
        for id_ in self.top_down:
            found[id_] = frozenset([id_]).union(*map(found.__getitem__, self[id_].parents))
        return found

    @cached_property
    def shown(self) -> list[str]:
        """The ids of the concepts that appear in the taxonomy."""
        return [id_ for id_, concept in self.items() if concept.state == Visibility.SHOWN]

    @cached_property
    def shown_as(self) -> dict[str, tuple[str, ...]]:
        """Each concept itself if it is shown, or else its nearest shown ancestors."""
        found: dict[str, tuple[str, ...]] = {}
        for id_ in self.top_down:
            concept = self[id_]
            if concept.state == Visibility.SHOWN:
                found[id_] = (id_,)
            else:
                found[id_] = tuple(dict.fromkeys([each for up in concept.parents for each in found[up]]))
        return found

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """The ids by the `search_key` of each label and synonym."""
        ids: dict[str, list[str]] = {}
        for id_, concept in self.items():
            for name in concept.names:
                ids.setdefault(search_key(name), []).append(id_)
        return ids

    def with_ancestors(self, ids: Iterable[str]) -> "Hierarchy":
        """The part that holds these concepts and their ancestors, in the same order."""
        kept = distances(self.parents, ids)
        return Hierarchy({id_: concept for id_, concept in self.items() if id_ in kept})

    def at_or_below(self, top: str) -> list[str]:
        """A concept and all its descendants."""
        return list(distances(self._children, [top]))

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        return inverted(self.parents)
