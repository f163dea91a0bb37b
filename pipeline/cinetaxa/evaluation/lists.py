"""Lists made by other tools: reading them, and checking them against a split."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cinetaxa.columns import is_in
from cinetaxa.datasets import TAGGING_COLUMNS, Dataset, RowLocator, find_header, read_table
from cinetaxa.errors import InputError
from cinetaxa.evaluation.splits import USER_FOLDED, Split, has_rated
from cinetaxa.storage import digest_table
from cinetaxa.tsv import unmark

File = str | PathLike[str]
Lists = File | Iterable[File] | Mapping[str, File | pd.DataFrame]
"""Files of `user item rank` rows, or such files and DataFrames by label."""

_COLUMNS = {
    "user": TAGGING_COLUMNS["user"],
    "item": TAGGING_COLUMNS["item"],
    "rank": ("position",),
    "score": ("prediction", "pred", "predicted rating", "est"),
}
_OWN_IDS = "Use the data's own ids, as `split` writes them; an export's are mapped back by its ids/ folder."


@dataclass(frozen=True, eq=False)
class ListsSpec:
    """Ranked lists that stand in for a model.

    Attributes:
        rows: `user`, `item`, the film's catalogue `position` and its `place` in the list, indexed by line.
    """

    label: str
    rows: pd.DataFrame
    locator: RowLocator

    @classmethod
    def read(cls, label: str, source: File | pd.DataFrame, dataset: Dataset) -> Self:
        """Read `user item rank` or `user item score` rows, in any order."""
        rows, locator = _read_rows(label, source)
        if rows.empty:
            raise InputError(f"{locator.name} holds no list.")
        known = {"user": dataset.ratings["user"].cat.categories, "item": pd.Index(dataset.items["item"])}
        for column, ids in known.items():
            if (odd := ~is_in(rows[column], ids)).any():
                # NumPy and pandas turn ids into floats when they share an array with scores.
                rows.loc[odd, column] = unmark(rows[column][odd]).str.replace(
                    r"^(\d+)\.0+$", r"\1", regex=True
                )
                locator.refuse(rows[column], ~is_in(rows[column], ids), f"unknown {column} {{}}. {_OWN_IDS}")
        locator.refuse(
            rows["item"], rows.duplicated(["user", "item"]), "film {} is in this user's list twice."
        )
        rows = rows.assign(order=_order(rows, locator), position=known["item"].get_indexer(rows["item"]))
        rows = rows.sort_values(["order", "position"])[["user", "item", "position"]]
        return cls(label, rows.assign(place=rows.groupby("user", sort=False).cumcount()), locator)

    def reaches_beyond(self, split: Split) -> bool:
        """Whether a list holds a film that its user rated, for a user whom this fold does not test."""
        if split.tested is None:
            return False
        others = self.rows[~is_in(self.rows["user"], split.tested)]
        return bool(has_rated(split.whole, others).any())

    def seeded(self, seed: int) -> Self:
        """The spec for one of several repetitions. Given lists are the same for every seed."""
        return self

    def describe(self) -> dict[str, Any]:
        """The lists' size and hash, as JSON values."""
        rows = self.rows[["user", "item"]]
        return {"model": "lists", "settings": {}, "rows": len(rows), "sha256": digest_table(rows)}

    def key(self) -> object:
        """The cache key of its results, which is unique within one comparison."""
        return self.label

    def positions(self, split: Split, users: pd.Index, ranking: str, n: int) -> NDArray[np.int64]:
        """These users' first `n` films as catalogue positions, padded with -1.

        Raises:
            InputError: A list holds a film that the protocol does not rank for its user.
        """
        self._check(split, users, ranking)
        rows, places = users.get_indexer(self.rows["user"]), self.rows["place"].to_numpy()
        wanted = (rows >= 0) & (places < n)
        lists = np.full((len(users), n), -1)
        lists[rows[wanted], places[wanted]] = self.rows["position"].to_numpy()[wanted]
        return lists

    def _check(self, split: Split, tested: pd.Index, ranking: str) -> None:
        rows = self.rows.sort_index()
        if split.protocol in USER_FOLDED:  # the other users' lists may belong to another fold
            rows = rows[is_in(rows["user"], tested)]
        if rows.empty:
            return
        codes, users = pd.factorize(rows["user"])
        films = rows["position"].to_numpy()
        self.locator.refuse(
            rows["item"],
            split.histories(users).matrix()[codes, films],
            f"film {{}} is among this user's training films under {split.protocol}. Leave out each user's "
            "films in train.tsv and, unless you score with --validation, in validation.tsv.",
        )
        if split.candidates is not None:
            cause = "film {} is not a cold film, and cold-items ranks only the films of the held-out part."
            self.locator.refuse(rows["item"], ~split.candidates[films], cause)
        if ranking == "held-out":
            cause = "film {} is not one of this user's held-out films, which alone are ranked."
            self.locator.refuse(rows["item"], ~has_rated(split.whole, rows, split.held), cause)


