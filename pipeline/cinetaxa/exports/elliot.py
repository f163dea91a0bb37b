"""Elliot's ratings, and one map of features that both ItemAttributes and ChainedKG read."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from cinetaxa.exports.bundle import Bundle, Note
from cinetaxa.exports.ids import OURS
from cinetaxa.exports.lines import arrow, write_lists, write_rows
from cinetaxa.files import write_text
from cinetaxa.rdf import escape_iri
from cinetaxa.text import counted
from cinetaxa.tsv import to_tsv

_ANCESTOR = OURS + "ancestor"
_THRESHOLD = 10


def _features(bundle: Bundle) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`item`, `feature` pairs, sorted; and each feature's `predicate` and `entity`, by position."""
    ids, members = bundle.ids, bundle.memberships
    facts = ids.triples[ids.triples["head"] < len(ids.items)]
    above = members[~members["direct"]]
    predicates = np.array([*ids.relations["iri"], _ANCESTOR], object)
    relations = np.concatenate([facts["relation"], np.full(len(above), len(predicates) - 1)])
    keys = relations * len(ids.entities) + np.concatenate([facts["tail"], above["entity"]])
    codes, distinct = pd.factorize(keys, sort=True)
    cells = np.sort(np.concatenate([facts["head"], above["item"]]).astype(np.int64) << 32 | codes)
    cells = cells[np.diff(cells, prepend=-1) > 0]  # two taxonomies can share an ancestor
    relation, entity = np.divmod(distinct, len(ids.entities))
    pairs = pd.DataFrame({"item": cells >> 32, "feature": cells & 0xFFFFFFFF})
    return pairs, pd.DataFrame({"predicate": predicates[relation], "entity": entity})


def _held_out(bundle: Bundle) -> Iterator[Note]:
    """Elliot knows only the users and the films of the training part."""
    train = bundle.parts["train"]
    users, films = np.zeros(len(bundle.ids.users), bool), np.zeros(len(bundle.ids.items), bool)
    users[bundle.users[train]] = films[bundle.items[train]] = True
    known = users[bundle.users]
    if lost := int((~known).sum()):
        yield Note(f"It drops {counted(lost, 'held-out rating')} by users with no training rating.", lost)
    if unseen := int((known & ~films[bundle.items]).sum()):
        yield Note(
            f"It ranks only films with a training rating, so no model can hit {unseen:,} of the "
            f"{(~train).sum():,} held-out ratings."
        )


def notes(bundle: Bundle) -> Iterator[Note]:
    bundle.need_ratings()
    pairs, _ = _features(bundle)
    pairs = pairs[bundle.per_film[pairs["item"]] > 0]
    films = np.bincount(pairs["feature"])
    stripped = bundle.per_film > 0
    stripped[pairs["item"][films[pairs["feature"]] > _THRESHOLD]] = False
    yield Note(
        f"The configuration keeps every feature. ChainedKG's default threshold of {_THRESHOLD} would drop "
        f"{((films > 0) & (films <= _THRESHOLD)).sum():,} of {counted((films > 0).sum(), 'feature')}, and "
        f"so {counted(bundle.per_film[stripped].sum(), 'rating')} on {counted(stripped.sum(), 'film')}."
    )
    if bundle.parts:
        yield from _held_out(bundle)
    yield Note("Features are sets, so they have no weights; ancestors are features of their own.")


def _configuration(bundle: Bundle) -> str:
    data = [f"{part}_path: ./{part}.tsv" for part in bundle.parts] or ["dataset_path: ./ratings.tsv"]
    splitting = ["  splitting:", "    test_splitting: {strategy: random_subsampling, test_ratio: 0.2}"]
    lines = [
        "experiment:",
        f"  dataset: {json.dumps(bundle.name)}",
        "  data_config:",
        f"    strategy: {'fixed' if bundle.parts else 'dataset'}",
        *(f"    {line}" for line in data),
        "    side_information:",
        "      - dataloader: ItemAttributes",
        "        attribute_file: ./map.tsv",
        "      - dataloader: ChainedKG",
        "        map: ./map.tsv",
        "        features: ./features.tsv",
        "        properties: ./properties.conf",
        "        additive: True",
        "        threshold: 0",
        *([] if bundle.parts else splitting),
        "  top_k: 10",
        "  evaluation:",
        "    simple_metrics: [nDCG]",
        "  models:",
        "    MostPop:",
        "      meta: {save_recs: False}",
    ]
    return "\n".join([*lines, ""])


def write(bundle: Bundle, folder: Path) -> None:
    for part, rows in bundle.parts.items():
        write_rows(folder / f"{part}.tsv", bundle.ratings(rows))
    if not bundle.parts:
        write_rows(folder / "ratings.tsv", bundle.ratings())
    pairs, features = _features(bundle)
    write_lists(folder / "map.tsv", [arrow(pairs)], "\t")
    objects = bundle.ids.entities.iloc[features["entity"]]
    chains = enumerate(zip(features["predicate"].tolist(), objects["iri"].tolist(), strict=True))
    write_text(
        folder / "features.tsv", "".join(f"{n}\t<{escape_iri(p)}><{escape_iri(o)}>\n" for n, (p, o) in chains)
    )
    labelled = features.assign(label=objects["label"].array).rename_axis("feature").reset_index()
    write_text(folder / "feature_labels.tsv", to_tsv(labelled))
    write_text(folder / "properties.conf", "".join(f"{iri}\n" for iri in features["predicate"].unique()))
    write_text(folder / f"{bundle.name}.yml", _configuration(bundle))
