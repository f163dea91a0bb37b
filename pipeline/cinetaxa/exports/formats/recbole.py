"""The RecBole format: atomic files and their YAML configuration."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.exports.contents import ExportContents, LoaderNote
from cinetaxa.exports.delimited import to_arrow, write_rows
from cinetaxa.files import write_text
from cinetaxa.tags import genres_of
from cinetaxa.text import counted
from cinetaxa.tsv import to_tsv

_PARTS = {"train": "train", "validation": "valid", "test": "test"}
_KG = "head_id:token", "relation_id:token", "tail_id:token"
_LINK = "item_id:token", "entity_id:token"
_READ_AS_NAN = r"(?i)[#<-]?(n/?a( n/a)?|nan|null|none|1\.#(ind|qnan))>?"


def notes(contents: ExportContents) -> Iterator[LoaderNote]:
    """What RecBole drops from this data, or would without the entities that the export adds."""
    contents.require_ratings()
    if contents.name == "ml-100k":
        raise InputError("under the name ml-100k RecBole reads its own copy instead. Choose another --name.")
    links = contents.ids.items.drop(columns=["original", "iri", "title"])
    unlinked = (links == "").all(axis=1).to_numpy() & (contents.ratings_per_film > 0)
    if unlinked.any():
        saved = counted(contents.ratings_per_film[unlinked].sum(), "rating")
        yield LoaderNote(
            "Every film is an entity of its own, or RecBole would delete "
            f"{saved} on {counted(unlinked.sum(), 'unlinked film')}."
        )
    if everything := (np.bincount(contents.users) == len(contents.dataset.items)).sum():
        yield LoaderNote(
            f"Negative sampling will stop at the {counted(everything, 'user')} who rated every film."
        )
    yield LoaderNote("The graph has no weights; ancestors are skos:broader triples.")


def _protect_from_nan(texts: pd.Series) -> pd.Series:
    """Add a space to text such as `None`, which pandas would read as missing. RecBole drops the space."""
    return texts.mask(texts.str.fullmatch(_READ_AS_NAN), texts + " ")


def _films(contents: ExportContents) -> pd.DataFrame:
    films = contents.dataset.items
    genres: list[list[str]] = [[] for _ in range(len(films))]
    named = genres_of(films).str.replace(r"\s", "_", regex=True)
    for film, genre in zip(named.index.tolist(), named.tolist(), strict=True):
        genres[film].append(genre)
    return pd.DataFrame(
        {
            "item_id:token": np.arange(len(films)),
            "movie_title:token_seq": _protect_from_nan(films["title"]),
            "release_year:token": films["year"],
            "class:token_seq": _protect_from_nan(pd.Series(map(" ".join, genres), dtype="str")),
        }
    )


def write(contents: ExportContents, folder: Path) -> None:
    """Write the `.inter`, `.item`, `.kg` and `.link` files and the configuration."""
    name = contents.name
    files = folder / name
    inter = [
        "user_id:token",
        "item_id:token",
        "rating:float",
    ]
    if contents.has_timestamps:
        inter.append("timestamp:float")
    for part, rows in contents.parts.items():
        write_rows(files / f"{name}.{_PARTS[part]}.inter", contents.ratings(rows), header=inter)
    if not contents.parts:
        write_rows(files / f"{name}.inter", contents.ratings(), header=inter)
    films = _films(contents)
    write_text(files / f"{name}.item", to_tsv(films))
    write_rows(
        files / f"{name}.kg", [to_arrow(contents.ids.triples[["head", "relation", "tail"]])], header=_KG
    )
    write_rows(
        files / f"{name}.link", [to_arrow(pd.DataFrame(dict.fromkeys(_LINK, films.index)))], header=_LINK
    )

    columns = {"inter": inter, "item": list(films), "kg": _KG, "link": _LINK}
    lines = [
        "# RecBole takes data_path from the folder that it is started in. It must lead to this file's.",
        "data_path: .",
        f"dataset: {json.dumps(name)}",
        "encoding: utf-8",
        *([f"benchmark_filename: [{', '.join(_PARTS.values())}]"] if contents.parts else []),
        "load_col:",
        *(
            f"  {kind}: [{', '.join(cell.partition(':')[0] for cell in cells)}]"
            for kind, cells in columns.items()
        ),
    ]
    write_text(folder / f"{name}.yaml", "\n".join([*lines, ""]))
