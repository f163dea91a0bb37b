"""Walking down a hierarchy, breadth first."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import quote

from cinetaxa import progress
from cinetaxa.errors import InputError
from cinetaxa.taxonomy.cycles import edges_to_cut, strong_components
from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.hops import Hops
from cinetaxa.taxonomy.recipe import Recipe
from cinetaxa.taxonomy.traversal import Adjacency, distances, inverted

if TYPE_CHECKING:
    from cinetaxa.sparql import Source


def extract(recipe: Recipe, source: "Source") -> Taxonomy:
    """All that lies below the recipe's roots, within its depth limit and outside its exclusions.

    Raises:
        InputError: A root has no children.
        CheckError: The walk overran the recipe's size budget.
        SourceError: The source failed or gave an incomplete answer.
    """
    return walk_down(Hops(recipe, source))


def walk_down(hops: Hops) -> Taxonomy:
    """One query a level. The last level is asked too, for its edges to concepts already found."""
    recipe = hops.recipe
    starts = hops.roots or hops.seeds()
    excluded = set(filter(hops.is_excluded, starts))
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
            hops.require_within_budget(len(parents))
            edges = hops.children(level)
            if depth == 0:
                hops.require_children(edges)
            advance(len(level))
            level = []
            for child, parent in edges:
                if child in parents:
                    parents[child].add(parent)
                elif hops.is_excluded(child):
                    excluded.add(child)
                elif depth == recipe.max_depth:
                    stopped = True
                else:
                    parents[child] = {parent}
                    depths[child] = depth + 1
                    level.append(child)
            depth += 1
    hops.fetch_labels(hops.roots)
    if not hops.roots:
        root = f"urn:cinetaxa:root:{quote(recipe.name)}"
        hops.labels[root] = recipe.added_root or recipe.name
        for top in _tops(parents, set(starts)):
            parents[top].add(root)
        parents[root] = set()
        depths = distances(inverted(parents), [root], recipe.max_depth)
        stopped |= len(depths) < len(parents)
    return replace(assemble(hops, parents, depths, stopped=stopped), excluded=tuple(sorted(excluded)))


def _tops(parents: Mapping[str, set[str]], seeds: Collection[str]) -> list[str]:
    """What hangs under an added root: concepts with no parent, and one of each cycle with none outside it."""
    tops = [concept for concept, others in parents.items() if others <= {concept}]
    children = inverted(parents)
    for members in map(set, strong_components(parents)):
        if all(parents[member] <= members for member in members):
            # The one with most children is the likeliest to be the broadest.
            tops.append(min(members.intersection(seeds), key=lambda seed: (-len(children[seed]), seed)))
    return tops


def assemble(hops: Hops, edges: Adjacency, depths: Mapping[str, int], *, stopped: bool) -> Taxonomy:
    """The acyclic taxonomy over the concepts in `depths`, whichever way they were found."""
    recipe = hops.recipe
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
        labels={concept: hops.labels[concept] for concept in parents if concept in hops.labels},
        cut=tuple(sorted(cut)),
        stopped=f"the depth limit of {recipe.max_depth}" if stopped else "",
        language=recipe.language,
        licence=recipe.licence,
        topic=recipe.topic or "",
    )
