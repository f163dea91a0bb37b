"""A tree of concepts drawn as SVG, or written as DOT for Graphviz."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from unicodedata import east_asian_width

from cinetaxa.taxonomy.trees import TreeNode
from cinetaxa.text import one_line

# In pixels. The width of a character is a generous mean, since the viewer chooses the font.
_ROW, _BOX_HEIGHT, _CHARACTER, _PADDING, _GAP, _MARGIN = 28, 22, 7.4, 9, 40, 12
_INK, _FAINT, _LINE, _FILL = "#1d2733", "#5d6b7a", "#9fb0c0", "#eef3f8"


@dataclass
class _Box:
    """A concept as drawn, or with no `node` the note that stands for children that are left out."""

    label: str
    note: str
    level: int
    node: TreeNode | None = None
    children: list["_Box"] = field(default_factory=list)
    y: float = 0

    @property
    def width(self) -> float:
        text = f"{self.label} {self.note}".strip()
        return 2 * _PADDING + _CHARACTER * sum(map(_relative_width, text))


def _relative_width(character: str) -> float:
    if east_asian_width(character) in "WF":
        return 2
    return 1.5 if character in "mwMW" else 1.25 if character.isupper() else 1


def _boxes(nodes: Sequence[TreeNode]) -> list[_Box]:
    """A box for each node and each remainder, parents first."""
    boxes: list[_Box] = []
    path: list[_Box] = []

    def close(level: int) -> None:
        while len(path) > level:
            box = path.pop()
            if box.node and not box.node.repeated and (left := box.node.children - len(box.children)):
                boxes.append(_Box("", f"+ {left:,} more", box.level + 1))
                box.children.append(boxes[-1])

    for node in nodes:
        close(node.level)
        boxes.append(
            _Box(one_line(node.label), "" if node.films is None else f"{node.films:,}", node.level, node)
        )
        if path:
            path[-1].children.append(boxes[-1])
        path.append(boxes[-1])
    close(0)
    return boxes


def tree_svg(nodes: Sequence[TreeNode]) -> str:
    """The nodes of `tree` as a picture that grows from left to right. Inferred edges are dashed."""
    boxes = _boxes(nodes)
    leaves = [box for box in boxes if not box.children]
    for row, box in enumerate(leaves):
        box.y = _MARGIN + _ROW * (row + 0.5)
    widths: dict[int, float] = {}
    for box in reversed(boxes):
        widths[box.level] = max(widths.get(box.level, 0), box.width)
        if box.children:
            box.y = (box.children[0].y + box.children[-1].y) / 2
    left = [float(_MARGIN)]
    for level in range(len(widths)):
        left.append(left[-1] + widths[level] + _GAP)

    width, height = round(left[-1] - _GAP + _MARGIN), 2 * _MARGIN + _ROW * len(leaves)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for box in boxes:
        x, end = left[box.level], left[box.level + 1]
        for child in box.children:
            dashes = ' stroke-dasharray="4 3"' if child.node and child.node.inferred else ""
            route = f"M{x + box.width:.0f} {box.y:.0f}H{end - _GAP / 2:.0f}V{child.y:.0f}H{end:.0f}"
            lines.append(f'<path d="{route}" fill="none" stroke="{_LINE}"{dashes}/>')
        if box.node:
            lines.append(
                f'<rect x="{x:.0f}" y="{box.y - _BOX_HEIGHT / 2:.0f}" width="{box.width:.0f}" '
                f'height="{_BOX_HEIGHT}" rx="4" fill="{_FILL}" stroke="{_LINE}"/>'
            )
        lines.append(
            f'<text x="{x + _PADDING:.0f}" y="{box.y + 4.5:.0f}" fill="{_INK}">{escape(box.label)} '
            f'<tspan fill="{_FAINT}" font-size="11">{box.note}</tspan></text>'
        )
    return "\n".join([*lines, "</svg>", ""])


def tree_dot(nodes: Sequence[TreeNode]) -> str:
    """The nodes of `tree` in the DOT language. A concept with several parents is drawn once."""

    def quoted(text: str) -> str:
        return '"' + one_line(text).replace("\\", "\\\\").replace('"', '\\"') + '"'

    statements = []
    for box in _boxes(nodes):
        if not box.node:
            continue
        name = quoted(box.node.concept)
        statements.append(f"{name} [label={quoted(f'{box.label} ({box.note})' if box.note else box.label)}]")
        for child in box.children:
            if child.node:
                style = " [style=dashed]" if child.node.inferred else ""
                statements.append(f"{name} -> {quoted(child.node.concept)}{style}")
            else:
                more = quoted(f"{box.node.concept} more")
                statements += [f"{more} [label={quoted(child.note)}, shape=plaintext]", f"{name} -> {more}"]
    settings = ["rankdir=LR", 'node [shape=box, style=rounded, fontname="Helvetica"]']
    return (
        "digraph taxonomy {\n"
        + "".join(f"  {line};\n" for line in dict.fromkeys(settings + statements))
        + "}\n"
    )
