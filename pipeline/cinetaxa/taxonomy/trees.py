"""A taxonomy shown as a tree, with counts of films. The output never grows faster than the graph."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from cinetaxa.taxonomy.graph import Taxonomy
from cinetaxa.taxonomy.traversal import topological_order
from cinetaxa.text import counted

_MAX_INDENT = 30
"""Deeper lines show their level as a number; indenting a long chain would make the output quadratic."""
_DECADE = re.compile(r"\b\d{3}0s$")


class TreeNode(NamedTuple):
    """One line of a tree.

    Attributes:
        level: 0 at the top.
        films: The number of films at or below the concept; None without a catalogue.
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


def film_counts(taxonomy: Taxonomy, attributes: Iterable[tuple[str, str]]) -> dict[str, int]:
    """The number of distinct films at or below each concept, given (film, concept) pairs."""
    number: dict[str, int] = {}
    films_of = defaultdict(list)
    for film, concept in attributes:
        films_of[concept].append(number.setdefault(film, len(number)))
    counts = {}
    below: dict[str, int] = {}  # sets of films as bits, held only until their concept's turn
    for concept in topological_order(taxonomy.parents):
        films = below.pop(concept, 0)
        for film_number in films_of.get(concept, ()):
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
) -> list[TreeNode]:
    """A taxonomy as tree nodes, in the order in which they are printed.

    The tree starts at `top` or at the roots, goes `depth` levels down, and shows each concept's `width`
    largest children, any decades among them in their order. `films` is the result of `film_counts`.

    A concept with several parents is listed under each, but opened only once, nearest the top.
    """

    def largest_first(concept: str) -> tuple[int, str, str]:
        size = films[concept] if films else len(taxonomy.children.get(concept, ()))
        return -size, taxonomy.label(concept), concept

    def decade(concept: str) -> str:
        return found[0] if (found := _DECADE.search(taxonomy.label(concept))) else ""

    tops = [top] if top else list(taxonomy.roots)
    opened_under: dict[str, str | None] = dict.fromkeys(tops)
    shown: dict[str, list[str]] = {}
    queue = [(concept, 0) for concept in tops]
    for concept, level in queue:
        if level == depth:
            break
        largest = sorted(taxonomy.children.get(concept, ()), key=largest_first)[:width]
        shown[concept] = sorted(largest, key=decade)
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
        nodes.append(TreeNode(concept, taxonomy.label(concept), level, count, children, repeated, inferred))
        if not repeated:
            stack += ((child, concept, level + 1) for child in reversed(shown.get(concept, ())))
    return nodes


def tree_lines(nodes: Iterable[TreeNode]) -> Iterator[str]:
    """The nodes of `tree` as lines of text, which say wherever children are left out."""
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
    """One line with a taxonomy's size and height, and its cut edges, inferred edges and orphans."""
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
