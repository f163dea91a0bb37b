"""Extracting a taxonomy downward from its roots, breadth first."""

from dataclasses import replace
from typing import TYPE_CHECKING

from cinetaxa import progress
from cinetaxa.errors import InputError
from cinetaxa.rdf import urn
from cinetaxa.taxonomy.assembly import build_taxonomy, top_concepts
from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.reader import HierarchyReader
from cinetaxa.taxonomy.recipe import Recipe
from cinetaxa.taxonomy.thesaurus import walk_thesaurus
from cinetaxa.taxonomy.traversal import distances, inverted

if TYPE_CHECKING:
    from cinetaxa.sparql import Source


def extract(recipe: Recipe, source: "Source") -> Taxonomy:
    """Extract the taxonomy below a recipe's roots, within its depth limit and outside its exclusions.

    Raises:
        InputError: A root has no children.
        CheckError: The walk overran the recipe's size budget.
        SourceError: The source failed or gave an incomplete answer.
    """
    reader = HierarchyReader(recipe, source)
    walked = walk_down(reader)
    return replace(walked, licence=recipe.licence_of(source), equivalents=reader.equivalents(walked.parents))


def walk_down(reader: HierarchyReader) -> Taxonomy:
    """The taxonomy below the roots or seeds, read with one query for each level.

    The last level is asked too, for its edges to concepts already found.
    """
    recipe = reader.recipe
    if recipe.thesaurus:
        return walk_thesaurus(reader)
    starts = reader.roots or reader.seeds()
    excluded = set(filter(reader.is_excluded, starts))
    level = [start for start in starts if start not in excluded]
    if not level:
        raise InputError(
            f"The root of {recipe.name} has no children: {recipe.queries.seeds} finds no concept in this "
            f"source that is not excluded. Check that the source holds the hierarchy.{reader.graph_advice}"
        )
    parents: dict[str, set[str]] = {start: set() for start in level}
    depths = dict.fromkeys(level, 0)
    depth, stopped = 0, False
    with progress.task(f"Walking {recipe.name}") as advance:
        while level:
            reader.require_within_budget(len(parents))
            edges = reader.children(level)
            if depth == 0:
                reader.require_children(edges)
            advance(len(level))
            level = []
            for child, parent in edges:
                if child in parents:
                    parents[child].add(parent)
                elif reader.is_excluded(child):
                    excluded.add(child)
                elif depth == recipe.max_depth:
                    stopped = True
                else:
                    parents[child] = {parent}
                    depths[child] = depth + 1
                    level.append(child)
            depth += 1
    reader.fetch_labels(reader.roots)
    if not reader.roots:
        root = urn("root", recipe.name)
        reader.labels[root] = recipe.added_root or recipe.name
        for top in top_concepts(parents, set(starts)):
            parents[top].add(root)
        parents[root] = set()
        depths = distances(inverted(parents), [root], recipe.max_depth)
        stopped |= len(depths) < len(parents)
    return replace(build_taxonomy(reader, parents, depths, stopped=stopped), excluded=tuple(sorted(excluded)))
