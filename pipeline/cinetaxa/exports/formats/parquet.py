"""The Parquet format: typed tables that keep weights, tag clouds and text exactly."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from cinetaxa.exports.contents import ExportContents, LoaderNote
from cinetaxa.exports.delimited import to_arrow
from cinetaxa.tags import Clouds, Folding, applications, fold
from cinetaxa.text import counted

HOLDS_RATINGS = True


def notes(contents: ExportContents) -> Iterator[LoaderNote]:
    """How many taggings the split leaves out."""
    taggings = len(contents.dataset.taggings)
    if taggings and (hidden := taggings - len(contents.training.dataset.taggings)):
        yield LoaderNote(
            f"The taggings and the clouds leave out {hidden:,} of {counted(taggings, 'tagging')}, "
            "which could give held-out ratings away."
        )


def _write(path: Path, blocks: Iterable[pa.Table]) -> None:
    rest = iter(blocks)
    first = next(rest)
    # Times hardly repeat, so a dictionary of them costs time and saves nothing.
    repeating = [name for name in first.column_names if name != "timestamp"]
    with parquet.ParquetWriter(path, first.schema, compression="zstd", use_dictionary=repeating) as writer:
        for block in chain([first], rest):
            # Pages are cut by chunk, and the chunks depend on how the data was read.
            writer.write_table(block.combine_chunks())


def _with_export_ids(table: pd.DataFrame, **maps: pd.DataFrame) -> pd.DataFrame:
    """The table with the original ids in the named columns replaced by export ids."""
    numbers = {name: pd.Index(ids["original"]).get_indexer(table[name]) for name, ids in maps.items()}
    return table.assign(**numbers).astype(dict.fromkeys(maps, "int32"))


def _user_clouds(taggings: pd.DataFrame, items: pd.Index) -> pd.DataFrame:
    tags, names = fold(taggings["tag"], Folding.SPELLING)
    counts = applications(taggings, items, tags).groupby(["user", "tag"]).size().reset_index(name="weight")
    named = pd.array(names, dtype="str")[counts["tag"].to_numpy(np.int64)]
    return counts.assign(tag=named).astype({"weight": "float64"})


def _tables(contents: ExportContents) -> Iterator[tuple[str, pd.DataFrame]]:
    ids, films = contents.ids, contents.dataset.items
    maps = ids.tables()
    maps["items"] = maps["items"].join(films[["year", "genres", "imdb", "tmdb", "description"]])
    yield from maps.items()
    yield "triples", ids.triples
    yield "attributes", contents.memberships
    links = [
        contents.graphs[name].links[["item", "iri", "confidence", "evidence"]].assign(source=name)
        for name in contents.provenance
    ]
    if links:
        yield "links", _with_export_ids(pd.concat(links), item=ids.items)
    if contents.corpus.curated is not None:
        yield "mappings", contents.corpus.curated.mappings()
    yield "clouds", _with_export_ids(Clouds(contents.training).to_frame(), item=ids.items)
    taggings = contents.training.dataset.taggings
    yield "taggings", _with_export_ids(taggings, user=ids.users, item=ids.items)
    clouds = _with_export_ids(_user_clouds(taggings, pd.Index(films["item"])), user=ids.users)
    yield "user_clouds", clouds.sort_values(["user", "weight"], ascending=[True, False], kind="stable")


def write(contents: ExportContents, folder: Path) -> None:
    """Write the ratings and each of the other tables as a Parquet file."""
    folder.mkdir()
    part = {} if contents.part_of_rating is None else {"part": pa.array(contents.part_of_rating)}
    _write(folder / "ratings.parquet", contents.ratings(None, **part))
    for name, table in _tables(contents):
        _write(folder / f"{name}.parquet", [to_arrow(table)])
