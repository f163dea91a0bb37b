"""RecBole's atomic files, and the YAML that makes it read them."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from cinetaxa.errors import InputError
from cinetaxa.exports.bundle import Bundle, Note
from cinetaxa.exports.lines import arrow, write_rows
from cinetaxa.files import write_text
from cinetaxa.tags import genres_of
from cinetaxa.text import counted
from cinetaxa.tsv import to_tsv

_PARTS = {"train": "train", "validation": "valid", "test": "test"}
_KG = "head_id:token", "relation_id:token", "tail_id:token"
_LINK = "item_id:token", "entity_id:token"
_MISSING = r"(?i)[#<-]?(n/?a( n/a)?|nan|null|none|1\.#(ind|qnan))>?"


def notes(bundle: Bundle) -> Iterator[Note]:
    bundle.need_ratings()
    if bundle.name == "ml-100k":
        raise InputError("under the name ml-100k RecBole reads its own copy instead. Choose another --name.")
    links = bundle.ids.items.iloc[:, 3:]
    unlinked = (links == "").all(axis=1).to_numpy() & (bundle.per_film > 0)
    if unlinked.any():
        saved = counted(bundle.per_film[unlinked].sum(), "rating")
        yield Note(
            "Every film is an entity of its own, or RecBole would delete "
            f"{saved} on {counted(unlinked.sum(), 'unlinked film')}."
        )
    if everything := (np.bincount(bundle.users) == len(bundle.dataset.items)).sum():
        yield Note(f"Negative sampling will stop at the {counted(everything, 'user')} who rated every film.")
    yield Note("The graph has no weights; ancestors are skos:broader triples.")


def _sequences(texts: pd.Series) -> pd.Series:
    """pandas would read a title such as `None` as missing. A space stops that, and RecBole drops it."""
    return texts.mask(texts.str.fullmatch(_MISSING), texts + " ")


def _films(bundle: Bundle) -> pd.DataFrame:
    films = bundle.dataset.items
    genres: list[list[str]] = [[] for _ in range(len(films))]
    named = genres_of(films).str.replace(r"\s", "_", regex=True)
    for film, genre in zip(named.index.tolist(), named.tolist(), strict=True):
        genres[film].append(genre)
    return pd.DataFrame(
        {
            "item_id:token": np.arange(len(films)),
            "movie_title:token_seq": _sequences(films["title"]),
            "release_year:token": films["year"],
            "class:token_seq": _sequences(pd.Series(map(" ".join, genres), dtype="str")),
        }
    )


def write(bundle: Bundle, folder: Path) -> None:
    name = bundle.name
    files = folder / name
    inter = ["user_id:token", "item_id:token", "rating:float", *["timestamp:float"] * bundle.has_times]
    for part, rows in bundle.parts.items():
        write_rows(files / f"{name}.{_PARTS[part]}.inter", bundle.ratings(rows), header=inter)
    if not bundle.parts:
        write_rows(files / f"{name}.inter", bundle.ratings(), header=inter)
    films = _films(bundle)
    write_text(files / f"{name}.item", to_tsv(films))
    write_rows(files / f"{name}.kg", [arrow(bundle.ids.triples[["head", "relation", "tail"]])], header=_KG)
    write_rows(files / f"{name}.link", [arrow(pd.DataFrame(dict.fromkeys(_LINK, films.index)))], header=_LINK)

    columns = {"inter": inter, "item": list(films), "kg": _KG, "link": _LINK}
    lines = [
        "# RecBole takes data_path from the folder that it is started in. It must lead to this file's.",
        "data_path: .",
        f"dataset: {json.dumps(name)}",
        "encoding: utf-8",
        *[f"benchmark_filename: [{', '.join(_PARTS.values())}]"] * bool(bundle.parts),
        "load_col:",
        *(
            f"  {kind}: [{', '.join(cell.partition(':')[0] for cell in cells)}]"
            for kind, cells in columns.items()
        ),
    ]
    write_text(folder / f"{name}.yaml", "\n".join([*lines, ""]))
