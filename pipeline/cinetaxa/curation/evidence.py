"""The table of judged statements, and the sparse matrices of which films lie under which concepts."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

_TEXTS = ("source", "kind", "statement")
_NUMBERS = {"weight": np.float32, "confidence": np.float32, "accepted": bool}


def as_evidence(table: pd.DataFrame, items: pd.Series, concepts: Iterable[str]) -> pd.DataFrame:
    """Judged statements in the form and order of `Curated.evidence`, less those of other films or concepts.

    Every text column is categorical. The codes of `item` and `concept` are positions in the arguments.
    """
    columns = {"item": _coded(table["item"], items), "concept": _coded(table["concept"], list(concepts))}
    columns |= {name: _coded(table[name]) for name in _TEXTS}
    evidence = pd.DataFrame(columns | {name: table[name].to_numpy(kind) for name, kind in _NUMBERS.items()})
    return evidence.dropna().drop_duplicates().sort_values(list(columns), kind="stable", ignore_index=True)


def with_rows(
    evidence: pd.DataFrame, rows: pd.DataFrame, items: pd.Series, concepts: Iterable[str]
) -> pd.DataFrame:
    """The evidence and some more judged statements, for these films and concepts. Only the new are sorted."""
    added = as_evidence(rows, items, concepts)
    columns = {name: np.concatenate([evidence[name], added[name]]) for name in _NUMBERS}
    for name in ("item", "concept", *_TEXTS):
        old, new = evidence[name].array, added[name].array
        kept = old.categories.append(new.categories).unique() if name in _TEXTS else new.categories
        codes = [kept.get_indexer(each.categories)[each.codes] for each in (old, new)]
        columns[name] = pd.Categorical.from_codes(np.concatenate(codes), kept)
    joined = pd.DataFrame(columns)[evidence.columns]
    return joined[joined["item"].notna()].reset_index(drop=True)


def over_concepts(evidence: pd.DataFrame, concepts: Iterable[str]) -> pd.DataFrame:
    """The evidence about these concepts, whose positions become the codes of its column `concept`."""
    recoded = evidence.assign(concept=evidence["concept"].cat.set_categories(list(concepts)))
    return recoded[recoded["concept"].notna()]


def _coded(values: pd.Series, known: Sequence[str] | pd.Series | None = None) -> pd.Categorical:
    """The values in the `known` categories, by default their own in sorted order."""
    codes, distinct = pd.factorize(values)
    distinct = pd.Index(distinct, dtype="str")
    categories = distinct.sort_values() if known is None else pd.Index(known, dtype="str")
    return pd.Categorical.from_codes(categories.get_indexer(distinct)[codes], categories)


def stated_matrix(evidence: pd.DataFrame) -> csr_array:
    """Films × concepts: True where an accepted statement stands. Both columns are categorical."""
    accepted = evidence["accepted"].to_numpy()
    rows, columns = (evidence[name].cat.codes.to_numpy(np.int32)[accepted] for name in ("item", "concept"))
    shape = len(evidence["item"].cat.categories), len(evidence["concept"].cat.categories)
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def relation_matrix(
    related: Mapping[str, Collection[str]], rows: Sequence[str], columns: Sequence[str]
) -> csr_array:
    """True where a row's concept is related to a column's. Concepts without a column are left out."""
    position = {id_: index for index, id_ in enumerate(columns)}
    cells = [[position[each] for each in related[id_] if each in position] for id_ in rows]
    starts = np.cumsum([0, *map(len, cells)], dtype=np.int32)
    found = np.array([column for own in cells for column in own], np.int32)
    matrix = csr_array((np.ones(len(found), bool), found, starts), shape=(len(rows), len(columns)))
    return matrix.sorted_indices()


def count_films(evidence: pd.DataFrame, lineages: Mapping[str, Collection[str]]) -> dict[str, int]:
    """The number of films at or below each concept of the evidence, shown or not."""
    ids = evidence["concept"].cat.categories.tolist()
    members = stated_matrix(evidence) @ relation_matrix(lineages, ids, ids)
    return dict(zip(ids, members.sum(axis=0).tolist(), strict=True))
