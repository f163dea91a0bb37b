"""The table of judged statements, and the sparse matrices of which films lie under which concepts."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cinetaxa.curation.concepts import Concepts


def as_evidence(table: pd.DataFrame, items: pd.Series, concepts: Concepts) -> pd.DataFrame:
    """Judged statements in the form and order of `Curated.evidence`, less those of unknown films."""
    columns = {}
    for name, known in (
        ("item", items),
        ("concept", list(concepts)),
        ("source", None),
        ("kind", None),
        ("statement", None),
    ):
        codes, values = pd.factorize(table[name])
        values = pd.Index(values, dtype="str")
        categories = values.sort_values() if known is None else pd.Index(known, dtype="str")
        columns[name] = pd.Categorical.from_codes(categories.get_indexer(values)[codes], categories)
    numbers = {"weight": np.float32, "confidence": np.float32, "accepted": bool}
    evidence = pd.DataFrame(columns | {name: table[name].to_numpy(kind) for name, kind in numbers.items()})
    return evidence.dropna().drop_duplicates().sort_values(list(columns), kind="stable", ignore_index=True)


def with_rows(
    evidence: pd.DataFrame, rows: pd.DataFrame, items: pd.Series, concepts: Concepts
) -> pd.DataFrame:
    """The evidence and some more judged statements, for these films and concepts. Only the new are sorted."""
    added = as_evidence(rows, items, concepts)
    kinds = added.dtypes.to_dict()
    for name in "source", "kind", "statement":
        known = evidence[name].cat.categories
        kinds[name] = pd.CategoricalDtype(known.append(added[name].cat.categories.difference(known)))
    # `astype` would leave categories alone that differ only in their order.
    ordered = {
        name: evidence[name].cat.set_categories(kinds[name].categories) for name in ("item", "concept")
    }
    kept = evidence.assign(**ordered).astype(kinds)
    return pd.concat([kept[kept["item"].notna()], added.astype(kinds)], ignore_index=True)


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
    cells = [
        (row, position[each]) for row, id_ in enumerate(rows) for each in related[id_] if each in position
    ]
    coordinates = np.array(cells, np.int32).reshape(-1, 2).T
    return csr_array((np.ones(len(cells), bool), tuple(coordinates)), shape=(len(rows), len(columns)))
