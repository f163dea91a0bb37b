"""A recipe's queries, put to a source one hop at a time."""

import re
from collections.abc import Collection, Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from cinetaxa.errors import CheckError, InputError
from cinetaxa.rdf import name_of
from cinetaxa.taxonomy.graph import Edge
from cinetaxa.taxonomy.recipe import Recipe
from cinetaxa.text import one_line

if TYPE_CHECKING:
    from cinetaxa.sparql import Source


class Hops:
    """Asks for edges, gathers the labels that come with them, and knows what the recipe keeps out."""

    def __init__(self, recipe: Recipe, source: "Source") -> None:
        self.recipe = recipe
        self.roots = sorted(set(recipe.roots))
        self.labels: dict[str, str] = {}
        self._source = source
        self._queries = recipe.read_queries()
        exclusions = recipe.exclusions
        self._maintenance = [re.compile(pattern).search for pattern in exclusions.maintenance]
        self._barriers = []
        self._excluded: dict[str, bool] = {}
        if exclusions.enabled:
            self._barriers = self._maintenance + [
                re.compile(pattern).search for pattern in exclusions.branches
            ]
            self._excluded = dict.fromkeys(exclusions.concepts, True)
        self._excluded |= dict.fromkeys(self.roots, False)

    def is_maintenance(self, concept: str) -> bool:
        """Whether the concept is about the source's upkeep, and so says nothing about a film."""
        name = name_of(concept)
        return any(search(name) for search in self._maintenance)

    def is_excluded(self, concept: str) -> bool:
        """Whether the walk stays out of the concept. A root is never excluded."""
        if self._barriers and concept not in self._excluded:
            name = name_of(concept)
            self._excluded[concept] = any(search(name) for search in self._barriers)
        return self._excluded.get(concept, False)

    def children(self, parents: Collection[str]) -> list[Edge]:
        """The edges just below these concepts."""
        return list(self._ask("children", parents, "child", "parent"))

    def parents(self, children: Collection[str]) -> list[Edge]:
        """The edges just above these concepts."""
        return [(child, parent) for parent, child in self._ask("parents", children, "parent", "child")]

    def seeds(self) -> list[str]:
        """The concepts that a recipe without roots starts from."""
        return sorted({concept for concept, _ in self._ask("seeds", None, "concept", "concept")})

    def attributes(self, films: Collection[str]) -> Iterator[tuple[str, str]]:
        """Pairs of a concept and one of these films that carries it."""
        if "attributes" not in self._queries:
            raise InputError(f"Recipe {self.recipe.name} needs an `attributes` query to describe films.")
        return self._ask("attributes", films, "concept", "film")

    def fetch_labels(self, concepts: Collection[str]) -> None:
        """Look up the labels that no hop brings: a root's, and an inferred parent's."""
        missing = [concept for concept in concepts if concept not in self.labels]
        if "labels" in self._queries:
            list(self._ask("labels", missing, "concept", "concept"))

    def require_children(self, edges: Collection[Edge]) -> None:
        """Refuse a root that has nothing below it, given the edges of the first hop."""
        fertile = {parent for child, parent in edges if child != parent}
        usable = {parent for child, parent in edges if child != parent and not self.is_excluded(child)}
        for root in self.roots:
            if root not in fertile:
                raise InputError(
                    f"The root {root} has no children in this source. Give its full IRI exactly as the "
                    "source spells it (mind http and capitals), and check that it holds the hierarchy."
                )
            if root not in usable:
                raise InputError(
                    f"The root {root} has no children but those that recipe {self.recipe.name} excludes. "
                    "Try --no-exclusions."
                )

    def require_within_budget(self, concepts: int) -> None:
        """End a walk that has grown too large. Part of a level would pass for a whole taxonomy."""
        if concepts > self.recipe.max_concepts:
            raise CheckError(
                f"The walk of {self.recipe.name} was stopped by its size budget: it met more than "
                f"{self.recipe.max_concepts:,} concepts, so nothing was kept. Lower the depth limit, "
                "exclude branches, or raise max_concepts in the recipe."
            )

    def _ask(self, role: str, iris: Collection[str] | None, found: str, asked: str) -> Iterator[Edge]:
        """Rows as (`found`, `asked`). A `?label` column describes `found`; of several, the least is kept."""
        if iris is not None and not iris:
            return
        query = self._queries[role]
        pair = itemgetter(query.columns.index(found), query.columns.index(asked))
        label_at = query.columns.index("label") if "label" in query.columns else None
        row: Any
        for row in self._source.select(query, iris):
            concept, other = pair(row)
            if concept is None or other is None:
                continue  # an OPTIONAL that found nothing
            text = None if label_at is None else row[label_at]
            # A concept's label comes again with each of its edges.
            if text and text != self.labels.get(concept) and (label := one_line(text).strip()):
                self.labels[concept] = min(label, self.labels.get(concept, label))
            yield concept, other
