"""Reading a hierarchy from a source with a recipe's queries, one level at a time."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from cinetaxa.errors import CheckError, InputError
from cinetaxa.rdf import name_of
from cinetaxa.taxonomy.recipe import Recipe
from cinetaxa.taxonomy.traversal import Edge
from cinetaxa.text import one_line

if TYPE_CHECKING:
    from cinetaxa.sparql import Query, Source


class HierarchyReader:
    """Runs a recipe's queries on a source, and applies the recipe's exclusions and size budget.

    `labels` collects the label of each concept that the answers have described so far.
    """

    def __init__(self, recipe: Recipe, source: "Source") -> None:
        self.recipe = recipe
        self.roots = sorted(set(recipe.roots))
        self.labels: dict[str, str] = {}
        self._same: defaultdict[str, set[str]] = defaultdict(set)
        self._source = source
        self._queries = recipe.read_queries()
        exclusions = recipe.exclusions
        self._maintenance_patterns = [re.compile(pattern).search for pattern in exclusions.maintenance]
        self._exclusion_patterns = []
        self._excluded: dict[str, bool] = {}
        if exclusions.enabled:
            self._exclusion_patterns = self._maintenance_patterns + [
                re.compile(pattern).search for pattern in exclusions.branches
            ]
            self._excluded = dict.fromkeys(exclusions.concepts, True)
        self._excluded |= dict.fromkeys(self.roots, False)

    def is_maintenance(self, concept: str) -> bool:
        """Whether a concept is a maintenance category, which says nothing about a film."""
        name = name_of(concept)
        return any(search(name) for search in self._maintenance_patterns)

    def is_excluded(self, concept: str) -> bool:
        """Whether the recipe excludes a concept from the walk. A root is never excluded."""
        if self._exclusion_patterns and concept not in self._excluded:
            name = name_of(concept)
            self._excluded[concept] = any(search(name) for search in self._exclusion_patterns)
        return self._excluded.get(concept, False)

    def children(self, parents: Collection[str]) -> list[Edge]:
        """The edges from these concepts' children to them."""
        return list(self._select("children", parents, "child", "parent"))

    def parents(self, children: Collection[str]) -> list[Edge]:
        """The edges from these concepts to their parents."""
        return [(child, parent) for parent, child in self._select("parents", children, "parent", "child")]

    def seeds(self) -> list[str]:
        """The concepts that a recipe without roots starts from."""
        return sorted({concept for concept, _ in self._select("seeds", None, "concept", "concept")})

    def attributes(self, films: Collection[str]) -> Iterator[tuple[str, str]]:
        """The (concept, film) pairs that the source states for these films."""
        if "attributes" not in self._queries:
            raise InputError(f"Recipe {self.recipe.name} needs an `attributes` query to describe films.")
        return self._select("attributes", films, "concept", "film")

    def fetch_labels(self, concepts: Collection[str]) -> None:
        """Add the labels that come with no edge, such as a root's or an inferred parent's."""
        missing = [concept for concept in concepts if concept not in self.labels]
        if "labels" in self._queries:
            list(self._select("labels", missing, "concept", "concept"))

    def rows(self, role: str, iris: Collection[str] | None, *columns: str, **given: str) -> list[Any]:
        """These columns of the answer to a role's query, with text `given` for its `$parameters`."""
        if role not in self._queries:
            return []
        query = self._queries[role].given(**given)
        return list(map(itemgetter(*map(query.columns.index, columns)), self._ask(query, iris, columns[0])))

    def equivalents(self, concepts: Collection[str]) -> dict[str, tuple[str, ...]]:
        """Each concept's equivalent IRIs, as the answers so far state them."""
        return {iri: tuple(sorted(same)) for iri, same in sorted(self._same.items()) if iri in concepts}

    @property
    def graph_advice(self) -> str:
        """A hint for errors about a missing hierarchy, if a server may be hiding it."""
        from cinetaxa.sparql import is_endpoint

        if not any(map(is_endpoint, self._source.locations)):
            return ""
        return " If the server keeps it in a named graph, add ?default-graph-uri=GRAPH to its URL."

    def require_children(self, edges: Collection[Edge]) -> None:
        """Raise if a root has no usable child among `edges`, the first level's edges."""
        with_children = {parent for child, parent in edges if child != parent}
        usable = {parent for child, parent in edges if child != parent and not self.is_excluded(child)}
        for root in self.roots:
            if root not in with_children:
                raise InputError(
                    f"The root {root} has no children in this source. Give its full IRI exactly as the "
                    "source spells it (mind http and capitals), and check that it holds the hierarchy."
                    + self.graph_advice
                )
            if root not in usable:
                raise InputError(
                    f"The root {root} has no children but those that recipe {self.recipe.name} excludes. "
                    "Try --no-exclusions."
                )

    def require_within_budget(self, concepts: int) -> None:
        """Raise if a walk has met more concepts than the recipe allows.

        Nothing is kept, because part of a level would pass for a whole taxonomy.
        """
        if concepts > self.recipe.max_concepts:
            raise CheckError(
                f"The walk of {self.recipe.name} was stopped by its size budget: it met more than "
                f"{self.recipe.max_concepts:,} concepts, so nothing was kept. Lower the depth limit, "
                "exclude branches, or raise max_concepts in the recipe."
            )

    def _ask(self, query: "Query", iris: Collection[str] | None, found: str) -> list[Any]:
        """A query's rows. A `?same` column is noted as an equivalent of the column `found`."""
        rows: list[Any] = self._source.select(query, iris)
        if "same" in query.columns:
            for concept, same in map(itemgetter(*map(query.columns.index, (found, "same"))), rows):
                if concept and same and same != concept:
                    self._same[concept].add(same)
        return rows

    def _select(self, role: str, iris: Collection[str] | None, found: str, asked: str) -> Iterator[Edge]:
        """Run the query of a role, and yield each row's columns `found` and `asked`.

        A `?label` column describes `found`. Of several labels, the first in sort order is kept.
        """
        if iris is not None and not iris:
            return
        query = self._queries[role]
        pair = itemgetter(query.columns.index(found), query.columns.index(asked))
        label_at = query.columns.index("label") if "label" in query.columns else None
        for row in self._ask(query, iris, found):
            concept, other = pair(row)
            if concept is None or other is None:
                continue  # an OPTIONAL that found nothing
            text = None if label_at is None else row[label_at]
            # A concept's label comes again with each of its edges.
            if text and text != self.labels.get(concept) and (label := one_line(text).strip()):
                self.labels[concept] = min(label, self.labels.get(concept, label))
            yield concept, other
