"""The Elliot format: ratings, and one feature map for both ItemAttributes and ChainedKG."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from cinetaxa.exports.contents import ExportContents, LoaderNote
from cinetaxa.exports.delimited import to_arrow, write_lists, write_rows
from cinetaxa.files import write_text
from cinetaxa.rdf import CINETAXA, escape_iri
from cinetaxa.text import counted
from cinetaxa.tsv import to_tsv

HOLDS_RATINGS = True

_ANCESTOR = str(CINETAXA.ancestor)
_DEFAULT_THRESHOLD = 10


def _features(contents: ExportContents) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The sorted `item`, `feature` pairs, and a table of each feature's `predicate` and `entity`."""
    ids, members = contents.ids, contents.memberships
    facts = ids.triples[ids.triples["head"] < len(ids.items)]
    ancestors = members[~members["direct"]]
    predicates = np.array([*ids.relations["iri"], _ANCESTOR], object)
    relations = np.concatenate([facts["relation"], np.full(len(ancestors), len(predicates) - 1)])
    keys = relations * len(ids.entities) + np.concatenate([facts["tail"], ancestors["entity"]])
    codes, distinct = pd.factorize(keys, sort=True)
    # A film and a feature in one integer sort many times faster than two columns do.
    packed = np.sort(np.concatenate([facts["head"], ancestors["item"]]).astype(np.int64) << 32 | codes)
    packed = packed[np.diff(packed, prepend=-1) > 0]  # two taxonomies can share an ancestor
    relation, entity = np.divmod(distinct, len(ids.entities))
    pairs = pd.DataFrame({"item": packed >> 32, "feature": packed & 0xFFFFFFFF})
    return pairs, pd.DataFrame({"predicate": predicates[relation], "entity": entity})


def _held_out_notes(contents: ExportContents) -> Iterator[LoaderNote]:
    """Notes on the held-out ratings that Elliot cannot use: it knows only training users and films."""
    train = contents.parts["train"]
    users, films = np.zeros(len(contents.ids.users), bool), np.zeros(len(contents.ids.items), bool)
    users[contents.users[train]] = films[contents.items[train]] = True
    known = users[contents.users]
    if lost := int((~known).sum()):
        yield LoaderNote(
            f"It drops {counted(lost, 'held-out rating')} by users with no training rating.", lost
        )
    if unseen := int((known & ~films[contents.items]).sum()):
        yield LoaderNote(
            f"It ranks only films with a training rating, so no model can hit {unseen:,} of the "
            f"{(~train).sum():,} held-out ratings."
        )


def notes(contents: ExportContents) -> Iterator[LoaderNote]:
    """What Elliot drops from this data."""
    contents.require_ratings()
    pairs, _ = _features(contents)
    pairs = pairs[contents.ratings_per_film[pairs["item"]] > 0]
    films = np.bincount(pairs["feature"])
    featureless = contents.ratings_per_film > 0
    featureless[pairs["item"][films[pairs["feature"]] > _DEFAULT_THRESHOLD]] = False
    rare = (films > 0) & (films <= _DEFAULT_THRESHOLD)
    lost = contents.ratings_per_film[featureless].sum()
    yield LoaderNote(
        f"The configuration keeps every feature. ChainedKG's default threshold of {_DEFAULT_THRESHOLD} "
        f"would drop {rare.sum():,} of {counted((films > 0).sum(), 'feature')}, and "
        f"so {counted(lost, 'rating')} on {counted(featureless.sum(), 'film')}."
    )
    if contents.parts:
        yield from _held_out_notes(contents)
    yield LoaderNote("Features are sets, so they have no weights; ancestors are features of their own.")


def _configuration(contents: ExportContents) -> str:
    paths = [f"{part}_path: ./{part}.tsv" for part in contents.parts] or ["dataset_path: ./ratings.tsv"]
    splitting = ["  splitting:", "    test_splitting: {strategy: random_subsampling, test_ratio: 0.2}"]
    lines = [
        "experiment:",
        f"  dataset: {json.dumps(contents.name)}",
        "  data_config:",
        f"    strategy: {'fixed' if contents.parts else 'dataset'}",
        *(f"    {line}" for line in paths),
        "    side_information:",
        "      - dataloader: ItemAttributes",
        "        attribute_file: ./map.tsv",
        "      - dataloader: ChainedKG",
        "        map: ./map.tsv",
        "        features: ./features.tsv",
        "        properties: ./properties.conf",
        "        additive: True",
        "        threshold: 0",
        *([] if contents.parts else splitting),
        "  top_k: 10",
        "  evaluation:",
        "    simple_metrics: [nDCG]",
        "  models:",
        "    MostPop:",
        "      meta: {save_recs: False}",
    ]
    return "\n".join([*lines, ""])


def write(contents: ExportContents, folder: Path) -> None:
    """Write the ratings, the feature map and an experiment's configuration."""
    for part, rows in contents.parts.items():
        write_rows(folder / f"{part}.tsv", contents.ratings(rows))
    if not contents.parts:
        write_rows(folder / "ratings.tsv", contents.ratings())
    pairs, features = _features(contents)
    write_lists(folder / "map.tsv", [to_arrow(pairs)], "\t")
    objects = contents.ids.entities.iloc[features["entity"]]
    chains = enumerate(zip(features["predicate"].tolist(), objects["iri"].tolist(), strict=True))
    write_text(
        folder / "features.tsv", "".join(f"{n}\t<{escape_iri(p)}><{escape_iri(o)}>\n" for n, (p, o) in chains)
    )
    labelled = features.assign(label=objects["label"].array).rename_axis("feature").reset_index()
    write_text(folder / "feature_labels.tsv", to_tsv(labelled))
    write_text(folder / "properties.conf", "".join(f"{iri}\n" for iri in features["predicate"].unique()))
    write_text(folder / f"{contents.name}.yml", _configuration(contents))
