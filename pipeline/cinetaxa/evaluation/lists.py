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

from cinetaxa.datasets import CATALOGUE_COLUMNS, TAGGING_COLUMNS, Dataset, RowLocator, read_table
from cinetaxa.errors import InputError
from cinetaxa.evaluation.splits import USER_FOLDED, Split
from cinetaxa.storage import digest_table
from cinetaxa.tsv import unmark

File = str | PathLike[str]
Lists = File | Iterable[File] | Mapping[str, File | pd.DataFrame]
"""Files of `user item rank` rows, or such files and DataFrames by label."""

_COLUMNS = {"user": TAGGING_COLUMNS["user"], "item": CATALOGUE_COLUMNS["item"], "rank": ("rank", "position")}
_OWN_IDS = "Use the data's own ids, as `split` writes them; an export's are mapped back by its ids/ folder."


@dataclass(frozen=True, eq=False)
class ListsSpec:
    """Ranked lists that stand in for a model.

    Attributes:
        rows: `user`, `item` and the film's catalogue `position`, each user's best first, indexed by line.
    """

    label: str
    rows: pd.DataFrame
    locator: RowLocator

    @classmethod
    def read(cls, label: str, source: File | pd.DataFrame, dataset: Dataset) -> Self:
        """Read `user item rank` rows, in any order. A rank gives only the order, so it may start anywhere."""
        if isinstance(source, pd.DataFrame):
            if missing := [name for name in _COLUMNS if name not in source]:
                raise InputError(
                    f"The lists {label} need the columns user, item and rank, and lack {missing[0]}."
                )
            rows, locator = (
                source[list(_COLUMNS)].astype("str").reset_index(drop=True),
                RowLocator(label, "row"),
            )
        else:
            rows, locator = (
                read_table(Path(source), _COLUMNS, required=list(_COLUMNS)),
                RowLocator(str(source)),
            )
        if rows.empty:
            raise InputError(f"{locator.name} holds no list.")
        known = {"user": dataset.ratings["user"].cat.categories, "item": pd.Index(dataset.items["item"])}
        for column, ids in known.items():
            if (marked := ~rows[column].isin(ids)).any():
                rows.loc[marked, column] = unmark(rows[column][marked])
                locator.refuse(rows[column], ~rows[column].isin(ids), f"unknown {column} {{}}. {_OWN_IDS}")
        ranks = pd.to_numeric(rows["rank"], errors="coerce").astype(float)
        locator.refuse(
            rows["rank"], ~(ranks >= 0) | (ranks % 1 != 0), "the rank {} is not a whole number from 0 up."
        )
        rows = rows.assign(rank=ranks, position=known["item"].get_indexer(rows["item"]))
        locator.refuse(
            rows["item"], rows.duplicated(["user", "item"]), "film {} is in this user's list twice."
        )
        locator.refuse(rows["user"], rows.duplicated(["user", "rank"]), "user {} has two films at this rank.")
        return cls(label, rows.sort_values("rank", kind="stable")[["user", "item", "position"]], locator)

    def seeded(self, seed: int) -> Self:
        """The same lists: they were made once."""
        return self

    def describe(self) -> dict[str, Any]:
        """The lists' size and hash, as JSON values."""
        rows = self.rows[["user", "item"]]
        return {"model": "lists", "settings": {}, "rows": len(rows), "sha256": digest_table(rows)}

    def key(self) -> object:
        """What tells its results from the others of one comparison."""
        return self.label

    def positions(self, split: Split, users: pd.Index, ranking: str, n: int) -> NDArray[np.int64]:
        """These users' first `n` films as catalogue positions, padded with -1.

        Raises:
            InputError: A list holds a film that the protocol does not rank for its user.
        """
        self._check(split, users, ranking)
        rows = users.get_indexer(self.rows["user"])
        places = self.rows.groupby("user").cumcount().to_numpy()
        wanted = (rows >= 0) & (places < n)
        lists = np.full((len(users), n), -1)
        lists[rows[wanted], places[wanted]] = self.rows["position"].to_numpy()[wanted]
        return lists

    def _check(self, split: Split, tested: pd.Index, ranking: str) -> None:
        rows = self.rows.sort_index()
        if split.protocol in USER_FOLDED:  # the other users' lists may belong to another fold
            rows = rows[rows["user"].isin(tested)]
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
            held = pd.MultiIndex.from_frame(split.held_out[["user", "item"]])
            cause = "film {} is not one of this user's held-out films, which alone are ranked."
            self.locator.refuse(
                rows["item"], ~pd.MultiIndex.from_frame(rows[["user", "item"]]).isin(held), cause
            )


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
