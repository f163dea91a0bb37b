"""The paths from a root to a concept, which say why the concept is in a taxonomy."""

from collections.abc import Iterator
from typing import NamedTuple

from cinetaxa.taxonomy.graph import Taxonomy


class PathStep(NamedTuple):
    """One concept of a path, and whether the edge from the concept before it was inferred."""

    concept: str
    label: str
    inferred: bool


def paths(taxonomy: Taxonomy, concept: str, limit: int | None = None) -> list[list[PathStep]]:
    """The shortest path from a root through each parent of a concept, shortest first.

    There can be exponentially many paths, so the longer ones are left out. A root has one path, itself,
    and an orphan has none.
    """
    depths = taxonomy.depths

    def nearest_first(parent: str) -> tuple[int, str]:
        return depths[parent], parent

    def step(child: str, parent: str | None) -> PathStep:
        return PathStep(child, taxonomy.label(child), (child, parent) in taxonomy.inferred)

    if concept in taxonomy.roots:
        return [[step(concept, None)]]
    found = []
    for parent in sorted(taxonomy.parents[concept], key=nearest_first)[:limit]:
        path = [concept, parent]
        while depths[path[-1]]:
            path.append(min(taxonomy.parents[path[-1]], key=nearest_first))
        found.append(list(map(step, path, [*path[1:], None]))[::-1])
    return found


def explain(taxonomy: Taxonomy, concept: str, limit: int | None = None) -> Iterator[str]:
    """A concept's paths as lines such as `Film > Films > Comedy films`, or the reason why it has none."""
    found = paths(taxonomy, concept, limit)
    for path in found:
        yield " > ".join(step.label + (" (inferred)" if step.inferred else "") for step in path)
    if not found:
        why = "the recipe excludes it" if concept in taxonomy.excluded else "no parent of it leads to a root"
        label = taxonomy.label(concept)
        yield f"{label} is an orphan in {taxonomy.name}: {why}. It still counts as a direct attribute."
    if (left := len(taxonomy.parents[concept]) - len(found)) > 0:
        yield f"… and {left:,} more, through its other parents"
    for child, parent in taxonomy.cut:
        if child == concept:
            yield f"The source also puts it under {taxonomy.label(parent)}: cut, to break a cycle."
