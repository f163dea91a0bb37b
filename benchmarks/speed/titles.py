"""Matching 27,000 titles against the 82,000 films of Freebase, with the candidates in memory."""

import gzip
import random
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.speed.harness import Call, Peer, Row

TITLES = 27_000


def inputs(data: Path) -> tuple[list[str], list[str]]:
    """Real MovieLens titles, filled up with films' names of which every other one has a typing slip."""
    from cinetaxa.datasets import load_dataset

    with gzip.open(data / "freebase" / "films.nt.gz", "rt", encoding="utf-8") as lines:
        films = [line.split("\t")[2][1:-4] for line in lines if "type.object.name" in line]
    editions = ("ml-latest-small", "ml-10m-tags", "ml-1m")
    catalogues = (load_dataset(data / name, downloads=data, ratings=False).items for name in editions)
    titles = sorted({title for items in catalogues for title in items["title"]})[:TITLES]
    draw = random.Random(0)
    for number, name in enumerate(draw.sample(films, TITLES - len(titles))):
        at = draw.randrange(len(name))
        titles.append(name[:at] + name[at + number % 2 :])
    return titles, films


def ours(data: Path) -> Callable[[], object]:
    """From raw titles to shortlists: parsing, keys and both indexes are inside the time."""
    from cinetaxa.linking.candidates.title_index import TitleIndex
    from cinetaxa.linking.reading.catalogue import film_from_title

    titles, films = inputs(data)
    labels = [(str(number), name) for number, name in enumerate(films)]

    def match() -> list[set[str]]:
        index = TitleIndex()
        for iri, label in labels:
            index.add(iri, label)
        catalogue = [film_from_title("", title) for title in titles]
        found = [index.exact(film) for film in catalogue]
        near = iter(index.near([film for film, iris in zip(catalogue, found, strict=True) if not iris]))
        return [iris or next(near) for iris in found]

    return match


def cdist(data: Path) -> Callable[[], object]:
    """Each title's most similar film, in blocks that fit in memory."""
    import numpy as np
    from rapidfuzz import fuzz, process, utils

    titles, films = inputs(data)

    def match() -> list[np.ndarray]:
        queries, choices = (list(map(utils.default_process, texts)) for texts in (titles, films))
        blocks = (queries[start : start + 3000] for start in range(0, len(queries), 3000))
        return [
            process.cdist(block, choices, scorer=fuzz.ratio, dtype=np.uint8, workers=2).argmax(axis=1)
            for block in blocks
        ]

    return match


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    peer = Peer("rapidfuzz cdist, two threads", Call(cdist, [data], repeats=1), 4)
    yield Row("Matching 27,000 titles against 82,000 films", Call(ours, [data]), [peer])
