"""A taxonomy as a tree, and a concept's ways to a root. Output never grows faster than the graph."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.traversal import topological
from cinetaxa.text import counted

_MAX_INDENT = 30
"""Deeper lines are numbered, not indented further, or a long chain would print a square."""


class Node(NamedTuple):
    """One line of a tree.

    Attributes:
        level: 0 at the top.
        films: Those that carry the concept or something below it; None without a catalogue.
        children: How many the concept has, shown or not.
        repeated: The concept has several parents, and its children are shown under another.
        inferred: The edge to the line's parent was inferred from names.
    """

    concept: str
    label: str
    level: int
    films: int | None
    children: int
    repeated: bool
    inferred: bool


class Step(NamedTuple):
    """One concept of a path, and whether the edge from the concept before it was inferred."""

    concept: str
    label: str
    inferred: bool


def film_counts(taxonomy: Taxonomy, attributes: Iterable[tuple[str, str]]) -> dict[str, int]:
    """For each concept, the distinct films at or below it, given pairs of a film and a concept."""
    number: dict[str, int] = {}
    carriers = defaultdict(list)
    for film, concept in attributes:
        carriers[concept].append(number.setdefault(film, len(number)))
    counts = {}
    below: dict[str, int] = {}  # sets of films as bits, held only until their concept's turn
    for concept in topological(taxonomy.parents):
        films = below.pop(concept, 0)
        for film_number in carriers.get(concept, ()):
            films |= 1 << film_number
        counts[concept] = films.bit_count()
        for parent in taxonomy.parents[concept]:
            below[parent] = below.get(parent, 0) | films
    return counts


def tree(
    taxonomy: Taxonomy,
    films: Mapping[str, int] | None = None,
    *,
    top: str | None = None,
    depth: int | None = None,
    width: int | None = None,
) -> list[Node]:
    """The lines of a tree under `top` or the roots, `depth` levels down, with the `width` largest children.

    A concept with several parents is listed under each, but opened only once, nearest the top.
    """

    def largest_first(concept: str) -> tuple[int, str, str]:
        size = films[concept] if films else len(taxonomy.children.get(concept, ()))
        return -size, taxonomy.label(concept), concept

    tops = [top] if top else sorted(taxonomy.roots, key=largest_first)
    opened_under: dict[str, str | None] = dict.fromkeys(tops)
    shown: dict[str, list[str]] = {}
    queue = [(concept, 0) for concept in tops]
    for concept, level in queue:
        if level == depth:
            break
        shown[concept] = sorted(taxonomy.children.get(concept, ()), key=largest_first)[:width]
        for child in shown[concept]:
            if child not in opened_under:
                opened_under[child] = concept
                queue.append((child, level + 1))

    nodes = []
    stack: list[tuple[str, str | None, int]] = [(concept, None, 0) for concept in reversed(tops)]
    while stack:
        concept, parent, level = stack.pop()
        repeated = opened_under[concept] != parent and bool(shown.get(concept))
        count = films[concept] if films else None
        children = len(taxonomy.children.get(concept, ()))
        inferred = (concept, parent) in taxonomy.inferred
        nodes.append(Node(concept, taxonomy.label(concept), level, count, children, repeated, inferred))
        if not repeated:
            stack += ((child, concept, level + 1) for child in reversed(shown.get(concept, ())))
    return nodes


def tree_lines(nodes: Iterable[Node]) -> Iterator[str]:
    """The tree as text, saying wherever children are left out."""
    indents = [""]
    waiting: list[int] = []  # for each open concept, the children yet to be listed

    def line(text: str, *, last: bool) -> str:
        level = len(waiting)
        if level > _MAX_INDENT:
            return f"{indents[_MAX_INDENT]}[{level}] {text}"
        indents[level:] = [indents[level - 1] + ("    " if last else "│   ") if level else ""]
        return indents[level - 1] + ("└── " if last else "├── ") + text if level else text

    def close(level: int) -> Iterator[str]:
        while len(waiting) > level:
            if left := waiting[-1]:
                yield line(f"… and {left:,} more", last=True)
            waiting.pop()

    nodes = list(nodes)
    for node, following in zip(nodes, [*nodes[1:], None], strict=False):
        yield from close(node.level)
        is_open = following is not None and following.level > node.level
        notes = [] if node.films is None else [counted(node.films, "film")]
        if node.inferred:
            notes.append("inferred")
        if node.repeated:
            notes.append("opened elsewhere")
        elif node.children and not is_open:
            notes.append(counted(node.children, "subconcept"))
        if waiting:
            waiting[-1] -= 1
        text = f"{node.label} ({', '.join(notes)})" if notes else node.label
        yield line(text, last=bool(waiting) and not waiting[-1])
        if is_open:
            waiting.append(node.children)
    yield from close(0)


def summary(taxonomy: Taxonomy) -> str:
    """One line with the size, and with whatever was cut, inferred or not reached."""
    counts = {
        "concept": len(taxonomy.parents),
        "edge": taxonomy.edge_count,
        "cut edge": len(taxonomy.cut),
        "inferred edge": len(taxonomy.inferred),
        "orphan": len(taxonomy.orphans),
    }
    sizes = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    stopped = f"; stopped by {taxonomy.stopped}" if taxonomy.stopped else ""
    return f"{taxonomy.name}: {sizes}, height {taxonomy.height}{stopped}"


def paths(taxonomy: Taxonomy, concept: str, limit: int | None = None) -> list[list[Step]]:
    """For each parent of the concept, the shortest way through it: root first, shortest first.

    All ways would be exponentially many. A root has one way, itself, and an orphan has none.
    """
    depths = taxonomy.depths

    def nearest_first(parent: str) -> tuple[int, str]:
        return depths[parent], parent

    def step(child: str, parent: str | None) -> Step:
        return Step(child, taxonomy.label(child), (child, parent) in taxonomy.inferred)

    if concept in taxonomy.roots:
        return [[step(concept, None)]]
    found = []
    for parent in sorted(taxonomy.parents[concept], key=nearest_first)[:limit]:
        way = [concept, parent]
        while depths[way[-1]]:
            way.append(min(taxonomy.parents[way[-1]], key=nearest_first))
        found.append(list(map(step, way, [*way[1:], None]))[::-1])
    return found


def explain(taxonomy: Taxonomy, concept: str, limit: int | None = None) -> Iterator[str]:
    """The concept's paths as lines such as `Film > Films > Comedy films`, or why it has none."""
    ways = paths(taxonomy, concept, limit)
    for way in ways:
        yield " > ".join(step.label + (" (inferred)" if step.inferred else "") for step in way)
    if not ways:
        why = "the recipe excludes it" if concept in taxonomy.excluded else "no parent of it leads to a root"
        yield f"{taxonomy.label(concept)} is an orphan: {why}. It still counts as a direct attribute."
    if (left := len(taxonomy.parents[concept]) - len(ways)) > 0:
        yield f"… and {left:,} more, through its other parents"
    for child, parent in taxonomy.cut:
        if child == concept:
            yield f"The source also puts it under {taxonomy.label(parent)}: cut, to break a cycle."
