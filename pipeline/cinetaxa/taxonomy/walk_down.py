"""Extracting a taxonomy downward from its roots, breadth first."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from cinetaxa import progress
from cinetaxa.errors import InputError
from cinetaxa.rdf import urn
from cinetaxa.taxonomy.cycles import edges_to_cut, strong_components
from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.reader import HierarchyReader
from cinetaxa.taxonomy.recipe import Recipe
from cinetaxa.taxonomy.traversal import Adjacency, distances, inverted

if TYPE_CHECKING:
    from cinetaxa.sparql import Source


def extract(recipe: Recipe, source: "Source") -> Taxonomy:
    """Extract the taxonomy below a recipe's roots, within its depth limit and outside its exclusions.

    Raises:
        InputError: A root has no children.
        CheckError: The walk overran the recipe's size budget.
        SourceError: The source failed or gave an incomplete answer.
    """
    return replace(walk_down(HierarchyReader(recipe, source)), licence=recipe.licence_of(source))


def walk_down(reader: HierarchyReader) -> Taxonomy:
    """The taxonomy below the roots or seeds, read with one query for each level.

    The last level is asked too, for its edges to concepts already found.
    """
    recipe = reader.recipe
    starts = reader.roots or reader.seeds()
    excluded = set(filter(reader.is_excluded, starts))
    level = [start for start in starts if start not in excluded]
    if not level:
        raise InputError(
            f"The root of {recipe.name} has no children: {recipe.queries.seeds} finds no concept in this "
            "source that is not excluded. Check that the source holds the hierarchy."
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
        for top in _top_concepts(parents, set(starts)):
            parents[top].add(root)
        parents[root] = set()
        depths = distances(inverted(parents), [root], recipe.max_depth)
        stopped |= len(depths) < len(parents)
    return replace(build_taxonomy(reader, parents, depths, stopped=stopped), excluded=tuple(sorted(excluded)))


def _top_concepts(parents: Mapping[str, set[str]], seeds: Collection[str]) -> list[str]:
    """The children of an added root: each parentless concept, and one of each topmost cycle."""
    tops = [concept for concept, others in parents.items() if others <= {concept}]
    children = inverted(parents)
    for members in map(set, strong_components(parents)):
        if all(parents[member] <= members for member in members):
            # The one with most children is the likeliest to be the broadest.
            tops.append(min(members.intersection(seeds), key=lambda seed: (-len(children[seed]), seed)))
    return tops


def build_taxonomy(
    reader: HierarchyReader, edges: Adjacency, depths: Mapping[str, int], *, stopped: bool
) -> Taxonomy:
    """The taxonomy of the concepts in `depths`, with its cycles cut. Both walks end here."""
    recipe = reader.recipe
    parents = {concept: sorted(filter(depths.__contains__, edges[concept])) for concept in sorted(depths)}
    roots = [concept for concept in parents if not depths[concept]]
    cut = []
    if len(roots) == 1:  # all lies below it, so each of its parents closes a cycle
        cut = [(roots[0], parent) for parent in parents[roots[0]]]
        parents[roots[0]] = []
    cut += edges_to_cut(parents, depths)
    gone = set(cut)
    for child in {child for child, _ in cut}:
        parents[child] = [parent for parent in parents[child] if (child, parent) not in gone]
    return Taxonomy(
        name=recipe.name,
        # A root that lies below another keeps its edge, which is on no cycle, and is a root no longer.
        roots=tuple(root for root in roots if not parents[root]),
        parents={concept: tuple(others) for concept, others in parents.items()},
        labels={concept: reader.labels[concept] for concept in parents if concept in reader.labels},
        cut=tuple(sorted(cut)),
        stopped=f"the depth limit of {recipe.max_depth}" if stopped else "",
        language=recipe.language,
        licence=recipe.licence,
        topic=recipe.topic or "",
    )