def _read_rows(label: str, source: File | pd.DataFrame) -> tuple[pd.DataFrame, RowLocator]:
    """The cells of a file or a DataFrame as text, under the names in `_COLUMNS`."""
    if not isinstance(source, pd.DataFrame):
        return read_table(Path(source), _COLUMNS, required=["user", "item"]), RowLocator(str(source))
    table = source.reset_index(allow_duplicates=True) if any(source.index.names) else source
    table = table.loc[:, ~table.columns.duplicated()]
    places = find_header(["\t".join(map(str, table))], _COLUMNS, ["user", "item"], label).positions
    rows = table.iloc[:, list(places.values())].set_axis(list(places), axis="columns")
    return rows.astype("str").fillna("").reset_index(drop=True), RowLocator(label, "row")


def _order(rows: pd.DataFrame, locator: RowLocator) -> pd.Series:
    """A number for each row that is lowest for a user's best film: its rank, or else its negated score."""
    if "rank" in rows:
        ranks = pd.to_numeric(rows["rank"], errors="coerce").astype(float)
        cause = "the rank {} is not a whole number from 0 up. If these are scores, head the column `score`."
        locator.refuse(rows["rank"], ~(ranks >= 0) | (ranks % 1 != 0), cause)
        twice = rows.assign(rank=ranks).duplicated(["user", "rank"])
        locator.refuse(rows["user"], twice, "user {} has two films at this rank.")
        return ranks
    if "score" not in rows:
        raise InputError(f"{locator.name} needs a column `rank`, lowest first, or `score`, highest first.")
    scores = pd.to_numeric(rows["score"], errors="coerce").astype(float)
    locator.refuse(rows["score"], scores.isna(), "the score {} is not a number.")
    return -scores


def list_sources(lists: Lists | None) -> list[Path] | Mapping[str, File | pd.DataFrame]:
    """The `lists` of `evaluate` as distinct files, or as the mapping from labels that they were given as."""
    if isinstance(lists, pd.DataFrame):
        raise InputError('Give a DataFrame of lists a label: lists={"mine": frame}.')
    if isinstance(lists, Mapping):
        return lists
    return list(dict.fromkeys(map(Path, [lists] if isinstance(lists, str | PathLike) else lists or ())))


def read_lists(lists: Lists | None, dataset: Dataset, taken: Iterable[str]) -> list[ListsSpec]:
    """Read each file as a model named after its stem, or else its name or path, whichever is not `taken`."""
    sources = list_sources(lists)
    if isinstance(sources, list):
        uses = Counter([*taken, *(name for file in sources for name in {file.stem, file.name})])
        sources = {
            next((name for name in (file.stem, file.name) if uses[name] == 1), file.as_posix()): file
            for file in sources
        }
    return [ListsSpec.read(label, source, dataset) for label, source in sources.items()]
