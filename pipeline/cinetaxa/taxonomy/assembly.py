"""Making a taxonomy of the edges that a walk has read."""

from collections.abc import Collection, Mapping

from cinetaxa.taxonomy.cycles import edges_to_cut, strong_components
from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.reader import HierarchyReader
from cinetaxa.taxonomy.traversal import Adjacency, inverted


def top_concepts(parents: Mapping[str, set[str]], preferred: Collection[str]) -> list[str]:
    """Each parentless concept, and one of each topmost cycle: a `preferred` one, if it has any."""
    tops = [concept for concept, others in parents.items() if others <= {concept}]
    children = inverted(parents)
    for members in map(set, strong_components(parents)):
        if all(parents[member] <= members for member in members):
            # The one with most children is the likeliest to be the broadest.
            tops.append(
                min(members.intersection(preferred) or members, key=lambda top: (-len(children[top]), top))
            )
    return tops


def build_taxonomy(
    reader: HierarchyReader, edges: Adjacency, depths: Mapping[str, int], *, stopped: bool
) -> Taxonomy:
    """The taxonomy of the concepts in `depths`, with its cycles cut. Every walk ends here."""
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
