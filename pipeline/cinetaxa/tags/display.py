"""The cloud of one film or one user, as a table, for a terminal and as SVG."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
from rich.cells import cell_len, set_cell_size
from scipy.sparse import csr_array, load_npz, save_npz

from cinetaxa.errors import InputError
from cinetaxa.features import Corpus, sparse_matrix, unit_rows
from cinetaxa.files import write_text
from cinetaxa.tags.clouds import applications, collaborative_clouds, top_tags
from cinetaxa.tags.folding import Folding
from cinetaxa.tags.profiles import mix_clouds
from cinetaxa.tags.ranking import Viewer
from cinetaxa.tags.vocabulary import Vocabulary
from cinetaxa.text import counted, one_line

_NAMES, _CODES, _ATTRIBUTES = "names.json", "codes.npy", "attributes.npz"
_MAX_TAG_WIDTH = 44
_COLUMN_WIDTHS = {"item": 28, "channel": 12, "like": 18, "tags": 28}
_WIDTH, _MARGIN = 720, 16
_SMALLEST, _LARGEST = 13, 38
_COLOURS = ("#52606d", "#1f6f8b", "#0b3c5d")


@dataclass(frozen=True)
class Cloud:
    """One tag cloud: tags with their weights, heaviest first. `source` says what it was made from."""

    title: str
    source: str
    weights: dict[str, float]

    def to_frame(self) -> pd.DataFrame:
        """The cloud as a table of `tag` and `weight`."""
        return pd.DataFrame(self.weights.items(), columns=["tag", "weight"])


class Clouds:
    """The tag clouds of a corpus's films and users. Attributes stand in where there are no tags."""

    def __init__(
        self, corpus: Corpus, folding: Folding = Folding.SPELLING, *, saved: Path | None = None
    ) -> None:
        """`saved` is a folder that `save` filled for this corpus. With it, only the dataset is read."""
        self._corpus, self._items = corpus, pd.Index(corpus.dataset.items["item"])
        self._make_attributes: Callable[[], csr_array]
        if saved:
            self._names, self._codes = json.loads((saved / _NAMES).read_bytes()), np.load(saved / _CODES)
            self._make_attributes = partial(load_npz, saved / _ATTRIBUTES)
        else:
            vocabulary = Vocabulary([corpus.dataset.taggings["tag"]], corpus, folding)
            self._names, self._codes = vocabulary.names, vocabulary.codes[0]
            self._make_attributes = partial(vocabulary.attribute_clouds, self._items)
        self._applied = applications(corpus.dataset.taggings, self._items, self._codes)
        self._tags = collaborative_clouds(self._applied, (len(self._items), len(self._names)))

    @cached_property
    def _attributes(self) -> csr_array:
        return self._make_attributes()

    def save(self, folder: Path) -> None:
        """Store the folded tags and the attribute clouds, which are slow to make."""
        write_text(folder / _NAMES, json.dumps(self._names))
        np.save(folder / _CODES, self._codes)
        save_npz(folder / _ATTRIBUTES, self._attributes, compressed=False)

    def _cloud(self, title: str, source: str, row: csr_array, n: int | None) -> Cloud:
        found = top_tags(row, n)
        names = [self._names[tag] for tag in found["tag"]]
        return Cloud(title, source, dict(zip(names, found["weight"].tolist(), strict=True)))

    def film(self, item: str | int, n: int | None = 40, *, attributes: bool = False) -> Cloud:
        """A film's cloud: counts of everyone's tags, or its attributes if untagged or on request."""
        if str(item) not in self._items:
            raise InputError(f"The catalogue has no film with the id {item}.")
        row = self._items.get_loc(str(item))
        title = self._corpus.dataset.items["title"].iloc[row]
        if self._tags[[row]].nnz and not attributes:
            return self._cloud(title, "everyone's tags", self._tags[[row]], n)
        return self._cloud(title, "its attributes and their ancestors", self._attributes[[row]], n)

    def user(self, user: str | int, n: int | None = 40, *, attributes: bool = False) -> Cloud:
        """A user's cloud: counts of their own tags, or else the mean cloud of the films that they liked."""
        title = f"User {user}"
        own = self._applied.loc[self._applied["user"] == str(user), "tag"].to_numpy()
        if len(own) and not attributes:
            counts = sparse_matrix(np.zeros(len(own)), own, (1, len(self._names)))
            return self._cloud(title, "their own tags", counts, n)
        films = self._items.get_indexer(Viewer.of(user, self._corpus).history)
        clouds = self._attributes[films]
        if not attributes:
            clouds = mix_clouds(self._tags[films], clouds, 0)
        source = f"the {'attributes' if attributes else 'clouds'} of their {counted(len(films), 'film')}"
        return self._cloud(title, source, csr_array(unit_rows(clouds).mean(axis=0)[None]), n)

    def to_frame(self) -> pd.DataFrame:
        """All films' clouds as a table: `item tag weight source`. `source` is `tags` or `attributes`."""
        tables = [
            top_tags(clouds).assign(source=source)
            for source, clouds in (("tags", self._tags), ("attributes", self._attributes))
        ]
        table = pd.concat(tables).sort_values("row", kind="stable", ignore_index=True)
        names = pd.array(self._names, dtype="str")
        table.insert(0, "item", self._items[table.pop("row")])
        return table.assign(tag=names[table["tag"].to_numpy()])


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
