"""Clouds and rankings as text for a terminal, and clouds as SVG."""

import math
from html import escape

import numpy as np
import pandas as pd
from rich.cells import cell_len, set_cell_size

from cinetaxa.tags.lookup import Cloud
from cinetaxa.text import one_line

_MAX_TAG_WIDTH = 44
_COLUMN_WIDTHS = {"item": 28, "channel": 12, "like": 18, "tags": 28}
_WIDTH, _MARGIN = 720, 16
_SMALLEST, _LARGEST = 13, 38
_COLOURS = ("#52606d", "#1f6f8b", "#0b3c5d")


def _truncated(text: str, cells: int = _MAX_TAG_WIDTH) -> str:
    text = one_line(text)
    return text if cell_len(text) <= cells else set_cell_size(text, cells - 1).rstrip() + "…"


def cloud_text(cloud: Cloud) -> str:
    """A cloud as a bar chart for the terminal."""
    tags = [_truncated(tag) for tag in cloud.weights]
    width, most = max(map(cell_len, tags), default=0), max(cloud.weights.values(), default=1)
    lines = [
        f"{set_cell_size(tag, width)}  {weight:>6{'.0f' if weight == int(weight) else '.3f'}}  "
        + "█" * math.ceil(24 * weight / most)
        for tag, weight in zip(tags, cloud.weights.values(), strict=True)
    ]
    return "\n".join([one_line(f"{cloud.title}, from {cloud.source}"), *(lines or ["(empty)"])])


def ranking_text(table: pd.DataFrame) -> str:
    """A ranking in a few aligned columns for the terminal, with the nearest neighbour and the shared tags."""
    brief = table.filter(["item", "score", "channel", "start"]).assign(
        score=table["score"].map("{:.3f}".format)
    )
    if "start" in brief:
        brief["start"] = brief["start"].str[: len("2016-05-23 19:30")]
    nearest = table.filter(regex="similarity_1$").to_numpy().argmax(axis=1)
    for heading, name in ("like", "neighbour"), ("tags", "tags"):
        brief[heading] = table.filter(regex=f"{name}_1$").to_numpy()[np.arange(len(table)), nearest]
    brief.loc[brief["tags"] == "", "like"] = ""
    columns = [
        [name, *(_truncated(cell, _COLUMN_WIDTHS.get(name, 16)) for cell in brief[name])] for name in brief
    ]
    widths = [max(map(cell_len, cells)) for cells in columns]
    return "\n".join(
        "  ".join(map(set_cell_size, row, widths)).rstrip() for row in zip(*columns, strict=True)
    )


def _em_width(text: str) -> float:
    """A sans-serif text's width in font sizes, roughly. The drawing holds each text to this width."""
    return sum(
        0.3 if letter in "iljtfr .,'!:-()/" else 0.85 if letter in "mw" else 0.56 * cell_len(letter)
        for letter in text
    )


def cloud_svg(cloud: Cloud) -> str:
    """A cloud as a self-contained SVG picture, with the heaviest tags largest and in the middle."""
    most, room = max(cloud.weights.values(), default=1), _WIDTH - 2 * _MARGIN
    lines: list[list[tuple[str, float, float, float]]] = [[]]
    for tag, weight in cloud.weights.items():
        ems = max(_em_width(_truncated(tag)), 0.3)
        size = min(_SMALLEST + (_LARGEST - _SMALLEST) * weight / most, room / ems)
        if lines[-1] and sum(word[3] + word[2] for word in lines[-1]) + ems * size > room:
            lines.append([])
        lines[-1].append((tag, weight, size, ems * size))

    texts, y = [], 2.0 * _MARGIN + 8
    for line in lines[1::2][::-1] + lines[::2]:
        gap = max((word[2] for word in line), default=0)
        gap = min(gap, (room - sum(word[3] for word in line)) / max(len(line) - 1, 1))
        x = (_WIDTH - sum(word[3] + gap for word in line) + gap) / 2
        y += 1.35 * max((word[2] for word in line), default=0)
        for tag, weight, size, width in line[1::2][::-1] + line[::2]:
            colour = _COLOURS[min(int(3 * weight / most), 2)]
            texts.append(
                f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size:.1f}" fill="{colour}" '
                f'textLength="{width:.1f}" lengthAdjust="spacingAndGlyphs">{escape(_truncated(tag))}'
                f"<title>{escape(one_line(tag))}: {weight:.4g}</title></text>"
            )
            x += width + gap
    heading, height = f"{cloud.title}, from {cloud.source}", round(y) + 2 * _MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" width="{_WIDTH}" '
            f'height="{height}" role="img" font-family="Helvetica, Arial, sans-serif">',
            f"<title>{escape(one_line(heading))}</title>",
            '<rect width="100%" height="100%" fill="#fff"/>',
            f'<text x="{_WIDTH // 2}" y="{_MARGIN + 10}" font-size="13" text-anchor="middle" fill="#323f4b">'
            f"{escape(_truncated(heading, 95))}</text>",
            *texts,
            "</svg>\n",
        ]
    )
