"""Reading ML-1M's ratings. Our side is all of `load_dataset`: it also checks, sorts and hashes them."""

from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.speed.harness import Call, Peer, Row


def _ours(folder: Path) -> Callable[[], object]:
    from cinetaxa.datasets import load_dataset

    return lambda: load_dataset(folder, downloads=folder)


def _pandas(folder: Path) -> Callable[[], object]:
    import pandas as pd

    names = ["user", "item", "rating", "timestamp"]
    return lambda: pd.read_csv(folder / "ratings.dat", sep="::", engine="python", names=names)


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    folder = data / "ml-1m"
    yield Row(
        "Reading ML-1M's ratings",
        Call(_ours, [folder]),
        [Peer('pandas with `sep="::"`', Call(_pandas, [folder]), 15)],
    )
